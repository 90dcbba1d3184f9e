#include "verify/Verify.h"

#include "support/Files.h"
#include "tools/nform/Command.h"
#include "verify/pipeline/Pipeline.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace nform::cli {

/// Saves a by-product of the verdict, and says where. Failing to is reported,
/// and does not hide the verdict.
static void saveEvidence(Invocation &invocation, StringRef kind,
                         const std::string &path, StringRef contents) {
  if (path.empty() || contents.empty() ||
      !invocation.savedEvidence.insert(path).second)
    return;
  try {
    writeFile(path, contents);
    invocation.report.fields[kind] = jsonText(path);
    invocation.report.add(Finding::note(path, kind + " written"));
  } catch (const InputError &error) {
    invocation.report.add(error.finding);
  }
}

/// A name for the reproducer that no file has yet.
static std::string freshReproducerPath() {
  std::string path = "nform-reproducer.mlir";
  for (int n = 2; llvm::sys::fs::exists(path); ++n)
    path = formatv("nform-reproducer-{0}.mlir", n);
  return path;
}

static void checkEvidencePaths(const Invocation &invocation) {
  for (StringRef flag : {"--witness", "--reproducer"}) {
    std::string path = invocation.value(flag);
    if (path == "-" && invocation.value("--format", "text") != "text")
      throw InputError({},
                       flag + " cannot share standard output with --format");
    for (const std::string &input : invocation.operands)
      if (llvm::sys::fs::equivalent(path, input))
        throw InputError(path, flag + " would overwrite an input");
    StringRef folder = llvm::sys::path::parent_path(path);
    if (!folder.empty() && !llvm::sys::fs::is_directory(folder))
      throw InputError(path, "cannot write: no such directory");
  }
}

/// The program after `--opt` runs all passes. Without one, `mlir-opt-22` runs
/// those that libMLIR lacks, as it does upstream's `test-` ones.
static std::vector<PipelineStep> stepsOf(const Invocation &invocation,
                                         StringRef pipeline) {
  std::string tool = invocation.optTool();
  if (tool.empty())
    return splitPipeline(pipeline);
  // Only the tool knows how its own ops fold.
  return splitPipeline(pipeline, tool,
                       invocation.has("--opt") || invocation.wasReadThroughTool
                           ? ToolRuns::AllPasses
                           : ToolRuns::PassesThatNformLacks);
}

static Outcome verifyPasses(Invocation &invocation, ModuleOp module,
                            StringRef pipeline, const Options &options) {
  PipelineResult result = verifyPipeline(module, stepsOf(invocation, pipeline),
                                         options, invocation.report);
  saveEvidence(invocation, "witness", invocation.value("--witness"),
               result.witness);
  // A mistyped pass should not leave a file that nobody asked for.
  if (result.outcome != Outcome::BadInput || invocation.has("--reproducer"))
    saveEvidence(invocation, "reproducer",
                 invocation.value("--reproducer", freshReproducerPath()),
                 result.reproducer);
  return result.outcome;
}

/// Verifies the passes of one `RUN:` line, into the invocation's empty report.
static Outcome verifyRun(Invocation &invocation, ModuleOp module,
                         const lit::RunLine &run, const Position &at,
                         const Options &options) {
  Outcome outcome = Outcome::BadInput;
  try {
    outcome = verifyPasses(invocation, module, run.pipeline, options);
  } catch (const InputError &error) {
    invocation.report.add(Finding::error(at, error.what()));
  }
  // The failure after `not` need not be the one that the test is about.
  bool isExcused = outcome == Outcome::BadInput && run.expectsFailure;
  for (Finding &finding : invocation.report.findings) {
    if (isExcused && finding.severity == Severity::Error) {
      finding.severity = Severity::Warning;
      finding.code = "unknown";
    }
    if (finding.severity != Severity::Note && finding.position != at)
      finding.addNote(at, "with the passes of this line");
    else if (finding.position.file.empty() && !invocation.isInParts())
      finding.position = at;
  }
  return isExcused ? Outcome::Unknown : outcome;
}

