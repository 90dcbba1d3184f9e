#include "verify/pipeline/Pipeline.h"

#include "support/InputError.h"
#include "verify/driver/Wire.h"
#include "verify/pipeline/PassRunner.h"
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

LogicalResult PipelineStep::addTo(OpPassManager &manager,
                                  raw_ostream &errors) const {
  OpPassManager *nested = &manager;
  for (const std::string &anchor : anchors)
    nested = anchor == "any" ? &nested->nestAny() : &nested->nest(anchor);
  return parsePassPipeline(name + "{" + options + "}", *nested, errors);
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

/// As on mlir-opt's command line, a pass on functions or kernels needs no
/// `func.func(...)` around it. Returns what is wrong with the step's options or
/// nesting, if anything.
static std::optional<std::string> checkAndNest(PipelineStep &step) {
  std::string problem;
  llvm::raw_string_ostream os(problem);
  if (succeeded(parsePassPipeline(step.pipeline(), os)))
    return std::nullopt;
  for (const char *anchor : {"func.func", "gpu.module", "llvm.func"}) {
    step.anchors.emplace_back(anchor);
    if (StringRef(problem).contains(
            formatv("restricted to '{0}'", anchor).str()) &&
        succeeded(parsePassPipeline(step.pipeline(), llvm::nulls())))
      return std::nullopt;
    step.anchors.pop_back();
  }
  return StringRef(problem).split('\n').first.str();
}

std::vector<PipelineStep> splitPipeline(StringRef pipeline, StringRef tool,
                                        ToolRuns share) {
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
  for (PipelineStep &step : steps) {
    if (!PassInfo::lookup(step.name) && !PassPipelineInfo::lookup(step.name)) {
      if (tool.empty())
        throw InputError({}, "--pipeline: unknown pass '" + step.name + "'");
      step.tool = tool;
    } else if (share == ToolRuns::AllPasses) {
      // The tool's version of the pass may have other options.
      PipelineStep bare{step.name, "", step.anchors};
      (void)checkAndNest(bare);
      step = {step.name, step.options, bare.anchors, tool.str()};
    } else if (std::optional<std::string> problem = checkAndNest(step)) {
      throw InputError({}, "--pipeline: " + *problem);
    }
  }
  return steps;
}

std::string pipelineOfLast(ArrayRef<PipelineStep> steps) {
  // The one upstream pass whose effect is not in the IR goes along.
  std::string pipeline = steps.back().pipeline();
  for (const PipelineStep &step : llvm::reverse(steps.drop_back()))
    if (step.name == "transform-preload-library")
      pipeline.insert(pipeline.find('(') + 1,
                      step.name + "{" + step.options + "},");
  return pipeline;
}

/// `input`, with a pipeline of the last of `steps`.
static std::string makeReproducer(ModuleOp input,
                                  ArrayRef<PipelineStep> steps) {
  std::string pipeline = pipelineOfLast(steps), text;
  llvm::raw_string_ostream os(text);
  AsmState state(input);
  state.attachResourcePrinter("mlir_reproducer",
                              [&](Operation *, AsmResourceBuilder &builder) {
                                builder.buildString("pipeline", pipeline);
                                builder.buildBool("disable_threading", true);
                                builder.buildBool("verify_each", true);
                              });
  input->print(os, state);
  return text + "\n";
}

PipelineResult verifyPipeline(const PipelineInput &given,
                              ArrayRef<PipelineStep> steps,
                              const Options &options, Report &report,
                              ProofChain::Checker checker) {
  // A pass that hangs must leave time to verify those before it.
  Options running = options;
  running.budget = options.budget.share(0.7);
  PassRun run = runPasses(given, steps, running);
  PipelineResult result{run.outcome == Outcome::Passed ? Outcome::Proved
                                                       : run.outcome};
  auto stateBefore = [&](size_t index) -> OwningOpRef<ModuleOp> {
    const std::string &bytes = index ? run.outputs[index - 1] : run.input;
    if (bytes.empty())
      return cast<ModuleOp>(given.module->clone());
    return decodeModule(bytes, *given.module->getContext());
  };
  auto blame = [&](size_t index) {
    result.reproducer =
        index < run.reproducers.size() && !run.reproducers[index].empty()
            ? run.reproducers[index]
            : makeReproducer(*stateBefore(index), steps.take_front(index + 1));
    report.fields["failed_pass"] = jsonText(steps[index].name);
  };
  ProofChain chain(*stateBefore(0), options, std::move(checker));
  for (size_t index = 0; index < run.outputs.size(); ++index)
    if (!chain.step(passLabel(steps, index), {}, *stateBefore(index + 1),
                    ProofChain::Author::User, steps[index].name))
      break;
  result.outcome = combine(result.outcome, chain.finish(report));
  for (auto [index, step] : llvm::enumerate(chain.steps())) {
    OwningOpRef<ModuleOp> before, after;
    llvm::append_range(result.checks, checksOf(steps[index].name, step, [&] {
                         before = stateBefore(index);
                         after = stateBefore(index + 1);
                         return ModulePair{*before, *after};
                       }));
  }
  // What a pass does with the output of a wrong one is beside the point.
  if (const auto &fault = chain.firstFault()) {
    result.outcome = Outcome::Refuted;
    result.witness = fault->witness;
    blame(fault->index);
    return result;
  }
  if (run.outcome != Outcome::Passed) {
    blame(run.outputs.size());
    result.checks.push_back(
        failedCheck(steps[run.outputs.size()].name, run.findings.back()));
  }
  llvm::append_range(report.findings, run.findings);
  chain.reportIdleSteps(report);
  return result;
}

} // namespace nform
