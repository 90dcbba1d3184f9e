#ifndef NFORM_API_H
#define NFORM_API_H

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace mlir {
class PassManager;
} // namespace mlir

/// nform as a library. Options are the words of the command line, such as
/// `{"--fma", "--timeout", "10"}`. Nothing here throws.
namespace nform::api {

using Words = std::vector<std::string>;

enum class Verdict {
  Proved,
  /// Nothing was found, and no proof was asked for.
  Passed,
  Refuted,
  /// Nothing was decided. Bad input gives this too.
  Unknown,
};

/// It does not convert to `bool`, since "not refuted" is not "proved".
struct [[nodiscard]] Result {
  Verdict verdict = Verdict::Unknown;
  /// That of the command line, which is 2 for bad input.
  int exitCode = 3;
  /// What the command line prints on standard output, and on standard error.
  std::string output, messages;
  /// The report, as `--format json` gives it.
  std::string json;
};

/// Runs any command, in a context of its own that also has `dialects`:
/// `run({"certify", "toy.nf"}, dialects)`. It runs in a child process, which
/// a step that crashes or passes a limit may end. So no other thread may be in
/// MLIR or LLVM meanwhile.
Result run(const Words &words,
           const mlir::DialectRegistry &dialects = mlir::DialectRegistry());

/// The `main` of an `nform` program that also knows `dialects`, and the passes
/// that the caller has registered.
int main(int argc, char **argv, const mlir::DialectRegistry &dialects);

/// Adds upstream's dialects and passes, and nform's transform ops and passes.
/// The context of the IR for the functions below must have them.
void registerAll(mlir::DialectRegistry &registry);

/// Decides whether `root`, a module, a function or an op in one, is in `form`.
Result check(mlir::Operation *root, llvm::StringRef form,
             const Words &flags = {});

/// Rewrites `root` to `form`. Unless that passes, the IR is as it was. If it
/// does, pointers into the functions that changed are stale.
Result normalize(mlir::Operation *root, llvm::StringRef form,
                 const Words &flags = {});

/// Proves that `after` computes what `before` does, or finds a witness. The
/// `output` is then the contents of a witness file.
Result verify(mlir::ModuleOp before, mlir::ModuleOp after,
              const Words &flags = {});

/// Makes `manager`, which runs on a module, verify each of its passes. A wrong
/// pass fails with an error. One that is not proved does too, or gets a warning
/// under `--unknown warn`. One past `--prove-until` gets a remark. `--timeout`
/// is for each pass. Emits an error and fails if the flags are malformed.
mlir::LogicalResult verifyEachPass(mlir::PassManager &manager,
                                   const Words &flags = {});

} // namespace nform::api

#endif // NFORM_API_H