/// Verifies the passes of each `RUN:` line in the file.
static Outcome verifyRunLines(Invocation &invocation, ModuleOp module) {
  const Invocation::Input &file = invocation.input(invocation.operands.front());
  auto positionOf = [&](unsigned line) {
    return Position(file.contents->getBufferIdentifier().str(), line, 1);
  };
  Report whole = std::exchange(invocation.report, {});
  llvm::append_range(whole.findings, file.runLines.notes);
  for (const auto &[tool, line] : file.runLines.tools)
    if (!invocation.has("--opt") && !StringRef(tool).starts_with("mlir-opt"))
      whole.add(Finding::note(positionOf(line),
                              "MLIR's own passes stand in for those of " +
                                  tool + "; --opt runs that program's"));
  Outcome outcome = Outcome::Proved;
  // Lines with the same passes share one check.
  std::map<std::pair<std::string, bool>, std::pair<Outcome, llvm::json::Object>>
      checked{{{"", false}, {Outcome::Unknown, {}}}};
  size_t waiting = file.runLines.runs.size();
  for (const lit::RunLine &run : file.runLines.runs) {
    Options options = invocation.options;
    // Most lines are quick, so each may take three times its even share.
    options.budget =
        options.budget.share(3 / static_cast<double>(--waiting + 3));
    auto [entry, isNew] =
        checked.try_emplace({run.pipeline, run.expectsFailure});
    if (isNew) {
      entry->second.first =
          verifyRun(invocation, module, run, positionOf(run.line), options);
      entry->second.second = invocation.report.fields;
    }
    Report own = std::exchange(invocation.report, {});
    Outcome one = Outcome::Unknown;
    std::tie(one, own.fields) = entry->second;
    if (!run.problem.empty()) {
      Verdict::unknown(positionOf(run.line),
                       "this line is not checked in full: " + run.problem)
          .addTo(own);
      one = combine(one, Outcome::Unknown);
    }
    own.fields["line"] = run.line;
    own.fields["pipeline"] = jsonText(run.pipeline);
    addRun(whole, "runs", std::move(own), one);
    outcome = combine(outcome, one);
  }
  invocation.report = std::move(whole);
  return outcome;
}

static Outcome verifyPair(Invocation &invocation, ModuleOp before) {
  OwningOpRef<ModuleOp> after = invocation.readModule(invocation.operands[1]);
  Verdict verdict = verifyModules(before, *after, invocation.options);
  verdict.addTo(invocation.report);
  saveEvidence(invocation, "witness", invocation.value("--witness"),
               verdict.witness());
  return verdict.outcome();
}

static Outcome runVerify(Invocation &invocation) {
  invocation.readsThroughTool = true;
  bool isPair = invocation.operands.size() == 2,
       hasPipeline = invocation.has("--pipeline");
  if (isPair
          ? hasPipeline
          : !hasPipeline &&
                invocation.input(invocation.operands[0]).runLines.runs.empty())
    throw InputError({}, "usage: nform verify BEFORE AFTER, or nform verify "
                         "FILE --pipeline P, or a FILE with passes in a RUN: "
                         "line");
  if (invocation.has("--reproducer") && isPair)
    throw InputError({}, "--reproducer needs --pipeline");
  checkEvidencePaths(invocation);
  OwningOpRef<ModuleOp> before = invocation.readModule(invocation.operands[0]);
  checkAssumptions(*before, invocation.options);
  Outcome outcome = isPair        ? verifyPair(invocation, *before)
                    : hasPipeline ? verifyPasses(invocation, *before,
                                                 invocation.sole("--pipeline"),
                                                 invocation.options)
                                  : verifyRunLines(invocation, *before);
  if (outcome != Outcome::BadInput)
    invocation.say(verdictName(outcome));
  return outcome;
}

static const CommandRegistration verifyCommand(
    {"verify",
     "(BEFORE AFTER | FILE [--pipeline P])",
     "Prove that AFTER computes what BEFORE does, or give a witness",
     1,
     2,
     {{"--pipeline", "P", "Run this pass pipeline and verify each pass"},
      {"--opt", "PROGRAM",
       "Run each pass, and read unknown syntax, in this program"},
      {"--witness", "FILE", "Save the witness, for 'nform run' to replay"},
      {"--reproducer", "FILE",
       "Save the input of a wrong pass here (default nform-reproducer.mlir)"}},
     runVerify,
     /*takesParts=*/true});

} // namespace nform::cli
