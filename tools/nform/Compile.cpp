#include "backends/cpu/Codegen.h"
#include "backends/gpu/Gpu.h"
#include "backends/source/Source.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "tools/nform/Program.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nform::cli {

static std::string chooseTarget(Invocation &invocation) {
  std::string target = invocation.choice(
      "--target", {"llvm", "object", "shared", "c", "ptx", "cuda", "opencl"});
  bool forGpu = scheduleTargetOf(invocation).device == "gpu";
  if (forGpu && (invocation.has("--cpu") || invocation.has("--serial")))
    throw InputError({}, "--cpu and --serial are not for --target " + target);
  if (invocation.has("--gpu") && target != "ptx")
    throw InputError({}, "--gpu needs --target ptx");
  if (invocation.has("--header") && forGpu && target != "cuda")
    throw InputError({}, "--target " + target +
                             " has no host code, and so no header");
  if ((target == "object" || target == "shared") &&
      !invocation.has("--stop-at") && invocation.value("-o", "-") == "-" &&
      (llvm::outs().is_displayed() ||
       invocation.value("--format", "text") != "text"))
    throw InputError({},
                     "--target " + target + " is binary, and needs -o FILE");
  return target;
}

static std::string makeProduct(Invocation &invocation, ModuleOp lowered,
                               StringRef target) {
  using backend::CodeFormat;
  if (target == "c")
    return backend::emitC(lowered, invocation.options);
  if (scheduleTargetOf(invocation).device == "gpu") {
    using backend::GpuLanguage;
    backend::GpuOptions how{invocation.options};
    how.chip = invocation.value("--gpu", how.chip);
    return backend::emitGpuCode(lowered,
                                target == "ptx"    ? GpuLanguage::Ptx
                                : target == "cuda" ? GpuLanguage::Cuda
                                                   : GpuLanguage::OpenCl,
                                how);
  }
  return backend::generateCode(
      lowered,
      target == "llvm"     ? CodeFormat::LlvmIr
      : target == "object" ? CodeFormat::Object
                           : CodeFormat::SharedLibrary,
      {.options = invocation.options, .cpu = invocation.value("--cpu")});
}

static Outcome compileProgram(Invocation &invocation) {
  std::string target = chooseTarget(invocation), header;
  Program program(invocation);
  if (program.hasFailed())
    return program.outcome;
  ModuleOp module = program.latest();
  // A schedule that lowers to LLVM keeps the interface, but not its types.
  if (invocation.has("--header"))
    header = backend::emitHeader(
        module.getOps<func::FuncOp>().empty() ? *program.original : module);
  program.lower(module, {.threads = !invocation.has("--serial"),
                         .keepsStructure =
                             target == "c" && !invocation.has("--stop-at")});
  if (program.hasFailed())
    return program.outcome;
  if (invocation.has("--stop-at"))
    invocation.emit(module);
  else
    invocation.emit(makeProduct(invocation, module, target));
  if (invocation.has("--header"))
    writeFile(invocation.value("--header"), header);
  return program.outcome;
}

static const CommandRegistration compileCommand(
    {"compile", "FILE [--target TARGET] [--schedule S] [-o FILE]",
     "Compile for the CPU or a GPU", 1, 1,
     programFlags(
         {{"--target", "TARGET",
           "llvm (the default), object, shared, c, ptx, cuda or opencl"},
          {"--header", "FILE", "Also write a C header"},
          {"--cpu", "NAME", "Compile for this processor (default: this one)"},
          {"--gpu", "NAME",
           "Write PTX for this GPU and later ones (default sm_80)"},
          {"--serial", "", "Run parallel loops in order, with no OpenMP"}}),
     [](Invocation &invocation) {
       return catchToolFailure(invocation, compileProgram);
     }});

} // namespace nform::cli
