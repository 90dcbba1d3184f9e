// Interchange, skewing and reversal: the unimodular transforms.

#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Permute.h"
#include "schedule/loops/Legality.h"

namespace nform {

Refusal interchangeLoops(LoopEdit &edit, Operation *first, Operation *second) {
  StringRef action = "interchange the loops";
  SmallVector<Loop> band;
  if (Refusal refusal = findBand({first, second}, action, band))
    return refusal;
  if (Refusal refusal = demoteBand(edit, band, action))
    return refusal;
  auto order = llvm::to_vector(llvm::seq<unsigned>(band.size()));
  std::swap(order.front(), order.back());

  Operation *outermost = band.front().op();
  unsigned depth = factsOf(edit, outermost).depth(outermost);
  TimeMaps times;
  for (unsigned place : order)
    times.push_back({depth + place});
  if (Refusal refusal = refuseIfUnsafe(edit, band.front(), action, times,
                                       Violation::Reversal))
    return refusal;
  if (Refusal why = whyNotPermutable(band, order))
    return cannot(outermost, action, "their ranges do not allow it")
        .addNote(why->position, why->message);
  permuteBand(edit.rewriter, band, order);
  return std::nullopt;
}

Refusal skewLoop(LoopEdit &edit, Operation *inner, Operation *outer,
                 int64_t factor) {
  StringRef action = "skew the loop";
  if (Refusal refusal = whyNotSequential(inner, action))
    return refusal;
  Loop around = Loop::of(outer), loop = Loop::of(inner);
  if (!around || around.rank() != 1 || !around.hasSignedRange() ||
      !outer->isProperAncestor(inner))
    return cannot(
               inner, action,
               "it can be skewed only along a loop of one variable around it")
        .addNote(outer->getLoc(), "it was to be skewed along this");
  if (!factor)
    return std::nullopt;
  Block *body = loop.body();
  if (!isSmall(Intervals().of(around.inductionVar())))
    if (Refusal refusal = giveSmallRange(edit, around, action))
      return refusal;
  loop = Loop::of(body->getParentOp());
  if (Refusal refusal = giveSmallRange(edit, loop, action))
    return refusal;
  IndexExpr offset = IndexExpr(around.inductionVar()) * factor;
  if (!Intervals().of(offset).fits(63))
    return cannot(loop.op(), action, "its bounds could overflow");
  changeVariable(edit.rewriter, loop, shiftRange(loop.range(), offset),
                 [&](const IndexExpr &skewed) { return skewed - offset; });
  return std::nullopt;
}

Refusal reverseLoop(LoopEdit &edit, Operation *op) {
  StringRef action = "reverse the loop";
  if (Refusal refusal = whyNotSequential(op, action))
    return refusal;
  Loop loop = Loop::of(op);
  if (Refusal refusal = giveSmallRange(edit, loop, action))
    return refusal;
  if (!carriesOnlyReductions(loop, edit.workspace.options))
    if (Refusal refusal = demoteBand(edit, loop, action))
      return refusal;
  unsigned depth = factsOf(edit, loop.op()).depth(loop.op());
  if (Refusal refusal =
          refuseIfUnsafe(edit, loop, action, {{.depth = depth, .scale = -1}},
                         Violation::Reversal))
    return refusal;

  RewriterBase &rewriter = edit.rewriter;
  LoopRange range = loop.range();
  if (Loop around = Loop::around(loop.op()))
    range = expandWhileSmall(range, around.op());
  IndexExpr mirror = 0;
  if (range.step == 1 && range.lower.size() + range.upper.size() > 2) {
    // Counting the negative keeps minima and maxima where bounds can have them.
    std::swap(range.lower, range.upper);
    for (IndexExpr &bound : llvm::concat<IndexExpr>(range.lower, range.upper))
      bound = IndexExpr(1) - bound;
  } else {
    IndexExpr lower = singleBound(rewriter, loop, range.lower, Side::Lower);
    IndexExpr upper = singleBound(rewriter, loop, range.upper, Side::Upper);
    mirror = lower * 2 + (upper - lower - 1).floorDiv(range.step) * range.step;
  }
  changeVariable(rewriter, loop, range,
                 [&](const IndexExpr &variable) { return mirror - variable; });
  return std::nullopt;
}

} // namespace nform
