#ifndef NFORM_NORMALFORMS_LOOPS_CLAMP_H
#define NFORM_NORMALFORMS_LOOPS_CLAMP_H

#include "normalforms/loops/Intervals.h"
#include "normalforms/loops/Loop.h"

namespace nform {

/// Transforms reckon with bounds as with whole numbers. That is right for small
/// ones: they do not wrap, and leave room to add a few of them.
inline bool isSmall(const Interval &values) {
  return values.magnitude() <= Interval::Int{1} << 58;
}
bool isSmall(const LoopRange &range, Intervals &intervals);

/// A limit for a clamp that is well beyond ±`reach`, if there is room for one.
std::optional<int64_t> limitBeyond(Interval::Int reach);

/// LoopRange::expand for a small range, if that leaves it small.
LoopRange expandWhileSmall(const LoopRange &range, Operation *scope);

/// A range of small bounds with which `loop` does what it does with `range`,
/// which is its own in some spelling. A bound that may be larger is clamped to
/// beyond all values of the counter. Nothing if those have no known limit.
///
/// This may leave out iterations that do nothing. `intervals` learns that, so
/// ask it about an inner loop only if this one gets its new range too.
std::optional<LoopRange> clampRange(const LoopRange &range, Loop loop,
                                    unsigned dim, Intervals &intervals);

/// Why clampRange gives nothing.
constexpr StringLiteral unlimitedCounter =
    "no bound or subscript limits its counter, so new bounds could overflow";

/// Computes the iterations of any range, small or not, that starts at `lower`.
Value emitTripCount(OpBuilder &builder, Location loc, Value lower,
                    const LoopRange &range, LoopDialect spelling);

/// A small expression that equals the subscript wherever that is in bounds.
IndexExpr clampSubscript(const IndexExpr &expr, Intervals &intervals);

/// The one of some upper or lower bounds by which to size a buffer or a grid.
/// Nothing if each of several may stand for "no limit".
std::optional<IndexExpr> tightestOf(ArrayRef<IndexExpr> bounds, Side side);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_CLAMP_H
