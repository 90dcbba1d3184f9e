// Any loop nest: its parallel loops go to the threads of a launch.

#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/Poison.h"
#include "schedule/gpu/KernelBuilder.h"
#include "schedule/gpu/Mapping.h"
#include "schedule/loops/Legality.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::kernels {
namespace {

/// One induction variable that a thread index replaces.
struct ThreadAxis {
  Loop loop;
  unsigned dim;
  /// Enough threads for any run of the loop, in terms from outside the nest.
  IndexExpr count;
  /// The value for thread 0. If unset it is the loop's own lower bound.
  std::optional<IndexExpr> first;
  /// Whether every thread has an iteration.
  bool isExact = false;
  /// The loop's range with small bounds, if it needs clamps for that.
  std::optional<LoopRange> clamped;
};

/// A nest that becomes one launch. With no axis it has one thread.
struct Offload {
  Operation *root;
  SmallVector<ThreadAxis> axes;
};

/// The least and the greatest values of expressions in a nest's variables.
class Extremes {
public:
  explicit Extremes(Operation *root) : root(root) {}

  void add(Value variable, const LoopRange &range) {
    std::optional<IndexExpr> least = ofAny(range.lower, Side::Lower),
                             end = ofAny(range.upper, Side::Upper);
    if (least && end)
      known[variable] = {*least, *end - 1};
  }

  /// The extreme of one of `bound`, a constant if possible.
  std::optional<IndexExpr> ofAny(ArrayRef<IndexExpr> bound, Side side) const {
    Bound extremes;
    for (const IndexExpr &expr : bound)
      if (std::optional<IndexExpr> found = of(expr, side))
        extremes.push_back(*found);
    return tightestOf(extremes, side);
  }

  bool isInside(Value value) const {
    return root->isAncestor(value.getParentRegion()->getParentOp());
  }

private:
  std::optional<IndexExpr> of(const IndexExpr &expr, Side side) const {
    IndexExpr result = expr;
    for (const IndexExpr::Term &term : expr.terms())
      if (auto range = known.find(term.atom.value);
          term.atom.value && range != known.end()) {
        bool least = (term.coefficient > 0) == (side == Side::Lower);
        result =
            result + ((least ? range->second.first : range->second.second) -
                      term.atom.value) *
                         term.coefficient;
      }
    if (!result.isTotal() ||
        result.anyLeaf([&](Value leaf) { return isInside(leaf); }) ||
        mayBePoisonBound(result, root) || !Intervals().of(result).fits(63))
      return std::nullopt;
    return result;
  }

  Operation *root;
  DenseMap<Value, std::pair<IndexExpr, IndexExpr>> known;
};

class LoopPlanner {
public:
  explicit LoopPlanner(FactsCache &cache) : cache(cache) {}

  /// Plans `op` and the ops in it. Returns whether any of that is parallel.
  bool plan(Operation *op, bool isRepeated);

  std::vector<Offload> offloads;
  std::vector<Finding> notes;

private:
  SmallVector<ThreadAxis> findAxes(Loop root);
  void explain(Operation *loop, const Twine &where);

  FactsCache &cache;
};

} // namespace

/// The one loop in `outer`, if all else there only computes or reads, and so
/// may be repeated by the threads of that loop.
static Loop soleInnerLoop(Loop outer) {
  Loop inner;
  for (Operation &op : outer.body()->without_terminator()) {
    if (effectOf(&op) <= Effect::Reads)
      continue;
    if (inner || !Loop::of(&op))
      return {};
    inner = Loop::of(&op);
  }
  return inner;
}

/// How threads can stand for a variable whose iterations are independent.
static std::optional<ThreadAxis> axisFor(Loop loop, unsigned dim,
                                         const LoopRange &range,
                                         const Extremes &extremes,
                                         ArrayRef<ThreadAxis> outer) {
  std::optional<int64_t> step = range.step.asConstant();
  if (!step || *step < 1)
    return std::nullopt;
  auto varies = [&](Value leaf) {
    return extremes.isInside(leaf) &&
           llvm::none_of(outer, [&](const ThreadAxis &axis) {
             return axis.loop.inductionVar(axis.dim) == leaf;
           });
  };
  // A thread must have the same value of the variable in each run of the loop.
  ThreadAxis axis{loop, dim};
  Bound lower = range.lower, lengths;
  if (llvm::any_of(lower,
                   [&](const IndexExpr &e) { return e.anyLeaf(varies); })) {
    axis.first = extremes.ofAny(lower, Side::Lower);
    if (!axis.first || *step != 1)
      return std::nullopt;
    lower = {*axis.first};
  }
  for (const IndexExpr &start : lower)
    for (const IndexExpr &end : range.upper)
      lengths.push_back(end - start);
  std::optional<IndexExpr> longest = extremes.ofAny(lengths, Side::Upper);
  if (!longest)
    return std::nullopt;
  axis.count = *step == 1 ? *longest : longest->ceilDiv(*step);
  axis.isExact = !axis.first && lengths.size() == 1 && lengths[0] == *longest;
  return axis;
}

