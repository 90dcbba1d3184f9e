#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Inequalities.h"
#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/Poison.h"
#include "rewrite/Scope.h"
#include "schedule/ScheduleState.h"
#include "schedule/loops/Legality.h"

namespace nform {

static constexpr StringLiteral tileAction = "tile the loops";

namespace {

/// Tiles a band. Tile `t` of a loop holds the values of its variable from
/// `origin + t * width` on, whatever the bounds are. So the loops keep their
/// order and bounds within a tile, and it does no harm to visit an empty one.
class BandTiler {
public:
  BandTiler(LoopEdit &edit, SmallVector<Loop> band, const Tiling &tiling)
      : edit(edit), rewriter(edit.rewriter), band(std::move(band)),
        tiling(tiling) {}

  Refusal run() {
    // One loop alone keeps its order, so it can keep what it carries.
    bool reorders = band.size() > 1 || tiling.intoForall;
    if (reorders || tiling.policy != TilePolicy::Clamp)
      if (Refusal refusal = demoteBand(edit, band, tileAction))
        return refusal;
    SmallVector<Block *> bodies = bodiesOfBand(band.front());
    if (Refusal refusal = readRanges())
      return refusal;
    if (Refusal refusal = reorders ? checkDependences() : std::nullopt)
      return refusal;
    buildTileLoops();
    if (tiling.policy == TilePolicy::Clamp) {
      clamp(band);
    } else {
      if (tiling.policy == TilePolicy::Mask)
        guardBody(rewriter, band.back(), openConditions());
      else
        peelPartialTiles();
      setAll(band, llvm::map_to_vector<4>(dims, wholeTile));
    }
    legalizeAffine(rewriter, tileLoops.front().op());
    if (tiling.policy == TilePolicy::Clamp)
      tidyBand(rewriter, bodies);
    if (tiling.intoForall)
      for (Loop &loop : llvm::reverse(tileLoops))
        loop = convertToForall(rewriter, loop);
    for (Loop loop : tileLoops)
      edit.made.push_back(loop.op());
    return std::nullopt;
  }

private:
  struct Dimension {
    Value variable;
    LoopRange range;
    int64_t step = 1;
    int64_t origin = 0;
    int64_t width = 1;
    /// The least value in the current tile.
    IndexExpr start;
  };

  /// Moves the ops that compute `value` ahead of the band, if they can go.
  bool hoist(Value value) {
    if (!band.front().defines(value))
      return true;
    Operation *op = value.getDefiningOp();
    if (!op || !isSafeToSpeculate(op) ||
        !llvm::all_of(op->getOperands(), [&](Value v) { return hoist(v); }))
      return false;
    rewriter.moveOpBefore(op, band.front().op());
    return true;
  }

  /// Gives a loop an `index` variable, and steps that are constant and start
  /// from one expression.
  void regularize(Loop loop) {
    LoopRange range = loop.range();
    if (!range.step.asConstant() ||
        (range.step != 1 && range.lower.size() > 1)) {
      IndexExpr lower = singleBound(rewriter, loop, range.lower, Side::Lower);
      LoopRange counted{{0}, {}};
      for (const IndexExpr &upper : range.upper)
        counted.upper.push_back((upper - lower).ceilDiv(range.step));
      changeVariable(rewriter, loop, counted, [&](const IndexExpr &iteration) {
        return lower + iteration * range.step;
      });
    } else if (!loop.inductionVar().getType().isIndex()) {
      replaceRange(rewriter, loop, range);
    }
  }

