// From launches to kernels and calls.

#include "backends/data/Datum.h"
#include "backends/gpu/Kernels.h"
#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"
#include "support/Alias.h"
#include "support/InputError.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/xxhash.h"

namespace nform::backend {
using steps::BuilderAt;
using steps::collect;
using steps::replaceOp;

/// Replaces each call in a launch by the callee's body.
static void inlineCalls(gpu::LaunchOp launch) {
  constexpr unsigned deepest = 16;
  for (unsigned depth = 0;; ++depth) {
    SmallVector<func::CallOp> calls = collect<func::CallOp>(launch);
    if (calls.empty())
      return;
    for (func::CallOp call : calls) {
      auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
          call, call.getCalleeAttr());
      if (!callee || !callee.getBody().hasOneBlock() || depth == deepest ||
          !collect<gpu::LaunchOp>(callee).empty())
        throw InputError(call.getLoc(),
                         "a kernel cannot call a function that is external, "
                         "recursive, has branches or launches a kernel");
      BuilderAt b(call);
      IRMapping mapping;
      mapping.map(callee.getArguments(), call.getOperands());
      for (Operation &op : callee.front().without_terminator())
        b.clone(op, mapping);
      replaceOp(call, llvm::map_to_vector(
                          callee.front().back().getOperands(),
                          [&](Value value) { return mapping.lookup(value); }));
    }
  }
}

/// Whether the kernel computes `value` itself, and does not get it passed.
static bool isRecomputed(Value value) {
  if (matchPattern(value, m_Constant()))
    return true;
  auto global = baseOfViews(value).getDefiningOp<memref::GetGlobalOp>();
  return isa<MemRefType>(value.getType()) && global &&
         gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(global.getType());
}

/// Makes `value` reach the launch as buffers and as scalars that all languages
/// can pass. `inside` builds at the start of the launch.
static Value makePassable(BuilderAt &outside, BuilderAt &inside, Value value) {
  Type type = value.getType();
  if (isRecomputed(value)) {
    Operation *copy = inside.clone(*value.getDefiningOp());
    OpBuilder::InsertionGuard guard(inside);
    inside.setInsertionPoint(copy);
    for (OpOperand &operand : copy->getOpOperands())
      operand.set(makePassable(outside, inside, operand.get()));
    return copy->getResult(cast<OpResult>(value).getResultNumber());
  }
  if (auto vector = dyn_cast<VectorType>(type)) {
    SmallVector<Value> lanes;
    steps::forEachPosition(vector.getShape(), [&](ArrayRef<int64_t> position) {
      lanes.push_back(
          makePassable(outside, inside,
                       vector::ExtractOp::create(outside, value, position)));
    });
    return vector::FromElementsOp::create(inside, vector, lanes);
  }
  if (type.isIntOrFloat() && type.getIntOrFloatBitWidth() < 32) {
    if (isa<FloatType>(type))
      return arith::TruncFOp::create(
          inside, type,
          arith::ExtFOp::create(outside, outside.getF32Type(), value));
    return arith::TruncIOp::create(
        inside, type,
        arith::ExtUIOp::create(outside, outside.getI32Type(), value));
  }
  auto buffer = dyn_cast<MemRefType>(type);
  if (buffer ? !buffer.isStrided() ||
                   !buffer.getElementType().isIntOrIndexOrFloat()
             : !type.isIndex() && !type.isF32() && !type.isF64() &&
                   !type.isSignlessInteger(32) && !type.isSignlessInteger(64))
    throw InputError(value.getLoc(), formatv("a kernel cannot take {0}", type));
  return value;
}

/// A grid may be long only in x. Makes it one line if another side may be long.
static void flattenGrid(gpu::LaunchOp launch) {
  constexpr int64_t longestSide = 65535;
  auto isShort = [](Value size) {
    return getConstantIntValue(size).value_or(INT64_MAX) <= longestSide;
  };
  if (isShort(launch.getGridSizeY()) && isShort(launch.getGridSizeZ()))
    return;
  Block &body = launch.getBody().front();
  BuilderAt outside(launch), inside(&body.front());
  auto narrow = [&](BuilderAt &b, Value index) -> Value {
    return arith::IndexCastUIOp::create(b, b.getI32Type(), index);
  };
  SmallVector<Value> sizes = launch.getOperands().take_front(3);
  SmallVector<Value> holders;
  for (Value id : body.getArguments().take_front(3)) {
    holders.push_back(inside.index(0));
    id.replaceAllUsesWith(holders.back());
  }
  Value rest = narrow(inside, body.getArgument(0)), total;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    Value id = rest;
    if (getConstantIntValue(size) == 1)
      continue;
    if (llvm::any_of(ArrayRef(sizes).drop_front(axis + 1), [](Value later) {
          return getConstantIntValue(later) != 1;
        })) {
      Value divisor = narrow(outside, size);
      id = arith::RemUIOp::create(inside, rest, divisor);
      rest = arith::DivUIOp::create(inside, rest, divisor);
    }
    holders[axis].replaceAllUsesWith(
        arith::IndexCastUIOp::create(inside, inside.getIndexType(), id));
    Value count = arith::MaxSIOp::create(outside, size, outside.index(0));
    total = total ? arith::MulIOp::create(outside, total, count) : count;
  }
  Value one = outside.index(1);
  launch->setOperands(0, 3, {total, one, one});
}

