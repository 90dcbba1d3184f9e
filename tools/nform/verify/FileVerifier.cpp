#include "tools/nform/verify/FileVerifier.h"

#include "support/Files.h"
#include "verify/log/Log.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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
    invocation.report.add(Finding::note(
        path, (kind == "wrong_output" ? "wrong output" : kind) + " written"));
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

/// Saves the evidence of `result`, and keeps its checks.
Outcome FileVerifier::keep(PipelineResult result) {
  llvm::move(result.checks, std::back_inserter(checks));
  // A mistyped pass should not leave a file that nobody asked for.
  if (result.outcome == Outcome::BadInput && !invocation.has("--reproducer"))
    return result.outcome;
  std::string witness = invocation.value("--witness"),
              reproducer =
                  invocation.value("--reproducer", freshReproducerPath());
  if (!evidenceStem.empty() && !result.reproducer.empty()) {
    makeFolder(llvm::sys::path::parent_path(evidenceStem));
    std::string stem = formatv("{0}-{1}", evidenceStem, ++savedCount);
    witness = stem + ".witness.json";
    reproducer = stem + ".mlir";
  }
  saveEvidence(invocation, "witness", witness, result.witness);
  saveEvidence(invocation, "reproducer", reproducer, result.reproducer);
  StringRef stem = reproducer;
  stem.consume_back(".mlir");
  saveEvidence(invocation, "wrong_output",
               stem == "-" ? "" : stem.str() + ".after.mlir",
               result.wrongOutput);
  return result.outcome;
}

Outcome FileVerifier::verifyPasses(ModuleOp module, StringRef pipeline,
                                   const Options &options) {
  StringRef name =
      invocation.input(invocation.operands[0]).contents->getBufferIdentifier();
  return keep(verifyPipeline({module, invocation.lastText, name},
                             stepsOf(invocation, pipeline), options,
                             invocation.report, checker));
}

/// Verifies the passes of one `RUN:` line, into the invocation's empty report.
Outcome FileVerifier::verifyRun(ModuleOp module, const lit::RunLine &run,
                                const Position &at, const Options &options) {
  Outcome outcome = Outcome::BadInput;
  try {
    outcome = verifyPasses(module, run.pipeline, options);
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
Outcome FileVerifier::verifyRunLines(ModuleOp module) {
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
          verifyRun(module, run, positionOf(run.line), options);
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

Outcome FileVerifier::verifyPair(ModuleOp before) {
  OwningOpRef<ModuleOp> after = invocation.readModule(invocation.operands[1]);
  ModulePair modules{before, *after};
  Verdict verdict = checker(modules, invocation.options, Goal::Decide).front();
  verdict.addTo(invocation.report);
  ProofStep step{.functions = verdict.functions()};
  for (auto [check, function] :
       llvm::zip(checksOf("", step, [&] { return modules; }), step.functions)) {
    if (check.finding)
      check.finding = function.findings.front();
    checks.push_back(std::move(check));
  }
  return keep(
      {.outcome = verdict.outcome(), .witness = verdict.witness().str()});
}

Outcome FileVerifier::verifyLogged() {
  OwningOpRef<ModuleOp> input;
  if (!invocation.operands.empty())
    input = invocation.readModule(invocation.operands[0]);
  std::unique_ptr<llvm::MemoryBuffer> log = readFile(invocation.sole("--log"));
  return keep(verifyLog(log->getBuffer(), log->getBufferIdentifier(), *input,
                        invocation.context(), invocation.options,
                        invocation.report, checker));
}

Outcome FileVerifier::verifyPart() {
  if (invocation.has("--log"))
    return verifyLogged();
  OwningOpRef<ModuleOp> before = invocation.readModule(invocation.operands[0]);
  // A fact need not apply to each file of a suite.
  if (evidenceStem.empty())
    checkAssumptions(*before, invocation.options);
  if (invocation.operands.size() == 2)
    return verifyPair(*before);
  if (invocation.has("--pipeline"))
    return verifyPasses(*before, invocation.sole("--pipeline"),
                        invocation.options);
  return verifyRunLines(*before);
}

FileResult FileVerifier::run() {
  FileResult result{invocation.has("--log") ? invocation.value("--log")
                                            : invocation.operands[0]};
  invocation.isQuiet = true;
  result.outcome = invocation.execute([&] { return verifyPart(); });
  invocation.isQuiet = false;
  result.report = std::exchange(invocation.report, {});
  result.checks = std::move(checks);
  result.addOtherChecks();
  return result;
}

} // namespace nform::cli
