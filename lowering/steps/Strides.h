#ifndef NFORM_LOWERING_STEPS_STRIDES_H
#define NFORM_LOWERING_STEPS_STRIDES_H

#include "mlir/IR/BuiltinOps.h"
#include "nform/LLVM.h"

namespace nform::steps {

// Upstream marks the arithmetic of each address `nuw`, which a negative stride
// makes poison. Workaround(negative-stride)

/// Whether a view or an argument may run backwards.
bool mayHaveNegativeStride(ModuleOp module);
/// Takes `nuw` off the sums, products and addresses of the LLVM dialect.
void allowUnsignedWrap(ModuleOp module);

} // namespace nform::steps

#endif // NFORM_LOWERING_STEPS_STRIDES_H
