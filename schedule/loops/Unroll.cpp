#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Guard.h"
#include "normalforms/loops/Legalize.h"
#include "rewrite/Scope.h"
#include "schedule/loops/Legality.h"

#include "mlir/IR/IRMapping.h"

namespace nform {

static Refusal whyTooLarge(Operation *op, StringRef action, int64_t copies) {
  constexpr int64_t maxOps = 200'000;
  if (copies > maxOps / static_cast<int64_t>(opsIn(op).size()))
    return cannot(op, action,
                  formatv("{0} copies of it would pass the limit of {1} ops",
                          copies, maxOps));
  return std::nullopt;
}

/// The number of iterations, if the arithmetic of the range shows it. There are
/// none where the upper bound wraps around.
static std::optional<int64_t> constantTripCount(Loop loop) {
  LoopRange range = loop.range().expand(nullptr);
  if (range.lower.size() != 1 || range.upper.size() != 1 || !range.isTotal())
    return std::nullopt;
  IndexExpr length = range.upper[0] - range.lower[0];
  Intervals intervals;
  if (!isSmall(intervals.of(length)) ||
      (range.lower[0].asConstant() &&
       !constantDistance(range.lower[0], range.upper[0])))
    return std::nullopt;
  std::optional<int64_t> count = length.ceilDiv(range.step).asConstant();
  return count ? std::optional(std::max<int64_t>(*count, 0)) : std::nullopt;
}

/// Gives `loop` small bounds, and room for `factor` of its steps.
static Refusal makeRoomForGroups(LoopEdit &edit, Loop &loop, int64_t factor,
                                 StringRef action) {
  if (Refusal refusal = giveSmallRange(edit, loop, action))
    return refusal;
  if (!(Intervals().of(loop.range().step) * factor).fits(63))
    return cannot(loop.op(), action, "so many of its steps could overflow");
  return std::nullopt;
}

/// Maps the variable of `loop` to `value`, which it computes if that is used.
static void bindVariable(OpBuilder &builder, Loop loop, const IndexExpr &value,
                         IRMapping &copy) {
  Value variable = loop.inductionVar();
  if (variable.use_empty())
    return;
  Value index = emitIndex(builder, loop->getLoc(), value, loop.spelling());
  copy.map(variable,
           emitCast(builder, loop->getLoc(), index, variable.getType()));
}

/// Copies the body for `count` iterations from `first`, and gives what it
/// yields.
static SmallVector<Value> copyIterations(OpBuilder &builder, Loop loop,
                                         const IndexExpr &first, int64_t count,
                                         ValueRange inits) {
  SmallVector<Value> carried = inits;
  for (int64_t iteration = 0; iteration < count; ++iteration) {
    IRMapping copy;
    bindVariable(builder, loop, first + loop.range().step * iteration, copy);
    copy.map(loop.carried(), carried);
    for (Operation &op : loop.body()->without_terminator())
      builder.clone(op, copy);
    carried = llvm::map_to_vector(
        loop.yielded(), [&](Value next) { return copy.lookupOrDefault(next); });
  }
  return carried;
}

/// Puts a loop that takes `factor` iterations at a time before `loop`, has
/// `fill` write its body, and leaves `loop` the iterations that remain.
static void splitOffGroups(RewriterBase &rewriter, Loop loop, int64_t factor,
                           function_ref<void(Loop groups)> fill) {
  LoopRange range = loop.range(), grouped = range;
  std::optional<int64_t> count = constantTripCount(loop);
  bool divides = count && *count % factor == 0;
  grouped.step = range.step * factor;
  for (IndexExpr &upper : grouped.upper)
    upper = upper - range.step * (divides ? 0 : factor - 1);
  rewriter.setInsertionPoint(loop.op());
  Loop groups = createLoop(rewriter, loop->getLoc(), loop.spelling(), grouped,
                           loop.inits());
  groups->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  groups.inductionVar().setLoc(loop.inductionVar().getLoc());
  rewriter.setInsertionPointToStart(groups.body());
  fill(groups);
  legalizeAffine(rewriter, groups.op());

  if (divides) {
    SmallVector<Value> unneeded = loop.rangeOperands();
    rewriter.replaceOp(loop.op(), groups.op());
    eraseDeadProducers(rewriter, unneeded);
    return;
  }
  IndexExpr lower = singleBound(rewriter, loop, range.lower, Side::Lower);
  IndexExpr upper = singleBound(rewriter, loop, range.upper, Side::Upper);
  IndexExpr iterations = count ? *count : (upper - lower).ceilDiv(range.step);
  range.lower = {lower + iterations.floorDiv(factor) * grouped.step};
  // A negative count rounds down to before the start.
  if (!count)
    range.lower.push_back(lower);
  setInits(loop, groups->getResults());
  replaceRange(rewriter, loop, range);
}

Refusal unrollLoop(LoopEdit &edit, Operation *op,
                   std::optional<int64_t> factor) {
  StringRef action = "unroll the loop";
  if (Refusal refusal = whyNotSequential(op, action))
    return refusal;
  RewriterBase &rewriter = edit.rewriter;
  Loop loop = Loop::of(op);
  std::optional<int64_t> copies = factor ? factor : constantTripCount(loop);
  if (!copies)
    return cannot(op, "unroll the loop fully",
                  "its trip count is not constant");
  if (Refusal refusal = whyTooLarge(op, action, *copies))
    return refusal;
  if (!factor) {
    Operation *parent = op->getParentOp();
    if (LoopRange range = loop.range().expand(nullptr);
        *copies && !constantDistance(range.lower[0], range.upper[0]))
      guardAgainstZeroTrip(rewriter, loop);
    SmallVector<Value> unneeded = loop.rangeOperands();
    IndexExpr first =
        singleBound(rewriter, loop, loop.range().lower, Side::Lower);
    rewriter.setInsertionPoint(op);
    rewriter.replaceOp(
        op, copyIterations(rewriter, loop, first, *copies, loop.inits()));
    eraseDeadProducers(rewriter, unneeded);
    legalizeAffine(rewriter, parent);
  } else if (*factor > 1) {
    if (Refusal refusal = makeRoomForGroups(edit, loop, *factor, action))
      return refusal;
    splitOffGroups(rewriter, loop, *factor, [&](Loop groups) {
      groups.body()->getTerminator()->setOperands(copyIterations(
          rewriter, loop, groups.inductionVar(), *factor, groups.carried()));
    });
  }
  return std::nullopt;
}

namespace {

/// The inner loops whose ranges are the same on each iteration of `outer`.
/// Those are jammed. The runs of other ops between them are copied iteration
/// after iteration.
class Jam {
public:
  explicit Jam(Loop outer) : outer(outer) { plan(outer.body()); }

