// GPU kernels on the CPU: blocks are a parallel loop, and the threads of a
// block are a sequential loop that is cut at each barrier.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/RegionUtils.h"

namespace nform::steps {

static SmallVector<Value> listOf(gpu::KernelDim3 ids) {
  return {ids.x, ids.y, ids.z};
}

static bool isWorkgroupMemory(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(buffer);
}

static bool holdsBarrier(Operation *op) {
  return op->walk([](gpu::BarrierOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

namespace {

/// Rewrites the body of a launch so that it runs once for each block.
class BlockSerializer {
public:
  explicit BlockSerializer(gpu::LaunchOp launch)
      : launch(launch), threadIds(listOf(launch.getThreadIds())) {
    perThread.insert_range(threadIds);
  }

  LogicalResult serialize(Block &block);

private:
  bool isShared(Operation *op) const;
  /// A buffer with an element for each thread, which lasts as the block does.
  Value newCell(Type type);
  Value load(BuilderAt &b, Value cell, bool firstThread = false);
  void store(BuilderAt &b, Value value, Value cell);
  LogicalResult keepStateInCells(Operation *op);
  void repeatForThreads(ArrayRef<Operation *> run);

  gpu::LaunchOp launch;
  SmallVector<Value> threadIds;
  /// Values that may differ between the threads of a block.
  DenseSet<Value> perThread;
  /// Ops that were made to run once for the whole block.
  DenseSet<Operation *> shared;
};

} // namespace

bool BlockSerializer::isShared(Operation *op) const {
  if (shared.contains(op) || (isa<memref::AllocOp, memref::AllocaOp>(op) &&
                              isWorkgroupMemory(op->getResult(0).getType())))
    return true;
  return !op->getNumRegions() && isMemoryEffectFree(op) &&
         llvm::none_of(op->getOperands(),
                       [&](Value value) { return perThread.contains(value); });
}

Value BlockSerializer::newCell(Type type) {
  Block &body = launch.getBody().front();
  BuilderAt b(&body.front());
  auto cell = memref::AllocOp::create(
      b, MemRefType::get(SmallVector<int64_t>(3, ShapedType::kDynamic), type),
      llvm::to_vector(
          llvm::reverse(listOf(launch.getBlockSizeOperandValues()))));
  b.setInsertionPoint(body.getTerminator());
  shared.insert_range(
      ArrayRef<Operation *>{cell, memref::DeallocOp::create(b, cell)});
  return cell;
}

Value BlockSerializer::load(BuilderAt &b, Value cell, bool firstThread) {
  SmallVector<Value> thread(llvm::reverse(threadIds));
  if (firstThread)
    thread.assign(3, b.index(0));
  return memref::LoadOp::create(b, cell, thread);
}

void BlockSerializer::store(BuilderAt &b, Value value, Value cell) {
  memref::StoreOp::create(b, value, cell,
                          llvm::to_vector(llvm::reverse(threadIds)));
}

/// Makes a loop or branch that holds a barrier carry nothing of its threads.
LogicalResult BlockSerializer::keepStateInCells(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop && !isa<scf::IfOp>(op))
    return op->emitError("cannot run a barrier in '")
           << op->getName() << "' on the CPU";
  for (OpResult result : op->getResults()) {
    Value cell = newCell(result.getType());
    BuilderAt b(op);
    Value unused = ub::PoisonOp::create(b, result.getType());
    if (loop) {
      OpOperand *init = loop.getTiedLoopInit(result);
      store(b, init->get(), cell);
      init->set(unused);
      b.setInsertionPointToStart(loop.getBody());
      loop.getTiedLoopRegionIterArg(result).replaceAllUsesWith(load(b, cell));
    }
    for (Region &region : op->getRegions()) {
      Operation *yield = region.front().getTerminator();
      b.setInsertionPoint(yield);
      store(b, yield->getOperand(result.getResultNumber()), cell);
      yield->setOperand(result.getResultNumber(), unused);
    }
    b.setInsertionPointAfter(op);
    result.replaceAllUsesWith(load(b, cell));
  }
  return success();
}

/// Puts a run of ops with no barrier into loops over the threads. What later
/// ops need of its values goes through cells.
void BlockSerializer::repeatForThreads(ArrayRef<Operation *> run) {
  if (run.empty())
    return;
  BuilderAt b(run.back());
  b.setInsertionPointAfter(run.back());
  SmallVector<Value> sizes(
      llvm::reverse(listOf(launch.getBlockSizeOperandValues())));
  b.forEach(sizes, [&](ValueRange counters) {
    Block *body = b.getBlock();
    for (Operation *op : run)
      op->moveBefore(body->getTerminator());
    for (Operation *op : run)
      for (Value value : op->getResults()) {
        Value cell;
        for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
          Operation *user = use.getOwner();
          if (body->findAncestorOpInBlock(*user))
            continue;
          if (!cell) {
            cell = newCell(value.getType());
            store(b, value, cell);
          }
          // All threads must agree on how to reach a barrier.
          bool controls = holdsBarrier(user) || isShared(user);
          BuilderAt later(user);
          use.set(load(later, cell, controls));
          if (controls)
            shared.insert(use.get().getDefiningOp());
        }
      }
    for (auto [id, counter] : llvm::zip(llvm::reverse(threadIds), counters))
      replaceAllUsesInRegionWith(id, counter, *body->getParent());
  });
}

LogicalResult BlockSerializer::serialize(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block)))
    if (!isa<gpu::BarrierOp>(op) && holdsBarrier(op) &&
        failed(keepStateInCells(op)))
      return failure();

  Operation *next = &block.front();
  while (next) {
    // Take the ops up to the next barrier. Those that are the same for all
    // threads stay, and so come first.
    SmallVector<Operation *> run;
    Operation *end = next;
    for (; end != block.getTerminator() && !holdsBarrier(end);
         end = end->getNextNode()) {
      if (isa<memref::DeallocOp>(end) && shared.contains(end))
        break;
      if (isShared(end))
        continue;
      run.push_back(end);
      perThread.insert_range(end->getResults());
    }
    repeatForThreads(run);
    next = end->getNextNode();
    if (isa<gpu::BarrierOp>(end))
      end->erase();
    else
      for (Region &region : end->getRegions())
        if (!region.empty() && failed(serialize(region.front())))
          return failure();
  }
  return success();
}

