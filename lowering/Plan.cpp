#include "lowering/Plan.h"

#include "lowering/steps/Steps.h"
#include "rewrite/language/Predicates.h"
#include "schedule/contracts/Load.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/graph/topological_sort.hpp>

namespace nform {

/// Visits all ops but those of a schedule that is kept in the module.
static void walkPayload(ModuleOp module,
                        function_ref<void(Operation *)> visit) {
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getName().getDialectNamespace() == "transform")
      return WalkResult::skip();
    if (!isa<ModuleOp>(op))
      visit(op);
    return WalkResult::advance();
  });
}

static bool isElementwiseOnTensors(Operation *op) {
  return OpTrait::hasElementwiseMappableTraits(op) && touchesTensors(op);
}

Census takeCensus(ModuleOp module) {
  Census census;
  walkPayload(module, [&](Operation *op) {
    census.try_emplace(op->getName().getStringRef(), op);
    if (touchesTensors(op))
      census.try_emplace(tensorKind, op);
    if (isElementwiseOnTensors(op))
      census.try_emplace(elementwiseKind, op);
  });
  return census;
}

/// Why `op` cannot have a value of this type in LLVM, or nothing if it can.
static StringRef whyNotInLlvm(Operation *op, Type type) {
  if (auto vector = dyn_cast<VectorType>(type); vector && vector.isScalable())
    return "scalable vectors are not supported";
  if (auto buffer = dyn_cast<MemRefType>(type); buffer && !buffer.isStrided())
    return "a memref's layout must be strided";
  auto number = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  if (number && number.getWidth() < 16 &&
      op->hasTrait<OpTrait::Elementwise>() &&
      !isa<arith::SelectOp, arith::BitcastOp>(op))
    return "floats of under 16 bits can only be moved";
  return "";
}

/// Why no step can take `op` to the stage, or nothing if one can.
static StringRef whyStuck(Operation *op, ModuleOp module,
                          const StepTable &table, Stage stopAt) {
  StringRef name = op->getName().getStringRef();
  const LoweringStep *remover = table.removerOf(name);
  if (remover && remover->isUsers && remover->stage == Stage::Bufferized)
    return "";
  if (touchesTensors(op) && !isElementwiseOnTensors(op) &&
      (!remover ||
       !llvm::is_contained(remover->contract.introduced, tensorKind)) &&
      !steps::isBufferizable(op))
    return "it cannot be bufferized";
  if (isa<func::FuncOp>(op) && op->getParentOp() != module &&
      (stopAt == Stage::Llvm || touchesTensors(op)))
    return "it is in a nested module";
  if (stopAt != Stage::Llvm)
    return "";
  if (!remover && !name.starts_with("llvm.") && !name.starts_with("omp."))
    return "no step removes it";
  if (remover && remover->isUsers)
    return "";
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, op->getOperandTypes());
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    llvm::append_range(types, function.getArgumentTypes());
  for (Type type : types)
    if (StringRef reason = whyNotInLlvm(op, type); !reason.empty())
      return reason;
  return "";
}

static std::optional<Finding>
findObstruction(ModuleOp module, const StepTable &table, Stage stopAt) {
  std::optional<Finding> found;
  DenseSet<OperationName> reported;
  walkPayload(module, [&](Operation *op) {
    StringRef reason = whyStuck(op, module, table, stopAt);
    if (reason.empty() || !reported.insert(op->getName()).second)
      return;
    std::string message = formatv("nothing lowers '{0}' to '{1}': {2}",
                                  op->getName(), stageName(stopAt), reason);
    if (found) {
      found->addNote(op->getLoc(), message);
    } else {
      found = Finding::error(op->getLoc(), message);
      found->code = "not-lowered";
    }
  });
  return found;
}

static bool worksOn(const StepTable &table, const LoweringStep &step,
                    StringRef kind) {
  return table.removerOf(kind) == &step ||
         llvm::is_contained(step.contract.subjects, kind);
}

SmallVector<StringRef> workFor(const StepTable &table, const LoweringStep &step,
                               const Census &census) {
  return llvm::filter_to_vector(census.keys(), [&](StringRef kind) {
    return worksOn(table, step, kind);
  });
}

/// Whether `first` may make an op that `then` removes or works on.
static bool makesWorkFor(const StepTable &table, const LoweringStep &first,
                         const LoweringStep &then) {
  // A user's `dialect.*` stands for all its ops, those that steps name too.
  auto isNamedByThen = [&](StringRef kind) {
    return first.isUsers && kind.ends_with("*") &&
           (mayNameOp(then.contract.removed, kind) ||
            mayNameOp(then.contract.subjects, kind));
  };
  return &first != &then &&
         llvm::any_of(first.contract.introduced, [&](StringRef kind) {
           return worksOn(table, then, kind) || isNamedByThen(kind);
         });
}

