#include "normalforms/loops/Permute.h"

#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Inequalities.h"
#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/Poison.h"
#include "verify/isl/Isl.h"

namespace nform {
namespace {

/// Works out the ranges of the loops of a band in another order, by
/// Fourier-Motzkin elimination. Each old bound holds again at the innermost
/// loop that it mentions, so the new nest runs exactly the old iterations.
class Reordering {
public:
  /// Only the loops from the first to the last that moves take part.
  Reordering(ArrayRef<Loop> band, ArrayRef<unsigned> wholeOrder) {
    size_t first = 0, end = wholeOrder.size();
    while (first < end && wholeOrder[first] == first)
      ++first;
    while (first < end && wholeOrder[end - 1] == end - 1)
      --end;
    loops = band.slice(first, end - first);
    for (unsigned place : wholeOrder.slice(first, end - first))
      order.push_back(place - first);
  }

  /// Fills `ranges` and `invariants`, or says why it cannot.
  std::optional<Finding> plan() {
    for (Loop loop : loops)
      if (const char *problem = read(loop))
        return refuse(loop, problem);
    SmallVector<IndexExpr> constraints;
    auto independent =
        llvm::map_to_vector(llvm::seq(loops.size()), [&](size_t i) {
          return isIndependent(loops[i], old[i]);
        });
    for (auto [loop, range, isAlone] : llvm::zip(loops, old, independent)) {
      if (isAlone)
        continue;
      std::optional<LoopRange> small = clampRange(range, loop, 0, intervals);
      if (!small)
        return refuse(loop, unlimitedCounter);
      range = *small;
      for (IndexExpr constraint : range.constraintsOn(loop.inductionVar())) {
        if (!linearize(constraint))
          return refuse(loop, "its bounds are not linear in the loops around");
        constraints.push_back(constraint);
      }
    }
    SmallVector<SmallVector<IndexExpr>> levels(order.size());
    for (size_t level = order.size(); level--;)
      if (!eliminate(variableAt(level), constraints, levels[level]))
        return refuse(loops[order[level]], "its bounds would grow too large");
    SmallVector<IndexExpr> known;
    for (auto [level, own] : llvm::enumerate(levels))
      if (!addRange(level, own, known))
        return refuse(loops[order[level]],
                      "its steps start from a loop that would be inside it, "
                      "or from a maximum");
    for (auto [range, place] : llvm::zip(ranges, order))
      for (const IndexExpr &bound :
           llvm::concat<IndexExpr>(range.lower, range.upper))
        if (!independent[place] && !intervals.of(bound).fits())
          return refuse(loops[place], "its bounds would grow too large");
    return std::nullopt;
  }

  ArrayRef<Loop> loops;
  SmallVector<unsigned> order;
  /// The new ranges, outermost first, in terms of the old variables.
  SmallVector<LoopRange, 4> ranges;
  /// Ops between the loops that the ranges need ahead of them all.
  SetVector<Operation *> invariants;
  /// The ranges of `loops`.
  SmallVector<LoopRange, 4> old;

private:
  static Finding refuse(Loop loop, const Twine &why) {
    return Finding::error(loop->getLoc(), "this loop cannot be moved: " + why);
  }

  Value variableAt(size_t level) const {
    return loops[order[level]].inductionVar();
  }
  bool isVariable(Value value) const {
    return llvm::any_of(
        loops, [&](Loop loop) { return loop.inductionVar() == value; });
  }
  auto variables() const {
    return [this](Value leaf) { return isVariable(leaf); };
  }

  const char *read(Loop loop) {
    if (loop.isParallel())
      return "it is parallel";
    if (loop->getNumResults())
      return "it carries values from trip to trip";
    if (!loop.hasSignedRange())
      return "it compares as unsigned";
    if (!canLegalize(loop.op()))
      return "it holds an affine DMA op";
    const LoopRange &range =
        old.emplace_back(loop.range().expand(loops.front().op()));
    if (loop != loops.front() && !range.isTotal())
      return "its step or a divisor may be below 1 where it did not run";
    if (mayHavePoisonRange(loop, loops.front()))
      return "its bounds may be uninitialized or poison where it did not run";
    if (range.anyLeaf(
            [&](Value leaf) { return !isVariable(leaf) && !hoist(leaf); }))
      return "its bounds are not linear in the loops around";
    return nullptr;
  }

  bool hoist(Value value) {
    if (!loops.front().defines(value))
      return true;
    Operation *op = value.getDefiningOp();
    if (!op || !isSafeToSpeculate(op))
      return false;
    if (!invariants.contains(op) &&
        !llvm::all_of(op->getOperands(), [&](Value v) { return hoist(v); }))
      return false;
    invariants.insert(op);
    return true;
  }