static void replaceAll(gpu::KernelDim3 from, ValueRange to) {
  for (auto [old, value] : llvm::zip(listOf(from), to))
    old.replaceAllUsesWith(value);
}

void replaceGpuIds(Operation *launchOp) {
  auto launch = cast<gpu::LaunchOp>(launchOp);
  launch.walk([&](Operation *op) {
    auto axis = op->getAttrOfType<gpu::DimensionAttr>("dimension");
    if (!axis)
      return;
    auto pick = [&](gpu::KernelDim3 ids) {
      return listOf(ids)[static_cast<size_t>(axis.getValue())];
    };
    Value thread = pick(launch.getThreadIds()),
          block = pick(launch.getBlockIds()),
          blockSize = pick(launch.getBlockSize());
    BuilderAt b(op);
    if (isa<gpu::ThreadIdOp>(op))
      replaceOp(op, thread);
    else if (isa<gpu::BlockIdOp>(op))
      replaceOp(op, block);
    else if (isa<gpu::BlockDimOp>(op))
      replaceOp(op, blockSize);
    else if (isa<gpu::GridDimOp>(op))
      replaceOp(op, pick(launch.getGridSize()));
    else if (isa<gpu::GlobalIdOp>(op))
      replaceOp(op, arith::AddIOp::create(
                        b, arith::MulIOp::create(b, block, blockSize), thread)
                        .getResult());
  });
  replaceAll(launch.getGridSize(), listOf(launch.getGridSizeOperandValues()));
  replaceAll(launch.getBlockSize(), listOf(launch.getBlockSizeOperandValues()));
}

