// Parallel loops to OpenMP loops, or to sequential ones.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"
#include "schedule/nests/NestTransforms.h"
#include "support/Alias.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPClauseOperands.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace nform::steps {

/// Runs the iterations in row-major order, which is one of those permitted.
static scf::ForOp serializeLoop(scf::ParallelOp loop) {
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
  return nest.loops.back();
}

/// Gives the usual number of iterations a loop of its own, which LLVM unrolls.
static scf::ForOp copyForIterations(scf::ForOp loop, int64_t iterations) {
  BuilderAt b(loop);
  Value count = b.index(iterations), lower = loop.getLowerBound();
  auto branch = scf::IfOp::create(
      b,
      b.compare(arith::CmpIPredicate::eq,
                arith::SubIOp::create(b, loop.getUpperBound(), lower), count),
      /*withElseRegion=*/true);
  loop->moveBefore(branch.elseYield());
  b.setInsertionPoint(branch.thenYield());
  Value zero = b.index(0);
  auto fixed = scf::ForOp::create(b, zero, count, loop.getStep());
  b.setInsertionPointToStart(fixed.getBody());
  IRMapping mapping;
  mapping.map(
      loop.getInductionVar(),
      arith::AddIOp::create(b, lower, fixed.getInductionVar()).getResult());
  for (Operation &op : loop.getBody()->without_terminator())
    b.clone(op, mapping);
  return fixed;
}

/// Makes a loop for lanes sequential, and tells LLVM that it may vectorize it.
static void serializeLanes(scf::ParallelOp lanes, bool forLlvm) {
  auto iterations = lanes->getAttrOfType<IntegerAttr>(lanesAttrName);
  bool isPlain =
      lanes.getNumLoops() == 1 && !lanes.getNumResults() &&
      llvm::none_of(*lanes.getBody(), [](Operation &op) {
        return op.getNumRegions() ||
               isa<memref::AllocaOp, memref::AllocOp, func::CallOp>(op);
      });
  SmallVector<scf::ForOp> loops{serializeLoop(lanes)};
  if (!forLlvm || !isPlain)
    return;
  MLIRContext *context = loops[0].getContext();
  context->getOrLoadDialect<LLVM::LLVMDialect>();
  BoolAttr yes = BoolAttr::get(context, true);
  auto annotate = [&](scf::ForOp loop, LLVM::LoopVectorizeAttr vectorize,
                      LLVM::LoopUnrollAttr unroll,
                      ArrayRef<LLVM::AccessGroupAttr> parallel) {
    loop->setAttr("loop_annotation",
                  LLVM::LoopAnnotationAttr::get(context, {}, vectorize, {},
                                                unroll, {}, {}, {}, {}, {}, {},
                                                {}, {}, {}, {}, parallel));
  };
  if (iterations && iterations.getInt() > 0 && !loops[0].getStaticTripCount()) {
    loops.push_back(copyForIterations(loops[0], iterations.getInt()));
    // What is left over is short, and not worth the code.
    annotate(loops.front(),
             LLVM::LoopVectorizeAttr::get(context, yes, {}, {}, {}, {}, {}, {}),
             LLVM::LoopUnrollAttr::get(context, yes, {}, {}, {}, {}, {}, {}),
             {});
  }
  annotate(loops.back(), {}, {}, LLVM::AccessGroupAttr::get(context));
}

/// A reduction stays on one thread, so that its result does not depend on the
/// number of threads.
static bool suitsThreads(scf::ParallelOp loop) {
  return loop.getNumReductions() == 0 && isForThreads(loop) &&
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
    if (loop->hasAttr(lanesAttrName))
      serializeLanes(loop, !options.keepsStructure);
    else if (!threaded.contains(loop))
      serializeLoop(loop);
  return success();
}

/// The body becomes a function that loads its pointers from memory, where LLVM
/// no longer sees that they are of different buffers.
static void restateDistinctBuffers(scf::ParallelOp loop,
                                   const Options &options) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(loop.getRegion(), used);
  // Each pair is one assumption.
  constexpr size_t most = 10;
  SmallVector<Value> distinct;
  for (Value buffer : used)
    if (isa<MemRefType>(buffer.getType()) && distinct.size() < most &&
        llvm::none_of(distinct, [&](Value other) {
          return mayShareMemory(buffer, other, options);
        }))
      distinct.push_back(buffer);
  if (distinct.size() < 2)
    return;
  BuilderAt b(&loop.getBody()->front());
  auto objects = memref::DistinctObjectsOp::create(b, distinct);
  for (auto [old, restated] : llvm::zip(distinct, objects.getResults()))
    old.replaceUsesWithIf(restated, [&](OpOperand &use) {
      return use.getOwner() != objects && loop->isAncestor(use.getOwner());
    });
}

LogicalResult parallelToThreads(ModuleOp module,
                                const LoweringOptions &options) {
  SmallVector<bool> uneven;
  for (scf::ParallelOp loop : collect<scf::ParallelOp>(module)) {
    restateDistinctBuffers(loop, options.options);
    uneven.push_back(loop->hasAttr(unevenAttrName));
  }
  auto shares = [&] {
    SmallVector<Operation *> found;
    module.walk([&](Operation *op) {
      if (op->getName().getStringRef() == "omp.wsloop")
        found.push_back(op);
    });
    return found;
  };
  SmallVector<Operation *> old = shares();
  if (failed(runConversionPasses(module, {"convert-scf-to-openmp"})))
    return failure();
  SmallVector<Operation *> made = shares();
  llvm::erase_if(made,
                 [&](Operation *op) { return llvm::is_contained(old, op); });
  for (auto [loop, isUneven] : llvm::zip(made, uneven))
    if (isUneven)
      loop->setAttr("schedule_kind",
                    omp::ClauseScheduleKindAttr::get(
                        module.getContext(), omp::ClauseScheduleKind::Dynamic));
  return success();
}

} // namespace nform::steps
