// Kernels to PTX, by LLVM's own back end.

#include "backends/cpu/Codegen.h"
#include "backends/cpu/Optimize.h"
#include "backends/gpu/Kernels.h"
#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"
#include "support/InputError.h"
#include "support/Isolate.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

namespace nform::backend {
using steps::BuilderAt;

constexpr StringLiteral ptxTriple = "nvptx64-nvidia-cuda";

static const llvm::Target &ptxTarget() {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(llvm::Triple(ptxTriple), problem);
  if (!target)
    throw ToolFailure("this build of LLVM cannot write PTX: " + problem);
  return *target;
}

static std::vector<std::string> knownChips() {
  std::unique_ptr<llvm::MCSubtargetInfo> generic(
      ptxTarget().createMCSubtargetInfo(llvm::Triple(ptxTriple), "", ""));
  std::vector<std::string> names;
  for (const auto &chip : generic->getAllProcessorDescriptions())
    names.emplace_back(chip.Key);
  return names;
}

std::string chipFor(unsigned capability) {
  std::vector<std::string> chips = knownChips();
  while (capability &&
         !llvm::is_contained(chips, "sm_" + std::to_string(capability)))
    --capability;
  return "sm_" + std::to_string(capability);
}

/// Calls the C library's function on each lane, in at least single precision.
static Value callOnLanes(BuilderAt &b, StringRef name, ValueRange operands) {
  Type type = operands.front().getType();
  if (auto vector = dyn_cast<VectorType>(type)) {
    SmallVector<Value> lanes;
    steps::forEachPosition(vector.getShape(), [&](ArrayRef<int64_t> position) {
      lanes.push_back(callOnLanes(
          b, name, llvm::map_to_vector(operands, [&](Value operand) -> Value {
            return vector::ExtractOp::create(b, operand, position);
          })));
    });
    return vector::FromElementsOp::create(b, vector, lanes);
  }
  if (type.getIntOrFloatBitWidth() >= 32)
    return b
        .callExternal((name + (type.isF32() ? "f" : "")).str(), type, operands)
        .getResult(0);
  return arith::TruncFOp::create(
      b, type,
      callOnLanes(b, name, llvm::map_to_vector(operands, [&](Value x) -> Value {
                    return arith::ExtFOp::create(b, b.getF32Type(), x);
                  })));
}

/// PTX has only approximate instructions for these.
static void callLibrary(ModuleOp device) {
  device.walk([](Operation *op) {
    if (!isTranscendental(op) && !isa<arith::RemFOp>(op))
      return;
    BuilderAt b(op);
    SmallVector<StringRef> names = {op->getName().stripDialect()};
    if (isa<math::SincosOp>(op))
      names = {"sin", "cos"};
    else if (isa<math::PowFOp, arith::RemFOp>(op))
      names = {isa<math::PowFOp>(op) ? "pow" : "fmod"};
    steps::replaceOp(op, llvm::map_to_vector(names, [&](StringRef name) {
                       return callOnLanes(b, name, op->getOperands());
                     }));
  });
}

static void trapOnAssertions(ModuleOp device) {
  for (cf::AssertOp check : steps::collect<cf::AssertOp>(device)) {
    BuilderAt b(check);
    Value fails =
        arith::XOrIOp::create(b, check.getArg(), b.integer(b.getI1Type(), -1));
    b.when(fails, Value(), [&] {
      b.callExternal(trapFunction, {}, {});
      return Value();
    });
    check.erase();
  }
}

/// NVIDIA's math library, from the toolkit that the environment names or else
/// from a usual place. Empty if there is none.
static std::string findLibdevice() {
  std::vector<std::string> roots = {"/usr/local/cuda/nvvm", "/opt/cuda/nvvm",
                                    "/usr/lib/nvidia-cuda-toolkit"};
  for (const char *variable : {"CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"})
    if (const char *root = getenv(variable))
      roots = {root + std::string("/nvvm")};
  for (const std::string &root : roots)
    if (std::string path = root + "/libdevice/libdevice.10.bc";
        llvm::sys::fs::exists(path))
      return path;
  return "";
}

/// Adds the function that the driver calls. It takes the kernel's parameters,
/// and gives its body the indices and whole descriptors.
static void addEntry(llvm::Module &module, const Kernel &kernel) {
  llvm::Function *body = module.getFunction(kernel.name);
  body->setName(kernel.name + ".body");
  body->addFnAttr(llvm::Attribute::AlwaysInline);
  llvm::IRBuilder<> builder(module.getContext());

  // The arguments of the body; the parameters go to `places`.
  SmallVector<llvm::Value *> arguments(launchArguments);
  SmallVector<size_t> places;
  SmallVector<llvm::Type *> types;
  auto add = [&](int64_t known) {
    if (ShapedType::isDynamic(known)) {
      places.push_back(arguments.size());
      types.push_back(body->getArg(arguments.size())->getType());
    }
    arguments.push_back(builder.getInt64(known));
  };
  for (Type type : kernel.type.getInputs().drop_front(launchArguments)) {
    auto buffer = dyn_cast<MemRefType>(type);
    if (buffer)
      arguments.push_back(llvm::PoisonValue::get(builder.getPtrTy()));
    add(ShapedType::kDynamic);
    if (!buffer)
      continue;
    auto [strides, offset] = buffer.getStridesAndOffset();
    add(offset);
    llvm::for_each(buffer.getShape(), add);
    llvm::for_each(strides, add);
  }
  llvm::Function *entry = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), types, false),
      llvm::GlobalValue::ExternalLinkage, kernel.name, module);
  entry->setCallingConv(llvm::CallingConv::PTX_Kernel);
  if (kernel.threads())
    entry->addFnAttr("nvvm.reqntid", formatv("{0},{1},{2}", kernel.sizes[3],
                                             kernel.sizes[4], kernel.sizes[5])
                                         .str());
  if (int64_t blocks = kernel.residentBlocks(); blocks > 1)
    entry->addFnAttr("nvvm.minctasm", std::to_string(blocks));
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", entry));
  for (auto [place, parameter, value] :
       llvm::zip_equal(places, kernel.parameters, entry->args())) {
    arguments[place] = &value;
    if (parameter.isExclusive)
      value.addAttr(llvm::Attribute::NoAlias);
    if (parameter.isReadOnly)
      value.addAttr(llvm::Attribute::ReadOnly);
  }
  for (unsigned id : llvm::seq(launchArguments)) {
    std::string name = formatv("llvm.nvvm.read.ptx.sreg.{0}.{1}",
                               id < 3 ? "ctaid" : "tid", "xyz"[id % 3]);
    arguments[id] =
        builder.CreateZExt(builder.CreateCall(module.getOrInsertFunction(
                               name, builder.getInt32Ty())),
                           builder.getInt64Ty());
  }
  builder.CreateCall(body, arguments);
  builder.CreateRetVoid();
}