/// Gives each block its own workgroup memory, and each thread its own private
/// memory, which is on the heap if it has to outlast a barrier.
static void allocateKernelMemory(gpu::LaunchOp launch) {
  Block &body = launch.getBody().front();
  BuilderAt b(&body.front());
  b.setInsertionPointToStart(&body);
  auto allocate = [&](Value declared) -> Value {
    return memref::AllocaOp::create(b, cast<MemRefType>(declared.getType()));
  };
  for (Value declared :
       body.getArguments().take_back(launch.getNumWorkgroupAttributions() +
                                     launch.getNumPrivateAttributions()))
    declared.replaceAllUsesWith(allocate(declared));
  llvm::StringMap<Value> globals;
  for (auto global : collect<memref::GetGlobalOp>(launch))
    if (isWorkgroupMemory(global.getType())) {
      b.setInsertionPointToStart(&body);
      Value &buffer = globals[global.getName()];
      if (!buffer)
        buffer = allocate(global);
      replaceOp(global, buffer);
    }
  for (auto dealloc : collect<memref::DeallocOp>(launch))
    if (isWorkgroupMemory(dealloc.getMemref().getType()))
      dealloc.erase();

  for (auto slot : collect<memref::AllocaOp>(launch)) {
    if (isWorkgroupMemory(slot.getType()) || !holdsBarrier(slot->getParentOp()))
      continue;
    b.setInsertionPoint(slot);
    Value buffer =
        memref::AllocOp::create(b, slot.getType(), slot.getDynamicSizes());
    b.setInsertionPoint(slot->getBlock()->getTerminator());
    memref::DeallocOp::create(b, buffer);
    replaceOp(slot, buffer);
  }
}

static LogicalResult lowerLaunch(gpu::LaunchOp launch) {
  if (!launch.getBody().hasOneBlock() || launch.getAsyncToken() ||
      launch.hasClusterSize())
    return launch.emitError("only a synchronous launch with structured control "
                            "flow and no clusters can run on the CPU");
  replaceGpuIds(launch);
  SmallVector<Value> grid = listOf(launch.getGridSizeOperandValues());
  allocateKernelMemory(launch);
  Block &body = launch.getBody().front();
  if (failed(BlockSerializer(launch).serialize(body)))
    return failure();

  BuilderAt b(launch);
  SmallVector<Value> zeros(3, b.index(0)), ones(3, b.index(1));
  auto blocks = scf::ParallelOp::create(b, zeros, grid, ones);
  replaceAll(launch.getBlockIds(), blocks.getInductionVars());
  blocks.getBody()->getOperations().splice(blocks.getBody()->begin(),
                                           body.getOperations(), body.begin(),
                                           std::prev(body.end()));
  launch.erase();
  return success();
}

/// Device memory is host memory, and everything is in order already.
static void lowerHostOp(Operation *op) {
  auto async = dyn_cast<gpu::AsyncOpInterface>(op);
  if (async && async.getAsyncToken())
    return;
  BuilderAt b(op);
  SmallVector<Value> results;
  if (auto alloc = dyn_cast<gpu::AllocOp>(op))
    results.push_back(memref::AllocOp::create(b, alloc.getType(),
                                              alloc.getDynamicSizes(),
                                              alloc.getSymbolOperands()));
  else if (auto dealloc = dyn_cast<gpu::DeallocOp>(op))
    memref::DeallocOp::create(b, dealloc.getMemref());
  else if (auto copy = dyn_cast<gpu::MemcpyOp>(op))
    memref::CopyOp::create(b, copy.getSrc(), copy.getDst());
  replaceOp(op, results);
}

LogicalResult gpuToLoops(ModuleOp module, const LoweringOptions &) {
  for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(module))
    if (failed(lowerLaunch(launch)))
      return failure();
  llvm::for_each(
      collect<gpu::AllocOp, gpu::DeallocOp, gpu::MemcpyOp, gpu::WaitOp,
              gpu::HostRegisterOp, gpu::HostUnregisterOp>(module),
      lowerHostOp);
  return success();
}

} // namespace nform::steps
