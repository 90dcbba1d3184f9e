#include "backends/gpu/Gpu.h"

#include "backends/cpu/Codegen.h"
#include "backends/data/Compare.h"
#include "backends/gpu/Kernels.h"
#include "backends/source/Source.h"
#include "lowering/steps/Building.h"
#include "schedule/gpu/Mapping.h"
#include "support/InputError.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

#include <isl/cpp.h>

namespace nform::backend {

/// Undoes upstream's outlining, for kernels that need nothing of their module.
static void inlineKernels(ModuleOp module) {
  for (gpu::LaunchFuncOp call : steps::collect<gpu::LaunchFuncOp>(module)) {
    auto kernel = module.lookupSymbol<gpu::GPUFuncOp>(call.getKernel());
    if (!kernel || !kernel.getBody().hasOneBlock() || call.getAsyncToken() ||
        !call.getAsyncDependencies().empty() || call.getAsyncObject() ||
        call.hasClusterSize() || call.getDynamicSharedMemorySize() ||
        !steps::collect<func::CallOp, memref::GetGlobalOp>(kernel).empty())
      throw InputError(call.getLoc(),
                       "cannot compile a launch that is asynchronous, or whose "
                       "kernel has branches, calls or globals");
    steps::BuilderAt b(call);
    gpu::KernelDim3 grid = call.getGridSizeOperandValues(),
                    block = call.getBlockSizeOperandValues();
    auto launch = gpu::LaunchOp::create(b, grid.x, grid.y, grid.z, block.x,
                                        block.y, block.z);
    IRMapping mapping;
    mapping.map(kernel.getArguments(), call.getKernelOperands());
    for (Value buffer : kernel.getWorkgroupAttributions())
      mapping.map(buffer, launch.addWorkgroupAttribution(buffer.getType(),
                                                         buffer.getLoc()));
    for (Value buffer : kernel.getPrivateAttributions())
      mapping.map(buffer, launch.addPrivateAttribution(buffer.getType(),
                                                       buffer.getLoc()));
    b.setInsertionPointToStart(&launch.getBody().front());
    for (Operation &op : kernel.front().without_terminator())
      b.clone(op, mapping);
    gpu::TerminatorOp::create(b);
    call.erase();
  }
  for (gpu::GPUModuleOp kernels : steps::collect<gpu::GPUModuleOp>(module))
    kernels.erase();
}

std::vector<Finding>
lowerToLaunches(ModuleOp module, LoweringOptions options,
                function_ref<void(StringRef)> afterMapping) {
  constexpr int64_t threads = 256;
  module.getContext()->getOrLoadDialect<gpu::GPUDialect>();
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!isa<func::FuncOp>(function))
      throw InputError(function.getLoc(), "cannot compile for a GPU a function "
                                          "that is lowered already");
  inlineKernels(module);
  std::vector<Finding> notes;
  auto map = [&](Stage stage, StringRef what,
                 function_ref<void(Workspace &)> edit) {
    options.stopAt = stage;
    lowerOrThrow(module, options);
    Workspace workspace(options.options);
    try {
      edit(workspace);
    } catch (const isl::exception &) {
      throw ToolFailure("the budget ran out while mapping " + what.str());
    }
    if (afterMapping)
      afterMapping(what);
  };
  map(Stage::Bufferized, "foralls and elementwise ops", [&](Workspace &space) {
    if (Refusal refusal = kernels::mapForalls(module))
      throw InputError(*refusal);
    kernels::mapElementwise(module, space, threads);
  });
  map(Stage::Loops, "loops", [&](Workspace &space) {
    notes = kernels::mapLoops(module, space, threads);
  });
  return notes;
}

void checkKernels(ModuleOp module, const Options &options) {
  (void)GpuProgram(module, options);
}

std::string emitGpuCode(ModuleOp module, GpuLanguage language,
                        const GpuOptions &options) {
  GpuProgram program(module, options.options);
  if (language == GpuLanguage::Ptx)
    return emitPtx(program, options.options, options.chip);
  return language == GpuLanguage::Cuda ? emitCuda(program, options.options)
                                       : emitOpenCl(program, options.options);
}

std::vector<Finding> describeLaunches(ModuleOp module) {
  std::vector<Finding> notes;
  for (gpu::LaunchOp launch : steps::collect<gpu::LaunchOp>(module)) {
    auto shape = [](gpu::KernelDim3 sizes) {
      SmallVector<std::string> parts;
      for (Value size : {sizes.x, sizes.y, sizes.z}) {
        std::optional<int64_t> known = getConstantIntValue(size);
        parts.push_back(known ? std::to_string(*known) : "?");
      }
      return llvm::join(parts, " x ");
    };
    notes.push_back(Finding::note(
        launch.getLoc(),
        formatv("kernel {0} has {1} blocks of {2} threads", notes.size(),
                shape(launch.getGridSizeOperandValues()),
                shape(launch.getBlockSizeOperandValues()))));
    notes.back().code = "kernel";
  }
  return notes;
}

std::vector<Finding> findSerialKernels(ModuleOp module) {
  std::vector<Finding> warnings;
  for (gpu::LaunchOp launch : steps::collect<gpu::LaunchOp>(module)) {
    auto isLong = [](LoopLikeOpInterface loop) {
      constexpr uint64_t few = 1024;
      std::optional<APInt> iterations = loop.getStaticTripCount();
      return !iterations || iterations->ugt(few) ||
             loop->getParentOfType<LoopLikeOpInterface>();
    };
    if (!llvm::all_of(launch.getOperands().take_front(launchArguments),
                      isOneInteger) ||
        llvm::none_of(steps::collect<LoopLikeOpInterface>(launch), isLong))
      continue;
    warnings.push_back(Finding::warning(
        launch.getLoc(), "this runs on one thread of the GPU, and is slow; "
                         "--explain says why"));
    warnings.back().code = "one-thread";
  }
  return warnings;
}

bool isTranscendental(Operation *op) {
  return op->getName().getDialectNamespace() == "math" &&
         llvm::is_contained({"acos",  "acosh",  "asin",  "asinh", "atan",
                             "atan2", "atanh",  "cbrt",  "cos",   "cosh",
                             "erf",   "erfc",   "exp",   "exp2",  "expm1",
                             "log",   "log10",  "log1p", "log2",  "powf",
                             "sin",   "sincos", "sinh",  "tan",   "tanh"},
                            op->getName().stripDialect());
}

static bool becomesTranscendental(Operation *op) {
  if (op->getName().getDialectNamespace() == "complex")
    return llvm::is_contained({"angle", "atan2", "cos", "exp", "expm1", "log",
                               "log1p", "pow", "powi", "rsqrt", "sin", "sqrt",
                               "tan", "tanh"},
                              op->getName().stripDialect());
  return isTranscendental(op) || isa<linalg::SoftmaxOp>(op) ||
         op->getName().getStringRef() == "math.fpowi";
}

double transcendentalTolerance(ModuleOp module, Type element) {
  // The most that OpenCL allows any of them, in units in the last place.
  constexpr double places = 16;
  bool hasAny = module
                    .walk([](Operation *op) {
                      return WalkResult(failure(becomesTranscendental(op)));
                    })
                    .wasInterrupted();
  double rootOfEpsilon = roundingTolerance(element);
  return hasAny ? places * rootOfEpsilon * rootOfEpsilon : 0;
}

} // namespace nform::backend
