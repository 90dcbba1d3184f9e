#include "normalforms/loops/Sequentialize.h"

#include "normalforms/loops/Legalize.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace nform {

static auto reductionKindsOf(Loop loop) {
  return cast<affine::AffineParallelOp>(loop.op())
      .getReductions()
      .getAsValueRange<arith::AtomicRMWKindAttr>();
}

static SmallVector<Value> emitFirstTotals(OpBuilder &builder, Loop loop) {
  if (auto parallel = dyn_cast<scf::ParallelOp>(loop.op()))
    return parallel.getInitVals();
  if (isa<scf::ForallOp>(loop.op()))
    return loop.inits();
  SmallVector<Value> identities;
  for (auto [kind, type] :
       llvm::zip(reductionKindsOf(loop), loop->getResultTypes()))
    identities.push_back(
        arith::getIdentityValue(kind, type, builder, loop->getLoc()));
  return identities;
}

/// Adds one iteration's share to `totals`, as the parallel loop's terminator
/// says.
static SmallVector<Value> emitNextTotals(OpBuilder &builder, Loop loop,
                                         Operation *end, ValueRange totals) {
  SmallVector<Value> next = totals;
  if (auto inParallel = dyn_cast<scf::InParallelOp>(end)) {
    for (auto insert :
         inParallel.getBody()->getOps<tensor::ParallelInsertSliceOp>()) {
      Value &total =
          next[llvm::find(totals, insert.getDest()) - totals.begin()];
      total = tensor::InsertSliceOp::create(
          builder, insert.getLoc(), insert.getSource(), total,
          insert.getMixedOffsets(), insert.getMixedSizes(),
          insert.getMixedStrides());
    }
  } else if (isa<scf::ReduceOp>(end)) {
    for (auto [total, share, region] :
         llvm::zip(next, end->getOperands(), end->getRegions())) {
      IRMapping copies;
      copies.map(region.getArguments(), ArrayRef<Value>{total, share});
      for (Operation &op : region.front().without_terminator())
        builder.clone(op, copies);
      total = copies.lookupOrDefault(region.front().back().getOperand(0));
    }
  } else {
    for (auto [total, share, kind] :
         llvm::zip(next, end->getOperands(), reductionKindsOf(loop)))
      total = arith::getReductionOp(kind, builder, end->getLoc(), total, share);
  }
  return next;
}

/// An op that has a meaning only among threads that run side by side.
static Operation *findThreadOp(Loop loop) {
  Operation *found = nullptr;
  loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (op->getName().getStringRef() == "gpu.launch")
      return WalkResult::skip();
    if (llvm::is_contained({"gpu", "nvgpu", "nvvm", "rocdl", "amdgpu"},
                           dialect) ||
        (isa<scf::InParallelOp>(op->getParentOp()) &&
         !isa<tensor::ParallelInsertSliceOp>(op)))
      found = op;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

RuleResult sequentialize(RewriterBase &rewriter, Loop loop) {
  if (Operation *op = findThreadOp(loop))
    return RuleResult::blocked(Finding::error(
        op->getLoc(), "this op needs the trips to run side by side"));

  rewriter.setInsertionPoint(loop.op());
  SmallVector<Value> totals = emitFirstTotals(rewriter, loop);
  SmallVector<LoopRange, 2> ranges;
  for (unsigned dim = 0; dim < loop.rank(); ++dim)
    ranges.push_back(loop.range(dim));
  if (ranges.empty())
    ranges.push_back({{0}, {1}});

  Loop outermost, innermost;
  SmallVector<Value> arguments, unneeded = loop.rangeOperands();
  auto yield = [&](ValueRange values) {
    Operation *end = innermost.body()->getTerminator();
    rewriter.modifyOpInPlace(end, [&] { end->setOperands(values); });
  };
  for (const LoopRange &range : ranges) {
    Loop next =
        createLoop(rewriter, loop->getLoc(), loop.spelling(), range, totals);
    if (innermost)
      yield(next->getResults());
    else
      outermost = next;
    innermost = next;
    arguments.push_back(next.inductionVar());
    totals.assign(next.carried().begin(), next.carried().end());
    rewriter.setInsertionPoint(next.body()->getTerminator());
  }
  arguments.resize(loop.rank());
  if (isa<scf::ForallOp>(loop.op()))
    llvm::append_range(arguments, totals);

  Operation *end = loop.body()->getTerminator();
  rewriter.inlineBlockBefore(loop.body(), innermost.body()->getTerminator(),
                             arguments);
  rewriter.setInsertionPoint(end);
  yield(emitNextTotals(rewriter, loop, end, totals));
  rewriter.eraseOp(end);
  rewriter.replaceOp(loop.op(), outermost.op());
  eraseDeadProducers(rewriter, unneeded);
  legalizeAffine(rewriter, outermost.op());
  return RuleResult::applied();
}

} // namespace nform
