#include "backends/cpu/Codegen.h"

#include "backends/Toolchain.h"
#include "backends/cpu/Optimize.h"
#include "backends/cpu/Vectorizable.h"
#include "lowering/Lower.h"
#include "support/InputError.h"
#include "support/Isolate.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <unistd.h>

namespace nform::backend {

static std::unique_ptr<llvm::TargetMachine>
makeTargetMachine(const CodegenOptions &options) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string problem, cpu = options.cpu, features;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    throw ToolFailure(problem);
  if (cpu.empty() || cpu == "native") {
    cpu = llvm::sys::getHostCPUName();
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      features += (feature.second ? "+" : "-") + feature.first().str() + ",";
  } else {
    std::unique_ptr<llvm::MCSubtargetInfo> generic(
        target->createMCSubtargetInfo(triple, "", ""));
    std::vector<std::string> names;
    for (const auto &processor : generic->getAllProcessorDescriptions())
      names.emplace_back(processor.Key);
    if (!llvm::is_contained(names, cpu))
      throw InputError({},
                       "unknown CPU '" + cpu + "'" + suggestName(cpu, names));
  }
  // The conversions to bf16 that these bring flush subnormal numbers to zero.
  if (triple.isX86())
    features += "-avx512bf16,-avxneconvert";
  llvm::TargetOptions strict;
  strict.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, cpu, StringRef(features).rtrim(','), strict, llvm::Reloc::PIC_,
      std::nullopt,
      options.quick ? llvm::CodeGenOptLevel::Less
                    : llvm::CodeGenOptLevel::Aggressive));
}

Processor describeProcessor(StringRef cpu) {
  std::unique_ptr<llvm::TargetMachine> machine =
      makeTargetMachine({.cpu = cpu.str()});
  auto has = [&](StringRef feature) {
    return machine->getTargetTriple().isX86() &&
           machine->getMCSubtargetInfo()->checkFeatures(feature);
  };
  // LLVM does not know the caches, so these are the least of each family.
  Processor processor{
      128, machine->getTargetTriple().isX86() ? 16 : 32, 32 << 10,
      machine->getTargetCPU().starts_with("znver") ? 512 << 10 : 256 << 10};
  if (has("+avx512f"))
    processor = {512, 32, 32 << 10, 1 << 20};
  else if (has("+avx"))
    processor.vectorBits = 256;
  if (cpu.empty() || cpu == "native")
    for (auto [size, name] :
         {std::pair(&processor.level1, _SC_LEVEL1_DCACHE_SIZE),
          {&processor.level2, _SC_LEVEL2_CACHE_SIZE}})
      if (int64_t found = sysconf(name); found > 0)
        *size = found;
  return processor;
}

namespace {
/// Moves values of any LLVM type to or from a run of bytes, scalar by scalar.
class FlatStream {
public:
  FlatStream(llvm::IRBuilder<> &builder, llvm::Value *start)
      : builder(builder), start(start) {}

  llvm::Value *read(llvm::Type *type) {
    if (!isComposite(type))
      return builder.CreateAlignedLoad(type, next(type), llvm::Align(1));
    llvm::Value *whole = llvm::PoisonValue::get(type);
    for (unsigned i : llvm::seq(partsOf(type))) {
      llvm::Value *part =
          read(llvm::GetElementPtrInst::getTypeAtIndex(type, i));
      whole = type->isVectorTy() ? builder.CreateInsertElement(whole, part, i)
                                 : builder.CreateInsertValue(whole, part, i);
    }
    return whole;
  }

  void write(llvm::Value *value) {
    llvm::Type *type = value->getType();
    if (!isComposite(type))
      builder.CreateAlignedStore(value, next(type), llvm::Align(1));
    for (unsigned i : llvm::seq(partsOf(type)))
      write(type->isVectorTy() ? builder.CreateExtractElement(value, i)
                               : builder.CreateExtractValue(value, i));
  }

  uint64_t size = 0;

private:
  static bool isComposite(llvm::Type *type) {
    return type->isVectorTy() || type->isAggregateType();
  }
  static unsigned partsOf(llvm::Type *type) {
    if (auto *vector = dyn_cast<llvm::FixedVectorType>(type))
      return vector->getNumElements();
    return type->isArrayTy()    ? type->getArrayNumElements()
           : type->isStructTy() ? type->getStructNumElements()
                                : 0;
  }
  llvm::Value *next(llvm::Type *type) {
    uint64_t offset = size;
    size += builder.GetInsertBlock()->getDataLayout().getTypeAllocSize(type);
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), start, offset);
  }

  llvm::IRBuilder<> &builder;
  llvm::Value *start;
};
} // namespace

static void exportOnlyEntry(llvm::Module &module, StringRef name) {
  llvm::Function *callee = module.getFunction(name);
  if (!callee || callee->isDeclaration())
    throw InputError({}, "there is no function @" + name + " left to run");
  for (llvm::GlobalValue &global : module.global_values())
    if (!global.isDeclaration() && !global.getName().starts_with("llvm."))
      global.setLinkage(llvm::GlobalValue::InternalLinkage);

  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type *pointer = builder.getPtrTy();
  llvm::Function *entry = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      llvm::GlobalValue::ExternalLinkage, entrySymbol, module);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", entry));
  FlatStream in(builder, entry->getArg(0)), out(builder, entry->getArg(1));
  SmallVector<llvm::Value *> arguments;
  for (llvm::Type *type : callee->getFunctionType()->params())
    arguments.push_back(in.read(type));
  llvm::Value *results = builder.CreateCall(callee, arguments);
  if (!results->getType()->isVoidTy())
    out.write(results);
  builder.CreateRetVoid();

  llvm::Constant *sizes = llvm::ConstantDataArray::get(
      module.getContext(), ArrayRef<uint64_t>{in.size, out.size});
  cast<llvm::GlobalVariable>(
      module.getOrInsertGlobal(entrySizesSymbol, sizes->getType()))
      ->setInitializer(sizes);
}