  bool isIndependent(Loop loop, const LoopRange &range) const {
    return !range.anyLeaf(variables()) &&
           llvm::none_of(old, [&](const LoopRange &other) {
             return other.anyLeaf(
                 [&](Value leaf) { return leaf == loop.inductionVar(); });
           });
  }

  /// Multiplies out the divisions of variables in `constraint >= 0`.
  bool linearize(IndexExpr &constraint) const {
    const auto *term = llvm::find_if(constraint.terms(), [&](const auto &term) {
      return !term.atom.value && IndexExpr(term.atom).anyLeaf(variables());
    });
    if (term == constraint.terms().end())
      return true;
    auto [dividend, divisor] = *term->atom.operands;
    if (term->atom.kind != IndexExpr::Atom::Kind::FloorDiv ||
        !divisor.asConstant() || std::abs(term->coefficient) != 1 ||
        !hasSmallFactors(constraint) ||
        !hasSmallFactors(divisor, maxCoefficient))
      return false;
    IndexExpr rest = constraint - IndexExpr(term->atom) * term->coefficient;
    constraint = term->coefficient > 0
                     ? rest * divisor + dividend
                     : rest * divisor + divisor - 1 - dividend;
    return linearize(constraint);
  }

  /// Keeps products of two coefficients far from overflow.
  static constexpr uint64_t maxCoefficient = 1 << 14;
  static bool hasSmallFactors(const IndexExpr &expr,
                              uint64_t maxConstant = 1L << 47) {
    return expr.magnitude() <= maxCoefficient &&
           llvm::AbsoluteValue(expr.constantTerm()) <= maxConstant;
  }

  /// Moves the constraints on `variable` to `own`, and leaves what they imply
  /// for the other variables.
  bool eliminate(Value variable, SmallVector<IndexExpr> &constraints,
                 SmallVector<IndexExpr> &own) const {
    constexpr size_t maxConstraints = 200;
    SmallVector<IndexExpr> rest;
    for (const IndexExpr &constraint : constraints)
      (constraint.coefficientOf(variable) ? own : rest).push_back(constraint);
    for (const IndexExpr &low : own)
      for (const IndexExpr &high : own) {
        int64_t a = low.coefficientOf(variable);
        int64_t b = -high.coefficientOf(variable);
        if (a < 0 || b < 0)
          continue;
        if (!hasSmallFactors(low) || !hasSmallFactors(high) ||
            rest.size() > maxConstraints)
          return false;
        int64_t common = std::gcd(a, b);
        IndexExpr sum = low * (b / common) + high * (a / common);
        if (sum.anyLeaf(variables()) && !llvm::is_contained(rest, sum))
          rest.push_back(sum);
      }
    constraints = std::move(rest);
    return true;
  }

  /// Drops what `known` and the others imply, but keeps a bound on each side.
  static void prune(Value variable, SmallVector<IndexExpr> &own,
                    ArrayRef<IndexExpr> known) {
    for (size_t i = own.size(); i--;) {
      SmallVector<IndexExpr> others = own;
      others.erase(others.begin() + i);
      bool isLower = own[i].coefficientOf(variable) > 0;
      bool isLast = llvm::none_of(others, [&](const IndexExpr &other) {
        return (other.coefficientOf(variable) > 0) == isLower;
      });
      llvm::append_range(others, known);
      if (!isLast && impliesNonNegative(others, own[i]))
        own.erase(own.begin() + i);
    }
  }

  bool addRange(size_t level, SmallVector<IndexExpr> &own,
                SmallVector<IndexExpr> &known) {
    const LoopRange &was = old[order[level]];
    if (own.empty()) {
      ranges.push_back(was);
      return true;
    }
    Value variable = variableAt(level);
    prune(variable, own, known);
    llvm::append_range(known, own);
    LoopRange &range = ranges.emplace_back(LoopRange{{}, {}, was.step});
    for (const IndexExpr &constraint : own) {
      int64_t factor = constraint.coefficientOf(variable);
      IndexExpr rest = constraint - IndexExpr(variable) * factor;
      if (factor > 0)
        range.lower.push_back((rest * -1).ceilDiv(factor));
      else
        range.upper.push_back(rest.floorDiv(-factor) + 1);
    }
    if (was.step == 1)
      return true;

    const IndexExpr &origin = was.lower.front();
    for (size_t inner = level; inner < order.size(); ++inner)
      if (origin.uses(variableAt(inner)))
        return false;
    for (IndexExpr &lower : range.lower)
      lower = origin + (lower - origin).ceilDiv(was.step) * was.step;
    return was.lower.size() == 1 && was.isTotal();
  }

