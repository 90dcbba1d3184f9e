#ifndef NFORM_NORMALFORMS_LOOPS_CARRIED_H
#define NFORM_NORMALFORMS_LOOPS_CARRIED_H

#include "normalforms/loops/Loop.h"
#include "verify/facts/Facts.h"

/// Turning SSA values into memory, so that code can move without them.
namespace nform {

/// Whether a value of this type can be an element of a buffer.
bool fitsInCell(Type type);

/// Allocates a buffer of one element for use at `user`. It stands ahead of the
/// sequential loops around `user`, so that the stack does not grow with each
/// iteration, and inside the parallel ones, so that no two iterations share it.
Value createCell(OpBuilder &builder, Operation *user, Type type);

/// Stores `value`, the result of an op, in a new cell, and has each of `uses`
/// load it from there.
void spill(RewriterBase &rewriter, Value value, ArrayRef<OpOperand *> uses,
           LoopDialect spelling);

/// Replaces a sequential loop by one that keeps its carried values in memory.
/// All must fit in cells. A value that is only stored after the loop lives in
/// that place from the start, if `facts` show that nothing else touches it
/// meanwhile. Returns the new loop; the facts are then stale.
Loop demoteCarried(RewriterBase &rewriter, Loop loop, Facts &facts);

/// Replaces an `if` by one that passes its results through cells.
void demoteBranchResults(RewriterBase &rewriter, Operation *branch);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_CARRIED_H