  Refusal readRanges() {
    auto bodies = llvm::map_to_vector(band, [](Loop l) { return l.body(); });
    for (Block *body : bodies) {
      Loop loop = Loop::of(body->getParentOp());
      if (Refusal refusal = giveSmallRange(edit, loop, tileAction))
        return refusal;
      regularize(loop);
    }
    for (auto [loop, body] : llvm::zip(band, bodies))
      loop = Loop::of(body->getParentOp());

    auto isLinear = [&](const IndexExpr &bound) {
      return boundOver(bound, box, Side::Lower) &&
             !bound.anyLeaf([&](Value leaf) {
               return !box.contains(leaf) && !hoist(leaf);
             });
    };
    Intervals overTiles;
    for (auto [loop, size] : llvm::zip(band, tiling.sizes)) {
      LoopRange range = expandWhileSmall(loop.range(), band.front().op());
      int64_t step = range.step.asConstant().value_or(0);
      if (step < 1 || (step > 1 && range.lower.size() > 1) ||
          (loop != band.front() && !range.isTotal()) ||
          !llvm::all_of(range.lower, isLinear) ||
          !llvm::all_of(range.upper, isLinear))
        return cannot(
            loop.op(), tileAction,
            "the range of this loop is not linear in those around it");
      if (mayHavePoisonRange(loop, band.front()))
        return cannot(loop.op(), tileAction,
                      "the bounds of this loop may be uninitialized or poison "
                      "where it does not run");
      // A tile reaches past the values of the variables around.
      for (const IndexExpr &bound :
           llvm::concat<IndexExpr>(range.lower, range.upper))
        if (!overTiles.of(bound).fits(63))
          return cannot(loop.op(), tileAction,
                        "the bounds of a tile could overflow");
      overTiles.assume(loop.inductionVar(),
                       overTiles.of(loop.inductionVar()) +
                           Interval(static_cast<Interval::Int>(-size) * step,
                                    static_cast<Interval::Int>(size) * step));
      dropPoisonFlags(rewriter, range, loop, band.front());
      int64_t origin =
          range.lower.size() == 1 ? range.lower[0].asConstant().value_or(0) : 0;
      dims.push_back({loop.inductionVar(), range, step, origin, size * step});
      box[loop.inductionVar()] = {};
    }
    edit.workspace.invalidate(enclosingFunction(band.front().op()));
    return std::nullopt;
  }

  Refusal checkDependences() {
    Operation *outermost = band.front().op();
    unsigned depth = factsOf(edit, outermost).depth(outermost);
    TimeMaps tile;
    for (const Dimension &dim : dims)
      tile.push_back({depth++, -dim.origin, dim.width});
    return refuseIfUnsafe(edit, band.front(), tileAction, tile,
                          tiling.intoForall ? Violation::Race
                                            : Violation::Reversal);
  }

  IndexExpr overTile(const IndexExpr &expr, Side side) const {
    return boundOver(expr, box, side).value_or(expr);
  }

  void buildTileLoops() {
    Loop outermost = band.front();
    rewriter.setInsertionPoint(outermost.op());
    for (auto [loop, dim] : llvm::zip(band, dims)) {
      LoopRange tiles;
      for (const IndexExpr &lower : dim.range.lower)
        tiles.lower.push_back(
            (overTile(lower, Side::Lower) - dim.origin).floorDiv(dim.width));
      for (const IndexExpr &upper : dim.range.upper)
        tiles.upper.push_back(
            (overTile(upper, Side::Upper) - dim.origin).ceilDiv(dim.width));
      Loop tileLoop = createLoop(rewriter, plainLocation(loop.op()),
                                 loop.spelling(), tiles, outermost.inits());
      rewriter.setInsertionPointToStart(tileLoop.body());
      tileLoops.push_back(tileLoop);
      dim.start = IndexExpr(tileLoop.inductionVar()) * dim.width + dim.origin;
      box[dim.variable] = {dim.start, dim.start + (dim.width - 1)};
      llvm::append_range(known, tiles.constraintsOn(tileLoop.inductionVar()));
    }
    Loop inner = tileLoops.back();
    Operation *yield = inner.body()->getTerminator();
    rewriter.moveOpBefore(outermost.op(), yield);
    rewriter.replaceAllUsesWith(outermost->getResults(), inner->getResults());
    setInits(outermost, inner.carried());
    yield->setOperands(outermost->getResults());
  }

  /// The values of a variable that lie in the tile, whatever its bounds are.
  static LoopRange wholeTile(const Dimension &dim) {
    IndexExpr first = dim.start;
    if (dim.step > 1)
      first = first + (dim.range.lower[0] - first).mod(dim.step);
    return {{first}, {first + dim.width}, dim.step};
  }

