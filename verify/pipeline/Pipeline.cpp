#include "verify/pipeline/Pipeline.h"

#include "support/Files.h"
#include "verify/driver/Isolate.h"
#include "verify/driver/Wire.h"
#include "verify/pipeline/ProofChain.h"

#include "mlir/Pass/PassRegistry.h"

namespace nform {

std::string PipelineStep::pipeline() const {
  std::string text = "builtin.module(";
  for (const std::string &anchor : anchors)
    text += anchor + "(";
  text += options.empty() ? name : name + "{" + options + "}";
  return text + std::string(anchors.size() + 1, ')');
}

/// Takes `{...}` off the front of `text`, and returns what is inside.
static StringRef consumeOptions(StringRef &text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '{') - (text[i] == '}');
    if (depth == 0) {
      StringRef inside = text.slice(1, i);
      text = text.drop_front(i + 1);
      return inside;
    }
  }
  throw InputError({}, "--pipeline: missing closing '}'");
}

std::vector<PipelineStep> splitPipeline(StringRef pipeline) {
  std::vector<PipelineStep> steps;
  std::vector<std::string> anchors;
  bool wrapped = false;
  for (StringRef rest = pipeline.trim(); !rest.empty(); rest = rest.ltrim()) {
    StringRef word = rest.take_front(rest.find_first_of(",(){"));
    rest = rest.drop_front(word.size());
    word = word.trim();
    if (rest.consume_front("(")) {
      wrapped |= steps.empty() && anchors.empty() &&
                 (word == "builtin.module" || word == "any");
      anchors.push_back(word.str());
      continue;
    }
    if (wrapped && anchors.empty())
      throw InputError({}, "--pipeline: text follows the closing ')'");
    StringRef options = rest.starts_with("{") ? consumeOptions(rest) : "";
    if (!word.empty())
      steps.push_back({word.str(),
                       options.str(),
                       {anchors.begin() + wrapped, anchors.end()}});
    for (rest = rest.ltrim(); rest.consume_front(")"); rest = rest.ltrim()) {
      if (anchors.empty())
        throw InputError({}, "--pipeline: too many closing ')'");
      anchors.pop_back();
    }
    if (!rest.empty() && !rest.consume_front(","))
      throw InputError({}, "--pipeline: expected ',' before '" + rest + "'");
  }
  if (!anchors.empty())
    throw InputError({}, "--pipeline: missing closing ')'");
  if (steps.empty())
    throw InputError({}, "--pipeline names no pass");
  for (const PipelineStep &step : steps) {
    if (!PassInfo::lookup(step.name) && !PassPipelineInfo::lookup(step.name))
      throw InputError({}, "--pipeline: unknown pass '" + step.name + "'");
    std::string problem;
    llvm::raw_string_ostream os(problem);
    if (failed(parsePassPipeline(step.pipeline(), os)))
      throw InputError({},
                       "--pipeline: " + StringRef(problem).split('\n').first);
  }
  return steps;
}

/// A child's work: sends its report, then the IR if the pass went well.
static void runPassInChild(ModuleOp module, const PipelineStep &step,
                           const Channel &parent) {
  Report report;
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &found) {
    report.add(Finding::fromDiagnostic(found));
  });
  // As on mlir-opt's command line, a function pass needs no `func.func(...)`.
  PassManager manager(module.getContext(), ModuleOp::getOperationName(),
                      OpPassManager::Nesting::Implicit);
  OpPassManager *nested = &manager;
  for (const std::string &anchor : step.anchors)
    nested = anchor == "any" ? &nested->nestAny() : &nested->nest(anchor);
  manager.enableVerifier(false);
  Outcome outcome = Outcome::Passed;
  if (failed(
          parsePassPipeline(step.name + "{" + step.options + "}", *nested)) ||
      failed(manager.run(module)))
    outcome = Outcome::BadInput;
  else if (failed(mlir::verify(module)))
    outcome = Outcome::Refuted;
  parent.send(encodeReport(report, outcome));
  if (outcome == Outcome::Passed)
    parent.send(encodeModule(module));
}

/// Replaces `module` with what the pass makes of it. Passed, or reports why
/// not.
static Outcome runPass(OwningOpRef<ModuleOp> &module, const PipelineStep &step,
                       const std::string &name, const Budget &budget,
                       Report &report) {
  ChildResult result = runIsolated(budget, [&](const Channel &parent) {
    runPassInChild(*module, step, parent);
  });
  Report said;
  std::optional<Outcome> outcome;
  if (result.ending == ChildResult::Returned && !result.messages.empty())
    outcome = decodeReport(result.messages.front(), said);
  if (outcome == Outcome::Passed) {
    llvm::append_range(report.findings, said.findings);
    module = decodeModule(result.messages.back(), *module->getContext());
    return Outcome::Passed;
  }
  Finding finding = Finding::error({}, name + " ");
  if (outcome) {
    bool invalid = outcome == Outcome::Refuted;
    finding.message += invalid ? "makes invalid IR" : "fails on its input";
    finding.code = invalid ? "invalid-ir" : "pass-failed";
  } else if (result.ending == ChildResult::Crashed) {
    outcome = Outcome::Refuted;
    finding.message += result.describe();
    finding.code = "crash";
  } else {
    outcome = Outcome::Unknown;
    finding.severity = Severity::Warning;
    finding.message += "did not finish: it " + result.describe();
    finding.code = "hang";
  }
  for (const Finding &detail : said.findings)
    finding.addNote(detail.position, detail.message);
  report.add(std::move(finding));
  return *outcome;
}

static std::string makeReproducer(ModuleOp input, const PipelineStep &step) {
  std::string text;
  llvm::raw_string_ostream os(text);
  AsmState state(input);
  state.attachResourcePrinter(
      "mlir_reproducer", [&](Operation *, AsmResourceBuilder &builder) {
        builder.buildString("pipeline", step.pipeline());
        builder.buildBool("disable_threading", true);
        builder.buildBool("verify_each", true);
      });
  input->print(os, state);
  return text + "\n";
}

PipelineResult verifyPipeline(ModuleOp input, ArrayRef<PipelineStep> steps,
                              const Options &options, Report &report) {
  ProofChain chain(input, options);
  OwningOpRef<ModuleOp> module = input.clone();
  PipelineResult result{Outcome::Proved};
  auto blame = [&](const PipelineStep &step, ModuleOp given) {
    result.reproducer = makeReproducer(given, step);
    report.fields["failed_pass"] = jsonText(step.name);
  };
  // A pass that hangs must leave time to verify those before it.
  Budget forPasses = options.budget.share(0.7);
  Report ofPasses;
  for (auto [index, step] : llvm::enumerate(steps)) {
    std::string name = formatv("pass {0} ({1})", index + 1, step.name);
    Outcome ran = runPass(module, step, name, forPasses, ofPasses);
    if (ran != Outcome::Passed) {
      result.outcome = ran;
      blame(step, *module);
    }
    if (ran != Outcome::Passed || !chain.step(name, {}, *module))
      break;
  }
  result.outcome = combine(result.outcome, chain.finish(report));
  // What a pass does with the output of a wrong one is beside the point.
  if (const auto &fault = chain.firstFault()) {
    result.outcome = Outcome::Refuted;
    result.witness = fault->witness;
    blame(steps[fault->index], fault->input);
  } else {
    llvm::append_range(report.findings, ofPasses.findings);
  }
  return result;
}

} // namespace nform
