#include "schedule/lint/Baseline.h"
#include "support/Files.h"
#include "tools/nform/Load.h"
#include "tools/nform/verify/FileVerifier.h"
#include "tools/nform/verify/Suite.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace nform::cli {

static bool isSuite(const Invocation &invocation) {
  return llvm::any_of(invocation.operands, [](const std::string &path) {
    return llvm::sys::fs::is_directory(path);
  });
}

static void checkEvidencePaths(const Invocation &invocation) {
  for (StringRef flag :
       {"--witness", "--reproducer", "--junit", "--html", "--write-baseline"}) {
    std::string path = invocation.value(flag);
    if (path == "-" && invocation.value("--format", "text") != "text")
      throw InputError({},
                       flag + " cannot share standard output with --format");
    for (const std::string &input : llvm::concat<const std::string>(
             invocation.operands, invocation.values("--log")))
      if (llvm::sys::fs::equivalent(path, input))
        throw InputError(path, flag + " would overwrite an input");
    StringRef folder = llvm::sys::path::parent_path(path);
    if (!folder.empty() && !llvm::sys::fs::is_directory(folder))
      throw InputError(path, "cannot write: no such directory");
  }
}

static void checkVerifyUsage(Invocation &invocation) {
  auto refuse = [&](StringRef flag, const Twine &why) {
    if (invocation.has(flag))
      throw InputError({}, flag + " " + why);
  };
  size_t count = invocation.operands.size();
  bool hasPipeline = invocation.has("--pipeline"), fits = true;
  if (invocation.has("--log")) {
    refuse("--pipeline", "cannot be used with --log");
    refuse("--assume", "cannot be used with --log");
    refuse("--split-input-file", "cannot be used with --log");
    fits = count <= 1 && !isSuite(invocation);
  } else if (isSuite(invocation)) {
    for (StringRef flag : {"--witness", "--reproducer"})
      refuse(flag, "names one file; for a folder of tests, give --reproducers");
    (void)invocation.optTool();
    (void)invocation.runLinesOf("", "");
  } else {
    fits = count == 2 ? !hasPipeline
                      : count == 1 && (hasPipeline ||
                                       !invocation.input(invocation.operands[0])
                                            .runLines.runs.empty());
    if (fits && count == 2)
      refuse("--reproducer", "needs --pipeline");
  }
  if (!fits)
    throw InputError({}, "usage: nform verify BEFORE AFTER, or nform verify "
                         "FILE --pipeline P, or a FILE with passes in a RUN: "
                         "line, a folder of such, or --log FILE");
  if (!isSuite(invocation))
    for (StringRef flag : {"--reproducers", "--file-timeout"})
      refuse(flag, "needs a folder of tests");
  if (invocation.has("--baseline"))
    refuse("--write-baseline", "cannot be used with --baseline");
  checkEvidencePaths(invocation);
}

/// Takes the known findings out of `file`. In a suite, a file that cannot be
/// read may be known too.
static void hideKnown(FileResult &file, LintBaseline &baseline) {
  bool isBad = file.outcome == Outcome::BadInput;
  Outcome left =
      baseline.filter(file.report, isBad ? Outcome::Refuted : *file.outcome);
  for (FunctionCheck &check : file.checks)
    check.isKnown =
        check.finding &&
        llvm::none_of(file.report.findings, [&](const Finding &finding) {
          return finding.message == check.finding->message &&
                 finding.position.line == check.finding->position.line;
        });
  bool hasNewFault = llvm::any_of(file.checks, [](const FunctionCheck &check) {
    return check.status == ProofStep::Refuted && !check.isKnown;
  });
  file.outcome =
      left == Outcome::Refuted && !hasNewFault ? Outcome::BadInput : left;
}

/// The worst outcome of the files, once the baseline is taken into account.
static Outcome settleFiles(Invocation &invocation,
                           MutableArrayRef<FileResult> files,
                           std::optional<LintBaseline> &baseline) {
  bool writes = invocation.has("--write-baseline");
  std::optional<Outcome> outcome;
  for (FileResult &file : files) {
    if (!file.outcome)
      continue;
    if (writes)
      baseline->add(file.report);
    else if (baseline)
      hideKnown(file, *baseline);
    outcome = combine(outcome.value_or(*file.outcome), *file.outcome);
  }
  if (!outcome) {
    Verdict::unknown({}, "no file has a RUN: line with passes; --pipeline "
                         "gives passes for all")
        .addTo(invocation.report);
    return Outcome::Unknown;
  }
  if (writes && (isSuite(invocation) || outcome != Outcome::BadInput)) {
    baseline->write();
    return outcome == Outcome::Proved ? *outcome : Outcome::Passed;
  }
  if (invocation.has("--baseline")) {
    invocation.report.fields["suppressed"] = baseline->suppressed();
    invocation.report.add(
        Finding::note(invocation.value("--baseline"),
                      formatv("known findings that are not shown: {0}",
                              baseline->suppressed())));
  }
  return *outcome;
}