  /// Whether `condition` is at least 0 in all of every tile that is visited.
  bool alwaysHolds(const IndexExpr &condition) const {
    return impliesNonNegative(known, overTile(condition, Side::Lower));
  }

  /// The bounds of the band that some tile may reach past.
  SmallVector<IndexExpr> openConditions() const {
    SmallVector<IndexExpr> conditions;
    for (const Dimension &dim : dims)
      llvm::append_range(conditions, dim.range.constraintsOn(dim.variable));
    llvm::erase_if(conditions,
                   [&](const IndexExpr &one) { return alwaysHolds(one); });
    return conditions;
  }

  /// Gives `loops`, the band or a copy, ranges over the band's variables.
  void setAll(ArrayRef<Loop> loops, ArrayRef<LoopRange> ranges) {
    IRMapping own;
    for (auto [dim, loop] : llvm::zip(dims, loops))
      own.map(dim.variable, loop.inductionVar());
    // Innermost first, as a new range for a loop may replace those in it.
    for (size_t place = loops.size(); place--;)
      replaceRange(rewriter, loops[place],
                   ranges[place].substitute(
                       [&](Value leaf) { return own.lookupOrDefault(leaf); }));
  }

  void clamp(ArrayRef<Loop> loops) {
    SmallVector<LoopRange, 4> ranges;
    for (const Dimension &dim : dims) {
      LoopRange &range = ranges.emplace_back(wholeTile(dim));
      for (const IndexExpr &lower : dim.range.lower)
        if (!alwaysHolds(IndexExpr(dim.variable) - lower))
          range.lower.push_back(lower);
      range.upper = {dim.start + dim.width};
      for (const IndexExpr &upper : dim.range.upper)
        if (!alwaysHolds(upper - dim.variable - 1))
          range.upper.push_back(upper);
    }
    setAll(loops, ranges);
  }

  /// Leaves the band the whole tiles, and gives the others to a clamped copy.
  void peelPartialTiles() {
    SmallVector<IndexExpr> conditions = openConditions();
    if (conditions.empty())
      return;
    for (IndexExpr &condition : conditions)
      condition = overTile(condition, Side::Lower);
    Operation *whole = band.front().op();
    rewriter.setInsertionPoint(whole);
    Operation *guard = createGuard(rewriter, whole->getLoc(),
                                   band.front().spelling(), conditions, true);
    rewriter.moveOpBefore(whole, &guard->getRegion(0).front().back());
    rewriter.setInsertionPointToStart(&guard->getRegion(1).front());
    IRMapping copies;
    rewriter.clone(*whole, copies);
    clamp(llvm::map_to_vector(
        band, [&](Loop loop) { return Loop::of(copies.lookup(loop.op())); }));
  }

  LoopEdit &edit;
  RewriterBase &rewriter;
  SmallVector<Loop> band;
  const Tiling &tiling;

  std::vector<Dimension> dims;
  SmallVector<Loop> tileLoops;
  /// The current tile, and what the bounds of the tile loops say about it.
  Box box;
  SmallVector<IndexExpr> known;
};

} // namespace

Refusal tileLoops(LoopEdit &edit, ArrayRef<Operation *> loops,
                  const Tiling &tiling) {
  SmallVector<Loop> band;
  if (Refusal refusal = findBand(loops, tileAction, band))
    return refusal;
  if (!llvm::equal(llvm::map_range(band, [](Loop l) { return l.op(); }), loops))
    return cannot(loops.front(), tileAction,
                  "they must be given outermost first, with none left out");
  if (tiling.sizes.size() != loops.size() ||
      llvm::is_contained(tiling.sizes, 0))
    return cannot(loops.front(), tileAction,
                  "each needs one size of at least 1");
  if (tiling.policy == TilePolicy::Pad)
    return cannot(loops.front(), tileAction,
                  "only the operands of a linalg op can be padded; use 'mask'");
  return BandTiler(edit, std::move(band), tiling).run();
}

} // namespace nform