namespace {

class Outliner {
public:
  Outliner(GpuProgram &program, const Options &options)
      : program(program), options(options) {}

  void outline(gpu::LaunchOp launch);

private:
  std::string nameFor(gpu::LaunchOp launch);
  void placeMemory(Kernel &kernel, gpu::LaunchOp launch);
  void listParameters(Kernel &kernel, ArrayRef<Value> passed);

  GpuProgram &program;
  const Options &options;
};

} // namespace

/// Modules that are linked together differ only in their public names, so a
/// kernel is named after one of those.
std::string Outliner::nameFor(gpu::LaunchOp launch) {
  constexpr size_t longest = 48;
  auto function = launch->getParentOfType<func::FuncOp>();
  for (auto other : program.host->getOps<func::FuncOp>())
    if (!function.isPublic() && other.isPublic())
      function = other;
  std::string stem = function.getName().str();
  std::erase_if(stem, [](char c) { return !llvm::isAlnum(c) && c != '_'; });
  if (stem.size() > longest)
    stem = stem.substr(0, longest) + llvm::utohexstr(llvm::xxh3_64bits(stem));
  std::string name =
      formatv("nform_{0}_kernel{1}", stem, program.kernels.size());
  while (program.host->lookupSymbol(name))
    name += "x";
  return name;
}

static int64_t bytesOfArray(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      !HostValue::canHold(type.getElementType()))
    throw InputError(buffer.getLoc(), "a kernel's own memory needs a static "
                                      "shape of numbers, and no layout");
  auto row = dyn_cast<VectorType>(type.getElementType());
  return type.getNumElements() * (row ? row.getNumElements() : 1) *
         HostValue::sizeOf(getElementTypeOrSelf(type.getElementType()));
}

/// Gives each piece of workgroup memory a global, and private memory a slot.
void Outliner::placeMemory(Kernel &kernel, gpu::LaunchOp launch) {
  Block &body = launch.getBody().front();
  BuilderAt b(&body.front());
  unsigned count = 0;
  auto share = [&](Value buffer) -> Value {
    auto type = cast<MemRefType>(buffer.getType());
    kernel.workgroupBytes +=
        llvm::alignTo(bytesOfArray(buffer), bufferAlignment);
    std::string name = formatv("{0}_shared{1}", kernel.name, count++);
    auto globals = OpBuilder::atBlockBegin(program.device->getBody());
    memref::GlobalOp::create(globals, launch.getLoc(), name,
                             b.getStringAttr("private"), type, b.getUnitAttr(),
                             false, b.getI64IntegerAttr(bufferAlignment));
    b.setInsertionPointToStart(&body);
    return memref::GetGlobalOp::create(b, type, name);
  };
  llvm::StringMap<Value> named;
  for (Operation *op : collect<memref::GetGlobalOp, memref::AllocOp,
                               memref::AllocaOp, memref::DeallocOp>(launch)) {
    Value buffer = op->getNumResults() ? op->getResult(0) : op->getOperand(0);
    auto type = dyn_cast<MemRefType>(buffer.getType());
    bool isShared =
        type && gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type);
    if (auto global = dyn_cast<memref::GetGlobalOp>(op)) {
      if (!isShared) {
        op->moveBefore(launch);
        continue;
      }
      Value &same = named[global.getName()];
      replaceOp(op, same = same ? same : share(buffer));
    } else if (isa<memref::DeallocOp>(op)) {
      op->erase();
    } else if (isShared) {
      replaceOp(op, share(buffer));
    } else {
      kernel.privateBytes += bytesOfArray(buffer);
      b.setInsertionPointToStart(&body);
      replaceOp(op, memref::AllocaOp::create(b, type).getResult());
    }
  }
  for (Value buffer : launch.getWorkgroupAttributions())
    buffer.replaceAllUsesWith(share(buffer));
  b.setInsertionPointToStart(&body);
  for (Value buffer : launch.getPrivateAttributions()) {
    auto type = cast<MemRefType>(buffer.getType());
    kernel.privateBytes += bytesOfArray(buffer);
    buffer.replaceAllUsesWith(memref::AllocaOp::create(b, type));
  }
}

