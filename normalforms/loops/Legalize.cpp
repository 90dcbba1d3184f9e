#include "normalforms/loops/Legalize.h"

#include "normalforms/loops/Access.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

using namespace mlir::affine;

static bool readConjunction(Value condition, SmallVector<IndexExpr> &conditions,
                            unsigned depth = 0) {
  constexpr unsigned maxDepth = 8;
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return depth < maxDepth &&
           readConjunction(both.getLhs(), conditions, depth + 1) &&
           readConjunction(both.getRhs(), conditions, depth + 1);
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare || !compare.getLhs().getType().isIndex())
    return false;
  for (IndexExpr side : compare->getOperands())
    if (!llvm::isInt<62>(side.constantTerm()))
      return false;
  IndexExpr excess = IndexExpr(compare.getLhs()) - compare.getRhs();
  using Predicate = arith::CmpIPredicate;
  Predicate test = compare.getPredicate();
  size_t before = conditions.size();
  if (test == Predicate::eq || test == Predicate::sge || test == Predicate::sgt)
    conditions.push_back(excess - (test == Predicate::sgt));
  if (test == Predicate::eq || test == Predicate::sle || test == Predicate::slt)
    conditions.push_back(excess * -1 - (test == Predicate::slt));
  return conditions.size() != before;
}

std::optional<SmallVector<IndexExpr>> conditionsOf(Operation *branch) {
  SmallVector<IndexExpr> conditions;
  if (auto op = dyn_cast<scf::IfOp>(branch))
    return readConjunction(op.getCondition(), conditions)
               ? std::optional(conditions)
               : std::nullopt;
  IntegerSet set = cast<AffineIfOp>(branch).getIntegerSet();
  for (auto [expr, isEquality] :
       llvm::zip(set.getConstraints(), set.getEqFlags())) {
    conditions.push_back(
        IndexExpr::of(expr, set.getNumDims(), branch->getOperands()));
    if (isEquality)
      conditions.push_back(conditions.back() * -1);
  }
  return conditions;
}

/// Puts the regions of `from` in place of those of `to`, an scf op, and ends
/// them with `scf.yield`.
static void adoptRegions(RewriterBase &rewriter, Operation *from,
                         Operation *to) {
  for (auto [source, target] :
       llvm::zip(from->getRegions(), to->getRegions())) {
    if (!target.empty())
      rewriter.eraseBlock(&target.front());
    if (source.empty())
      continue;
    rewriter.inlineRegionBefore(source, target, target.end());
    Operation *yield = target.front().getTerminator();
    rewriter.setInsertionPoint(yield);
    rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
  }
  to->setDiscardableAttrs(from->getDiscardableAttrDictionary());
}

static Operation *lowerAffineParallel(RewriterBase &rewriter,
                                      AffineParallelOp op,
                                      ArrayRef<LoopRange> ranges) {
  Location loc = op.getLoc();
  SmallVector<Value> lowers, uppers, steps, inits;
  for (const LoopRange &range : ranges) {
    lowers.push_back(emitBound(rewriter, loc, range.lower, Side::Lower,
                               LoopDialect::Affine));
    uppers.push_back(emitBound(rewriter, loc, range.upper, Side::Upper,
                               LoopDialect::Affine));
    steps.push_back(emitIndex(rewriter, loc, range.step, LoopDialect::Affine));
  }
  auto kinds = llvm::to_vector(
      op.getReductions().getAsValueRange<arith::AtomicRMWKindAttr>());
  for (auto [kind, type] : llvm::zip(kinds, op.getResultTypes()))
    inits.push_back(arith::getIdentityValue(kind, type, rewriter, loc));
  auto parallel =
      scf::ParallelOp::create(rewriter, loc, lowers, uppers, steps, inits);
  adoptRegions(rewriter, op, parallel);

  Operation *yield = parallel.getBody()->getTerminator();
  rewriter.setInsertionPoint(yield);
  auto reduce =
      rewriter.replaceOpWithNewOp<scf::ReduceOp>(yield, yield->getOperands());
  for (auto [kind, region] : llvm::zip(kinds, reduce.getReductions())) {
    rewriter.setInsertionPointToStart(&region.front());
    Value combined = arith::getReductionOp(
        kind, rewriter, loc, region.getArgument(0), region.getArgument(1));
    scf::ReduceReturnOp::create(rewriter, loc, combined);
  }
  return parallel;
}