/// Gives barriers, workgroup memory and library calls their meaning in PTX.
static void retarget(llvm::Module &module) {
  constexpr unsigned sharedSpace = 3;
  for (llvm::GlobalVariable *old :
       llvm::to_vector(llvm::make_pointer_range(module.globals()))) {
    auto *shared = new llvm::GlobalVariable(
        module, old->getValueType(), false, llvm::GlobalValue::InternalLinkage,
        llvm::UndefValue::get(old->getValueType()), "", nullptr,
        llvm::GlobalValue::NotThreadLocal, sharedSpace);
    shared->setAlignment(old->getAlign());
    shared->takeName(old);
    old->replaceAllUsesWith(
        llvm::ConstantExpr::getAddrSpaceCast(shared, old->getType()));
    old->eraseFromParent();
  }
  if (llvm::Function *barrier = module.getFunction(barrierFunction)) {
    llvm::IRBuilder<> builder(
        llvm::BasicBlock::Create(module.getContext(), "", barrier));
    builder.CreateCall(
        module.getOrInsertFunction("llvm.nvvm.barrier.cta.sync.aligned.all",
                                   builder.getVoidTy(), builder.getInt32Ty()),
        builder.getInt32(0));
    builder.CreateRetVoid();
  }
  if (llvm::Function *trap = module.getFunction(trapFunction)) {
    llvm::IRBuilder<> builder(
        llvm::BasicBlock::Create(module.getContext(), "", trap));
    builder.CreateIntrinsic(llvm::Intrinsic::trap, {});
    builder.CreateUnreachable();
  }
  for (llvm::Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic())
      function.setName("__nv_" + function.getName());
}

