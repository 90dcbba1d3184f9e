#ifndef NFORM_BACKENDS_CPU_CODEGEN_H
#define NFORM_BACKENDS_CPU_CODEGEN_H

#include "nform/Finding.h"
#include "nform/Options.h"

namespace nform::backend {

/// LLVM or the linker crashed, or passed the budget. It decides nothing about
/// the input.
class ToolFailure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

enum class CodeFormat { LlvmIr, Object, SharedLibrary };

/// `void entry(const char *arguments, char *results)`. Each holds the scalars
/// of the LLVM values, descriptors and vectors spread out, with no padding.
constexpr StringLiteral entrySymbol = "nform.entry";
/// Two `uint64_t`: the bytes that the entry reads, and those that it writes.
constexpr StringLiteral entrySizesSymbol = "nform.entry.sizes";

struct CodegenOptions {
  /// Only `fma` and `reassociate` let LLVM change a float result.
  Options options;
  /// A processor of the host's architecture, by LLVM's name. Empty for the
  /// host.
  std::string cpu;
  /// Whether compile time counts for more than speed.
  bool quick = false;
  /// If not empty, only an entry that calls this function is exported.
  std::string entryFunction;
};

/// What tile sizes depend on.
struct Processor {
  int64_t vectorBits, vectorRegisters;
  /// The data caches of one core, in bytes.
  int64_t level1, level2;
};

/// Describes a processor by LLVM's name, or the host if that is empty. Throws
/// an InputError if the name is unknown.
Processor describeProcessor(StringRef cpu);

/// Compiles a module that is in the form `llvm`, in a child process. Throws an
/// InputError or a ToolFailure.
std::string generateCode(ModuleOp module, CodeFormat format,
                         const CodegenOptions &options);

} // namespace nform::backend

#endif // NFORM_BACKENDS_CPU_CODEGEN_H
