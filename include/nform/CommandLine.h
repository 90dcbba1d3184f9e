#ifndef NFORM_COMMANDLINE_H
#define NFORM_COMMANDLINE_H

#include "mlir/IR/DialectRegistry.h"

#include <string>
#include <vector>

/// The command line inside a program of your own: the CMake target
/// `nform::cli`.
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

} // namespace nform::api

#endif // NFORM_COMMANDLINE_H
