// The host part runs as compiled CPU code. Each of its buffers has a twin on
// the device, which holds the contents. The host's own copy is brought up to
// date only around an op that touches it.

#include "backends/cpu/Codegen.h"
#include "backends/cpu/Runtime.h"
#include "backends/gpu/Device.h"
#include "backends/gpu/Kernels.h"
#include "backends/source/Source.h"
#include "lowering/steps/Building.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "support/SymbolUses.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::backend {
using steps::BuilderAt;

namespace {

/// What the host code asks for. Each takes up to three numbers.
enum class Request : int64_t {
  /// Pointer, offset, bytes: makes a twin. It gets the contents, unless it is
  /// `New`.
  New,
  Given,
  Constant,
  /// Pointer.
  Free,
  /// Pointer, offset, bytes.
  Download,
  Upload,
  /// Bits, bytes; or a pointer: adds an argument of the next launch.
  PushScalar,
  PushBuffer,
  /// The kernel's number.
  Launch,
  /// Around the timed part. At the end all contents come back.
  Start,
  Finish,
};

/// The child's side of a run.
class DeviceRuntime {
public:
  DeviceRuntime(Driver driver, std::string code,
                SmallVector<std::string, 0> names)
      : driver(driver), code(std::move(code)), names(std::move(names)) {}

  void serve(Request request, int64_t first, int64_t second, int64_t third);

  std::chrono::duration<double> elapsed{};

private:
  struct Twin {
    Device::Buffer buffer;
    size_t bytes;
    bool isConstant;
  };
  void attach(Request kind, char *pointer, size_t bytes);
  Device::Buffer twinOf(char *pointer) const;
  void launch(size_t kernel);
  void finish();

  Driver driver;
  std::string code;
  SmallVector<std::string, 0> names;
  std::unique_ptr<Device> device;
  std::map<char *, Twin> twins;
  /// Freed buffers by their sizes: a driver is slow to allocate.
  std::multimap<size_t, Device::Buffer> spare;
  std::vector<Device::Argument> arguments;
  Budget::Clock::time_point start;
};

/// Compiled code passes no context.
DeviceRuntime *activeRuntime = nullptr;

} // namespace

constexpr StringLiteral requestFunction = "nform.device";

void DeviceRuntime::attach(Request kind, char *pointer, size_t bytes) {
  // An empty buffer may share its address, and no driver allocates one.
  if (!bytes || twins.contains(pointer))
    return;
  if (!spare.contains(bytes)) {
    constexpr size_t mostSpares = 32;
    if (spare.size() > mostSpares)
      device->release(spare.extract(spare.begin()).mapped());
    spare.emplace(bytes, device->allocate(bytes));
  }
  twins[pointer] = {spare.extract(bytes).mapped(), bytes,
                    kind == Request::Constant};
  if (kind != Request::New)
    device->write(twins[pointer].buffer, 0, pointer, bytes);
}

Device::Buffer DeviceRuntime::twinOf(char *pointer) const {
  auto twin = twins.find(pointer);
  return twin == twins.end() ? 0 : twin->second.buffer;
}

void DeviceRuntime::launch(size_t kernel) {
  SmallVector<size_t> sizes;
  for (const Device::Argument &size :
       ArrayRef(arguments).take_front(launchArguments))
    sizes.push_back(std::max<int64_t>(size.bits, 0));
  if (!llvm::is_contained(sizes, 0)) {
    if (*llvm::max_element(sizes) > INT32_MAX)
      throw DeviceError(DeviceError::Fault, "a launch has over 2^31 blocks");
    device->launch(kernel, sizes,
                   MutableArrayRef(arguments).drop_front(launchArguments));
  }
  arguments.clear();
}

void DeviceRuntime::finish() {
  device->wait();
  elapsed = Budget::Clock::now() - start;
  for (auto &[pointer, twin] : std::exchange(twins, {})) {
    if (!twin.isConstant)
      device->read(pointer, twin.buffer, 0, twin.bytes);
    spare.emplace(twin.bytes, twin.buffer);
  }
}

