#ifndef NFORM_SUPPORT_SLICES_H
#define NFORM_SUPPORT_SLICES_H

#include "nform/LLVM.h"

#include "llvm/ADT/SmallBitVector.h"

namespace mlir::memref {
class SubViewOp;
} // namespace mlir::memref

namespace nform {

/// The dimensions of the whole that a slice leaves out. Use this in place of
/// `SubViewOp::getDroppedDims`, which goes by the strides of the source alone:
/// it crashes on some valid subviews that are strided, and where strides are
/// dynamic it may name a dimension that does not leave the result's shape.
/// Workaround(subview-dropped-dims)
llvm::SmallBitVector droppedDims(memref::SubViewOp slice);

template <typename TensorSlice>
llvm::SmallBitVector droppedDims(TensorSlice slice) {
  return slice.getDroppedDims();
}

/// Whether it keeps some of its dimensions of size 1 and drops others. Those
/// are the subviews that upstream's folders and patterns may crash on or
/// misread.
bool dropsSomeUnitDims(memref::SubViewOp slice);

/// The size of a dynamic dimension of the result.
Value dynamicSizeOf(memref::SubViewOp slice, int64_t dim);

/// The sizes of a ranked buffer or tensor. Use these in place of upstream's
/// `getMixedSize` and `createFoldedDimOp`, which run such a folder.
OpFoldResult mixedSizeOf(OpBuilder &builder, Location loc, Value shaped,
                         int64_t dim);
SmallVector<OpFoldResult> mixedSizesOf(OpBuilder &builder, Location loc,
                                       Value shaped);

/// While it lives, those operands of an op that come from such subviews pass
/// through an opaque op, so that upstream code may fold their sizes.
class HiddenSubviews {
public:
  HiddenSubviews(RewriterBase &rewriter, Operation *op);
  ~HiddenSubviews();
  HiddenSubviews(const HiddenSubviews &) = delete;
  HiddenSubviews &operator=(const HiddenSubviews &) = delete;

private:
  RewriterBase &rewriter;
  SmallVector<Operation *> covers;
};

} // namespace nform

#endif // NFORM_SUPPORT_SLICES_H
