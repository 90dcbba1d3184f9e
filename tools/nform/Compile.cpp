#include "backends/compile/Compile.h"

#include "support/Files.h"
#include "tools/nform/CompileFlags.h"

namespace nform::cli {

static backend::Target chooseTarget(Invocation &invocation) {
  // In the order of backend::Target.
  std::vector<std::string> names = {"llvm", "object", "shared", "c",
                                    "ptx",  "cuda",   "opencl"};
  std::string target = invocation.choice("--target", names);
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
  return static_cast<backend::Target>(llvm::find(names, target) -
                                      names.begin());
}

static Outcome compileProgram(Invocation &invocation) {
  backend::Product product{chooseTarget(invocation), invocation.value("--gpu"),
                           invocation.has("--header")};
  OwningOpRef<ModuleOp> payload;
  backend::CompileJob job = readCompileJob(invocation, payload);
  backend::Compiled result = backend::compile(
      std::move(payload), std::move(job), product, invocation.report);
  if (!result.lowered)
    return withoutCode(invocation, result.outcome);
  if (invocation.has("--stop-at"))
    invocation.emit(*result.lowered);
  else
    invocation.emit(result.code);
  if (product.withHeader)
    writeFile(invocation.value("--header"), result.header);
  return result.outcome;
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
