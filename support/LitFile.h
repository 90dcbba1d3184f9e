#ifndef NFORM_SUPPORT_LITFILE_H
#define NFORM_SUPPORT_LITFILE_H

#include "support/LLVM.h"

#include <string>
#include <vector>

/// What the comments of a lit test say. No command in one is ever run.
namespace nform {

/// The text between two `// -----` lines.
struct FilePart {
  /// Where it starts, from 1. That is the line of its marker, if it has one.
  unsigned line;
  StringRef text;

  /// The text, after enough empty lines to keep its line numbers.
  std::string inPlace() const {
    return std::string(line - 1, '\n') + text.str();
  }
  /// Whether it holds only comments.
  bool isBlank() const;
  /// Whether it has an `expected-error` for `-verify-diagnostics`.
  bool expectsError() const { return text.contains("expected-error"); }
};

/// The parts, which together are all of `text`. There is at least one.
std::vector<FilePart> splitAtMarkers(StringRef text);

/// A `RUN:` line that gives the file itself to a program like `mlir-opt`.
struct RunLine {
  unsigned line;
  /// Its passes, and those of the like programs that it pipes to. May be empty.
  std::string pipeline;
  bool splitsFile = false;
  bool allowsUnregistered = false;
};

std::vector<RunLine> readRunLines(StringRef text);

/// `name{options}` for the flag `--name=options`.
std::string passOfFlag(StringRef flag);

} // namespace nform

#endif // NFORM_SUPPORT_LITFILE_H
