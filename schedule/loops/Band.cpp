#include "schedule/loops/Band.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Carried.h"
#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Legalize.h"
#include "rewrite/Scope.h"
#include "verify/model/Carried.h"

namespace nform {

Finding cannot(Operation *op, const Twine &action, const Twine &why) {
  return Finding::error(op->getLoc(), "cannot " + action + ": " + why);
}

Refusal whyNotSequential(Operation *op, const Twine &action) {
  Loop loop = Loop::of(op);
  if (!loop)
    return cannot(op, action,
                  op->getName().getStringRef() + " is not a counted loop");
  if (loop.isParallel())
    return cannot(op, action, "the loop is parallel");
  if (!loop.hasSignedRange())
    return cannot(op, action,
                  "the loop compares as unsigned, or counts in over 64 bits");
  if (!canLegalize(op))
    return cannot(op, action, "the loop holds an affine DMA op");
  int64_t step = loop.range().step.asConstant().value_or(1);
  if (step < 1 || step > maxLoopFactor)
    return cannot(
        op, action,
        formatv("the loop's step is not from 1 to {0}", maxLoopFactor));
  return std::nullopt;
}

/// Empty unless all of `ops` are in one band.
static SmallVector<Loop> bandSpanning(ArrayRef<Operation *> ops) {
  Operation *outermost = ops.front();
  for (Operation *op : ops)
    if (op->isAncestor(outermost))
      outermost = op;
  SmallVector<Loop> band = bandOf(Loop::of(outermost));
  while (!band.empty() && !llvm::is_contained(ops, band.back().op()))
    band.pop_back();
  for (Operation *op : ops)
    if (!llvm::is_contained(band, Loop::of(op)))
      return {};
  return band;
}

bool isBandAboveLoops(ArrayRef<Operation *> ops) {
  SmallVector<Loop> band = bandSpanning(ops);
  return !band.empty() && llvm::any_of(*band.back().body(), [](Operation &op) {
    return hasLoop(&op);
  });
}

Refusal findBand(ArrayRef<Operation *> ops, const Twine &action,
                 SmallVector<Loop> &band) {
  for (auto [index, op] : llvm::enumerate(ops)) {
    if (Refusal refusal = whyNotSequential(op, action))
      return refusal;
    for (Operation *earlier : ops.take_front(index)) {
      if (earlier == op)
        return cannot(op, action, "the same loop is given twice");
      if (!earlier->isAncestor(op) && !op->isAncestor(earlier))
        return cannot(earlier, action, "neither loop is inside the other")
            .addNote(op->getLoc(), "the other loop");
    }
  }
  band = bandSpanning(ops);
  if (band.empty())
    return cannot(ops.front(), action, "they are not in 'perfect-nest'");
  for (Loop loop : band)
    if (Refusal refusal = whyNotSequential(loop.op(), action))
      return refusal;
  return std::nullopt;
}

/// Whether `outer` only hands its carried values to `inner` and takes them
/// back.
static bool onlyPassesThrough(Loop outer, Loop inner) {
  return llvm::equal(outer.carried(), inner.inits()) &&
         llvm::equal(outer.yielded(), inner->getResults()) &&
         llvm::all_of(outer.carried(), [](Value v) { return v.hasOneUse(); });
}

/// Replaces a carried value by a formula if it never changes, or is an index
/// that grows by a constant. In memory it would be no subscript any more.
static bool closeCounter(RewriterBase &rewriter, Loop loop, unsigned position) {
  Value init = loop.inits()[position], carried = loop.carried()[position],
        next = loop.yielded()[position], result = loop->getResult(position);
  if (next == carried) {
    rewriter.replaceAllUsesWith({carried, result}, {init, init});
    return true;
  }
  std::optional<int64_t> growth = model::constantOffset(next, carried);
  if (!growth || !init.getType().isIndex() || !loop.hasSignedRange() ||
      loop.range().step.asConstant().value_or(0) < 1)
    return false;
  Intervals intervals;
  std::optional<LoopRange> small = clampRange(loop.range(), loop, 0, intervals);
  if (!small)
    return false;
  const LoopRange &range = *small;
  Location loc = carried.getLoc();
  // The first value is data, so the sum must wrap as the additions did.
  auto after = [&](Value iterations) {
    Value step = emitIndex(rewriter, loc, *growth, LoopDialect::Scf);
    return rewriter.createOrFold<arith::AddIOp>(
        loc, init, rewriter.createOrFold<arith::MulIOp>(loc, iterations, step));
  };
  IndexExpr first = singleBound(rewriter, loop, range.lower, Side::Lower);
  if (!result.use_empty()) {
    IndexExpr end = singleBound(rewriter, loop, range.upper, Side::Upper);
    rewriter.setInsertionPoint(loop.op());
    rewriter.replaceAllUsesWith(
        result,
        after(emitBound(rewriter, loc, {(end - first).ceilDiv(range.step), 0},
                        Side::Lower, LoopDialect::Scf)));
  }
  rewriter.setInsertionPointToStart(loop.body());
  IndexExpr iteration =
      (IndexExpr(loop.inductionVar()) - first).floorDiv(range.step);
  rewriter.replaceAllUsesWith(
      carried, after(emitIndex(rewriter, loc, iteration, LoopDialect::Scf)));
  return true;
}

Refusal demoteBand(LoopEdit &edit, MutableArrayRef<Loop> band,
                   const Twine &action) {
  if (llvm::all_of(band, [](Loop loop) { return loop.carried().empty(); }))
    return std::nullopt;
  for (auto [outer, inner] : llvm::zip(band, band.drop_front()))
    if (!onlyPassesThrough(outer, inner))
      return cannot(outer.op(), action,
                    "the loops carry different values from trip to trip");
  Loop outermost = band.front(), innermost = band.back();
  for (Type type : outermost->getResultTypes())
    if (!fitsInCell(type))
      return cannot(outermost.op(), action,
                    formatv("the loop carries a {0} from trip to trip", type));

  RewriterBase &rewriter = edit.rewriter;
  LoopDialect spelling = outermost.spelling();
  Location loc = outermost->getLoc();
  SmallVector<Value> cells(outermost->getNumResults());
  for (auto [position, cell, carried, result] :
       llvm::enumerate(cells, innermost.carried(), outermost->getResults())) {
    if (band.size() == 1 && closeCounter(rewriter, outermost, position))
      continue;
    Value init = outermost.inits()[position];
    cell = createCell(rewriter, outermost.op(), init.getType());
    rewriter.setInsertionPoint(outermost.op());
    createStore(rewriter, loc, spelling, init, cell);
    rewriter.setInsertionPointAfter(outermost.op());
    rewriter.replaceAllUsesWith(result,
                                createLoad(rewriter, loc, spelling, cell));
    // A witness then points at the ops that use and make the value.
    rewriter.setInsertionPointToStart(innermost.body());
    Location read = carried.use_empty() ? loc : carried.user_begin()->getLoc();
    rewriter.replaceAllUsesWith(carried,
                                createLoad(rewriter, read, spelling, cell));
  }
  rewriter.setInsertionPoint(innermost.body()->getTerminator());
  SmallVector<Value> updates(innermost.yielded());
  for (auto [next, cell] : llvm::zip(updates, cells))
    if (cell)
      createStore(rewriter, next.getLoc(), spelling, next, cell);
  for (Loop loop : band)
    loop.body()->getTerminator()->setOperands({});
  eraseDeadProducers(rewriter, updates);
  for (Loop &loop : llvm::reverse(band)) {
    rewriter.setInsertionPoint(loop.op());
    Loop bare = createLoopLike(rewriter, loop, {});
    rewriter.eraseOp(bare.body()->getTerminator());
    loop.body()->eraseArguments(1, loop.carried().size());
    bare.inductionVar().setLoc(loop.inductionVar().getLoc());
    rewriter.mergeBlocks(loop.body(), bare.body(), bare.inductionVar());
    rewriter.eraseOp(loop.op());
    loop = bare;
  }
  edit.workspace.invalidate(enclosingFunction(band.front().op()));
  return std::nullopt;
}

Loop replaceRange(RewriterBase &rewriter, Loop loop, const LoopRange &range) {
  SmallVector<Value> unneeded = loop.rangeOperands();
  loop = setRanges(rewriter, loop, range);
  eraseDeadProducers(rewriter, unneeded);
  return loop;
}

Refusal clampLoop(LoopEdit &edit, Loop &loop, const Twine &action) {
  Intervals intervals;
  if (isSmall(loop.range(), intervals))
    return std::nullopt;
  std::optional<LoopRange> small = clampRange(loop.range(), loop, 0, intervals);
  if (!small)
    return cannot(loop.op(), action, unlimitedCounter);
  loop = replaceRange(edit.rewriter, loop, *small);
  edit.workspace.invalidate(enclosingFunction(loop.op()));
  return std::nullopt;
}

Refusal giveSmallRange(LoopEdit &edit, Loop &loop, const Twine &action) {
  if (!clampLoop(edit, loop, action))
    return std::nullopt;
  RewriterBase &rewriter = edit.rewriter;
  LoopRange range = loop.range();
  rewriter.setInsertionPoint(loop.op());
  Value lower = emitBound(rewriter, loop->getLoc(), range.lower, Side::Lower,
                          loop.spelling());
  Value iterations =
      emitTripCount(rewriter, loop->getLoc(), lower, range, loop.spelling());
  loop = changeVariable(rewriter, loop, {{0}, {iterations}},
                        [&](const IndexExpr &iteration) {
                          return iteration * range.step + lower;
                        });
  edit.workspace.invalidate(enclosingFunction(loop.op()));
  return clampLoop(edit, loop, action);
}

Loop changeVariable(RewriterBase &rewriter, Loop loop, const LoopRange &range,
                    function_ref<IndexExpr(IndexExpr)> old) {
  SmallVector<Block *> bodies = bodiesOfBand(loop);
  SmallVector<Value> unneeded = loop.rangeOperands();
  loop = setRanges(rewriter, loop, range);
  Value variable = loop.inductionVar();
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(variable.getUses()));
  rewriter.setInsertionPointToStart(loop.body());
  Value value =
      emitIndex(rewriter, loop->getLoc(), old(variable), loop.spelling());
  for (OpOperand *use : uses)
    use->set(value);
  unneeded.push_back(value);
  eraseDeadProducers(rewriter, unneeded);
  legalizeAffine(rewriter, loop.op());
  tidyBand(rewriter, bodies);
  return loop;
}