  Intervals intervals;
};

} // namespace

std::optional<Finding> whyNotPermutable(ArrayRef<Loop> band,
                                        ArrayRef<unsigned> order) {
  return Reordering(band, order).plan();
}

/// Gathers all that stands between the loops at the start of the innermost
/// body, where every variable is defined whichever loop counts it.
static void gatherInnermost(RewriterBase &rewriter, ArrayRef<Loop> loops) {
  Operation *start = &loops.back().body()->front();
  for (Loop loop : loops.drop_back())
    for (Operation &op :
         llvm::make_early_inc_range(loop.body()->without_terminator()))
      if (!Loop::of(&op))
        rewriter.moveOpBefore(&op, start);
}

SmallVector<Loop> permuteBand(RewriterBase &rewriter, ArrayRef<Loop> band,
                              ArrayRef<unsigned> order) {
  Reordering reordering(band, order);
  [[maybe_unused]] bool refused = reordering.plan().has_value();
  assert(!refused && "the caller asks whyNotPermutable first");
  ArrayRef<Loop> loops = reordering.loops;
  if (loops.empty())
    return SmallVector<Loop>(band);
  // A loop may be replaced, but its body stays.
  auto bodies = llvm::map_to_vector(band, [](Loop l) { return l.body(); });
  // What leaves these ranges must not end up between the loops above or below.
  SmallVector<Block *> whole = bodiesOfBand(band.front());
  auto current = [&](size_t place) {
    return Loop::of(bodies[place]->getParentOp());
  };

  for (auto [loop, range] : llvm::zip(loops, reordering.old))
    dropPoisonFlags(rewriter, range, loop, loops.front());
  for (Operation *op : reordering.invariants)
    rewriter.moveOpBefore(op, loops.front().op());
  SmallVector<Value> unneeded;
  for (Loop loop : loops)
    if (!loop.inductionVar().getType().isIndex()) {
      llvm::append_range(unneeded, loop.rangeOperands());
      setRanges(rewriter, loop, loop.range());
    }
  gatherInnermost(rewriter, loops);

  IRMapping renamed;
  SmallVector<std::pair<Location, DictionaryAttr>> labels;
  for (auto [loop, place] : llvm::zip(loops, reordering.order)) {
    Loop source = loops[place];
    renamed.map(source.inductionVar(), loop.inductionVar());
    labels.emplace_back(source->getLoc(),
                        source->getDiscardableAttrDictionary());
    llvm::append_range(unneeded, loop.rangeOperands());
  }
  loops.back().body()->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (Value variable = renamed.lookupOrNull(use.get()))
        rewriter.modifyOpInPlace(op, [&] { use.set(variable); });
  });
  auto rename = [&](Value leaf) { return renamed.lookupOrDefault(leaf); };
  size_t first = loops.begin() - band.begin();
  for (auto [level, range] : llvm::enumerate(reordering.ranges)) {
    Loop loop = current(first + level);
    rewriter.modifyOpInPlace(loop.op(), [&, &label = labels[level]] {
      loop->setLoc(label.first);
      loop->setDiscardableAttrs(label.second);
    });
    setRanges(rewriter, loop, range.substitute(rename));
  }
  eraseDeadProducers(rewriter, unneeded);
  legalizeAffine(rewriter, current(first).op());

  tidyBand(rewriter, whole);
  SmallVector<Loop> result;
  for (size_t place = 0; place < band.size(); ++place)
    result.push_back(current(place));
  return result;
}

BandDependences::BandDependences(Facts &facts, ArrayRef<Loop> band)
    : depth(facts.depth(band.front().op())),
      dependences(facts.dependences(band.front().op())) {}

std::optional<Dependence> BandDependences::reversedBy(ArrayRef<unsigned> outer,
                                                      unsigned loop) const {
  for (Dependence part : dependences) {
    for (unsigned other : outer)
      part.instances = poly::equalAt(part.instances, depth + other, 1);
    part.instances =
        isl::manage(isl_map_order_gt(part.instances.copy(), isl_dim_in,
                                     depth + loop, isl_dim_out, depth + loop));
    if (!part.instances.is_empty())
      return part;
  }
  return std::nullopt;
}

std::optional<Dependence>
BandDependences::reversedBy(ArrayRef<unsigned> order) const {
  for (auto [level, loop] : llvm::enumerate(order))
    if (auto reversed = reversedBy(order.take_front(level), loop))
      return reversed;
  return std::nullopt;
}

} // namespace nform