static bool mustPrecede(const StepTable &table, const LoweringStep &first,
                        const LoweringStep &then) {
  if (first.stage != then.stage)
    return first.stage < then.stage;
  auto isRemovedLater = [&](StringRef kind) {
    return table.removerOf(kind) == &then;
  };
  auto isNamedByFirst = [&](StringRef kind) {
    return llvm::is_contained(first.contract.removed, kind) ||
           llvm::is_contained(first.contract.subjects, kind);
  };
  return makesWorkFor(table, first, then) ||
         llvm::any_of(first.contract.subjects, isRemovedLater) ||
         llvm::any_of(then.contract.awaited, isNamedByFirst);
}

namespace {
using StepList = std::vector<const LoweringStep *>;
/// An edge leads from a step to one that it needs first, since Boost lists the
/// target of an edge before its source.
using NeedGraph = boost::adjacency_list<>;
} // namespace

static Finding badContract(const LoweringStep &step, const Twine &message) {
  Finding finding =
      Finding::error(step.contract.position,
                     "cannot plan with '" + step.name() + "': " + message);
  finding.code = "not-lowered";
  return finding;
}

/// A user's pass that makes ops whose stage is over by then.
static std::optional<Finding> findLateStep(const StepTable &table,
                                           const StepList &steps) {
  for (const LoweringStep *step : steps)
    for (StringRef kind : step->contract.introduced)
      if (const LoweringStep *remover = table.removerOf(kind);
          step->isUsers && remover && remover->stage < step->stage)
        return badContract(*step, "it may introduce " + kind +
                                      ", which the earlier stage '" +
                                      stageName(remover->stage) + "' removes");
  return std::nullopt;
}

/// A user's pass that has to run both before and after other steps.
static std::optional<Finding> findCycle(const NeedGraph &needs,
                                        const StepList &steps) {
  std::vector<size_t> component(steps.size());
  boost::strong_components(needs, component.data());
  for (auto [i, step] : llvm::enumerate(steps)) {
    SmallVector<StringRef> others;
    for (auto [j, other] : llvm::enumerate(steps))
      if (i != j && component[i] == component[j])
        others.push_back(other->name());
    if (step->isUsers && !others.empty())
      return badContract(*step, "it has to run both before and after " +
                                    llvm::join(others, ", "));
  }
  return std::nullopt;
}

/// The built-in steps, and the user's passes for which there may be work.
static StepList selectSteps(const Census &census, const StepTable &table,
                            const LoweringOptions &options) {
  StepList allowed;
  for (const LoweringStep &step : table.steps)
    if (step.stage <= options.stopAt &&
        (step.when != LoweringStep::ForChecks || options.checks) &&
        (step.when != LoweringStep::ForLlvm || !options.keepsStructure))
      allowed.push_back(&step);
  // The order of two built-in steps may rest on a third that has no work.
  llvm::SetVector<const LoweringStep *> wanted;
  for (const LoweringStep *step : allowed)
    if (!step->isUsers || !workFor(table, *step, census).empty())
      wanted.insert(step);
  for (size_t next = 0; next < wanted.size(); ++next)
    for (const LoweringStep *step : allowed)
      if (makesWorkFor(table, *wanted[next], *step))
        wanted.insert(step);
  llvm::erase_if(allowed, [&](auto *step) { return !wanted.contains(step); });
  return allowed;
}

LoweringPlan planLowering(ModuleOp module, const StepTable &table,
                          const LoweringOptions &options) {
  StepList steps = selectSteps(takeCensus(module), table, options);
  NeedGraph needs(steps.size());
  for (auto [i, first] : llvm::enumerate(steps))
    for (auto [j, then] : llvm::enumerate(steps))
      if (i != j && mustPrecede(table, *first, *then))
        boost::add_edge(j, i, needs);

  LoweringPlan plan;
  plan.obstruction = findObstruction(module, table, options.stopAt);
  if (!plan.obstruction)
    plan.obstruction = findLateStep(table, steps);
  if (!plan.obstruction)
    plan.obstruction = findCycle(needs, steps);
  if (plan.obstruction)
    return plan;
  std::vector<size_t> order;
  boost::topological_sort(needs, std::back_inserter(order));
  for (size_t i : order)
    plan.steps.push_back(steps[i]);
  return plan;
}

} // namespace nform