SmallVector<ThreadAxis> LoopPlanner::findAxes(Loop root) {
  Facts &facts = cache.of(root.op());
  std::optional<std::vector<Dependence>> dependences;
  auto isIndependent = [&](Loop loop, unsigned dim) {
    if (!dependences)
      dependences = facts.dependences(root.op());
    return llvm::all_of(*dependences, [&](const Dependence &dependence) {
      const isl::map &pairs = dependence.instances;
      return loop->isProperAncestor(dependence.source->op) &&
             loop->isProperAncestor(dependence.sink->op) &&
             pairs.is_subset(
                 sameTimeAsSink(pairs, {{facts.depth(loop.op()) + dim}}));
    });
  };
  Extremes extremes(root.op());
  Intervals intervals;
  SmallVector<ThreadAxis> axes;
  // Whether a loop that is declared parallel would be the first thing to run.
  bool isOutermost = true;
  for (Loop loop = root;
       loop && !loop->getNumResults() && loop.hasSignedRange();
       loop = soleInnerLoop(loop)) {
    size_t before = axes.size();
    Intervals inside = intervals;
    for (unsigned dim : llvm::seq(loop.rank())) {
      bool needsClamps = !isSmall(loop.range(dim), inside);
      LoopRange whole = loop.range(dim).expand(root.op());
      std::optional<LoopRange> range = clampRange(whole, loop, dim, inside);
      if (!range)
        continue;
      if ((loop.isParallel() && isOutermost) || isIndependent(loop, dim))
        if (auto axis = axisFor(loop, dim, *range, extremes, axes)) {
          axis->clamped = needsClamps ? range : std::nullopt;
          axes.push_back(*axis);
        }
      extremes.add(loop.inductionVar(dim), *range);
    }
    // Only a loop that threads stand for gets its clamps.
    if (axes.size() - before == loop.rank())
      intervals = inside;
    else
      axes.truncate(before);
    isOutermost &=
        axes.size() > before && llvm::count_if(*loop.body(), [](Operation &op) {
                                  return effectOf(&op) != Effect::None &&
                                         !op.hasTrait<OpTrait::IsTerminator>();
                                }) == 1;
  }
  return axes;
}

void LoopPlanner::explain(Operation *loop, const Twine &where) {
  Finding note =
      Finding::note(loop->getLoc(), "this loop stays serial, " + where);
  note.code = "serial-loop";
  if (!Loop::of(loop))
    note.message += ": its trips cannot be counted";
  else if (loop->getNumResults())
    note.message += ": it carries a value";
  else if (!fitsInKernel(loop) && !Loop::of(loop).isParallel())
    note.message += ": a kernel cannot do all that it does";
  else if (std::optional<Dependence> why = cache.of(loop).carriedBy(loop))
    note.message += formatv(": line {0} {1} on line {2} of an earlier trip",
                            Position(why->sink->op->getLoc()).line,
                            why->exact ? "depends" : "may depend",
                            Position(why->source->op->getLoc()).line);
  notes.push_back(std::move(note));
}

/// Whether a launch for each iteration of a loop around is worth its cost.
static bool isWorthRepeating(ArrayRef<ThreadAxis> axes) {
  double threads = 1;
  for (const ThreadAxis &axis : axes)
    threads *= axis.count.asConstant().value_or(warpSize);
  return threads >= warpSize;
}

/// Whether `op` is a launch, or may become one once it is lowered to loops.
static bool isSpokenFor(Operation *op) {
  return isa<gpu::LaunchOp, linalg::LinalgOp, linalg::SoftmaxOp>(op);
}

