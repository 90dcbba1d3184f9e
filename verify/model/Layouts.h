#ifndef NFORM_VERIFY_MODEL_LAYOUTS_H
#define NFORM_VERIFY_MODEL_LAYOUTS_H

#include "nform/LLVM.h"

#include "mlir/IR/BuiltinTypes.h"

namespace nform::model {

/// Whether two indices of a memref can name one element, by its type.
enum class Overlap {
  None,
  /// On some dynamic sizes or strides.
  Possible,
  /// Whatever those are, or the layout is not understood.
  Built,
};
Overlap overlapOf(MemRefType type);

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_LAYOUTS_H
