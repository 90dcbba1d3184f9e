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

/// No op has this name, so it has no folder.
static constexpr StringLiteral disguise = "builtin.disguised";

/// A conversion must see constants, and how a parallel loop reduces.
static bool isBystander(Operation *op) {
  static constexpr StringRef dialects[] = {"affine", "arith", "index", "math",
                                           "vector"};
  return llvm::is_contained(dialects, op->getName().getDialectNamespace()) &&
         !op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() &&
         !op->hasTrait<OpTrait::ConstantLike>() &&
         !isa<scf::ReduceOp>(op->getParentOp());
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

static LogicalResult runConversionPass(ModuleOp module, StringRef pass) {
  module.walk([](Operation *op) {
    if (isBystander(op))
      putOnDisguise(op);
  });
  LogicalResult result = runUpstreamPasses(module, pass);
  module.walk([](Operation *op) {
    if (op->getName().getStringRef() == disguise)
      takeOffDisguise(op);
  });
  return result;
}

LogicalResult runConversionPasses(ModuleOp module, ArrayRef<StringRef> passes) {
  return success(llvm::all_of(passes, [&](StringRef pass) {
    return succeeded(runConversionPass(module, pass));
  }));
}

} // namespace nform::steps
