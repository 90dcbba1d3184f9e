// The blocks of a launch are a parallel loop. In a block, so is each stretch of
// the threads from one barrier to the next.

#include "verify/interp/Machine.h"

#include <ucontext.h>

namespace nform::interp {

/// The block that is being run. A thread that may wait at a barrier is a fiber,
/// with a stack and registers of its own.
class Workgroup {
public:
  Workgroup(Machine &m, Shape grid, Shape size)
      : grid(std::move(grid)), size(std::move(size)), m(m) {
    m.workgroup = this;
    outerGlobals = std::exchange(m.blockGlobals, &globals);
  }
  ~Workgroup();
  Workgroup(const Workgroup &) = delete;
  Workgroup &operator=(const Workgroup &) = delete;

  /// Runs `body` on each thread of one block.
  void run(bool mayWait, function_ref<void()> body);
  void wait();

  /// Each in the order x, y, z.
  Shape grid, size, block, thread;

private:
  struct Fiber {
    ucontext_t context;
    std::unique_ptr<char[]> stack;
    std::vector<Datum> registers;
    Machine::Thread state;
    /// The barrier that it waits at; null if it has ended or not begun.
    Operation *barrier = nullptr;
  };
  struct Cancelled {};

  static constexpr size_t stackBytes = static_cast<size_t>(512) << 10;
  static constexpr unsigned stackDepth = 48;
  static constexpr int64_t maxThreads = 1024;
  static void enter();
  static inline thread_local Workgroup *entering = nullptr;

  void prepare(Fiber &fiber);
  void resume(Fiber &fiber);

