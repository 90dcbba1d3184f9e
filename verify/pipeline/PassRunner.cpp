#include "verify/pipeline/PassRunner.h"

#include "support/InputError.h"
#include "support/Isolate.h"
#include "support/Validity.h"
#include "verify/driver/Wire.h"

#include "mlir/Pass/PassRegistry.h"

namespace nform {

std::string passLabel(ArrayRef<PipelineStep> steps, size_t index) {
  return formatv("pass {0} ({1})", index + 1, steps[index].name);
}

namespace {
/// How one pass went.
struct PassEnding {
  Outcome outcome = Outcome::Passed;
  StringRef code;
  std::string what;
};
} // namespace

static const PassEnding passFailed{Outcome::BadInput, "pass-failed",
                                   "fails on its input"};
static const PassEnding passMadeInvalidIr{Outcome::Refuted, "invalid-ir",
                                          "makes invalid IR"};

static PassEnding endingOf(const ProcessResult &dead) {
  if (dead.ending == ProcessResult::Crashed)
    return {Outcome::Refuted, "crash", dead.describe()};
  return {Outcome::Unknown, "hang", "did not finish: it " + dead.describe()};
}

static Finding describeEnding(const PassEnding &ending, const Twine &label) {
  return {ending.outcome == Outcome::Unknown ? Severity::Warning
                                             : Severity::Error,
          {},
          (label + " " + ending.what).str(),
          {},
          ending.code.str()};
}

static PassEnding runOwnPass(ModuleOp module, const PipelineStep &step) {
  PassManager manager(module.getContext(), ModuleOp::getOperationName());
  manager.enableVerifier(false);
  if (failed(step.addTo(manager, llvm::errs())) || failed(manager.run(module)))
    return passFailed;
  return failed(verifyMadeIr(module)) ? passMadeInvalidIr : PassEnding();
}

/// Pipes `module` through the tool of the last of `steps`.
static PassEnding runForeignPass(OwningOpRef<ModuleOp> &module,
                                 ArrayRef<PipelineStep> steps,
                                 const Budget &budget, Report &said) {
  const PipelineStep &step = steps.back();
  std::vector<std::string> words = {step.tool,
                                    "--pass-pipeline=" + pipelineOfLast(steps),
                                    "--verify-each=false"};
  // In bytecode, a dialect that only the tool has can encode its ops as it
  // likes.
  bool asText = module->getContext()->allowsUnregisteredDialects();
  std::string input;
  if (asText) {
    llvm::append_values(words, "--allow-unregistered-dialect",
                        "--mlir-print-op-generic", "--mlir-print-debuginfo");
    llvm::raw_string_ostream os(input);
    module->print(os, OpPrintingFlags().printGenericOpForm().enableDebugInfo());
  } else {
    words.emplace_back("--emit-bytecode");
    input = encodeModule(*module);
  }
  ToolResult tool = runTool(words, budget, input);
  // As on the tool's own command line, a pass on functions is nested unasked.
  StringRef complaint = tool.printed;
  if (tool.exitCode() == 1 && step.anchors.empty() &&
      (complaint.contains("restricted to 'func.func'") ||
       complaint.contains("trying to schedule"))) {
    std::vector<PipelineStep> nested = steps;
    nested.back().anchors = {"func.func"};
    return runForeignPass(module, nested, budget, said);
  }
  if (tool.exitCode() == 1) {
    said.add(Finding::note(step.tool, complaint.empty()
                                          ? "it exits with 1, and says nothing"
                                          : complaint.split('\n').first));
    return passFailed;
  }
  if (tool.ending != ProcessResult::Returned)
    return endingOf(tool);
  try {
    module = decodeModule(tool.output, *module->getContext());
  } catch (const InputError &error) {
    // The tool may as well have made ops of a dialect that nform lacks.
    said.add(error.finding);
    return {Outcome::Unknown, "unknown", "makes IR that nform cannot read"};
  }
  return {};
}

/// A child's work. After each pass it sends the run of that pass alone.
static void runPassesInChild(ModuleOp input, ArrayRef<PipelineStep> steps,
                             const Budget &budget, Channel<PassRun> parent) {
  OwningOpRef<ModuleOp> module = input.clone();
  for (auto [index, step] : llvm::enumerate(steps)) {
    Report said;
    ScopedDiagnosticHandler handler(input.getContext(), [&](Diagnostic &found) {
      said.add(Finding::fromDiagnostic(found));
    });
    PassEnding ending =
        step.tool.empty()
            ? runOwnPass(*module, step)
            : runForeignPass(module, steps.take_front(index + 1), budget, said);
    if (ending.outcome != Outcome::Passed) {
      Finding finding = describeEnding(ending, passLabel(steps, index));
      for (const Finding &detail : said.findings)
        finding.addNote(detail.position, detail.message);
      return parent.send({{}, ending.outcome, {finding}});
    }
    parent.send({{encodeModule(*module)}, Outcome::Passed, said.findings});
  }
}

PassRun runPasses(ModuleOp input, ArrayRef<PipelineStep> steps,
                  const Budget &budget) {
  auto child = runIsolated<PassRun>(budget, [&](auto parent) {
    runPassesInChild(input, steps, budget, parent);
  });
  PassRun run;
  for (PassRun &pass : child.messages) {
    llvm::move(pass.outputs, std::back_inserter(run.outputs));
    llvm::append_range(run.findings, pass.findings);
    run.outcome = pass.outcome;
  }
  if (run.outcome == Outcome::Passed && run.outputs.size() < steps.size()) {
    PassEnding ending = endingOf(child);
    run.outcome = ending.outcome;
    run.findings.push_back(
        describeEnding(ending, passLabel(steps, run.outputs.size())));
  }
  return run;
}

} // namespace nform
