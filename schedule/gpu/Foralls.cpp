// Loops that the user has mapped to blocks and threads.

#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Legalize.h"
#include "schedule/gpu/KernelBuilder.h"
#include "schedule/gpu/Mapping.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform::kernels {

constexpr StringLiteral mappingAction = "map the loop to the GPU";

template <typename... Kinds>
static bool isMappedTo(Operation *op) {
  auto forall = dyn_cast<scf::ForallOp>(op);
  return forall && forall.getMapping() &&
         llvm::any_of(*forall.getMapping(), llvm::IsaPred<Kinds...>);
}

static bool isOverBlocks(Operation *op) {
  return isMappedTo<gpu::GPUBlockMappingAttr>(op);
}

static bool isOverThreads(Operation *op) {
  return isMappedTo<gpu::GPUThreadMappingAttr>(op);
}

static bool isMapped(Operation *op) {
  return isOverBlocks(op) || isOverThreads(op);
}

static bool holdsThreads(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return WalkResult(failure(isOverThreads(inner)));
      })
      .wasInterrupted();
}

/// The dimensions of a mapped loop, from the one that varies fastest.
static SmallVector<unsigned> fastestFirst(scf::ForallOp forall) {
  auto dims = llvm::to_vector(llvm::seq<unsigned>(forall.getRank()));
  SmallVector<DeviceMappingAttrInterface> mapping =
      forall.getDeviceMappingAttrs();
  llvm::sort(dims, [&](unsigned a, unsigned b) {
    return mapping[a].getRelativeIndex() < mapping[b].getRelativeIndex();
  });
  return dims;
}

static IndexExpr tripCountOf(scf::ForallOp forall, unsigned dim) {
  LoopRange range = Loop::of(forall).range(dim);
  IndexExpr length = range.upper.front() - range.lower.front();
  return range.step == 1 ? length : length.ceilDiv(range.step);
}

/// Moves the body to the builder's place, for the iterations that have these
/// numbers, in the order of `fastestFirst`.
static void inlineIteration(KernelBuilder &b, scf::ForallOp forall,
                            ArrayRef<IndexExpr> numbers) {
  SmallVector<Value> variables(forall.getRank());
  for (auto [dim, number] : llvm::zip(fastestFirst(forall), numbers)) {
    LoopRange range = Loop::of(forall).range(dim);
    variables[dim] = b.value(range.lower.front() + number * range.step);
  }
  forall.getTerminator().erase();
  Block *to = b.getInsertionBlock();
  IRRewriter(b.getContext())
      .inlineBlockBefore(forall.getBody(), to, b.getInsertionPoint(),
                         variables);
}

namespace {

/// Makes the code of one block into that of each of its threads.
class BlockDistributor {
public:
  BlockDistributor(KernelBuilder &b, int64_t threads, IndexExpr thread)
      : b(b), threads(threads), thread(std::move(thread)) {}

  Refusal distribute(Block &block);

private:
  void distributeLoop(scf::ForallOp forall);
  Refusal runOnce(Operation *op);

  KernelBuilder &b;
  int64_t threads;
  IndexExpr thread;
};

} // namespace

/// A thread takes every so many iterations of the dimensions that are constant,
/// and of one more; those of any others it runs in turn.
void BlockDistributor::distributeLoop(scf::ForallOp forall) {
  Indices iterations =
      llvm::map_to_vector(fastestFirst(forall), [&](unsigned dim) {
        return tripCountOf(forall, dim);
      });
  size_t shared = 0;
  IndexExpr total = 1;
  while (shared < iterations.size() && total.asConstant().value_or(0) > 0)
    total = total * iterations[shared++];
  Indices numbers;
  std::function<void()> runRest = [&] {
    if (numbers.size() == iterations.size()) {
      inlineIteration(b, forall, numbers);
      return;
    }
    b.repeat(iterations[numbers.size()], [&](const IndexExpr &number) {
      numbers.push_back(number);
      runRest();
    });
  };
  IndexExpr passes = total.ceilDiv(threads);
  b.repeat(passes, [&](const IndexExpr &pass) {
    IndexExpr id = pass * threads + thread, below = 1;
    b.when(passes * threads == total ? 0 : total - id - 1, [&] {
      for (const IndexExpr &count : ArrayRef(iterations).take_front(shared)) {
        numbers.push_back(id.floorDiv(below));
        if (numbers.size() < shared)
          numbers.back() = numbers.back().mod(count);
        below = below * count;
      }
      runRest();
    });
  });
  forall.erase();
}

/// Gives `op` to the first thread, and its results to all.
Refusal BlockDistributor::runOnce(Operation *op) {
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>))
    return cannot(op, mappingAction,
                  "this writes memory once for the block, and gives more than "
                  "scalars");
  SmallVector<Value> cells =
      llvm::map_to_vector(op->getResultTypes(), [&](Type type) {
        return b.workgroupArray({}, type);
      });
  b.setInsertionPointAfter(op);
  b.barrier();
  for (auto [result, cell] : llvm::zip(op->getResults(), cells))
    result.replaceAllUsesWith(b.load(cell, {}));
  if (!cells.empty())
    b.barrier();
  b.setInsertionPoint(op);
  b.when(IndexExpr(0) - thread, [&] {
    if (&*b.getInsertionPoint() != op)
      op->moveBefore(&*b.getInsertionPoint());
    b.setInsertionPointAfter(op);
    for (auto [result, cell] : llvm::zip(op->getResults(), cells))
      b.store(result, cell, {});
  });
  return std::nullopt;
}

