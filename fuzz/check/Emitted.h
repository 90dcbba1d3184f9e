#ifndef NFORM_FUZZ_CHECK_EMITTED_H
#define NFORM_FUZZ_CHECK_EMITTED_H

#include "backends/cpu/Executable.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FileUtilities.h"

namespace nform::fuzz {

/// The command of the Clang that nform was built with.
std::string ownClang();

/// A function as its users get it: written as text, built by their compiler,
/// and called through its C interface.
class EmittedCode {
public:
  enum Language { C, LlvmIr };

  /// `compiler` is a shell command, with its flags. Throws an InputError at
  /// what cannot be written, and a ToolFailure if the compiler fails.
  EmittedCode(func::FuncOp function, Language language,
              const std::string &compiler, const Options &options);

  backend::NativeRun run(ArrayRef<backend::HostValue> arguments,
                         backend::RunOptions how) const;

private:
  SmallString<128> library;
  llvm::FileRemover remover;
  std::optional<backend::Executable> caller;
};

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_EMITTED_H