  Machine &m;
  std::map<Operation *, Datum> globals, *outerGlobals = nullptr;
  function_ref<void()> work;
  std::deque<Fiber> fibers;
  Fiber *running = nullptr;
  ucontext_t scheduler = {};
  size_t parallelDepth = 0;
  std::optional<Stop> failure;
  bool isCancelled = false;
};

Workgroup::~Workgroup() {
  // Unwinds the threads that still wait, so that they release what they hold.
  isCancelled = true;
  for (Fiber &fiber : fibers)
    if (fiber.barrier)
      resume(fiber);
  m.workgroup = nullptr;
  m.blockGlobals = outerGlobals;
}

void Workgroup::enter() {
  Workgroup &self = *entering;
  try {
    self.work();
  } catch (Stop &stop) {
    self.failure = std::move(stop);
  } catch (const Cancelled &) { // NOLINT(bugprone-empty-catch)
  }
}

void Workgroup::prepare(Fiber &fiber) {
  m.charge(m.program.slotCount);
  if (!fiber.stack)
    fiber.stack = std::make_unique_for_overwrite<char[]>(stackBytes);
  fiber.registers.assign(m.thread.registers,
                         m.thread.registers + m.program.slotCount);
  fiber.state = {fiber.registers.data(), m.thread.current, nullptr, 0,
                 stackDepth};
  getcontext(&fiber.context);
  fiber.context.uc_stack.ss_sp = fiber.stack.get();
  fiber.context.uc_stack.ss_size = stackBytes;
  fiber.context.uc_link = &scheduler;
  makecontext(&fiber.context, enter, 0);
}

void Workgroup::resume(Fiber &fiber) {
  running = &fiber;
  entering = this;
  fiber.barrier = nullptr;
  parallelDepth = m.parallelDepth();
  std::swap(m.thread, fiber.state);
  swapcontext(&scheduler, &fiber.context);
  std::swap(m.thread, fiber.state);
  running = nullptr;
}

void Workgroup::wait() {
  if (!running || m.parallelDepth() != parallelDepth)
    m.unsupported("a barrier in a parallel loop");
  running->barrier = m.thread.current->op;
  swapcontext(&running->context, &scheduler);
  if (isCancelled)
    throw Cancelled();
}

void Workgroup::run(bool mayWait, function_ref<void()> body) {
  globals.clear();
  if (!mayWait) {
    m.runParallel(size, [&](ArrayRef<int64_t> id) {
      thread.assign(id.begin(), id.end());
      body();
    });
    return;
  }

  if (llvm::any_of(size, [](int64_t threads) { return threads < 1; }))
    return;
  Layout threads = Layout::dense(size);
  if (threads.count() > maxThreads)
    m.stop(Stop::OverLimit, "a block with barriers has over 1024 threads");
  work = body;
  fibers.resize(threads.count());
  for (Fiber &fiber : fibers)
    prepare(fiber);
  do {
    m.runParallel(size, [&](ArrayRef<int64_t> id) {
      thread.assign(id.begin(), id.end());
      m.charge(256);
      resume(fibers[threads.cellOf(id)]);
      if (failure)
        throw Stop(*failure);
    });
    Operation *first = fibers.front().barrier;
    for (const Fiber &fiber : fibers)
      if (fiber.barrier != first)
        throw Stop{Stop::Undefined, first ? first : fiber.barrier,
                   "not all threads of the block reach this barrier"};
  } while (fibers.front().barrier);
}

Datum *workgroupGlobal(Machine &m, memref::GlobalOp global) {
  if (!m.blockGlobals ||
      !gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(global.getType()))
    return nullptr;
  // The thread that first names it allocates it, but all of the block share it.
  Datum &shared = (*m.blockGlobals)[global];
  if (!shared.view) {
    shared = m.allocate(Buffer::Global, global.getType());
    shared.view->buffer->born = 0;
  }
  return &shared;
}

static bool holdsBarrier(Operation *op) {
  return op->walk([](gpu::BarrierOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Runs `kernel`, whose block takes `arguments(group)`, then the attributions.
template <typename KernelT>
static void runGrid(KernelT kernel, Shape grid, Shape size, Machine &m,
                    function_ref<Data(const Workgroup &)> arguments) {
  auto allocateAll = [&](ArrayRef<BlockArgument> attributions, Data &into) {
    for (BlockArgument attribution : attributions) {
      auto type = cast<MemRefType>(attribution.getType());
      if (!type.hasStaticShape() || !isScalarType(scalarTypeOf(type)))
        m.unsupported("an attribution of this type");
      into.push_back(m.allocate(Buffer::Stack, type));
    }
  };
  bool mayWait = llvm::any_of(m.program.functions, holdsBarrier);
  Workgroup group(m, std::move(grid), std::move(size));
  m.runParallel(group.grid, [&](ArrayRef<int64_t> block) {
    group.block.assign(block.begin(), block.end());
    Data shared;
    allocateAll(kernel.getWorkgroupAttributions(), shared);
    group.run(mayWait, [&] {
      Data all = arguments(group);
      all.append(shared);
      allocateAll(kernel.getPrivateAttributions(), all);
      m.runScope(kernel.getBody(), std::move(all));
    });
  });
}

template <typename LaunchT, typename KernelT>
static void launch(LaunchT op, KernelT kernel, Machine &m,
                   function_ref<Data(const Workgroup &)> arguments) {
  if (m.workgroup || op.hasClusterSize())
    m.unsupported("clusters and nested launches");
  auto sizesOf = [&](gpu::KernelDim3 sizes) {
    return Shape{m.index(sizes.x), m.index(sizes.y), m.index(sizes.z)};
  };
  runGrid(kernel, sizesOf(op.getGridSizeOperandValues()),
          sizesOf(op.getBlockSizeOperandValues()), m, arguments);
}

void runKernel(Machine &m, Operation *function, const Data &arguments) {
  auto kernel = cast<gpu::GPUFuncOp>(function);
  std::optional<ArrayRef<int32_t>> grid = kernel.getKnownGridSize(),
                                   size = kernel.getKnownBlockSize();
  if (!grid || !size)
    m.unsupported("a kernel that does not state its sizes");
  runGrid(kernel, Shape(grid->begin(), grid->end()),
          Shape(size->begin(), size->end()), m,
          [&](const Workgroup &) { return arguments; });
}

static void runLaunch(gpu::LaunchOp op, Machine &m) {
  launch(op, op, m, [](const Workgroup &group) {
    Data ids;
    for (const Shape *triple :
         {&group.block, &group.thread, &group.grid, &group.size})
      for (int64_t value : *triple)
        ids.push_back(Cell{value});
    return ids;
  });
}

static Step compileLaunchFunc(gpu::LaunchFuncOp op, CompiledProgram &program) {
  auto kernel =
      dyn_cast_or_null<gpu::GPUFuncOp>(program.resolve(op, op.getKernel()));
  return [op, kernel](Machine &m) {
    if (!kernel)
      m.unsupported("a kernel that is no 'gpu.func'");
    Data arguments;
    for (Value operand : gpu::LaunchFuncOp(op).getKernelOperands())
      arguments.push_back(m[operand]);
    launch(op, kernel, m, [&](const Workgroup &) { return arguments; });
  };
}

static Workgroup &currentGroup(Machine &m) {
  if (!m.workgroup)
    m.unsupported("a GPU op outside a launch");
  return *m.workgroup;
}

template <typename OpT, Shape Workgroup::*Triple>
static void runCoordinate(OpT op, Machine &m) {
  m[op.getResult()] =
      Cell{(currentGroup(m).*Triple)[size_t(op.getDimension())]};
}

static void runGlobalId(gpu::GlobalIdOp op, Machine &m) {
  const Workgroup &group = currentGroup(m);
  size_t axis = static_cast<size_t>(op.getDimension());
  m[op.getResult()] = Cell{
      m.multiplyAdd(group.block[axis], group.size[axis], group.thread[axis])};
}

void addGpuOps(OpTable &table) {
  table.add<runLaunch>();
  table.compiled<compileLaunchFunc>();
  table.add<runCoordinate<gpu::ThreadIdOp, &Workgroup::thread>>();
  table.add<runCoordinate<gpu::BlockIdOp, &Workgroup::block>>();
  table.add<runCoordinate<gpu::BlockDimOp, &Workgroup::size>>();
  table.add<runCoordinate<gpu::GridDimOp, &Workgroup::grid>>();
  table.add<runGlobalId>();
  table.add<gpu::BarrierOp>(
      [](Operation *, Machine &m) { currentGroup(m).wait(); });
  // The asynchronous forms have tokens, whose type has no semantics.
  table.add<gpu::AllocOp>([](gpu::AllocOp op, Machine &m) {
    m[op.getMemref()] = m.allocate(Buffer::Heap, op.getMemref().getType(),
                                   op.getDynamicSizes());
  });
  table.add<gpu::DeallocOp>(
      [](gpu::DeallocOp op, Machine &m) { m.free(m.view(op.getMemref())); });
  table.add<gpu::MemcpyOp>([](gpu::MemcpyOp op, Machine &m) {
    m.copy(m.view(op.getSrc()), m.view(op.getDst()));
  });
  table.add<gpu::MemsetOp>([](gpu::MemsetOp op, Machine &m) {
    m.fill(m.view(op.getDst()), m[op.getValue()].cell);
  });
  table.passive<gpu::TerminatorOp, gpu::ReturnOp, gpu::HostRegisterOp,
                gpu::WaitOp>();
}

} // namespace nform::interp