void DeviceRuntime::serve(Request request, int64_t first, int64_t second,
                          int64_t third) {
  if (!device) {
    device = openDevice(driver);
    try {
      device->load(code, names);
    } catch (const DeviceError &error) {
      if (error.kind == DeviceError::Unusable)
        endRun(RunMessage::Rejection, error.what());
      throw;
    }
  }
  auto *pointer = std::bit_cast<char *>(first);
  switch (request) {
  case Request::New:
  case Request::Given:
  case Request::Constant:
    if (third && second < 0)
      throw DeviceError(
          DeviceError::Unusable,
          "a device cannot hold elements before a buffer's start");
    attach(request, pointer, third ? second + third : 0);
    break;
  case Request::Free:
    if (auto twin = twins.extract(pointer))
      spare.emplace(twin.mapped().bytes, twin.mapped().buffer);
    break;
  case Request::Download:
  case Request::Upload: {
    auto twin = twins.find(pointer);
    if (!third || (twin != twins.end() && twin->second.isConstant))
      break;
    if (twin == twins.end() || second < 0 ||
        static_cast<size_t>(second + third) > twin->second.bytes)
      throw DeviceError(DeviceError::Fault,
                        "the host's access is outside any buffer");
    if (request == Request::Upload)
      device->write(twin->second.buffer, second, pointer + second, third);
    else
      device->read(pointer + second, twin->second.buffer, second, third);
    break;
  }
  case Request::PushScalar:
    arguments.push_back(
        {static_cast<uint64_t>(first), static_cast<size_t>(second)});
    break;
  case Request::PushBuffer:
    arguments.push_back({twinOf(pointer), sizeof(Device::Buffer)});
    break;
  case Request::Launch:
    launch(first);
    break;
  case Request::Start:
    device->wait();
    start = Budget::Clock::now();
    break;
  case Request::Finish:
    finish();
    break;
  }
}

static void serveRequest(Request request, int64_t first, int64_t second,
                         int64_t third) {
  try {
    activeRuntime->serve(request, first, second, third);
  } catch (const DeviceError &error) {
    if (error.kind == DeviceError::Unusable)
      endRun(RunMessage::Refusal, error.what());
    if (error.kind == DeviceError::OutOfMemory)
      endRun(RunMessage::Exhaustion,
             std::string("ran out of device memory: ") + error.what());
    endRun(RunMessage::Misuse,
           std::string("failed on the device: ") + error.what());
  }
}

namespace {

/// Builds the requests in the host code.
class Requester : public BuilderAt {
public:
  using BuilderAt::BuilderAt;

  void ask(Request request, ArrayRef<Value> numbers = {}) {
    SmallVector<Value> operands = {index(static_cast<int64_t>(request))};
    llvm::append_range(operands, numbers);
    operands.resize(4, index(0));
    callExternal(requestFunction, {}, operands);
  }

  /// Asks about one element, or without subscripts about all that a view spans.
  void askAbout(Request request, Value buffer,
                std::optional<ValueRange> subscripts = std::nullopt);
  void launch(const Kernel &kernel, size_t number, ValueRange operands);

  Value pointerOf(Value buffer) {
    return memref::ExtractAlignedPointerAsIndexOp::create(*this, buffer);
  }
};

} // namespace

void Requester::askAbout(Request request, Value buffer,
                         std::optional<ValueRange> subscripts) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type || !type.getElementType().isIntOrIndexOrFloat())
    throw InputError(getLoc(),
                     formatv("cannot put {0} on a device", buffer.getType()));
  auto sum = [&](Value a, Value b) -> Value {
    return arith::AddIOp::create(*this, a, b);
  };
  auto product = [&](Value a, Value b) -> Value {
    return arith::MulIOp::create(*this, a, b);
  };
  auto layout = memref::ExtractStridedMetadataOp::create(*this, buffer);
  Value first = layout.getOffset(), zero = index(0), count = index(1), isFilled;
  for (auto [dim, size, stride] :
       llvm::enumerate(layout.getSizes(), layout.getStrides())) {
    if (subscripts) {
      first = sum(first, product((*subscripts)[dim], stride));
      continue;
    }
    Value span = product(sum(size, index(-1)), stride);
    first = sum(first, arith::MinSIOp::create(*this, span, zero));
    count = sum(count, math::AbsIOp::create(*this, span));
    isFilled = both(isFilled, compare(arith::CmpIPredicate::sgt, size, zero));
  }
  if (isFilled)
    count = arith::SelectOp::create(*this, isFilled, count, zero);
  Value unit = index(HostValue::sizeOf(type.getElementType()));
  ask(request, {pointerOf(buffer), product(first, unit), product(count, unit)});
}