static bool isOnlyRead(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return isOnlyRead(user->getResult(0));
    return isa<memref::DimOp>(user) ||
           (!user->getNumRegions() &&
            hasSingleEffect<MemoryEffects::Read>(user));
  });
}

static std::string describeSource(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && isa<func::FuncOp>(argument.getOwner()->getParentOp()))
    return formatv("arg{0}", argument.getArgNumber());
  if (auto size = value.getDefiningOp<memref::DimOp>();
      size && size.getConstantIndex())
    return formatv("size {0} of {1}", *size.getConstantIndex(),
                   describeSource(size.getSource()));
  return formatv("the {0} of line {1}",
                 isa<MemRefType>(value.getType()) ? "buffer" : "value",
                 Position(value.getLoc()).line);
}

void Outliner::listParameters(Kernel &kernel, ArrayRef<Value> passed) {
  ArrayRef<BlockArgument> received =
      kernel.function.getArguments().drop_front(launchArguments);
  // What other threads write, a compiler must not keep across a barrier.
  bool hasBarrier = !collect<func::CallOp>(kernel.function).empty();
  for (auto [value, argument] : llvm::zip(passed, received)) {
    auto add = [&](KernelParameter::Part part, unsigned dim, const Twine &of) {
      kernel.parameters.push_back({argument.getArgNumber(), part, dim,
                                   (of + describeSource(value)).str()});
    };
    auto type = dyn_cast<MemRefType>(value.getType());
    add(type ? KernelParameter::Pointer : KernelParameter::Scalar, 0, "");
    if (!type)
      continue;
    bool isReadOnly = isOnlyRead(argument);
    kernel.parameters.back().isReadOnly = isReadOnly;
    kernel.parameters.back().isExclusive =
        (isReadOnly || !hasBarrier) &&
        llvm::all_of(llvm::zip(passed, received), [&](auto other) {
          auto [outer, inner] = other;
          return outer == value || !isa<MemRefType>(outer.getType()) ||
                 (isReadOnly && isOnlyRead(inner)) ||
                 !mayShareMemory(outer, value, options);
        });
    auto [strides, offset] = type.getStridesAndOffset();
    if (ShapedType::isDynamic(offset))
      add(KernelParameter::Offset, 0, "the offset of ");
    for (auto [dim, size] : llvm::enumerate(type.getShape()))
      if (ShapedType::isDynamic(size))
        add(KernelParameter::Size, dim, "size " + Twine(dim) + " of ");
    for (auto [dim, stride] : llvm::enumerate(strides))
      if (ShapedType::isDynamic(stride))
        add(KernelParameter::Stride, dim, "stride " + Twine(dim) + " of ");
  }
}

void Outliner::outline(gpu::LaunchOp launch) {
  if (!launch.getBody().hasOneBlock() || launch.getAsyncToken() ||
      !launch.getAsyncDependencies().empty() || launch.hasClusterSize() ||
      launch.getDynamicSharedMemorySize() ||
      !launch->getParentOfType<func::FuncOp>() ||
      collect<gpu::LaunchOp>(launch).size() > 1)
    throw InputError(launch.getLoc(),
                     "cannot compile a launch that is asynchronous or nested, "
                     "or has clusters, branches or dynamic shared memory");
  Kernel kernel{nameFor(launch)};
  Region &region = launch.getBody();
  Block &body = region.front();
  inlineCalls(launch);
  steps::replaceGpuIds(launch);
  flattenGrid(launch);
  SetVector<Value> passed;
  getUsedValuesDefinedAbove(region, passed);
  BuilderAt outside(launch), inside(&body.front());
  for (Value value : passed) {
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : value.getUses())
      if (launch->isProperAncestor(use.getOwner()))
        uses.push_back(&use);
    inside.setInsertionPointToStart(&body);
    Value same = makePassable(outside, inside, value);
    for (OpOperand *use : uses)
      use->set(same);
  }
  placeMemory(kernel, launch);
  passed.clear();
  getUsedValuesDefinedAbove(region, passed);

  SmallVector<Value> operands =
      launch.getOperands().take_front(launchArguments);
  for (auto [size, operand] : llvm::zip(kernel.sizes, operands))
    size = std::max<int64_t>(getConstantIntValue(operand).value_or(0), 0);
  llvm::append_range(operands, passed);
  auto b = ImplicitLocOpBuilder::atBlockEnd(launch.getLoc(),
                                            program.device->getBody());
  kernel.function = func::FuncOp::create(
      b, kernel.name, b.getFunctionType(ValueRange(operands).getTypes(), {}));
  kernel.type = kernel.function.getFunctionType();
  kernel.function.setPrivate();
  Block *entry = kernel.function.addEntryBlock();
  entry->getOperations().splice(entry->end(), body.getOperations(),
                                body.begin(), std::prev(body.end()));
  b.setInsertionPointToEnd(entry);
  func::ReturnOp::create(b);
  for (auto [position, argument] : llvm::enumerate(entry->getArguments()))
    replaceAllUsesInRegionWith(position < launchArguments
                                   ? body.getArgument(position)
                                   : operands[position],
                               argument, kernel.function.getBody());
  for (gpu::BarrierOp barrier : collect<gpu::BarrierOp>(kernel.function)) {
    BuilderAt(barrier).callExternal(barrierFunction, {}, {});
    barrier.erase();
  }
  listParameters(kernel, passed.getArrayRef());
  checkLimits(kernel, launch.getLoc());
  outside.callExternal(kernel.name, {}, operands);
  launch.erase();
  program.kernels.push_back(std::move(kernel));
}

