// Launches, in which blocks and threads are parallel loops that only barriers
// order, and the host's ops on the memory of the device.

#include "verify/semantics/Memory.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "verify/semantics/Shapes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {
using gpu::LaunchOp;

constexpr unsigned axes = 3;

namespace {
/// The threads of a launch. While it lives, ops are translated for each.
class Grid {
public:
  /// `sizes` are those of the grid, then those of a block.
  Grid(Builder &b, ArrayRef<Term *> sizes, ArrayRef<BlockArgument> workgroup,
       ArrayRef<BlockArgument> own)
      : b(b), nest(b), outer(b.launchValues), block(b.block) {
    if (b.model.isForFacts() || !b.launchValues.empty())
      b.unsupported("the launch is nested");
    b.requireDefined(sizes);
    enter(sizes.take_front(axes), Dim::Parallel, workgroup);
    b.block = b.scope;
    enter(sizes.drop_front(axes), Dim::Thread, own);
  }

private:
  void enter(ArrayRef<Term *> limits, Dim::Kind kind,
             ArrayRef<BlockArgument> buffers) {
    for (Term *limit : limits)
      b.launchValues.push_back(
          limit->asInteger() == 1
              ? b.index(0)
              : b.enterLoop({b.index(0), limit, b.index(1)}, kind));
    llvm::append_range(b.launchValues, limits);
    for (BlockArgument buffer : buffers) {
      auto type = cast<MemRefType>(buffer.getType());
      if (!type.hasStaticShape())
        b.unsupported("a launch has memory of dynamic size");
      b.bind(buffer, newBuffer(b, Array::Stack, type, b.sizesOf(type)));
    }
  }

  Builder &b;
  Builder::Nest nest;
  llvm::SaveAndRestore<Terms> outer;
  llvm::SaveAndRestore<const Scope *> block;
};
} // namespace

template <typename OpType>
static Terms sizesOfLaunch(Builder &b, OpType op) {
  if (op.getAsyncToken() || op.hasClusterSize() ||
      !op.getAsyncDependencies().empty())
    b.unsupported("the launch is asynchronous or has clusters");
  gpu::KernelDim3 grid = op.getGridSizeOperandValues(),
                  block = op.getBlockSizeOperandValues();
  return b.scalars(
      ValueRange{grid.x, grid.y, grid.z, block.x, block.y, block.z});
}

static void translateLaunch(Builder &b, LaunchOp op) {
  Grid grid(b, sizesOfLaunch(b, op), op.getWorkgroupAttributions(),
            op.getPrivateAttributions());
  ArrayRef<Term *> values = b.launchValues;
  for (gpu::KernelDim3 group : {op.getBlockIds(), op.getGridSize(),
                                op.getThreadIds(), op.getBlockSize()})
    for (Value value : {group.x, group.y, group.z})
      b.bind(value, values.consume_front());
  translateRegion(b, op.getBody(), {});
}

/// The sizes that a kernel states, with null for those that it does not.
static Terms knownSizes(Builder &b, gpu::GPUFuncOp kernel) {
  Terms sizes;
  for (auto known : {kernel.getKnownGridSize(), kernel.getKnownBlockSize()})
    for (unsigned axis = 0; axis < axes; ++axis)
      sizes.push_back(known ? b.index((*known)[axis]) : nullptr);
  return sizes;
}

Bindings translateKernel(Builder &b, Operation *function,
                         ArrayRef<Binding> arguments) {
  auto kernel = cast<gpu::GPUFuncOp>(function);
  Terms sizes = knownSizes(b, kernel);
  if (llvm::is_contained(sizes, nullptr) || kernel.getKnownClusterSize())
    b.unsupported("the kernel is not launched, and does not state the sizes of "
                  "its grid and of its blocks");
  Grid grid(b, sizes, kernel.getWorkgroupAttributions(),
            kernel.getPrivateAttributions());
  return translateRegion(b, kernel.getBody(), arguments);
}

static gpu::GPUFuncOp kernelOf(gpu::LaunchFuncOp op) {
  return SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(op,
                                                              op.getKernel());
}

static void translateLaunchFunc(Builder &b, gpu::LaunchFuncOp op) {
  gpu::GPUFuncOp kernel = kernelOf(op);
  Terms sizes = sizesOfLaunch(b, op);
  for (auto [size, known] : llvm::zip(sizes, knownSizes(b, kernel)))
    if (known)
      b.requireEqual(size, known,
                     "a launch of other sizes than its kernel states");
  Grid grid(b, sizes, kernel.getWorkgroupAttributions(),
            kernel.getPrivateAttributions());
  translateRegion(b, kernel.getBody(), b.get(op.getKernelOperands()));
}

