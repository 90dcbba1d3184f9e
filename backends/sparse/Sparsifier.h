#ifndef NFORM_BACKENDS_SPARSE_SPARSIFIER_H
#define NFORM_BACKENDS_SPARSE_SPARSIFIER_H

#include "nform/LLVM.h"

namespace nform::backend {

bool isSparse(Type type);

/// Runs upstream's passes from sparse tensors to loops on buffers, so that the
/// code frees its temporaries.
LogicalResult runSparsifier(ModuleOp module);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SPARSE_SPARSIFIER_H