  bool empty() const { return jammed.empty(); }

  /// Those of `pairs`, from different iterations of one group, that change
  /// places.
  isl::map reversed(const Dependence &dependence, const isl::map &pairs,
                    unsigned depth) const {
    Operation *source = dependence.source->op, *sink = dependence.sink->op;
    TimeMaps common;
    for (Operation *op : jammed)
      if (op->isProperAncestor(source) && op->isProperAncestor(sink))
        common.push_back({++depth});
    isl::map later = laterThanSink(pairs, common, common);
    return runOf(sink) < runOf(source)
               ? later.unite(sameTimeAsSink(pairs, common))
               : later;
  }

  void copy(OpBuilder &builder, Block *body,
            MutableArrayRef<IRMapping> iterations) const {
    for (auto op = body->begin(), end = std::prev(body->end()); op != end;) {
      if (jammed.contains(&*op)) {
        copyLoop(builder, Loop::of(&*op++), iterations);
        continue;
      }
      auto next = std::find_if(
          op, end, [&](Operation &later) { return jammed.contains(&later); });
      for (IRMapping &iteration : iterations)
        for (Operation &one : llvm::make_range(op, next))
          builder.clone(one, iteration);
      op = next;
    }
  }

private:
  void plan(Block *body) {
    auto isShared = [&](Value value) {
      return !outer.defines(value) || shared.contains(value);
    };
    ++runs;
    for (Operation &op : *body) {
      Loop loop = Loop::of(&op);
      if (loop && !loop.isParallel() &&
          llvm::all_of(loop.rangeOperands(), isShared)) {
        jammed.insert(&op);
        shared.insert(loop.inductionVar());
        plan(loop.body());
        ++runs;
      } else if (!op.getNumRegions() && isMemoryEffectFree(&op) &&
                 llvm::all_of(op.getOperands(), isShared)) {
        shared.insert_range(op.getResults());
      }
      runNumbers[&op] = runs;
    }
  }