void Requester::launch(const Kernel &kernel, size_t number,
                       ValueRange operands) {
  auto push = [&](Value scalar) {
    size_t bytes = HostValue::sizeOf(scalar.getType());
    if (isa<FloatType>(scalar.getType()))
      scalar =
          arith::BitcastOp::create(*this, getIntegerType(8 * bytes), scalar);
    if (!scalar.getType().isIndex())
      scalar = arith::IndexCastUIOp::create(*this, getIndexType(), scalar);
    ask(Request::PushScalar, {scalar, index(bytes)});
  };
  llvm::for_each(operands.take_front(launchArguments), push);
  for (const KernelParameter &parameter : kernel.parameters) {
    Value operand = operands[parameter.argument];
    if (parameter.part == KernelParameter::Scalar) {
      push(operand);
    } else if (parameter.part == KernelParameter::Pointer) {
      ask(Request::PushBuffer, pointerOf(operand));
    } else {
      auto layout = memref::ExtractStridedMetadataOp::create(*this, operand);
      push(parameter.part == KernelParameter::Offset ? Value(layout.getOffset())
           : parameter.part == KernelParameter::Size
               ? layout.getSizes()[parameter.dimension]
               : layout.getStrides()[parameter.dimension]);
    }
  }
  ask(Request::Launch, index(number));
}

static void mirrorOp(const GpuProgram &program, Operation *op) {
  Requester before(op), after(op);
  after.setInsertionPointAfter(op);
  auto call = dyn_cast<func::CallOp>(op);
  if (const Kernel *kernel = call ? program.kernelOf(call) : nullptr) {
    before.launch(*kernel, kernel - program.kernels.data(), call.getOperands());
    call.erase();
  } else if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
    after.askAbout(Request::New, alloc);
  } else if (auto get = dyn_cast<memref::GetGlobalOp>(op)) {
    bool isConstant = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                          op, get.getNameAttr())
                          .getConstant();
    after.askAbout(isConstant ? Request::Constant : Request::Given, get);
  } else if (auto free = dyn_cast<memref::DeallocOp>(op)) {
    before.ask(Request::Free, before.pointerOf(free.getMemref()));
  } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
    before.askAbout(Request::Download, load.getMemRef(), load.getIndices());
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    after.askAbout(Request::Upload, store.getMemRef(), store.getIndices());
  } else if (isa<memref::ViewOp>(op)) {
    throw InputError(op->getLoc(), "cannot run 'memref.view' on a device");
  } else if (call ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                        op, call.getCalleeAttr())
                        .isExternal()
                  : !op->getNumRegions() && !isMemoryEffectFree(op)) {
    for (Value buffer : op->getOperands())
      if (isa<BaseMemRefType>(buffer.getType())) {
        before.askAbout(Request::Download, buffer);
        after.askAbout(Request::Upload, buffer);
      }
    for (Value buffer : op->getResults())
      if (isa<BaseMemRefType>(buffer.getType()))
        after.askAbout(Request::Given, buffer);
  }
}

/// Makes the host code keep the twins, and returns the function to call.
static func::FuncOp mirrorHost(GpuProgram &program, StringRef name) {
  SmallVector<Operation *> ops;
  for (func::FuncOp function : program.host->getOps<func::FuncOp>())
    function.getBody().walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    mirrorOp(program, op);
  auto callee = program.host->lookupSymbol<func::FuncOp>(name);
  auto entry = func::FuncOp::create(callee.getLoc(), "nform.offload",
                                    callee.getFunctionType());
  SymbolTable(*program.host).insert(entry);
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(callee.getLoc(), entry.addEntryBlock());
  auto call = func::CallOp::create(builder, callee, entry.getArguments());
  Requester after(func::ReturnOp::create(builder, call.getResults())),
      before(call);
  for (Value argument : entry.getArguments())
    if (isa<MemRefType>(argument.getType()))
      before.askAbout(Request::Given, argument);
  before.ask(Request::Start);
  after.ask(Request::Finish);
  return entry;
}

DeviceInfo findDevice(Driver driver, const Budget &budget) {
  auto child = callIsolated(budget, [&] {
    try {
      return openDevice(driver)->info;
    } catch (const DeviceError &error) {
      throw InputError({}, error.what());
    }
  });
  if (!child.value)
    throw ToolFailure("the driver " + child.describe());
  return *child.value;
}

NativeRun runOnDevice(const DeviceInfo &device, FunctionOpInterface function,
                      ArrayRef<HostValue> arguments, const Options &options,
                      RunOptions how) {
  GpuProgram program(*FunctionCopy(function).module, options);
  DeviceRuntime runtime(
      device.driver,
      device.driver == Driver::Cuda
          ? emitPtx(program, options, chipFor(device.capability))
          : emitOpenCl(program, options),
      llvm::map_to_vector<0>(program.kernels,
                             [](const Kernel &kernel) { return kernel.name; }));
  how.symbols[requestFunction.str()] = reinterpret_cast<void *>(serveRequest);
  how.clock = [&] { return runtime.elapsed.count(); };
  llvm::SaveAndRestore active(activeRuntime, &runtime);
  return Executable(mirrorHost(program, function.getName()), options)
      .run(arguments, how);
}

} // namespace nform::backend