/// Empty if LLVM cannot do it.
static std::string compileToPtx(const GpuProgram &program,
                                const Options &options,
                                llvm::TargetMachine &machine,
                                StringRef libdevice) {
  registerBuiltinDialectTranslation(*program.device.get().getContext());
  registerLLVMDialectTranslation(*program.device.get().getContext());
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(*program.device, context, "nform");
  if (!module)
    return "";
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  retarget(*module);
  for (const Kernel &kernel : program.kernels)
    addEntry(*module, kernel);
  for (llvm::Function &function : *module) {
    if (!function.isDeclaration())
      function.setConvergent();
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (options.mayFuse() && isa<llvm::BinaryOperator>(instruction) &&
          isa<llvm::FPMathOperator>(instruction))
        instruction.setHasAllowContract(true);
  }
  if (!libdevice.empty()) {
    llvm::SMDiagnostic problem;
    auto library = llvm::getLazyIRFileModule(libdevice, problem, context);
    if (!library)
      throw ToolFailure(problem.getMessage().str());
    library->setTargetTriple(module->getTargetTriple());
    library->setDataLayout(module->getDataLayout());
    if (llvm::Linker::linkModules(*module, std::move(library),
                                  llvm::Linker::LinkOnlyNeeded))
      return "";
  }
  for (llvm::Function &function : *module)
    if (!function.isDeclaration() &&
        function.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  optimize(*module, machine, /*quick=*/false);
  SmallString<0> code;
  llvm::raw_svector_ostream os(code);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, os, nullptr,
                                  llvm::CodeGenFileType::AssemblyFile))
    return "";
  passes.run(*module);
  return code.str().str();
}

std::string emitPtx(GpuProgram &program, const Options &options,
                    StringRef chip) {
  if (std::vector<std::string> chips = knownChips();
      !llvm::is_contained(chips, chip))
    throw InputError({},
                     "unknown GPU '" + chip + "'" + suggestName(chip, chips));
  std::string header = "// Generated by nform.\n", libdevice;
  for (const Kernel &kernel : program.kernels)
    header += kernel.describe();
  // Complex ops become transcendental functions.
  LoweringOptions how{.options = options, .threads = false, .forGpu = true};
  if (failed(steps::lowerComplex(*program.device, how)))
    throw ToolFailure("cannot lower the kernels' complex numbers");
  callLibrary(*program.device);
  for (func::CallOp call : steps::collect<func::CallOp>(*program.device)) {
    if (call.getCallee() == barrierFunction || !libdevice.empty())
      continue;
    libdevice = findLibdevice();
    if (libdevice.empty())
      throw InputError(call.getLoc(),
                       "PTX for '" + call.getCallee() +
                           "' needs the CUDA Toolkit's libdevice; install the "
                           "toolkit, or set CUDA_ROOT to its folder");
  }
  trapOnAssertions(*program.device);
  // Older GPUs have no `fma` on bf16.
  if (chip.compare_numeric("sm_80") < 0)
    steps::expandHalfFma(*program.device);
  lowerOrThrow(*program.device, how);

  llvm::TargetOptions strict;
  strict.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  std::unique_ptr<llvm::TargetMachine> machine(ptxTarget().createTargetMachine(
      llvm::Triple(ptxTriple), chip, "", strict, std::nullopt, std::nullopt,
      llvm::CodeGenOptLevel::Aggressive));
  auto child = callIsolated(options.budget, [&] {
    return compileToPtx(program, options, *machine, libdevice);
  });
  if (!child.value)
    throw ToolFailure("LLVM " + child.describe());
  if (child.value->empty())
    throw ToolFailure("LLVM cannot write these kernels as PTX");
  return header + *child.value;
}

} // namespace nform::backend
