#ifndef NFORM_BACKENDS_COMPILE_COMPILE_H
#define NFORM_BACKENDS_COMPILE_COMPILE_H

#include "backends/compile/Compilation.h"

namespace nform::backend {

enum class Target { Llvm, Object, Shared, C, Ptx, Cuda, OpenCl };

/// What is to be written.
struct Product {
  /// It must suit the device of the job.
  Target target = Target::Llvm;
  /// For PTX, the oldest GPU that is to run it. Empty for the default.
  std::string chip;
  bool withHeader = false;
};

struct [[nodiscard]] Compiled {
  Outcome outcome;
  /// Null if a step failed or is wrong. Then there is no code either.
  OwningOpRef<ModuleOp> lowered;
  /// Empty under `stopAt`.
  std::string code;
  std::string header;
};

/// Schedules and lowers `payload`, and writes its code. Throws an InputError,
/// or a ToolFailure if LLVM or the linker fails.
Compiled compile(OwningOpRef<ModuleOp> payload, CompileJob job,
                 const Product &product, Report &report);

} // namespace nform::backend

#endif // NFORM_BACKENDS_COMPILE_COMPILE_H
