#include "normalforms/loops/Legalize.h"
#include "schedule/loops/Legality.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

/// Moves the body of `loop`, which has lost its terminator, to the start of
/// that of `parallel`, which replaces it.
static Loop handOver(RewriterBase &rewriter, Loop loop, Operation *parallel) {
  Loop replacement = Loop::of(parallel);
  replacement->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  replacement.inductionVar().setLoc(loop.inductionVar().getLoc());
  rewriter.inlineBlockBefore(loop.body(), replacement.body(),
                             replacement.body()->begin(),
                             replacement.inductionVar());
  rewriter.replaceOp(loop.op(), parallel);
  legalizeAffine(rewriter, parallel);
  return replacement;
}

/// The same loop as an `scf.for` over `index`.
static scf::ForOp spellAsScf(RewriterBase &rewriter, Loop loop) {
  if (loop.spelling() == LoopDialect::Affine)
    loop = lowerAffineLoop(rewriter, loop, loop.range());
  else if (!loop.inductionVar().getType().isIndex())
    loop = replaceRange(rewriter, loop, loop.range());
  rewriter.setInsertionPoint(loop.op());
  return cast<scf::ForOp>(loop.op());
}

Loop convertToForall(RewriterBase &rewriter, Loop loop) {
  scf::ForOp counted = spellAsScf(rewriter, loop);
  SmallVector<Value> unneeded = counted.getOperands();
  auto forall = scf::ForallOp::create(
      rewriter, counted.getLoc(), getAsOpFoldResult(counted.getLowerBound()),
      getAsOpFoldResult(counted.getUpperBound()),
      getAsOpFoldResult(counted.getStep()), ValueRange(), std::nullopt);
  rewriter.eraseOp(counted.getBody()->getTerminator());
  Loop replacement = handOver(rewriter, Loop::of(counted), forall);
  eraseDeadProducers(rewriter, unneeded);
  return replacement;
}

static void convertToAffineParallel(RewriterBase &rewriter,
                                    affine::AffineForOp loop) {
  rewriter.setInsertionPoint(loop);
  auto parallel = affine::AffineParallelOp::create(
      rewriter, loop.getLoc(), TypeRange(), ArrayRef<arith::AtomicRMWKind>(),
      loop.getLowerBoundMap(), loop.getLowerBoundOperands(),
      loop.getUpperBoundMap(), loop.getUpperBoundOperands(),
      ArrayRef<int64_t>(loop.getStepAsInt()));
  rewriter.eraseOp(loop.getBody()->getTerminator());
  handOver(rewriter, Loop::of(loop), parallel);
}

/// Each carried value, which must be a reduction, goes to an `scf.reduce`.
static void convertToScfParallel(RewriterBase &rewriter, scf::ForOp loop) {
  auto parallel = scf::ParallelOp::create(
      rewriter, loop.getLoc(), loop.getLowerBound(), loop.getUpperBound(),
      loop.getStep(), loop.getInitArgs());
  SmallVector<Operation *> updates;
  SmallVector<Value> terms;
  for (auto [carried, next] :
       llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    Operation *update = updates.emplace_back(next.getDefiningOp());
    terms.push_back(update->getOperand(update->getOperand(0) == carried));
  }
  rewriter.eraseOp(loop.getBody()->getTerminator());
  if (!updates.empty()) {
    rewriter.setInsertionPointToEnd(parallel.getBody());
    auto reduce = scf::ReduceOp::create(rewriter, loop.getLoc(), terms);
    for (auto [update, region] : llvm::zip(updates, reduce.getReductions())) {
      rewriter.moveOpBefore(update, &region.front(), region.front().end());
      update->setOperands(region.getArguments());
      rewriter.setInsertionPointAfter(update);
      scf::ReduceReturnOp::create(rewriter, update->getLoc(),
                                  update->getResult(0));
    }
  }
  loop.getBody()->eraseArguments(1, updates.size());
  handOver(rewriter, Loop::of(loop), parallel);
}

Refusal parallelizeLoop(LoopEdit &edit, Operation *op, bool intoForall) {
  StringRef action = "parallelize the loop";
  Loop loop = Loop::of(op);
  if (loop && loop.isParallel() && (!intoForall || isa<scf::ForallOp>(op)))
    return std::nullopt;
  if (Refusal refusal = whyNotSequential(op, action))
    return refusal;
  if (intoForall || !carriesOnlyReductions(loop, edit.workspace.options))
    if (Refusal refusal = demoteBand(edit, loop, action))
      return refusal;
  unsigned depth = factsOf(edit, loop.op()).depth(loop.op());
  if (Refusal refusal =
          refuseIfUnsafe(edit, loop, action, {{depth}}, Violation::Race))
    return refusal;

  auto affineLoop = dyn_cast<affine::AffineForOp>(loop.op());
  if (intoForall)
    convertToForall(edit.rewriter, loop);
  else if (affineLoop && loop.carried().empty())
    convertToAffineParallel(edit.rewriter, affineLoop);
  else
    convertToScfParallel(edit.rewriter, spellAsScf(edit.rewriter, loop));
  return std::nullopt;
}

} // namespace nform