LoopRange shiftRange(LoopRange range, const IndexExpr &offset) {
  for (IndexExpr &bound : llvm::concat<IndexExpr>(range.lower, range.upper))
    bound = bound + offset;
  return range;
}

IndexExpr singleBound(OpBuilder &builder, Loop loop, const Bound &bound,
                      Side side) {
  if (bound.size() == 1)
    return bound.front();
  builder.setInsertionPoint(loop.op());
  return emitBound(builder, loop->getLoc(), bound, side, loop.spelling());
}

void setInits(Loop loop, ValueRange inits) {
  loop->setOperands(loop->getNumOperands() - inits.size(), inits.size(), inits);
}

void guardBody(RewriterBase &rewriter, Loop loop,
               ArrayRef<IndexExpr> conditions) {
  if (conditions.empty())
    return;
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(loop.body()->without_terminator()));
  rewriter.setInsertionPointToStart(loop.body());
  Operation *guard =
      createGuard(rewriter, loop->getLoc(), loop.spelling(), conditions);
  for (Operation *op : ops)
    rewriter.moveOpBefore(op, guard->getRegion(0).front().getTerminator());
}

std::optional<IndexExpr> boundOver(const IndexExpr &expr, const Box &box,
                                   Side side) {
  using Kind = IndexExpr::Atom::Kind;
  auto varies = [&](Value leaf) { return box.contains(leaf); };
  IndexExpr sum = expr.constantTerm();
  for (const auto &[atom, coefficient] : expr.terms()) {
    bool least = (side == Side::Lower) == (coefficient > 0);
    IndexExpr part(atom);
    if (part.anyLeaf(varies) && atom.value) {
      part = least ? box.at(atom.value).first : box.at(atom.value).second;
    } else if (part.anyLeaf(varies)) {
      const auto &[dividend, divisor] = *atom.operands;
      std::optional<IndexExpr> extreme =
          boundOver(dividend, box, least ? Side::Lower : Side::Upper);
      if (atom.kind == Kind::Product || atom.kind == Kind::Clamp ||
          divisor.anyLeaf(varies) || !extreme)
        return std::nullopt;
      if (atom.kind == Kind::FloorDiv)
        part = extreme->floorDiv(divisor);
      else
        part = least ? IndexExpr(0) : divisor - 1;
    }
    sum = sum + part * coefficient;
  }
  return sum;
}

} // namespace nform
