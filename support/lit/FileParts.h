#ifndef NFORM_SUPPORT_LIT_FILEPARTS_H
#define NFORM_SUPPORT_LIT_FILEPARTS_H

#include "nform/Finding.h"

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
  /// Whether one of those matches `error`, or a note of it.
  bool expects(const Finding &error) const;
};

/// The parts, which together are all of `text`. There is at least one.
std::vector<FilePart> splitAtMarkers(StringRef text);

} // namespace nform

#endif // NFORM_SUPPORT_LIT_FILEPARTS_H