  unsigned runOf(Operation *op) const {
    while (!runNumbers.contains(op))
      op = op->getParentOp();
    return runNumbers.lookup(op);
  }

  void copyLoop(OpBuilder &builder, Loop loop,
                MutableArrayRef<IRMapping> iterations) const {
    auto gather = [&](ValueRange values) {
      SmallVector<Value> all;
      for (IRMapping &iteration : iterations)
        for (Value value : values)
          all.push_back(iteration.lookupOrDefault(value));
      return all;
    };
    Loop merged = createLoopLike(builder, loop, gather(loop.inits()));
    for (OpOperand &use :
         merged->getOpOperands().take_front(loop.rangeOperands().size()))
      use.set(iterations.front().lookupOrDefault(use.get()));
    size_t width = loop.carried().size();
    for (auto [index, iteration] : llvm::enumerate(iterations)) {
      iteration.map(loop.inductionVar(), merged.inductionVar());
      iteration.map(loop.carried(),
                    merged.carried().slice(index * width, width));
      iteration.map(loop->getResults(),
                    merged->getResults().slice(index * width, width));
    }
    OpBuilder::InsertionGuard restore(builder);
    builder.setInsertionPointToStart(merged.body());
    copy(builder, loop.body(), iterations);
    merged.body()->getTerminator()->setOperands(gather(loop.yielded()));
  }

  Loop outer;
  DenseSet<Operation *> jammed;
  /// The values in `outer` that are the same on each of its iterations.
  DenseSet<Value> shared;
  DenseMap<Operation *, unsigned> runNumbers;
  unsigned runs = 0;
};

} // namespace

/// Those of `pairs` that may be different iterations of one group of `factor`.
static isl::map withinOneGroup(isl::map pairs, const LoopRange &range,
                               unsigned depth, int64_t factor) {
  pairs = pairs.subtract(sameTimeAsSink(pairs, {{depth}}));
  std::optional<int64_t> step = range.step.asConstant();
  std::optional<int64_t> origin = range.lower.front().asConstant();
  if (!step)
    return pairs;
  if (origin && range.lower.size() == 1)
    return sameTimeAsSink(pairs, {{depth, -*origin, *step * factor}});
  return laterThanSink(pairs, {{depth, *step * factor}}, {{depth}});
}

Refusal unrollAndJamLoop(LoopEdit &edit, Operation *op, int64_t factor) {
  StringRef action = "unroll and jam the loop";
  if (Refusal refusal = whyNotSequential(op, action))
    return refusal;
  if (Refusal refusal = whyTooLarge(op, action, factor))
    return refusal;
  if (factor == 1)
    return std::nullopt;
  // A total that passes through all the loops is updated in one place, and may
  // be free to come in any order.
  Loop loop = Loop::of(op);
  if (Refusal refusal = makeRoomForGroups(edit, loop, factor, action))
    return refusal;
  SmallVector<Loop> band = bandOf(loop);
  if (llvm::any_of(band, [](Loop loop) { return loop.isParallel(); }) ||
      demoteBand(edit, band, action))
    if (Refusal refusal = demoteBand(edit, band.front(), action))
      return refusal;
  loop = band.front();
  Jam jam(loop);
  if (jam.empty())
    return cannot(loop.op(), action,
                  "it holds no sequential loop whose range is the same on each "
                  "of its trips");

  Facts &facts = factsOf(edit, loop.op());
  unsigned depth = facts.depth(loop.op());
  LoopRange range = loop.range();
  auto broken = [&](const Dependence &dependence) {
    return jam.reversed(
        dependence, withinOneGroup(dependence.instances, range, depth, factor),
        depth);
  };
  if (Refusal refusal =
          refuseIfBroken(edit, loop.op(), action, facts.dependences(loop.op()),
                         Violation::Reversal, broken))
    return refusal;

  splitOffGroups(edit.rewriter, loop, factor, [&](Loop groups) {
    std::vector<IRMapping> iterations(factor);
    for (auto [index, iteration] : llvm::enumerate(iterations))
      bindVariable(edit.rewriter, loop,
                   range.step * static_cast<int64_t>(index) +
                       groups.inductionVar(),
                   iteration);
    jam.copy(edit.rewriter, loop.body(), iterations);
  });
  return std::nullopt;
}

} // namespace nform
