#include "normalforms/loops/Access.h"
#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/forms/Forms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

static bool isZeroBased(const LoopRange &range) {
  return range.lower.size() == 1 && range.lower[0] == 0 && range.step == 1;
}

static std::optional<Finding> findOffsetRange(Operation *op, Workspace &) {
  Loop loop = Loop::of(op);
  for (unsigned dim = 0; dim < loop.rank(); ++dim)
    if (LoopRange range = loop.range(dim); !isZeroBased(range))
      return Finding::error(op->getLoc(),
                            range.step == 1 ? "this loop does not start at 0"
                                            : "the step of this loop is not 1");
  return std::nullopt;
}

/// Counts the iterations of a loop whose bounds do not fit an `index`, in its
/// own type. The distance between the bounds always fits that as unsigned.
static void countIterationsUnsigned(RewriterBase &rewriter, scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound();
  Value step = loop.getStep(), counter = loop.getInductionVar();
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(b,
                                     b.getIntegerAttr(step.getType(), value));
  };
  Value zero = constant(0), one = constant(1);
  Value end = loop.getUnsignedCmp()
                  ? Value(arith::MaxUIOp::create(b, lower, upper))
                  : Value(arith::MaxSIOp::create(b, lower, upper));
  Value distance = arith::SubIOp::create(b, end, lower);
  Value iterations = arith::CeilDivUIOp::create(b, distance, step);
  rewriter.modifyOpInPlace(loop, [&] {
    loop.setLowerBound(zero);
    loop.setUpperBound(iterations);
    loop.setStep(one);
    loop.setUnsignedCmp(true);
  });
  b.setInsertionPointToStart(loop.getBody());
  auto offset = arith::MulIOp::create(b, counter, step);
  rewriter.replaceAllUsesExcept(
      counter, arith::AddIOp::create(b, lower, offset), offset);
}

/// Has the users of each variable compute its entry of `values` instead, which
/// is in terms of it. Erases those of `unneeded` that are unused then.
static void rebaseUsers(RewriterBase &rewriter, Loop loop,
                        ArrayRef<IndexExpr> values, ArrayRef<Value> unneeded) {
  DenseMap<Value, IndexExpr> computed;
  SetVector<Operation *> accesses;
  for (auto [dim, value] : llvm::enumerate(values)) {
    Value variable = loop.inductionVar(dim);
    auto uses = llvm::to_vector(llvm::make_pointer_range(variable.getUses()));
    if (uses.empty() || value.asValue() == variable)
      continue;
    rewriter.setInsertionPointToStart(loop.body());
    Value result = emitIndex(rewriter, loop->getLoc(), value, loop.spelling());
    computed[result] = value;
    for (OpOperand *use : uses) {
      Operation *user = use->getOwner();
      rewriter.modifyOpInPlace(user, [&] { use->set(result); });
      if (ElementAccess access = ElementAccess::of(user);
          access && access.spelling() == LoopDialect::Affine)
        accesses.insert(user);
    }
  }
  // An affine access has room for the arithmetic in its own map.
  eraseDeadProducers(rewriter, unneeded);
  for (Operation *user : accesses) {
    ElementAccess access = ElementAccess::of(user);
    SmallVector<IndexExpr> subscripts = access.subscripts();
    for (IndexExpr &subscript : subscripts)
      subscript = subscript.substitute(
          [&](Value leaf) { return computed.lookup_or(leaf, leaf); });
    access.redirect(rewriter, access.memref(), subscripts, LoopDialect::Affine);
  }
}

/// With k counting iterations, i = lower + k * step. The new upper bound is
/// negative or zero exactly where the loop had no iterations.
static void countIterations(RewriterBase &rewriter, Loop loop,
                            SmallVector<LoopRange, 2> ranges,
                            ArrayRef<bool> areSmall) {
  Operation *op = loop.op();
  SmallVector<Block *> bodies = bodiesOfBand(loop);
  SmallVector<Value> unneeded = loop.rangeOperands();
  SmallVector<IndexExpr> values;
  for (auto [dim, range] : llvm::enumerate(ranges)) {
    IndexExpr first = range.lower.front();
    if (range.lower.size() > 1 || !areSmall[dim])
      first = unneeded.emplace_back(emitBound(
          rewriter, op->getLoc(), range.lower, Side::Lower, loop.spelling()));
    values.push_back(first + range.step * loop.inductionVar(dim));
    Bound iterations;
    if (areSmall[dim]) {
      for (const IndexExpr &upper : range.upper)
        for (const IndexExpr &lower : range.lower)
          iterations.push_back((upper - lower).ceilDiv(range.step));
    } else {
      iterations.emplace_back(emitTripCount(
          rewriter, op->getLoc(), unneeded.back(), range, loop.spelling()));
    }
    range = {{0}, iterations};
  }

  loop = setRanges(rewriter, loop, ranges);
  rebaseUsers(rewriter, loop, values, unneeded);
  legalizeAffine(rewriter, loop.op());
  // A perfect nest stays one.
  tidyBand(rewriter, bodies);
}

static std::optional<Repair> findUncounted(Operation *op,
                                           Workspace &workspace) {
  std::optional<Finding> violation = findOffsetRange(op, workspace);
  if (!violation)
    return std::nullopt;
  Loop loop = Loop::of(op);
  if (!loop.hasSignedRange())
    return Repair{*violation, [op](RewriterBase &rewriter) {
                    countIterationsUnsigned(rewriter, cast<scf::ForOp>(op));
                  }};
  SmallVector<LoopRange, 2> ranges;
  SmallVector<bool> areSmall;
  for (unsigned dim = 0; dim < loop.rank(); ++dim) {
    Intervals intervals;
    LoopRange range = loop.range(dim);
    std::optional<LoopRange> small =
        isZeroBased(range) ? range : clampRange(range, loop, dim, intervals);
    ranges.push_back(small.value_or(range));
    areSmall.push_back(small.has_value());
  }
  Repair repair{*violation, [=](RewriterBase &rewriter) {
                  countIterations(rewriter, loop, ranges, areSmall);
                }};
  if (!canLegalize(op) && (llvm::is_contained(areSmall, false) ||
                           llvm::any_of(ranges, [](const LoopRange &range) {
                             return range.lower.size() > 1;
                           })))
    repair.obstruction =
        Finding::error(op->getLoc(), "an affine DMA op cannot start from a "
                                     "maximum, or from a value of any size");
  return repair;
}

void registerZeroBased(Registry &registry) {
  addLoopRepair(
      registry,
      {"starts-at-zero", "Loops start at 0 with step 1", "count-trips",
       "Has a loop count its trips, and computes the old variable from that"},
      findUncounted, Predicate::Loops);
  registry.add(Measure{
      "offset-loops", "The number of loops that do not count their trips",
      [](Operation *root, Workspace &workspace) {
        uint64_t count = 0;
        root->walk([&](Operation *op) {
          count += Loop::of(op) && findOffsetRange(op, workspace);
        });
        return SmallVector<uint64_t>{count};
      }});
}

} // namespace nform
