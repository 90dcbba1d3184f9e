#ifndef NFORM_BACKENDS_SPARSE_FOLDS_H
#define NFORM_BACKENDS_SPARSE_FOLDS_H

#include "nform/Options.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nform::backend {

/// The sparsifier must read the body of a kernel, and folds it as it does.
/// Throws an InputError unless upstream's folds are proved to keep its results.
void checkFolds(mlir::linalg::LinalgOp kernel, const Options &options);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SPARSE_FOLDS_H
