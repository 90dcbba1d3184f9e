#include "verify/model/Layouts.h"

namespace nform::model {

Overlap overlapOf(MemRefType type) {
  if (type.getLayout().isIdentity() ||
      type.getLayout().getAffineMap().isPermutation() ||
      llvm::is_contained(type.getShape(), 0))
    return Overlap::None;
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return Overlap::Built;
  bool isOpen = false;
  SmallVector<std::pair<int64_t, int64_t>> dims;
  for (auto [stride, size] : llvm::zip(strides, type.getShape()))
    if (size != 1 && ShapedType::isDynamic(stride))
      isOpen = true;
    else if (size != 1)
      dims.emplace_back(std::abs(stride), size);
  llvm::sort(dims);
  // Each stride must step over all that the smaller ones reach. A dynamic size
  // is taken at 2, the least at which its stride matters.
  int64_t reach = 0, more = 0;
  for (auto [position, dim] : llvm::enumerate(dims)) {
    auto [stride, size] = dim;
    bool isDynamic = ShapedType::isDynamic(size);
    if (stride <= reach ||
        llvm::MulOverflow(stride, isDynamic ? 1 : size - 1, more) ||
        llvm::AddOverflow(reach, more, reach))
      return Overlap::Built;
    isOpen |= isDynamic && position + 1 < dims.size();
  }
  return isOpen ? Overlap::Possible : Overlap::None;
}

} // namespace nform::model
