#include "normalforms/loops/Effects.h"

#include "normalforms/loops/IndexExpr.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace nform {

Effect effectOf(Operation *op) {
  Effect worst = Effect::None;
  bool recursive = op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op)) {
    SmallVector<MemoryEffects::EffectInstance, 2> effects;
    interface.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      bool reads = isa<MemoryEffects::Read>(effect.getEffect());
      worst = std::max(worst, !effect.getValue() ? Effect::Unknown
                              : reads            ? Effect::Reads
                                                 : Effect::Writes);
    }
  } else if (!recursive && !isa<ParallelCombiningOpInterface>(op)) {
    return Effect::Unknown;
  }
  if (recursive)
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        worst = std::max(worst, effectOf(&inner));
  return worst;
}

static bool hasSafeDivisor(Operation *division) {
  APInt divisor;
  return matchPattern(division->getOperand(1), m_ConstantInt(&divisor)) &&
         !divisor.isZero() && !divisor.isAllOnes();
}

bool isSafeToSpeculate(Operation *op) {
  if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() ||
      !isMemoryEffectFree(op))
    return false;
  if (op->getNumOperands() == 0)
    return isSpeculatable(op);
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
          index::DivSOp, index::DivUOp, index::RemSOp, index::RemUOp,
          index::CeilDivSOp, index::CeilDivUOp, index::FloorDivSOp>(op))
    return hasSafeDivisor(op);
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return llvm::all_of(
        IndexExpr::of(op->getAttrOfType<AffineMapAttr>("map").getValue(),
                      op->getOperands()),
        [](const IndexExpr &result) { return result.isTotal(); });
  if (isa<memref::DimOp, tensor::DimOp>(op))
    return isSpeculatable(op);
  // Ops on tensors and buffers have shapes and bounds to get wrong.
  auto isSized = [](Type type) {
    return isa<TensorType, BaseMemRefType>(type);
  };
  StringRef dialect = op->getName().getDialectNamespace();
  return llvm::is_contained({"arith", "math", "index", "complex", "vector"},
                            dialect) &&
         !isa<math::IPowIOp>(op) &&
         llvm::none_of(op->getOperandTypes(), isSized) && isSpeculatable(op);
}

SmallVector<Value> valuesUsedBy(Operation *op) {
  if (!op->getNumRegions())
    return op->getOperands();
  SmallVector<Value> values;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (!op->isAncestor(operand.getParentRegion()->getParentOp()))
        values.push_back(operand);
  });
  return values;
}

bool isFunctionArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner()->isEntryBlock() &&
         isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
}

bool isBranch(Operation *op) { return isa<scf::IfOp, affine::AffineIfOp>(op); }

} // namespace nform
