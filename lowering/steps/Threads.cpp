// Parallel loops to OpenMP loops, or to sequential ones.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"

namespace nform::steps {

/// Runs the trips in row-major order, which is one of those permitted.
static void serializeLoop(scf::ParallelOp loop) {
  BuilderAt b(loop);
  auto reduce = cast<scf::ReduceOp>(loop.getBody()->getTerminator());
  auto buildBody = [&](OpBuilder &inner, Location, ValueRange counters,
                       ValueRange totals) {
    Block *body = inner.getBlock();
    for (auto [old, counter] : llvm::zip(loop.getInductionVars(), counters))
      old.replaceAllUsesWith(counter);
    body->getOperations().splice(body->end(), loop.getBody()->getOperations(),
                                 loop.getBody()->begin(),
                                 reduce->getIterator());
    scf::ValueVector next;
    for (auto [combiner, total, term] :
         llvm::zip(reduce.getReductions(), totals, reduce.getOperands())) {
      IRMapping mapping;
      mapping.map(combiner.getArguments(), ValueRange{total, term});
      for (Operation &op : combiner.front().without_terminator())
        inner.clone(op, mapping);
      next.push_back(
          mapping.lookupOrDefault(combiner.front().back().getOperand(0)));
    }
    return next;
  };
  scf::LoopNest nest = scf::buildLoopNest(
      b, loop.getLoc(), loop.getLowerBound(), loop.getUpperBound(),
      loop.getStep(), loop.getInitVals(), buildBody);
  replaceOp(loop, nest.results);
}

/// A reduction stays on one thread, so that its result does not depend on the
/// number of threads.
static bool suitsThreads(scf::ParallelOp loop) {
  return loop.getNumReductions() == 0 &&
         llvm::any_of(llvm::zip(loop.getLowerBound(), loop.getUpperBound(),
                                loop.getStep()),
                      [](auto range) {
                        auto [lower, upper, step] = range;
                        auto first = getConstantIntValue(lower),
                             end = getConstantIntValue(upper),
                             stride = getConstantIntValue(step);
                        return !first || !end || !stride ||
                               *end - *first > *stride;
                      });
}

LogicalResult serializeLoops(ModuleOp module, const LoweringOptions &options) {
  IRRewriter rewriter(module.getContext());
  for (scf::ForallOp forall : collect<scf::ForallOp>(module))
    if (forall.getRank() == 0 ||
        failed(scf::forallToParallelLoop(rewriter, forall)))
      return forall.emitError("cannot lower this parallel loop");

  DenseSet<Operation *> threaded;
  if (options.threads)
    module.walk<WalkOrder::PreOrder>([&](scf::ParallelOp loop) {
      if (!suitsThreads(loop))
        return WalkResult::advance();
      threaded.insert(loop);
      return WalkResult::skip();
    });
  for (scf::ParallelOp loop : collect<scf::ParallelOp>(module))
    if (!threaded.contains(loop))
      serializeLoop(loop);
  return success();
}

LogicalResult parallelToThreads(ModuleOp module, const LoweringOptions &) {
  return runUpstreamPasses(module, "convert-scf-to-openmp");
}

} // namespace nform::steps
