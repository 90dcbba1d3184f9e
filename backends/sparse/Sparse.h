#ifndef NFORM_BACKENDS_SPARSE_SPARSE_H
#define NFORM_BACKENDS_SPARSE_SPARSE_H

#include "nform/Finding.h"
#include "nform/Options.h"

#include "mlir/IR/OwningOpRef.h"

/// Sparse tensor encodings, through upstream's sparsifier. Nothing here is
/// proved.
namespace nform::backend {

/// Marks a dense argument that stands for a sparse one.
constexpr StringLiteral sparseArgumentMark = "nform.sparse";

/// The first op that has a sparse tensor, or null.
Operation *findSparseTensor(ModuleOp module);
/// Whether one of the public functions does.
bool returnsSparseTensor(ModuleOp module);

/// The same program on dense tensors. Null if it has an op that only means
/// something for sparse ones.
OwningOpRef<ModuleOp> denseTwin(ModuleOp module);

/// Makes the public functions take and give dense tensors, and convert them.
void convertAtInterface(ModuleOp module);

/// Leaves loops on buffers. At a public function a sparse tensor becomes its
/// arrays of positions, coordinates and values, then the size of each level.
/// Throws an InputError if the sparsifier cannot do it, or a ToolFailure.
void sparsify(ModuleOp module, const Options &options);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SPARSE_SPARSE_H