static bool isSynchronous(Operation *op) {
  return llvm::none_of(op->getOperandTypes(),
                       llvm::IsaPred<gpu::AsyncTokenType>) &&
         llvm::none_of(op->getResultTypes(),
                       llvm::IsaPred<gpu::AsyncTokenType>);
}

/// Any other launch is an event.
static bool launchesKnownOps(Operation *op) {
  auto launch = cast<gpu::LaunchFuncOp>(op);
  gpu::GPUFuncOp kernel = kernelOf(launch);
  return kernel && isSynchronous(op) && !launch.getAsyncObject() &&
         launch.getGridSizeX().getType().isIndex() &&
         !op->getParentOfType<gpu::GPUFuncOp>() && !kernel.getArgAttrsAttr() &&
         !kernel.getWorkgroupAttribAttrs() && !kernel.getPrivateAttribAttrs() &&
         !kernel.getKnownClusterSize() &&
         !kernel
              .walk([&](Operation *inner) {
                // A name in it is one of another module.
                return inner == kernel ||
                               (hasSemantics(inner) &&
                                !isa<func::CallOp, memref::GetGlobalOp>(inner))
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

static void translateAlloc(Builder &b, gpu::AllocOp op) {
  b.model.parameters.noteAssumption(
      "a kernel can reach all the memory that it is given");
  ViewRef buffer = newBuffer(b, Array::Heap, op.getType(),
                             newSizes(b, op.getType(), op.getDynamicSizes()));
  buffer->array->owner =
      op.getHostShared() ? Array::SharedWithDevice : Array::Device;
  b.bind(op.getMemref(), buffer);
}

/// Every thread of a block must reach a barrier, if one does.
static void translateBarrier(Builder &b, gpu::BarrierOp op) {
  if (b.launchValues.empty())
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
  ArrayRef<Term *> variables = b.launchValues;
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

static void translateGlobalId(Builder &b, gpu::GlobalIdOp op) {
  if (b.launchValues.empty())
    b.unsupported("an id is asked for outside a launch");
  auto id = [&](unsigned group) {
    return b
        .launchValues[group * axes + static_cast<unsigned>(op.getDimension())];
  };
  b.bind(op, b.add(b.multiply(id(0), id(3)), id(2)));
}

void addGpuSemantics(SemanticsTable &table) {
  table.add(translateLaunch);
  table.add(translateLaunchFunc);
  table.add(translateAlloc);
  table.add(translateBarrier);
  table.add(translateGlobalId);
  table.reads<gpu::GlobalIdOp>({"dimension"});
  table.add<gpu::DeallocOp>(
      [](Builder &b, gpu::DeallocOp op) { b.free(b.view(op.getMemref())); });
  table.add<gpu::MemcpyOp>([](Builder &b, gpu::MemcpyOp op) {
    copyElements(b, op.getSrc(), op.getDst());
  });
  table.add<gpu::MemsetOp>([](Builder &b, gpu::MemsetOp op) {
    b.overwrite(b.view(op.getDst()),
                b.splat(b.scalar(op.getValue()), b.sizesOf(op.getDst())));
  });
  table.add<gpu::HostRegisterOp>([](Builder &b, gpu::HostRegisterOp op) {
    SmallVector<Array *> arrays = b.view(op.getValue())->arrays();
    if (arrays.size() != 1 || b.model.isForFacts())
      b.unsupported("it is not known which buffer is registered");
    announce(b, "gpu.host_register " + arrays[0]->sharedName(),
             b.sizesOf(op.getValue()));
  });
  table.ignore<gpu::WaitOp>();
  table.onlyIf<gpu::AllocOp, gpu::DeallocOp, gpu::WaitOp>(isSynchronous);
  // They work on whole buffers of bytes.
  table.onlyIf<gpu::MemcpyOp, gpu::MemsetOp>([](Operation *op) {
    return isSynchronous(op) &&
           llvm::all_of(op->getOperandTypes(), [](Type type) {
             return !isa<MemRefType>(type) ||
                    cast<MemRefType>(type).getLayout().isIdentity();
           });
  });
  table.onlyIf<gpu::LaunchFuncOp>(launchesKnownOps);
  table.reads<gpu::LaunchFuncOp>({"kernel"});
  table.reads<gpu::AllocOp>({"hostShared"});
  table.hints<LaunchOp>({"module", "function"});
  table.reads<gpu::BlockIdOp, gpu::GridDimOp, gpu::ThreadIdOp, gpu::BlockDimOp>(
      {"dimension", "upper_bound"});
  table.add(translateId<gpu::BlockIdOp, 0>);
  table.add(translateId<gpu::GridDimOp, 1>);
  table.add(translateId<gpu::ThreadIdOp, 2>);
  table.add(translateId<gpu::BlockDimOp, 3>);
}

} // namespace nform::model
