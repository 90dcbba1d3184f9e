#ifndef NFORM_VERIFY_SEMANTICS_PARALLELITERATORS_H
#define NFORM_VERIFY_SEMANTICS_PARALLELITERATORS_H

#include "verify/model/Builder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nform::model {

/// A structured op runs in index order in the model. This adds the UB condition
/// that its `parallel` loops cannot run in any other. Call it inside those
/// loops, after the op's accesses, the first of which is `firstAccess` in the
/// model.
void requireIndependentIterations(Builder &b, linalg::LinalgOp op,
                                  size_t firstAccess);

} // namespace nform::model

#endif // NFORM_VERIFY_SEMANTICS_PARALLELITERATORS_H
