#ifndef NFORM_NORMALFORMS_LOOPS_GUARD_H
#define NFORM_NORMALFORMS_LOOPS_GUARD_H

#include "normalforms/loops/Loop.h"

namespace nform {

/// Runs `op` only where all of `conditions` are at least 0. Elsewhere its users
/// get `otherwise`. If it has results, the guard is an `scf.if` in any
/// spelling.
void putUnderGuard(RewriterBase &rewriter, Operation *op, LoopDialect spelling,
                   ArrayRef<IndexExpr> conditions, ValueRange otherwise);

/// Runs a sequential loop with a signed range only where it has an iteration.
void guardAgainstZeroTrip(RewriterBase &rewriter, Loop loop);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_GUARD_H
