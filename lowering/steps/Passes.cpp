// Runs MLIR's passes as steps of the lowering.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace nform::steps {

LogicalResult runUpstreamPasses(ModuleOp module, StringRef pipeline) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  if (failed(parsePassPipeline(pipeline, passes)))
    return failure();
  return passes.run(module);
}

/// No op has this name, so it has no folder. Workaround(index-cast-round-trip)
static constexpr StringLiteral disguise = "builtin.disguised";

bool isFoldableArithmetic(Operation *op) {
  static constexpr StringRef dialects[] = {"affine", "arith", "complex",
                                           "index",  "math",  "vector"};
  return llvm::is_contained(dialects, op->getName().getDialectNamespace()) &&
         !op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() &&
         !op->hasTrait<OpTrait::ConstantLike>();
}

static void replaceBy(Operation *op, OperationState &state) {
  state.addOperands(op->getOperands());
  state.addTypes(op->getResultTypes());
  replaceOp(op, OpBuilder(op).create(state)->getResults());
}

static void putOnDisguise(Operation *op) {
  OperationState state(op->getLoc(), disguise);
  state.addAttribute("name", op->getName().getIdentifier());
  state.addAttribute("attributes", op->getDiscardableAttrDictionary());
  if (Attribute properties = op->getPropertiesAsAttribute())
    state.addAttribute("properties", properties);
  replaceBy(op, state);
}

static void takeOffDisguise(Operation *op) {
  OperationState state(op->getLoc(), op->getAttrOfType<StringAttr>("name"));
  state.addAttributes(
      op->getAttrOfType<DictionaryAttr>("attributes").getValue());
  state.propertiesAttr = op->getAttr("properties");
  replaceBy(op, state);
}

LogicalResult runHiding(ModuleOp module,
                        function_ref<bool(Operation *)> isHidden,
                        function_ref<LogicalResult()> run) {
  module.walk([&](Operation *op) {
    if (isHidden(op))
      putOnDisguise(op);
  });
  LogicalResult result = run();
  module.walk([](Operation *op) {
    if (op->getName().getStringRef() == disguise)
      takeOffDisguise(op);
  });
  return result;
}

LogicalResult runConversionPasses(ModuleOp module, ArrayRef<StringRef> passes) {
  // A conversion must see how a parallel loop reduces.
  auto isBystander = [](Operation *op) {
    return isFoldableArithmetic(op) && !isa<scf::ReduceOp>(op->getParentOp());
  };
  return success(llvm::all_of(passes, [&](StringRef pass) {
    return succeeded(runHiding(
        module, isBystander, [&] { return runUpstreamPasses(module, pass); }));
  }));
}

} // namespace nform::steps