bool LoopPlanner::plan(Operation *op, bool isRepeated) {
  if (isSpokenFor(op))
    return true;
  bool repeats = isAnyLoop(op);
  if (repeats && effectOf(op) == Effect::None)
    return false;
  bool fits = repeats && fitsInKernel(op) &&
              llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
  auto offload = [&](SmallVector<ThreadAxis> axes) {
    SmallVector<Operation *> serial = hostOps(op, [&](Operation *inner) {
      return isAnyLoop(inner) &&
             llvm::none_of(axes, [&](const ThreadAxis &axis) {
               return axis.loop.op() == inner;
             });
    });
    for (Operation *loop : serial)
      explain(loop, axes.empty() ? "on one thread" : "in each thread");
    offloads.push_back({op, std::move(axes)});
  };
  if (Loop loop = Loop::of(op); loop && fits)
    if (SmallVector<ThreadAxis> axes = findAxes(loop);
        !axes.empty() && (!isRepeated || isWorthRepeating(axes))) {
      offload(std::move(axes));
      return true;
    }

  size_t planned = offloads.size(), noted = notes.size();
  if (repeats && hostOps(op, isSpokenFor).empty())
    explain(op, "on the host");
  bool isParallel = false;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      isParallel |= plan(&inner, isRepeated || fits);
  if (fits && !isParallel) {
    offloads.resize(planned);
    notes.resize(noted);
    offload({});
  }
  return isParallel;
}

/// Replaces a loop by the one iteration that this thread has, if it has one.
/// `replaced` holds the values of the variables around, and gains its own.
static void keepOneIteration(Loop loop, ArrayRef<ThreadAxis> axes,
                             ArrayRef<IndexExpr> ids, IRMapping &replaced) {
  KernelBuilder b(loop.op());
  Indices inside;
  SmallVector<Value> variables;
  for (auto [axis, id] : llvm::zip(axes, ids)) {
    LoopRange range = axis.clamped ? axis.clamped->substitute([&](Value leaf) {
      return replaced.lookupOrDefault(leaf);
    })
                                   : loop.range(axis.dim);
    IndexExpr first = axis.first.value_or(range.lower.front());
    if (!axis.first && range.lower.size() > 1)
      first = emitBound(b, b.getLoc(), range.lower, Side::Lower,
                        LoopDialect::Affine);
    Value variable = b.value(first + id * range.step);
    if (!axis.first)
      range.lower.clear();
    if (!axis.isExact)
      llvm::append_range(inside, range.constraintsOn(variable));
    variables.push_back(emitCast(b, b.getLoc(), variable,
                                 loop.inductionVar(axis.dim).getType()));
    replaced.map(loop.inductionVar(axis.dim), variables.back());
  }
  IRRewriter rewriter(b);
  b.when(inside, [&] {
    loop.body()->getTerminator()->erase();
    rewriter.inlineBlockBefore(loop.body(), &*b.getInsertionPoint(), variables);
  });
  loop->erase();
}

static void buildLaunch(const Offload &offload, int64_t threads) {
  Operation *root = offload.root, *next = root->getNextNode();
  KernelBuilder b(root);
  IRRewriter rewriter(b.getContext());
  for (const ThreadAxis &axis : offload.axes)
    for (const IndexExpr &early : {axis.count, axis.first.value_or(0)})
      dropPoisonFlags(rewriter, early, root);
  // The values of a serial loop come back through memory.
  SmallVector<Value> cells;
  for (Type type : root->getResultTypes())
    cells.push_back(memref::AllocOp::create(b, MemRefType::get({}, type)));
  b.setInsertionPoint(next);
  for (auto [result, cell] : llvm::zip(root->getResults(), cells)) {
    result.replaceAllUsesWith(b.load(cell, {}));
    memref::DeallocOp::create(b, cell);
  }
  b.setInsertionPoint(root);
  Indices box = llvm::map_to_vector(
      offload.axes, [](const ThreadAxis &axis) { return axis.count; });
  Operation *launch = nullptr;
  b.launchThreads(box, threads, [&](const Indices &ids) {
    root->moveBefore(&*b.getInsertionPoint());
    launch = root->getParentOfType<gpu::LaunchOp>();
    for (auto [result, cell] : llvm::zip(root->getResults(), cells))
      b.store(result, cell, {});
    IRMapping replaced;
    for (size_t done = 0; done < ids.size();) {
      Loop loop = offload.axes[done].loop;
      unsigned rank = loop.rank();
      keepOneIteration(loop, ArrayRef(offload.axes).slice(done, rank),
                       ArrayRef(ids).slice(done, rank), replaced);
      done += rank;
    }
  });
  if (launch)
    legalizeAffine(rewriter, launch);
  else
    root->erase();
}

std::vector<Finding> mapLoops(Operation *root, Workspace &workspace,
                              int64_t threads) {
  LoopPlanner planner(workspace.get<FactsCache>());
  if (!root->getParentOfType<gpu::LaunchOp>())
    planner.plan(root, false);
  // A later nest may count by the results of an earlier one.
  for (const Offload &offload : llvm::reverse(planner.offloads))
    buildLaunch(offload, threads);
  return std::move(planner.notes);
}

} // namespace nform::kernels
