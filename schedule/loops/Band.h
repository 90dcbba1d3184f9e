#ifndef NFORM_SCHEDULE_LOOPS_BAND_H
#define NFORM_SCHEDULE_LOOPS_BAND_H

#include "normalforms/loops/Loop.h"
#include "schedule/loops/LoopTransforms.h"

/// The edits that the loop transforms share.
namespace nform {

/// Why `op` is not a sequential loop that can be given other ranges.
Refusal whyNotSequential(Operation *op, const Twine &action);

/// Whether `ops` are in one band whose innermost loop holds further loops.
bool isBandAboveLoops(ArrayRef<Operation *> ops);

/// Finds the perfectly nested, sequential loops from the outermost of `ops` to
/// the innermost.
Refusal findBand(ArrayRef<Operation *> ops, const Twine &action,
                 SmallVector<Loop> &band);

/// Moves the values that pass through all loops of `band` into memory, where
/// the order of their updates is a dependence like any other. The counters of a
/// single loop become formulas instead. Updates `band`, or refuses before any
/// edit.
Refusal demoteBand(LoopEdit &edit, MutableArrayRef<Loop> band,
                   const Twine &action);

/// Like setRanges, and erases the arithmetic that only the old range needed.
Loop replaceRange(RewriterBase &rewriter, Loop loop, const LoopRange &range);

/// Gives a loop of rank 1 small bounds (see clampRange), with which a transform
/// can reckon. Updates `loop`; the ops in it may be replaced too.
Refusal clampLoop(LoopEdit &edit, Loop &loop, const Twine &action);

/// The same, but a loop that cannot be clamped counts its iterations from 0.
Refusal giveSmallRange(LoopEdit &edit, Loop &loop, const Twine &action);

/// Gives a loop of rank 1 a new range. `old` takes the new variable and gives
/// the old one's value. Returns the loop as it is now.
Loop changeVariable(RewriterBase &rewriter, Loop loop, const LoopRange &range,
                    function_ref<IndexExpr(IndexExpr)> old);

/// The same range, moved by `offset`.
LoopRange shiftRange(LoopRange range, const IndexExpr &offset);

/// The bound as one expression, computed before `loop` if it has several.
IndexExpr singleBound(OpBuilder &builder, Loop loop, const Bound &bound,
                      Side side);

/// Sets the first values of what a sequential loop carries.
void setInits(Loop loop, ValueRange inits);

/// Puts the body of a loop that carries nothing under `conditions >= 0`.
void guardBody(RewriterBase &rewriter, Loop loop,
               ArrayRef<IndexExpr> conditions);

/// Replaces a sequential loop that carries nothing by an `scf.forall`.
Loop convertToForall(RewriterBase &rewriter, Loop loop);

/// The least and the greatest value of some variables.
using Box = DenseMap<Value, std::pair<IndexExpr, IndexExpr>>;

/// A bound on `expr` over `box`. Nothing if it multiplies a variable of it.
std::optional<IndexExpr> boundOver(const IndexExpr &expr, const Box &box,
                                   Side side);

} // namespace nform

#endif // NFORM_SCHEDULE_LOOPS_BAND_H
