#include "backends/compile/Compile.h"

#include "backends/cpu/Codegen.h"
#include "backends/gpu/Gpu.h"
#include "backends/source/Source.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nform::backend {

static std::string writeCode(ModuleOp lowered, const CompileJob &job,
                             const Product &product) {
  auto forCpu = [&](CodeFormat format) {
    return generateCode(lowered, format,
                        {.options = job.options, .cpu = job.target.cpu});
  };
  auto forGpu = [&](GpuLanguage language) {
    GpuOptions how{job.options};
    if (!product.chip.empty())
      how.chip = product.chip;
    return emitGpuCode(lowered, language, how);
  };
  switch (product.target) {
  case Target::Llvm:
    return forCpu(CodeFormat::LlvmIr);
  case Target::Object:
    return forCpu(CodeFormat::Object);
  case Target::Shared:
    return forCpu(CodeFormat::SharedLibrary);
  case Target::C:
    return emitC(lowered, job.options);
  case Target::Ptx:
    return forGpu(GpuLanguage::Ptx);
  case Target::Cuda:
    return forGpu(GpuLanguage::Cuda);
  case Target::OpenCl:
    break;
  }
  return forGpu(GpuLanguage::OpenCl);
}

Compiled compile(OwningOpRef<ModuleOp> payload, CompileJob job,
                 const Product &product, Report &report) {
  Compilation program(std::move(payload), std::move(job), report);
  if (program.hasFailed())
    return {program.outcome};
  ModuleOp module = program.latest();
  std::string header;
  // A schedule that lowers to LLVM keeps the interface, but not its types.
  if (product.withHeader)
    header = emitHeader(
        module.getOps<func::FuncOp>().empty() ? *program.original : module);
  bool makesCode = !program.job.stopAt;
  program.lower(module,
                {.threads = program.job.target.threads,
                 .keepsStructure = makesCode && product.target == Target::C});
  if (program.hasFailed())
    return {program.outcome};
  std::string code = makesCode ? writeCode(module, program.job, product) : "";
  return {program.outcome,
          std::move(program.scheduled ? program.scheduled : program.original),
          std::move(code), std::move(header)};
}

} // namespace nform::backend
