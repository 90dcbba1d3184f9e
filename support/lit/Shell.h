#ifndef NFORM_SUPPORT_LIT_SHELL_H
#define NFORM_SUPPORT_LIT_SHELL_H

#include "nform/LLVM.h"

#include <optional>
#include <string>
#include <vector>

namespace nform::lit {

/// A program and its arguments, between two of the shell's operators.
struct ShellCommand {
  /// Without their quotes. There is at least one.
  std::vector<std::string> words;
  /// The files after `<`, and after `>` or `>>`. Empty if there is none.
  std::string input, output;
  bool appends = false;
  /// Whether a `|` follows it.
  bool isPiped = false;
};

/// The commands of a line of lit's shell, in order, whichever of `|`, `;`, `&`,
/// `&&` and `||` joins them. Nothing if the line is malformed.
std::optional<std::vector<ShellCommand>> parseShell(StringRef line);

} // namespace nform::lit

#endif // NFORM_SUPPORT_LIT_SHELL_H
