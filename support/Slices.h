#ifndef NFORM_SUPPORT_SLICES_H
#define NFORM_SUPPORT_SLICES_H

#include "support/LLVM.h"

#include "llvm/ADT/SmallBitVector.h"

namespace mlir::memref {
class SubViewOp;
} // namespace mlir::memref

namespace nform {

/// The dimensions of the whole that a slice leaves out. Use this in place of
/// `SubViewOp::getDroppedDims`, which goes by the strides of the source alone:
/// it crashes on some valid subviews that are strided, and where strides are
/// dynamic it may name a dimension that does not leave the result's shape.
llvm::SmallBitVector droppedDims(memref::SubViewOp slice);

template <typename TensorSlice>
llvm::SmallBitVector droppedDims(TensorSlice slice) {
  return slice.getDroppedDims();
}

} // namespace nform

#endif // NFORM_SUPPORT_SLICES_H
