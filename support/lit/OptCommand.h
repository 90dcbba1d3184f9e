#ifndef NFORM_SUPPORT_LIT_OPTCOMMAND_H
#define NFORM_SUPPORT_LIT_OPTCOMMAND_H

#include "nform/LLVM.h"

#include <string>
#include <vector>

namespace nform::lit {

/// What the arguments of a program like `mlir-opt` say.
struct OptCommand {
  /// `path` is that of the test, for `%s` and `%S` in the options of passes.
  OptCommand(ArrayRef<std::string> arguments, StringRef path);

  /// Each is a pass or a pipeline, to be run on the top module.
  std::vector<std::string> passes;
  /// The words that are no flags.
  std::vector<std::string> operands;
  std::string output = "-";
  bool splitsFile = false, allowsUnregistered = false;
  /// Why `passes` may not be all that it does to the IR, or empty.
  std::string problem;

private:
  void addPass(StringRef pass, StringRef path);
};

/// `name{options}` for the flag `--name=options`.
std::string passOfFlag(StringRef flag);

/// One pipeline that runs each of `passes` on the top module.
std::string joinPasses(ArrayRef<std::string> passes);

} // namespace nform::lit

#endif // NFORM_SUPPORT_LIT_OPTCOMMAND_H
