// Fusion, and distribution, which undoes it.

#include "normalforms/loops/Distribute.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Legalize.h"
#include "schedule/loops/Legality.h"

namespace nform {

static constexpr StringLiteral fuseAction = "fuse the loops";

/// Why `later` cannot run before `earlier`, an op of its block, or the pairs of
/// their instances that `broken` gives cannot change places.
static Refusal
whyNotBefore(LoopEdit &edit, Operation *later, Operation *earlier,
             function_ref<isl::map(const isl::map &)> broken = nullptr) {
  if (llvm::any_of(valuesUsedBy(later), [&](Value value) {
        return value.getDefiningOp() == earlier;
      }))
    return cannot(earlier, fuseAction, "a result of this is needed too early")
        .addNote(later->getLoc(), "it is used here");
  Facts &facts = edit.workspace.get<FactsCache>().of(earlier, later);
  return refuseIfBroken(edit, earlier, fuseAction,
                        facts.conflicts(earlier, later, facts.depth(earlier)),
                        Violation::Reversal, [&](const Dependence &dependence) {
                          return broken ? broken(dependence.instances)
                                        : dependence.instances;
                        });
}

/// Moves each op between two loops before the first, or else after the second.
static Refusal clearBetween(LoopEdit &edit, Operation *first,
                            Operation *second) {
  SmallVector<Operation *> before, after;
  for (Operation *op = first->getNextNode(); op != second;
       op = op->getNextNode()) {
    auto holdsBack = [&](Operation *earlier) {
      return whyNotBefore(edit, op, earlier).has_value();
    };
    if (!holdsBack(first) && llvm::none_of(after, holdsBack)) {
      before.push_back(op);
      continue;
    }
    if (Refusal refusal = whyNotBefore(edit, second, op))
      return refusal->addNote(first->getLoc(),
                              "the op between the loops must follow this one");
    after.push_back(op);
  }
  for (Operation *op : before)
    edit.rewriter.moveOpBefore(op, first);
  for (Operation *op : llvm::reverse(after))
    edit.rewriter.moveOpAfter(op, second);
  return std::nullopt;
}

static bool isSameBound(const Bound &a, const Bound &b, Side side) {
  return expandBound(a, side, nullptr) == expandBound(b, side, nullptr);
}

/// A bound that covers both `a` and `b`, computed before `loop` if need be.
static Bound coverBoth(OpBuilder &builder, Loop loop, const Bound &a,
                       const Bound &b, Side side) {
  if (isSameBound(a, b, side))
    return a;
  if (a.size() == 1 && b.size() == 1)
    if (auto gap = (a[0] - b[0]).expand(nullptr).asConstant())
      return (*gap < 0) == (side == Side::Lower) ? a : b;
  Bound both = {singleBound(builder, loop, a, side),
                singleBound(builder, loop, b, side)};
  return {singleBound(builder, loop, both,
                      side == Side::Lower ? Side::Upper : Side::Lower)};
}

/// Guards the body of `loop` so that it can run over all of `wider`.
static Loop guardAgainst(RewriterBase &rewriter, Loop loop,
                         const LoopRange &wider) {
  LoopRange own = loop.range();
  // Outside its own range, a narrow counter could wrap.
  if (!loop.inductionVar().getType().isIndex())
    loop = setRanges(rewriter, loop, own);
  if (isSameBound(own.lower, wider.lower, Side::Lower))
    own.lower.clear();
  if (isSameBound(own.upper, wider.upper, Side::Upper))
    own.upper.clear();
  guardBody(rewriter, loop, own.constraintsOn(loop.inductionVar()));
  return loop;
}

static void mergeLoops(RewriterBase &rewriter, Loop first, Loop second,
                       const LoopRange &range) {
  rewriter.setInsertionPoint(first.op());
  SmallVector<Value> inits = first.inits(), yielded, unneeded;
  llvm::append_range(inits, second.inits());
  LoopDialect spelling = first.spelling() == second.spelling()
                             ? first.spelling()
                             : LoopDialect::Scf;
  Loop fused = createLoop(
      rewriter, rewriter.getFusedLoc({first->getLoc(), second->getLoc()}),
      spelling, range, inits);
  fused->setDiscardableAttrs(first->getDiscardableAttrDictionary());
  fused.inductionVar().setLoc(first.inductionVar().getLoc());
  Operation *yield = fused.body()->getTerminator();
  for (Loop loop : {first, second}) {
    size_t taken = yielded.size(), count = loop.carried().size();
    rewriter.setInsertionPoint(yield);
    SmallVector<Value> arguments = {emitCast(rewriter, loop->getLoc(),
                                             fused.inductionVar(),
                                             loop.inductionVar().getType())};
    llvm::append_range(arguments, fused.carried().slice(taken, count));
    llvm::append_range(unneeded, loop.rangeOperands());
    Operation *end = loop.body()->getTerminator();
    rewriter.inlineBlockBefore(loop.body(), yield, arguments);
    llvm::append_range(yielded, end->getOperands());
    rewriter.eraseOp(end);
    rewriter.replaceOp(loop.op(), fused->getResults().slice(taken, count));
  }
  yield->setOperands(yielded);
  eraseDeadProducers(rewriter, unneeded);
  legalizeAffine(rewriter, fused.op());
}

Refusal fuseLoops(LoopEdit &edit, Operation *firstOp, Operation *secondOp,
                  int64_t shift) {
  for (Operation *op : {firstOp, secondOp})
    if (Refusal refusal = whyNotSequential(op, fuseAction))
      return refusal;
  if (firstOp == secondOp || firstOp->getBlock() != secondOp->getBlock())
    return cannot(firstOp, fuseAction, "they are not two loops of one block")
        .addNote(secondOp->getLoc(), "the other loop");
  if (secondOp->isBeforeInBlock(firstOp))
    std::swap(firstOp, secondOp);
  Loop first = Loop::of(firstOp), second = Loop::of(secondOp);
  // Loops over one range need no arithmetic on it.
  if (shift ||
      !isSameBound(first.range().lower, second.range().lower, Side::Lower) ||
      !isSameBound(first.range().upper, second.range().upper, Side::Upper))
    for (Loop *loop : {&first, &second})
      if (Refusal refusal = clampLoop(edit, *loop, fuseAction))
        return refusal;
  firstOp = first.op();
  secondOp = second.op();
  LoopRange range = first.range(), shifted = shiftRange(second.range(), shift);
  bool sameStart = isSameBound(range.lower, shifted.lower, Side::Lower);
  if (range.step != shifted.step || (range.step != 1 && !sameStart))
    return cannot(firstOp, fuseAction,
                  "their steps do not line up; normalize both to 'zero-based'")
        .addNote(secondOp->getLoc(), "the other loop");
  bool sameRange =
      sameStart && isSameBound(range.upper, shifted.upper, Side::Upper);
  // A guard does not pass carried values on.
  for (Loop *loop : {&first, &second})
    if (Refusal refusal =
            sameRange ? std::nullopt : demoteBand(edit, *loop, fuseAction))
      return refusal;

  unsigned depth = factsOf(edit, first.op()).depth(first.op());
  if (Refusal refusal = whyNotBefore(
          edit, second.op(), first.op(), [&](const isl::map &pairs) {
            return laterThanSink(pairs, {{depth}}, {{depth, shift}});
          }))
    return refusal;
  if (Refusal refusal = clearBetween(edit, first.op(), second.op()))
    return refusal;

  RewriterBase &rewriter = edit.rewriter;
  if (shift)
    second = changeVariable(rewriter, second, shiftRange(second.range(), shift),
                            [&](const IndexExpr &x) { return x - shift; });
  // What the new range of the second loop needs may stand between the two.
  while (first->getNextNode() != second.op())
    rewriter.moveOpBefore(first->getNextNode(), first.op());
  range = first.range();
  if (!sameRange) {
    LoopRange other = second.range();
    range = {coverBoth(rewriter, first, range.lower, other.lower, Side::Lower),
             coverBoth(rewriter, first, range.upper, other.upper, Side::Upper),
             range.step};
    first = guardAgainst(rewriter, first, range);
    second = guardAgainst(rewriter, second, range);
  }
  mergeLoops(rewriter, first, second, range);
  return std::nullopt;
}

Refusal distributeLoop(LoopEdit &edit, Operation *op) {
  StringRef action = "distribute the loop";
  if (Refusal refusal = whyNotSequential(op, action))
    return refusal;
  auto &facts = edit.workspace.get<FactsCache>();
  StatementGraph graph(Loop::of(op));
  std::vector<StatementGroup> groups = graph.components(facts);
  if (groups.size() > 1) {
    for (Loop part : graph.distribute(edit.rewriter, groups))
      edit.made.push_back(part.op());
    return std::nullopt;
  }
  if (graph.statements().size() < 2) {
    edit.made.push_back(op);
    return std::nullopt;
  }
  Finding why = cannot(op, action, "its statements depend on each other");
  why.notes = graph.explainCycle(0, 1, facts);
  return why;
}

} // namespace nform
