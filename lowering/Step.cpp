#include "lowering/Step.h"

#include "lowering/steps/Steps.h"
#include "rewrite/language/Loader.h"
#include "schedule/contracts/Load.h"

#include "mlir/Pass/PassRegistry.h"

namespace nform {

namespace {
struct BuiltinBody {
  StringRef name;
  steps::StepBody *run;
  LoweringStep::When when = LoweringStep::Always;
};
} // namespace

static constexpr SourceText stepContractFiles[] = {
#include "lowering/Steps.inc"
};

static std::vector<LoweringStep> makeBuiltinSteps() {
  using namespace steps;
  const BuiltinBody bodies[] = {
      {"expand-packs", expandPacks},
      {"elementwise-to-linalg", elementwiseToLinalg},
      {"bufferize", bufferize},
      {"expand-softmax", expandSoftmax},
      {"linalg-to-loops", linalgToLoops},
      {"expand-buffer-ops", expandBufferOps},
      {"lower-affine", lowerAffine},
      {"gpu-to-loops", gpuToLoops},
      {"place-buffers", placeBuffers},
      {"copies-to-loops", copiesToLoops},
      {"expand-transfers", expandTransfers},
      {"expand-reductions", expandReductions},
      {"expand-lanes", expandLanes},
      {"unroll-vectors", unrollVectors},
      {"check-accesses", checkAccesses, LoweringStep::ForChecks},
      {"expand-views", expandViews},
      {"expand-atomics", expandAtomics, LoweringStep::ForLlvm},
      {"lower-complex", lowerComplex, LoweringStep::ForLlvm},
      {"expand-arithmetic", expandArithmetic},
      {"serialize-loops", serializeLoops},
      {"parallel-to-threads", parallelToThreads, LoweringStep::ForLlvm},
      {"hoist-stack-slots", hoistStackSlots, LoweringStep::ForLlvm},
      {"loops-to-branches", loopsToBranches, LoweringStep::ForLlvm},
      {"convert-to-llvm", convertToLlvm, LoweringStep::ForLlvm},
  };
  std::vector<LoweringStep> all;
  for (const Contract &contract : parseContracts(stepContractFiles, {})) {
    const BuiltinBody *body =
        llvm::find_if(bodies, [&](const BuiltinBody &one) {
          return one.name == contract.name;
        });
    assert(body != std::end(bodies) && "each step has a body");
    all.push_back(
        {contract, *findStage(contract.stage), body->run, body->when});
  }
  return all;
}

static LoweringStep stepOfPass(const Contract &contract) {
  LoweringStep step{contract, *findStage(contract.stage)};
  step.isUsers = true;
  if (step.stage == Stage::Bufferized)
    llvm::append_values(step.contract.introduced, tensorKind.str(),
                        elementwiseKind.str());
  if (mayNameOp(contract.introduced, "llvm.*"))
    step.when = LoweringStep::ForLlvm;
  step.run = [&contract](ModuleOp module,
                         const LoweringOptions &) -> LogicalResult {
    if (!PassInfo::lookup(contract.name))
      return module.emitError() << "there is no pass '" << contract.name << "'";
    return steps::runUpstreamPasses(module,
                                    contract.changes == Extent::Function
                                        ? "func.func(" + contract.name + ")"
                                        : contract.name);
  };
  return step;
}

static std::vector<LoweringStep> collectSteps(const ContractTable *loaded) {
  static const std::vector<LoweringStep> builtin = makeBuiltinSteps();
  std::vector<LoweringStep> all;
  if (loaded)
    for (const Contract *contract : loaded->all())
      if (!contract->stage.empty())
        all.push_back(stepOfPass(*contract));
  llvm::append_range(all, builtin);
  return all;
}

StepTable::StepTable(const ContractTable *loaded)
    : steps(collectSteps(loaded)) {
  for (const LoweringStep &step : steps)
    for (const std::string &kind : step.contract.removed)
      removers.try_emplace(kind, &step);
}

const LoweringStep *StepTable::removerOf(StringRef kind) const {
  const LoweringStep *named = removers.lookup(kind);
  const LoweringStep *general = removers.lookup(dialectKind(kind));
  if (general && llvm::is_contained(general->contract.kept, kind))
    general = nullptr;
  return named ? named : general;
}

std::string dialectKind(StringRef kind) {
  return (kind.split('.').first + ".*").str();
}

StringRef describeKind(StringRef kind) {
  if (kind == elementwiseKind)
    return "elementwise ops on tensors";
  return kind == tensorKind ? "ops on tensors" : kind;
}

} // namespace nform