Refusal BlockDistributor::distribute(Block &block) {
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
    b.setInsertionPoint(op);
    if (isOverThreads(op)) {
      Operation *next = op->getNextNode();
      distributeLoop(cast<scf::ForallOp>(op));
      b.setInsertionPoint(next);
      b.barrier();
    } else if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
      auto type = cast<MemRefType>(op->getResult(0).getType());
      if (op->getNumOperands() || !type.getLayout().isIdentity())
        return cannot(op, mappingAction,
                      "the threads of a block share this buffer, so it needs a "
                      "static size and no layout");
      Value array = b.workgroupArray(type.getShape(), type.getElementType());
      if (array.getType() != type)
        array = memref::MemorySpaceCastOp::create(b, type, array);
      op->getResult(0).replaceAllUsesWith(array);
      op->erase();
    } else if (isa<memref::DeallocOp>(op)) {
      op->erase();
    } else if (holdsThreads(op)) {
      if (Loop::of(op) && Loop::of(op).isParallel())
        return cannot(op, mappingAction,
                      "only sequential loops and branches may stand between "
                      "the blocks and the threads");
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          if (Refusal refusal = distribute(inner))
            return refusal;
    } else if (effectOf(op) == Effect::Reads) {
      b.setInsertionPointAfter(op);
      b.barrier();
    } else if (effectOf(op) != Effect::None && !isa<gpu::BarrierOp>(op)) {
      if (Refusal refusal = runOnce(op))
        return refusal;
    }
  }
  return std::nullopt;
}

/// Enough threads for the largest loop, as far as a block can have them.
static int64_t threadsFor(Operation *root) {
  constexpr int64_t unknownTripCount = 16;
  int64_t most = 1;
  for (Operation *op : hostOps(root, isOverThreads)) {
    auto forall = cast<scf::ForallOp>(op);
    int64_t iterations = 1;
    for (unsigned dim : llvm::seq(forall.getRank()))
      iterations = std::min(
          maxThreads,
          iterations * std::clamp<int64_t>(tripCountOf(forall, dim)
                                               .asConstant()
                                               .value_or(unknownTripCount),
                                           1, maxThreads));
    most = std::max(most, iterations);
  }
  return most;
}

/// Gives a mapped loop bounds from which its iterations can be counted.
static Refusal clampForall(Loop loop) {
  Intervals intervals;
  SmallVector<LoopRange, 3> ranges;
  bool changes = false;
  for (unsigned dim : llvm::seq(loop.rank())) {
    LoopRange &range = ranges.emplace_back(loop.range(dim));
    if (isSmall(range, intervals) ||
        (range.lower.front() == 0 && range.step == 1))
      continue;
    std::optional<LoopRange> small = clampRange(range, loop, dim, intervals);
    if (!small)
      return cannot(loop.op(), mappingAction, unlimitedCounter);
    range = *small;
    changes = true;
  }
  if (IRRewriter rewriter(loop->getContext()); changes)
    setRanges(rewriter, loop, ranges);
  return std::nullopt;
}

static Refusal mapForall(scf::ForallOp forall) {
  bool overBlocks = isOverBlocks(forall);
  for (Operation *inner : hostOps(forall, llvm::IsaPred<scf::ForallOp>))
    if (auto loop = cast<scf::ForallOp>(inner);
        loop.getNumResults() ||
        (loop.getMapping() &&
         loop.getMapping()->size() != loop.getDeviceMappingAttrs().size()))
      return cannot(loop, mappingAction, "it has tensors or a mask");
  if (!hostOps(forall, llvm::IsaPred<gpu::LaunchOp>).empty())
    return cannot(forall, mappingAction, "it holds a launch");
  for (Operation *inner : hostOps(forall, isMapped))
    if (Refusal refusal = clampForall(Loop::of(inner)))
      return refusal;

  KernelBuilder b(forall);
  int64_t threads = threadsFor(forall);
  Indices box;
  if (overBlocks)
    for (unsigned dim : fastestFirst(forall))
      box.insert(box.begin(), tripCountOf(forall, dim));
  gpu::LaunchOp launch;
  IndexExpr thread;
  b.launchBlocks(box, threads, [&](const Indices &block, const Indices &ids) {
    launch = cast<gpu::LaunchOp>(b.getInsertionBlock()->getParentOp());
    thread = ids[0];
    if (overBlocks)
      inlineIteration(b, forall, llvm::to_vector(llvm::reverse(block)));
    else
      forall->moveBefore(&*b.getInsertionPoint());
  });
  if (overBlocks)
    forall.erase();
  if (!launch)
    return std::nullopt;
  Block &body = launch.getBody().front();
  Refusal refusal = BlockDistributor(b, threads, thread).distribute(body);
  // The end of a kernel orders everything.
  if (Operation *last = body.back().getPrevNode();
      isa_and_nonnull<gpu::BarrierOp>(last))
    last->erase();
  IRRewriter rewriter(launch.getContext());
  legalizeAffine(rewriter, launch);
  return refusal;
}

Refusal mapForalls(Operation *root) {
  SmallVector<Operation *> outermost = hostOps(root, [&](Operation *op) {
    for (Operation *outer = op->getParentOp(); outer;
         outer = outer->getParentOp())
      if (isMapped(outer))
        return false;
    return isMapped(op);
  });
  for (Operation *op : outermost)
    if (Refusal refusal = mapForall(cast<scf::ForallOp>(op)))
      return refusal;
  return std::nullopt;
}

} // namespace nform::kernels