/// Hides private functions. One that is named like a function of the C library
/// gets out of its way, or `math.exp` in `@exp` would call itself.
static void hideFunctions(ModuleOp source, llvm::Module &module) {
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  for (auto original : source.getOps<FunctionOpInterface>()) {
    llvm::Function *function = module.getFunction(original.getName());
    if (!function || function->isDeclaration())
      continue;
    llvm::LibFunc known{};
    bool clashes = library.getLibFunc(function->getName(), known);
    if (clashes)
      function->setName(original.getName() + ".body");
    if (clashes || SymbolTable::getSymbolVisibility(original) !=
                       SymbolTable::Visibility::Public)
      function->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  for (llvm::Function &function : module)
    if (StringRef name = function.getName(); name.consume_front(libraryPrefix))
      function.setName(name.str());
  if (llvm::Function *fault = module.getFunction(faultFunction))
    fault->setDoesNotReturn();
}

static void addFastMathFlags(llvm::Function &function, const Options &options) {
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction);
    llvm::Intrinsic::ID id = call ? call->getIntrinsicID() : 0;
    unsigned opcode = instruction.getOpcode();
    if (opcode != llvm::Instruction::FAdd &&
        opcode != llvm::Instruction::FSub &&
        opcode != llvm::Instruction::FMul &&
        id != llvm::Intrinsic::vector_reduce_fadd &&
        id != llvm::Intrinsic::vector_reduce_fmul)
      continue;
    if (options.mayFuse())
      instruction.setHasAllowContract(true);
    if (options.mayReassociate())
      instruction.setHasAllowReassoc(true);
  }
}

static std::string compileInProcess(ModuleOp source, bool asText,
                                    llvm::TargetMachine &machine,
                                    const CodegenOptions &options) {
  MLIRContext &context = *source.getContext();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  registerOpenMPDialectTranslation(context);
  source->setAttr("llvm.target_triple",
                  StringAttr::get(&context, machine.getTargetTriple().str()));
  source->setAttr(
      "llvm.data_layout",
      StringAttr::get(&context,
                      machine.createDataLayout().getStringRepresentation()));
  std::optional<Finding> problem;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!problem)
      problem = Finding::fromDiagnostic(diagnostic);
    return success();
  });
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(source, llvmContext, "nform");
  if (!module)
    throw InputError(problem.value_or(Finding::error({}, "cannot translate")));

  if (!options.entryFunction.empty())
    exportOnlyEntry(*module, options.entryFunction);
  hideFunctions(source, *module);
  for (llvm::Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", machine.getTargetCPU());
    function.addFnAttr("target-features", machine.getTargetFeatureString());
    // A large frame must hit the stack's guard page, not jump over it.
    function.addFnAttr("probe-stack", "inline-asm");
    addFastMathFlags(function, options.options);
    inlineTranscendentals(
        function, !machine.getTargetTriple().isX86() ||
                      machine.getMCSubtargetInfo()->checkFeatures("+fma"));
    markLaneAccesses(function);
  }
  optimize(*module, machine, options.quick);
  if (asText)
    shieldFromOptimizer(*module);

  SmallString<0> code;
  llvm::raw_svector_ostream os(code);
  llvm::legacy::PassManager passes;
  if (asText)
    os << *module;
  else if (machine.addPassesToEmitFile(passes, os, nullptr,
                                       llvm::CodeGenFileType::ObjectFile))
    throw ToolFailure("LLVM cannot write object files for this machine");
  passes.run(*module);
  return code.str().str();
}

static std::string linkSharedLibrary(StringRef object, const Budget &budget) {
  std::string driver = NFORM_LLVM_TOOLS "/clang",
              libraries = NFORM_LLVM_LIBRARIES;
  ToolResult linker =
      runTool({driver, "-shared", "/dev/stdin", "-o", "-", "-fuse-ld=lld",
               "--rtlib=compiler-rt", "-Wl,-Bsymbolic", "-Wl,--as-needed",
               "-L" + libraries, "-Wl,-rpath," + libraries, "-lm", "-lomp",
               "-lmlir_c_runner_utils"},
              budget, object);
  if (linker.ending != ProcessResult::Returned)
    throw ToolFailure("cannot link: " + driver + " " + linker.describe());
  return std::move(linker.output);
}

std::string generateCode(ModuleOp module, CodeFormat format,
                         const CodegenOptions &options) {
  std::unique_ptr<llvm::TargetMachine> machine = makeTargetMachine(options);
  auto child = callIsolated(options.options.budget, [&] {
    return compileInProcess(module, format == CodeFormat::LlvmIr, *machine,
                            options);
  });
  if (!child.value)
    throw ToolFailure("LLVM " + child.describe());
  return format == CodeFormat::SharedLibrary
             ? linkSharedLibrary(*child.value, options.options.budget)
             : std::move(*child.value);
}

} // namespace nform::backend