static void reportSuite(Invocation &invocation, ArrayRef<FileResult> files) {
  Report &report = invocation.report;
  llvm::json::Array entries;
  for (const FileResult &file : files) {
    llvm::append_range(report.findings, file.report.findings);
    // Those that name a function are in the entry of its file.
    for (const std::string &assumption : file.report.assumptions)
      if (!StringRef(assumption).contains('@'))
        report.assume(assumption);
    if (invocation.value("--format") == "json")
      entries.push_back(toJson(file));
  }
  report.fields["files"] = std::move(entries);
}

static Outcome runVerify(Invocation &invocation) {
  invocation.readsForeignIr = true;
  if (invocation.has("--load"))
    (void)loadRegistry(invocation);
  checkVerifyUsage(invocation);
  std::optional<LintBaseline> baseline;
  if (invocation.has("--baseline"))
    baseline.emplace(invocation.value("--baseline")).read();
  else if (invocation.has("--write-baseline"))
    baseline.emplace(invocation.value("--write-baseline"));
  std::optional<ProofCache> cache;
  if (invocation.has("--cache"))
    cache.emplace(invocation.value("--cache"), saltOfCache(invocation)).limits =
        formatv("{0} {1} {2}", invocation.value("--timeout"),
                invocation.value("--budget"), invocation.value("--memory"));

  std::vector<FileResult> files;
  if (isSuite(invocation))
    files = verifySuite(invocation, cache ? &*cache : nullptr);
  else
    files.push_back(
        FileVerifier(invocation,
                     cache ? cache->checker() : ProofChain::Checker(verifyEach))
            .run());
  Outcome outcome = settleFiles(invocation, files, baseline);
  Report &report = invocation.report;
  Report summary = std::exchange(report, {});
  if (isSuite(invocation))
    reportSuite(invocation, files);
  else
    report = files.front().report;
  llvm::append_range(report.findings, summary.findings);
  for (auto &[key, value] : summary.fields)
    report.fields[key] = std::move(value);

  Totals totals(files);
  if (std::optional<Finding> advice = totals.advice())
    report.add(*advice);
  bool isLarge = isSuite(invocation) || invocation.has("--log");
  if (isLarge || totals.advice())
    report.fields["totals"] = totals.toJson();
  if (invocation.has("--junit"))
    writeFile(invocation.value("--junit"), junitOf(files));
  if (invocation.has("--html"))
    writeFile(invocation.value("--html"), pageOf(files, outcome));
  if (isSuite(invocation) || (isLarge && outcome != Outcome::BadInput))
    invocation.say(totals.toText());
  if (outcome != Outcome::BadInput)
    invocation.say(verdictName(outcome));
  return outcome;
}

static const CommandRegistration verifyCommand(
    {"verify",
     "(BEFORE AFTER | FILE [--pipeline P] | FOLDER... | [FILE] --log LOG)",
     "Prove that AFTER computes what BEFORE does, or give a witness",
     0,
     UINT_MAX,
     {{"--pipeline", "P", "Run this pass pipeline and verify each pass"},
      {"--log", "LOG", "Verify each pass in a compiler's dumps of IR"},
      {"--opt", "PROGRAM",
       "Run each pass, and read unknown syntax, in this program"},
      {"--substitute", "NAME=TEXT", "Replace this in RUN: lines, as lit does"},
      {"--witness", "FILE", "Save the witness, for 'nform run' to replay"},
      {"--reproducer", "FILE",
       "Save the input of a wrong pass here (default nform-reproducer.mlir)"},
      {"--reproducers", "DIR",
       "The same for a folder of tests (default nform-reproducers)"},
      {"--file-timeout", "SECONDS", "For each file of a folder (default 60)"},
      {"--cache", "DIR", "Keep verdicts here, and reuse them"},
      {"--baseline", "FILE", "Leave out the findings that this file lists"},
      {"--write-baseline", "FILE", "List the present findings as known"},
      {"--junit", "FILE", "Also write the verdicts as JUnit XML"},
      {"--html", "FILE", "Also write them as one page"}},
     runVerify,
     /*takesParts=*/true});

} // namespace nform::cli
