#ifndef NFORM_NORMALFORMS_LOOPS_HOIST_H
#define NFORM_NORMALFORMS_LOOPS_HOIST_H

#include "nform/Finding.h"
#include "nform/Workspace.h"
#include "normalforms/loops/Loop.h"

namespace nform {

/// Whether `op`, at any depth in `loop`, uses only values from outside it and
/// at most reads memory.
bool isInvariant(Operation *op, Loop loop);

/// Whether an invariant op may run once before the loop instead: the loop does
/// not write what it reads, and it is defined there even if the loop has no
/// iterations. If not, and `why` is given, that gets the witness.
bool canHoist(Operation *op, Loop loop, Workspace &workspace,
              std::optional<Finding> *why = nullptr);

/// Moves those of `ops` out of `loop` that can leave it, and says whether any
/// did. `ops` are in source order.
bool hoistFrom(RewriterBase &rewriter, Loop loop, ArrayRef<Operation *> ops,
               Workspace &workspace);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_HOIST_H
