#include "normalforms/loops/Overlap.h"

#include "normalforms/loops/Intervals.h"
#include "verify/model/Layouts.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

/// Whether each stride is the product of the sizes after it.
static bool isRowMajor(memref::ReinterpretCastOp view) {
  IndexExpr product = 1;
  SmallVector<OpFoldResult> sizes = view.getMixedSizes(),
                            strides = view.getMixedStrides();
  for (auto [size, stride] : llvm::reverse(llvm::zip(sizes, strides))) {
    IndexExpr own = IndexExpr::of(stride).expand(nullptr);
    if (own != product)
      return false;
    product = IndexExpr::of(size).expand(nullptr) * own;
  }
  return true;
}

bool mayOverlapItself(Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (type && model::overlapOf(type) == model::Overlap::None)
    return false;
  Operation *op = memref.getDefiningOp();
  if (auto slice = dyn_cast_if_present<memref::SubViewOp>(op))
    return mayOverlapItself(slice.getSource()) ||
           llvm::any_of(slice.getMixedStrides(), [](OpFoldResult stride) {
             Interval values = Intervals().of(IndexExpr::of(stride));
             return values.least <= 0 && values.most >= 0;
           });
  if (auto view = dyn_cast_if_present<memref::ReinterpretCastOp>(op))
    return !isRowMajor(view);
  if (isa_and_present<memref::DistinctObjectsOp>(op))
    return mayOverlapItself(
        op->getOperand(cast<OpResult>(memref).getResultNumber()));
  return !isa_and_present<memref::CastOp, memref::TransposeOp,
                          memref::ExpandShapeOp, memref::CollapseShapeOp,
                          memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(
             op) ||
         mayOverlapItself(op->getOperand(0));
}

} // namespace nform
