#include "normalforms/stages/Stages.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <atomic>

namespace nform {

bool touchesTensors(Operation *op) {
  auto anyTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return anyTensor(function.getArgumentTypes()) ||
           anyTensor(function.getResultTypes());
  return anyTensor(op->getOperandTypes()) || anyTensor(op->getResultTypes());
}

static bool isLinalg(Operation *op) {
  return op->getName().getDialectNamespace() == "linalg" &&
         !op->hasTrait<OpTrait::IsTerminator>();
}

/// OpenMP ops translate to LLVM IR as they are, and a schedule that shares the
/// file is no part of the program.
static bool isAboveLlvm(Operation *op) {
  return !isa<ModuleOp>(op) &&
         !llvm::is_contained({"llvm", "omp", "transform"},
                             op->getName().getDialectNamespace());
}

static std::atomic<StageLowering> stageLowering;

void provideStageLowering(StageLowering lowering) { stageLowering = lowering; }

static RuleResult lowerModule(ModuleOp module, StringRef form,
                              const Options &options) {
  StageLowering lowering = stageLowering;
  if (!lowering)
    return RuleResult::blocked(
        Finding::note(module.getLoc(), "this program has no lowering"));
  OwningOpRef<ModuleOp> lowered = module.clone();
  if (std::optional<Finding> problem = lowering(*lowered, form, options)) {
    problem->severity = Severity::Note;
    return RuleResult::blocked(*problem);
  }
  module.getBodyRegion().takeBody(lowered->getBodyRegion());
  return RuleResult::applied();
}

namespace {
struct StageForm {
  StringRef form, predicate, summary, complaint;
  bool (*forbids)(Operation *);

  uint64_t countIn(Operation *root) const {
    uint64_t count = 0;
    root->walk([&](Operation *op) { count += forbids(op); });
    return count;
  }
};
} // namespace

void registerStageForms(Registry &registry) {
  static const StageForm stages[] = {
      {"bufferized", "no-tensors", "No value is a tensor", "works on tensors",
       touchesTensors},
      {"loops", "no-linalg", "No op is of the linalg dialect",
       "is not in loops", isLinalg},
      {"llvm", "only-llvm", "Each op is of the LLVM dialect, or OpenMP's",
       "is not of the LLVM dialect", isAboveLlvm}};
  for (const StageForm &stage : stages) {
    registry.add(Predicate{
        stage.predicate.str(),
        stage.summary.str(),
        {},
        [&stage](Operation *op, Workspace &) -> std::optional<Finding> {
          if (!stage.forbids(op))
            return std::nullopt;
          return Finding::error(
              op->getLoc(),
              formatv("'{0}' {1}", op->getName(), stage.complaint));
        }});
    registry.add(Rule{
        ("lower-to-" + stage.form).str(),
        "Runs the steps that the planner derives for this stage",
        {"builtin.module"},
        [&stage](Operation *op, RewriterBase &, Workspace &workspace) {
          if (stage.countIn(op) == 0)
            return RuleResult::noMatch();
          return lowerModule(cast<ModuleOp>(op), stage.form, workspace.options);
        }});
  }
  registry.add(Measure{
      "ops-to-lower",
      "The ops on tensors, then those of linalg, then those not of LLVM",
      [](Operation *root, Workspace &) {
        return llvm::map_to_vector(stages, [&](const StageForm &stage) {
          return stage.countIn(root);
        });
      }});
}

} // namespace nform
