#include "support/Slices.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

llvm::SmallBitVector droppedDims(memref::SubViewOp slice) {
  ArrayRef<int64_t> sizes = slice.getStaticSizes();
  MemRefType result = slice.getType();
  llvm::SmallBitVector dropped(sizes.size());
  if (std::ssize(sizes) == result.getRank())
    return dropped;
  SmallVector<int64_t> strides =
      memref::SubViewOp::inferResultType(slice.getSourceType(),
                                         slice.getStaticOffsets(), sizes,
                                         slice.getStaticStrides())
          .getStridesAndOffset()
          .first;
  SmallVector<int64_t> kept = result.getStridesAndOffset().first;

  // Any choice that leaves the shape names the same elements. The strides only
  // say which of some neighbouring unit dimensions is meant.
  for (bool byStride : {true, false}) {
    int64_t next = result.getRank();
    for (size_t dim = sizes.size(); dim-- > 0;) {
      bool isKept =
          next > 0 && sizes[dim] == result.getDimSize(next - 1) &&
          (sizes[dim] != 1 || !byStride || strides[dim] == kept[next - 1]);
      dropped[dim] = !isKept;
      next -= isKept;
    }
    if (next == 0)
      break;
  }
  return dropped;
}

} // namespace nform
