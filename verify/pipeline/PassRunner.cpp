#include "verify/pipeline/PassRunner.h"

#include "support/InputError.h"
#include "support/Isolate.h"
#include "support/Validity.h"
#include "verify/driver/Wire.h"
#include "verify/foreign/Reader.h"
#include "verify/pipeline/OptTool.h"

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

namespace {
/// A child's work. After each pass it sends the run of that pass alone.
class PassRunner {
public:
  PassRunner(const PipelineInput &input, const Options &options)
      : input(input), options(options),
        module(cast<ModuleOp>(input.module->clone())), text(input.text) {}
  void run(ArrayRef<PipelineStep> steps, Channel<PassRun> parent);

private:
  PassEnding runInTool(ArrayRef<PipelineStep> steps, PassRun &run,
                       Report &said);
  OwningOpRef<ModuleOp> read(StringRef printed) const {
    return readToolOutput(printed, input.text.empty() ? "" : input.name,
                          *input.module->getContext(),
                          options.declarations.get());
  }

  const PipelineInput &input;
  const Options &options;
  OwningOpRef<ModuleOp> module;
  /// The same IR in the words of the tool or the user, or empty. Another
  /// version of MLIR may not read what this one prints.
  std::string text;
  std::optional<OptTool> tool;
};
} // namespace

/// Runs the last of `steps`.
PassEnding PassRunner::runInTool(ArrayRef<PipelineStep> steps, PassRun &run,
                                 Report &said) {
  if (!tool)
    tool.emplace(steps.back().tool);
  auto asGeneric = [&] {
    return foreign::print(*module, /*withLocations=*/!tool->isXdsl);
  };
  if (text.empty())
    text = asGeneric();
  ToolResult result = tool->run(text, steps, options.budget);
  // The custom syntax of the file need not be the tool's.
  if (result.exitCode() == 1 && text == input.text &&
      tool->run(text, {}, options.budget).exitCode() == 1)
    result = tool->run(text = asGeneric(), steps, options.budget);
  run.reproducers = {tool->reproducer(text, steps)};
  if (result.exitCode() == 1 || (tool->isXdsl && result.exitCode() == 2)) {
    said.add(Finding::note(steps.back().tool, complaintOf(result)));
    return passFailed;
  }
  if (result.ending != ProcessResult::Returned)
    return endingOf(result);
  auto hasDifferences = [&] {
    return !foreign::differencesIn(*module).empty();
  };
  try {
    module = read(result.output);
    // Only the tool can tell invalid IR from that of another version.
    if (hasDifferences()) {
      if (ToolResult again = tool->run(result.output, {}, options.budget);
          again.exitCode() == 1) {
        said.add(Finding::note(steps.back().tool, complaintOf(again)));
        return passMadeInvalidIr;
      }
      if (steps.size() == 1)
        run.input =
            encodeModule(*read(tool->run(text, {}, options.budget).output));
    }
  } catch (const InputError &error) {
    said.add(error.finding);
    return {Outcome::Unknown, "unknown", "makes IR that nform cannot read"};
  }
  text = std::move(result.output);
  return {};
}

void PassRunner::run(ArrayRef<PipelineStep> steps, Channel<PassRun> parent) {
  for (auto [index, step] : llvm::enumerate(steps)) {
    Report said;
    ScopedDiagnosticHandler handler(
        input.module->getContext(),
        [&](Diagnostic &found) { said.add(Finding::fromDiagnostic(found)); });
    PassRun run{.reproducers = {""}};
    if (step.tool.empty())
      text.clear();
    PassEnding ending = step.tool.empty()
                            ? runOwnPass(*module, step)
                            : runInTool(steps.take_front(index + 1), run, said);
    run.outcome = ending.outcome;
    if (ending.outcome != Outcome::Passed) {
      run.findings = {describeEnding(ending, passLabel(steps, index))};
      for (const Finding &detail : said.findings)
        run.findings[0].addNote(detail.position, detail.message);
      return parent.send(run);
    }
    run.outputs = {encodeModule(*module)};
    run.findings = said.findings;
    parent.send(run);
  }
}

PassRun runPasses(const PipelineInput &input, ArrayRef<PipelineStep> steps,
                  const Options &options) {
  if (llvm::any_of(steps,
                   [](const PipelineStep &step) { return !step.tool.empty(); }))
    input.module->getContext()->allowUnregisteredDialects();
  auto child = runIsolated<PassRun>(options.budget, [&](auto parent) {
    PassRunner(input, options).run(steps, parent);
  });
  PassRun run;
  for (PassRun &pass : child.messages) {
    llvm::move(pass.outputs, std::back_inserter(run.outputs));
    llvm::move(pass.reproducers, std::back_inserter(run.reproducers));
    if (!pass.input.empty())
      run.input = std::move(pass.input);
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
