#ifndef NFORM_SUPPORT_INDEXWIDTH_H
#define NFORM_SUPPORT_INDEXWIDTH_H

#include "nform/LLVM.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace nform {

/// The bits of `index` at `op`, by the data layout around it.
inline uint64_t indexWidthAt(Operation *op) {
  return DataLayout::closest(op).getTypeSizeInBits(
      IndexType::get(op->getContext()));
}

inline bool hasStandardIndex(Operation *op) { return indexWidthAt(op) == 64; }

/// Why rules and transforms leave index arithmetic alone where it has not.
constexpr StringLiteral nonStandardIndex =
    "the data layout makes 'index' other than 64 bits wide";

} // namespace nform

#endif // NFORM_SUPPORT_INDEXWIDTH_H