Loop lowerAffineLoop(RewriterBase &rewriter, Loop loop,
                     ArrayRef<LoopRange> ranges) {
  rewriter.setInsertionPoint(loop.op());
  Operation *lowered;
  if (auto parallel = dyn_cast<AffineParallelOp>(loop.op())) {
    lowered = lowerAffineParallel(rewriter, parallel, ranges);
  } else {
    lowered = createLoop(rewriter, loop->getLoc(), LoopDialect::Scf,
                         ranges.front(), loop.inits())
                  .op();
    adoptRegions(rewriter, loop.op(), lowered);
  }
  rewriter.replaceOp(loop.op(), lowered);
  legalizeAffine(rewriter, lowered);
  return Loop::of(lowered);
}

static bool areAffineOperands(ValueRange operands, unsigned dims) {
  return llvm::all_of(operands.take_front(dims),
                      [](Value value) { return isValidDim(value); }) &&
         llvm::all_of(operands.drop_front(dims),
                      [](Value value) { return isValidSymbol(value); });
}

static bool hasAffineOperands(Operation *op) {
  if (auto loop = dyn_cast<AffineForOp>(op))
    return areAffineOperands(loop.getLowerBoundOperands(),
                             loop.getLowerBoundMap().getNumDims()) &&
           areAffineOperands(loop.getUpperBoundOperands(),
                             loop.getUpperBoundMap().getNumDims());
  if (auto loop = dyn_cast<AffineParallelOp>(op))
    return areAffineOperands(loop.getLowerBoundsOperands(),
                             loop.getLowerBoundsMap().getNumDims()) &&
           areAffineOperands(loop.getUpperBoundsOperands(),
                             loop.getUpperBoundsMap().getNumDims());
  if (auto branch = dyn_cast<AffineIfOp>(op))
    return areAffineOperands(op->getOperands(),
                             branch.getIntegerSet().getNumDims());
  auto map = op->getAttrOfType<AffineMapAttr>("map");
  if (!map)
    return true;
  ValueRange operands =
      op->getOperands().take_back(map.getValue().getNumInputs());
  unsigned dims = map.getValue().getNumDims();
  // Arithmetic takes any operand, bar a dimension in the place of a symbol.
  if (isa<AffineApplyOp, AffineMinOp, AffineMaxOp>(op))
    return llvm::none_of(operands.drop_front(dims), [](Value value) {
      return isValidDim(value) && !isValidSymbol(value);
    });
  return areAffineOperands(operands, dims);
}

/// Returns what stands for `op` now, if that has regions yet to be visited.
static Operation *respell(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  Location loc = op->getLoc();
  if (Loop loop = Loop::of(op)) {
    SmallVector<LoopRange> ranges;
    for (unsigned dim = 0; dim < loop.rank(); ++dim)
      ranges.push_back(loop.range(dim));
    return setRanges(rewriter, loop, ranges).op();
  }
  if (isa<AffineIfOp>(op)) {
    Value condition = emitCondition(rewriter, loc, *conditionsOf(op));
    auto branch = scf::IfOp::create(rewriter, loc, op->getResultTypes(),
                                    condition, false, false);
    adoptRegions(rewriter, op, branch);
    rewriter.replaceOp(op, branch);
    return branch;
  }
  if (ElementAccess access = ElementAccess::of(op)) {
    access.redirect(rewriter, access.memref(), access.subscripts(),
                    LoopDialect::Affine);
  } else if (isa<AffinePrefetchOp>(op)) {
    rewriter.eraseOp(op);
  } else {
    Bound results = IndexExpr::of(
        op->getAttrOfType<AffineMapAttr>("map").getValue(), op->getOperands());
    Side side = isa<AffineMaxOp>(op) ? Side::Lower : Side::Upper;
    rewriter.replaceOp(
        op, emitBound(rewriter, loc, results, side, LoopDialect::Affine));
  }
  return nullptr;
}

void legalizeAffine(RewriterBase &rewriter, Operation *root) {
  for (Region &region : root->getRegions())
    for (Block &block : region)
      for (Operation &next : llvm::make_early_inc_range(block)) {
        Operation *op = &next;
        if (isa_and_present<AffineDialect>(op->getDialect()) &&
            !hasAffineOperands(op))
          op = respell(rewriter, op);
        if (op)
          legalizeAffine(rewriter, op);
      }
}

bool canLegalize(Operation *root) {
  auto visit = [](Operation *op) {
    return isa<AffineDmaStartOp, AffineDmaWaitOp>(op) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
  };
  return !root->walk(visit).wasInterrupted();
}

} // namespace nform
