#include "lowering/Plan.h"

#include "lowering/steps/Steps.h"
#include "normalforms/stages/Stages.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <boost/graph/adjacency_list.hpp>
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

const LoweringStep *removerOf(StringRef kind) {
  std::string dialect = (kind.split('.').first + ".*").str();
  for (StringRef pattern : {kind, StringRef(dialect)})
    for (const LoweringStep &step : loweringSteps())
      if (llvm::is_contained(step.removes, pattern))
        return &step;
  return nullptr;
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
static StringRef whyStuck(Operation *op, ModuleOp module, Stage stopAt) {
  StringRef name = op->getName().getStringRef();
  const LoweringStep *remover = removerOf(name);
  if (touchesTensors(op) && !isElementwiseOnTensors(op) &&
      (!remover || remover->run != steps::expandPacks) &&
      !steps::isBufferizable(op))
    return "it cannot be bufferized";
  if (isa<func::FuncOp>(op) && op->getParentOp() != module &&
      (stopAt == Stage::Llvm || touchesTensors(op)))
    return "it is in a nested module";
  if (stopAt != Stage::Llvm)
    return "";
  if (!remover && !name.starts_with("llvm.") && !name.starts_with("omp."))
    return "no step removes it";
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, op->getOperandTypes());
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    llvm::append_range(types, function.getArgumentTypes());
  for (Type type : types)
    if (StringRef reason = whyNotInLlvm(op, type); !reason.empty())
      return reason;
  return "";
}

static std::optional<Finding> findObstruction(ModuleOp module, Stage stopAt) {
  std::optional<Finding> found;
  DenseSet<OperationName> reported;
  walkPayload(module, [&](Operation *op) {
    StringRef reason = whyStuck(op, module, stopAt);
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

static bool worksOn(const LoweringStep &step, StringRef kind) {
  return removerOf(kind) == &step || llvm::is_contained(step.edits, kind);
}

SmallVector<StringRef> workFor(const LoweringStep &step, const Census &census) {
  return llvm::filter_to_vector(
      census.keys(), [&](StringRef kind) { return worksOn(step, kind); });
}

static bool leavesWorkFor(const LoweringStep &first, const LoweringStep &then) {
  return &first != &then && first.stage <= then.stage &&
         llvm::any_of(first.introduces,
                      [&](StringRef kind) { return worksOn(then, kind); });
}

static bool mustPrecede(const LoweringStep &first, const LoweringStep &then) {
  if (first.stage != then.stage)
    return first.stage < then.stage;
  auto isRemovedLater = [&](StringRef kind) {
    return removerOf(kind) == &then;
  };
  auto isNamedByFirst = [&](StringRef kind) {
    return llvm::is_contained(first.removes, kind) ||
           llvm::is_contained(first.edits, kind);
  };
  return leavesWorkFor(first, then) ||
         llvm::any_of(first.edits, isRemovedLater) ||
         llvm::any_of(then.waitsFor, isNamedByFirst);
}

/// The steps that may be taken, in an order that all their contracts allow.
static std::vector<const LoweringStep *>
orderSteps(const LoweringOptions &options) {
  std::vector<const LoweringStep *> steps;
  for (const LoweringStep &step : loweringSteps())
    if (step.stage <= options.stopAt &&
        (step.when != LoweringStep::ForChecks || options.checks) &&
        (step.when != LoweringStep::ForLlvm || !options.keepsStructure))
      steps.push_back(&step);

  // An edge leads from a step to one that it needs first, since Boost lists the
  // target of an edge before its source.
  boost::adjacency_list<> needs(steps.size());
  for (auto [i, first] : llvm::enumerate(steps))
    for (auto [j, then] : llvm::enumerate(steps))
      if (i != j && mustPrecede(*first, *then))
        boost::add_edge(j, i, needs);
  std::vector<size_t> order;
  boost::topological_sort(needs, std::back_inserter(order));

  std::vector<const LoweringStep *> ordered;
  ordered.reserve(order.size());
  for (size_t i : order)
    ordered.push_back(steps[i]);
  return ordered;
}

LoweringPlan planLowering(ModuleOp module, const LoweringOptions &options) {
  LoweringPlan plan;
  plan.obstruction = findObstruction(module, options.stopAt);
  if (plan.obstruction)
    return plan;
  Census census = takeCensus(module);
  for (const LoweringStep *step : orderSteps(options))
    if (!workFor(*step, census).empty() ||
        llvm::any_of(plan.steps, [&](const LoweringStep *earlier) {
          return leavesWorkFor(*earlier, *step);
        }))
      plan.steps.push_back(step);
  return plan;
}

} // namespace nform
