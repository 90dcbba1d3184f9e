#ifndef NFORM_SUPPORT_INDEXWIDTH_H
#define NFORM_SUPPORT_INDEXWIDTH_H

#include "support/LLVM.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace nform {

/// The bits of `index` at `op`, by the data layout around it.
inline uint64_t indexWidthAt(Operation *op) {
  return DataLayout::closest(op).getTypeSizeInBits(
      IndexType::get(op->getContext()));
}

} // namespace nform

#endif // NFORM_SUPPORT_INDEXWIDTH_H
