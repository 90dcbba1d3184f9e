#ifndef NFORM_FUZZ_CHECK_CONGRUENCE_H
#define NFORM_FUZZ_CHECK_CONGRUENCE_H

#include "mlir/IR/BuiltinOps.h"

namespace nform::fuzz {

/// Whether `after` is `before` but for where values are computed, how often,
/// and code whose results nothing needs. That proves, with no solver, that it
/// computes the same on every input. False shows nothing. Both must be valid.
bool isCongruent(mlir::ModuleOp before, mlir::ModuleOp after);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_CONGRUENCE_H