/// The device cannot reach the host's stack.
static void moveSlotsToHeap(func::FuncOp function) {
  for (memref::AllocaOp slot : collect<memref::AllocaOp>(function)) {
    BuilderAt b(slot);
    SmallVector<Operation *> ends = {slot->getBlock()->getTerminator()};
    bool mayLeave =
        llvm::any_of(ends[0]->getOperandTypes(), llvm::IsaPred<BaseMemRefType>);
    if (!slot->getNumOperands() &&
        (!mayLeave || slot->getParentOp() == function)) {
      b.setInsertionPointToStart(&function.front());
      ends = llvm::to_vector_of<Operation *>(function.getOps<func::ReturnOp>());
    } else if (ends[0]->getNumSuccessors() ||
               (mayLeave && slot->getParentOp() != function)) {
      throw InputError(slot.getLoc(), "cannot put on the device a stack buffer "
                                      "that may leave its block");
    }
    Value buffer = memref::AllocOp::create(
        b, slot.getType(), slot.getDynamicSizes(), slot.getSymbolOperands());
    for (Operation *end : ends) {
      b.setInsertionPoint(end);
      memref::DeallocOp::create(b, buffer);
    }
    replaceOp(slot, buffer);
  }
}

void lowerOrThrow(ModuleOp module, const LoweringOptions &options) {
  if (std::optional<Finding> problem = lower(module, options))
    throw InputError(*problem);
}

GpuProgram::GpuProgram(ModuleOp module, const Options &options)
    : host(module.clone()), device(ModuleOp::create(module.getLoc())) {
  loadLoweringDialects(module.getContext());
  Outliner outliner(*this, options);
  SmallVector<gpu::LaunchOp> launches;
  host->walk<WalkOrder::PreOrder>([&](gpu::LaunchOp launch) {
    launches.push_back(launch);
    return WalkResult::skip();
  });
  for (gpu::LaunchOp launch : launches)
    outliner.outline(launch);
  SmallVector<Operation *> views =
      collect<memref::GetGlobalOp, ViewLikeOpInterface>(*host);
  for (Operation *op : llvm::reverse(views))
    if (isOpTriviallyDead(op))
      op->erase();
  for (memref::GlobalOp global : collect<memref::GlobalOp>(*host))
    if (global.isPrivate() && SymbolTable::symbolKnownUseEmpty(global, *host))
      global.erase();

  LoweringOptions how{
      .options = options, .threads = false, .keepsStructure = true};
  lowerOrThrow(*host, how);
  how.forGpu = true;
  for (func::FuncOp function : host->getOps<func::FuncOp>())
    moveSlotsToHeap(function);
  for (Kernel &kernel : kernels)
    simplifyKernel(kernel.function);
  lowerOrThrow(*device, how);
  bool shiftsPointers = !collect<memref::ViewOp>(*host).empty();
  for (Kernel &kernel : kernels)
    tuneKernel(kernel.function, /*hasAlignedParameters=*/!shiftsPointers);
}

const Kernel *GpuProgram::kernelOf(func::CallOp call) const {
  auto found = llvm::find_if(kernels, [&](const Kernel &kernel) {
    return kernel.name == call.getCallee();
  });
  return found == kernels.end() ? nullptr : &*found;
}

std::string Kernel::describe() const {
  auto shape = [&](size_t first) {
    return llvm::join(llvm::map_range(ArrayRef(sizes).slice(first, 3),
                                      [](int64_t size) {
                                        return size ? std::to_string(size)
                                                    : "?";
                                      }),
                      " x ");
  };
  std::string text =
      formatv("// {0}, from line {1}: {2} blocks of {3} threads.\n", name,
              Position(function->getLoc()).line, shape(0), shape(3));
  for (auto [position, parameter] : llvm::enumerate(parameters))
    text += formatv("//   {0}: {1}{2}\n", position, parameter.meaning,
                    parameter.part == KernelParameter::Pointer
                        ? ", aligned to 16 bytes"
                        : "");
  return text;
}

} // namespace nform::backend
