#include "normalforms/loops/Clamp.h"

#include "normalforms/loops/Effects.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace nform {

/// Most clamps have this limit, so that those of one value are the same.
static constexpr int64_t usualLimit = 16 * maxExtent;

static constexpr int64_t greatestLimit = int64_t{1} << 59;

std::optional<int64_t> limitBeyond(Interval::Int reach) {
  if (2 * reach > greatestLimit)
    return std::nullopt;
  return std::max<int64_t>(llvm::PowerOf2Ceil(2 * reach), usualLimit);
}

bool isSmall(const LoopRange &range, Intervals &intervals) {
  return llvm::all_of(
      llvm::concat<const IndexExpr>(range.lower, range.upper,
                                    ArrayRef(range.step)),
      [&](const IndexExpr &expr) { return isSmall(intervals.of(expr)); });
}

LoopRange expandWhileSmall(const LoopRange &range, Operation *scope) {
  Intervals intervals;
  LoopRange expanded = range.expand(scope);
  return isSmall(expanded, intervals) ? expanded : range;
}

/// As many terms of `expr` as have a sum far below the greatest limit.
static IndexExpr smallPartOf(const IndexExpr &expr, Intervals &intervals) {
  IndexExpr part;
  auto offer = [&](const IndexExpr &term) {
    if (intervals.of(part).magnitude() + intervals.of(term).magnitude() <=
        greatestLimit / 4)
      part = part + term;
  };
  offer(expr.constantTerm());
  for (const auto &[atom, coefficient] : expr.terms())
    offer(IndexExpr(atom) * coefficient);
  return part;
}

IndexExpr clampSubscript(const IndexExpr &expr, Intervals &intervals) {
  if (isSmall(intervals.of(expr)))
    return expr;
  IndexExpr rest = smallPartOf(expr, intervals);
  return rest +
         (expr - rest)
             .clamp(*limitBeyond(maxExtent + intervals.of(rest).magnitude()));
}

/// Whether a run of `block` that does anything has an access by `counter`.
static bool needsSubscript(Block &block, Value counter) {
  if (llvm::any_of(
          block, [&](Operation &op) { return isSubscriptedBy(&op, counter); }))
    return true;
  return block.getParentOp()->getNumResults() == 0 &&
         llvm::all_of(block, [&](Operation &op) {
           if (!Loop::of(&op) && !isBranch(&op))
             return effectOf(&op) <= Effect::Reads;
           return effectOf(&op) <= Effect::Reads ||
                  llvm::all_of(op.getRegions(), [&](Region &region) {
                    return region.empty() ||
                           needsSubscript(region.front(), counter);
                  });
         });
}

/// Clamps the large part of the only bound on its side, where the other side is
/// small. The rest stays linear. The loop runs only if that part is small too.
/// It is shifted so that, where the bound wraps to no iterations, so does the
/// clamp.
static IndexExpr clampOnlyBound(const IndexExpr &bound, Side side,
                                Interval::Int reach, Intervals &intervals) {
  IndexExpr rest = smallPartOf(bound, intervals);
  Interval values = intervals.of(rest).hull(0);
  auto shift =
      static_cast<int64_t>(side == Side::Upper ? values.most : values.least);
  std::optional<int64_t> limit =
      limitBeyond(reach + values.most - values.least);
  if (!limit)
    return bound.clamp(*limitBeyond(reach));
  return (bound - rest + shift).clamp(*limit) - shift + rest;
}

std::optional<LoopRange> clampRange(const LoopRange &range, Loop loop,
                                    unsigned dim, Intervals &intervals) {
  if (isSmall(range, intervals))
    return range;
  auto isSmallExpr = [&](const IndexExpr &expr) {
    return isSmall(intervals.of(expr));
  };
  auto expandLarge = [&](const Bound &bound, Side side) {
    Bound all;
    for (const IndexExpr &expr : bound)
      all.append(isSmallExpr(expr) ? Bound{expr}
                                   : expandBound({expr}, side, nullptr));
    return all;
  };
  LoopRange clamped{expandLarge(range.lower, Side::Lower),
                    expandLarge(range.upper, Side::Upper), range.step};
  if (isSmall(clamped, intervals))
    return clamped;

  Value counter = loop.inductionVar(dim);
  Interval values = intervals.of(counter);
  bool dropsIterations = !isSmall(values) && range.step == 1 &&
                         needsSubscript(*loop.body(), counter);
  Interval::Int reach =
      (dropsIterations ? subscriptValues() : values).magnitude();
  for (const IndexExpr &expr :
       llvm::concat<IndexExpr>(clamped.lower, clamped.upper))
    if (isSmallExpr(expr))
      reach = std::max(reach, intervals.of(expr).magnitude());
  bool hasSmallStep = isSmallExpr(range.step);
  if (hasSmallStep)
    reach += intervals.of(range.step).magnitude();
  std::optional<int64_t> limit = limitBeyond(reach);
  if (!limit)
    return std::nullopt;

  bool hasSmallSide = llvm::all_of(clamped.lower, isSmallExpr) ||
                      llvm::all_of(clamped.upper, isSmallExpr);
  for (Side side : {Side::Lower, Side::Upper}) {
    Bound &bound = side == Side::Lower ? clamped.lower : clamped.upper;
    for (IndexExpr &expr : bound)
      if (!isSmallExpr(expr))
        expr = bound.size() == 1 && hasSmallSide && hasSmallStep
                   ? clampOnlyBound(expr, side, reach, intervals)
                   : expr.clamp(*limit);
  }
  // Any step that is longer than the range gives one iteration.
  if (!hasSmallStep)
    clamped.step = range.step.clamp(4 * *limit);
  if (dropsIterations)
    intervals.assume(counter, {-*limit, *limit});
  return clamped;
}

/// The distance between the bounds always fits as unsigned.
Value emitTripCount(OpBuilder &builder, Location loc, Value lower,
                    const LoopRange &range, LoopDialect spelling) {
  Value upper = emitBound(builder, loc, range.upper, Side::Upper, spelling);
  Value distance = arith::SubIOp::create(
      builder, loc, arith::MaxSIOp::create(builder, loc, lower, upper), lower);
  if (range.step == 1)
    return distance;
  return arith::CeilDivUIOp::create(
      builder, loc, distance, emitIndex(builder, loc, range.step, spelling));
}

std::optional<IndexExpr> tightestOf(ArrayRef<IndexExpr> bounds, Side side) {
  Intervals intervals;
  auto reachOf = [&](const IndexExpr &bound) {
    Interval values = intervals.of(bound);
    return std::max<Interval::Int>(
        side == Side::Upper ? values.most : -values.least, 0);
  };
  std::optional<IndexExpr> best;
  for (const IndexExpr &bound : bounds)
    if (!best || reachOf(bound) * (bound.asConstant() ? 1 : 8) <
                     reachOf(*best) + (bound.asConstant() ? 1 : 0))
      best = bound;
  if (bounds.size() > 1 && reachOf(*best) >= usualLimit / 2)
    return std::nullopt;
  return best;
}

} // namespace nform
