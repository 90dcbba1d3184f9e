// gpu.launch: blocks and threads are parallel loops, ordered only by barriers.

#include "verify/semantics/Memory.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {
using gpu::LaunchOp;

constexpr unsigned axes = 3;

static void translateLaunch(Builder &b, LaunchOp op) {
  if (b.model.isForFacts() || op.getAsyncToken() || op.hasClusterSize() ||
      !op.getAsyncDependencies().empty() || op->getParentOfType<LaunchOp>() ||
      !op.getBody().hasOneBlock())
    b.unsupported(
        "the launch is asynchronous, nested, has clusters or branches");
  for (gpu::KernelDim3 counts :
       {op.getGridSizeOperandValues(), op.getBlockSizeOperandValues()})
    b.requireDefined(b.scalars(ValueRange{counts.x, counts.y, counts.z}));
  Builder::Nest nest(b);
  // The block ids, the grid sizes, the thread ids, then the block sizes.
  Terms variables;
  auto enter = [&](gpu::KernelDim3 counts, gpu::KernelDim3 ids,
                   gpu::KernelDim3 sizes, Dim::Kind kind,
                   ArrayRef<BlockArgument> buffers) {
    Terms limits = b.scalars(ValueRange{counts.x, counts.y, counts.z});
    for (auto [limit, id, size] :
         llvm::zip(limits, std::array{ids.x, ids.y, ids.z},
                   std::array{sizes.x, sizes.y, sizes.z})) {
      variables.push_back(
          limit->asInteger() == 1
              ? b.index(0)
              : b.enterLoop({b.index(0), limit, b.index(1)}, kind));
      b.bind(id, variables.back());
      b.bind(size, limit);
    }
    variables.append(limits);
    for (BlockArgument buffer : buffers) {
      auto type = cast<MemRefType>(buffer.getType());
      if (!type.hasStaticShape())
        b.unsupported("a launch has memory of dynamic size");
      b.bind(buffer, newBuffer(b, Array::Stack, type, b.sizesOf(type)));
    }
  };
  enter(op.getGridSizeOperandValues(), op.getBlockIds(), op.getGridSize(),
        Dim::Parallel, op.getWorkgroupAttributions());
  llvm::SaveAndRestore block(b.block, b.scope);
  enter(op.getBlockSizeOperandValues(), op.getThreadIds(), op.getBlockSize(),
        Dim::Thread, op.getPrivateAttributions());
  b.implicitVariables[op] = variables;
  b.translate(op.getBody().front());
}

/// Every thread of a block must reach a barrier, if one does.
static void translateBarrier(Builder &b, gpu::BarrierOp op) {
  if (b.model.isForFacts() || !op->getParentOfType<LaunchOp>())
    b.unsupported("a barrier stands outside a launch");
  if (!op->getAttrs().empty())
    b.unsupported("a barrier orders only some of the memory");
  ArrayRef<Dim *> dims = b.scope->dims;
  auto isThread = std::mem_fn(&Dim::isThread);
  unsigned first = llvm::find_if(dims, isThread) - dims.begin();
  unsigned count = llvm::count_if(dims, isThread);
  if (!count)
    return;
  const Scope *threads = b.scope;
  while (threads->parent->parent->depth() >= first + count)
    threads = threads->parent;
  isl::set anyThread = isl::manage(isl_set_eliminate(b.scope->domain.copy(),
                                                     isl_dim_set, first, count))
                           .intersect(poly::lift(threads->domain, dims.size()));
  if (b.scope->guard != threads->guard ||
      llvm::any_of(dims.drop_front(first + count),
                   [](Dim *dim) { return dim->kind != Dim::Sequential; }) ||
      b.model.mayHappen(anyThread.subtract(b.scope->domain)))
    b.unsupported("some threads may not reach a barrier");
  b.model.barriers.push_back({b.scope, b.nextTick()});
}

template <typename OpType, unsigned Group>
static void translateId(Builder &b, OpType op) {
  Terms variables =
      b.implicitVariables.lookup(op->template getParentOfType<LaunchOp>());
  if (variables.empty())
    b.unsupported("an id is asked for outside a launch");
  Term *value =
      variables[Group * axes + static_cast<unsigned>(op.getDimension())];
  if (std::optional<APInt> bound = op.getUpperBound())
    b.undefinedIf(
        b.less(b.index(bound->getSExtValue() - (Group % 2 ? 0 : 1)), value),
        "an id above its 'upper_bound'");
  b.bind(op, value);
}

void addGpuSemantics(SemanticsTable &table) {
  table.add(translateLaunch);
  table.add(translateBarrier);
  table.hints<LaunchOp>({"module", "function"});
  table.reads<gpu::BlockIdOp, gpu::GridDimOp, gpu::ThreadIdOp, gpu::BlockDimOp>(
      {"dimension", "upper_bound"});
  table.add(translateId<gpu::BlockIdOp, 0>);
  table.add(translateId<gpu::GridDimOp, 1>);
  table.add(translateId<gpu::ThreadIdOp, 2>);
  table.add(translateId<gpu::BlockDimOp, 3>);
}

} // namespace nform::model
