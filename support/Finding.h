#ifndef NFORM_SUPPORT_FINDING_H
#define NFORM_SUPPORT_FINDING_H

#include "support/LLVM.h"

#include <stdexcept>
#include <string>
#include <vector>

namespace nform {

/// A place in a file. It outlives the IR. A line of 0 means the whole file, and
/// an empty name no file at all.
struct Position {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  Position() = default;
  Position(std::string file, unsigned line = 0, unsigned column = 0)
      : file(std::move(file)), line(line), column(column) {}
  /// The first file position that `loc` holds.
  Position(Location loc);

  bool operator==(const Position &) const = default;
};

enum class Severity { Error, Warning, Note };

/// Something to tell the user, with the notes that back it up.
struct Finding {
  Severity severity = Severity::Error;
  Position position;
  std::string message;
  std::vector<Finding> notes;
  /// A stable name for this kind of finding, such as `stale-handle`, or empty.
  std::string code;

  static Finding error(Position position, const Twine &message) {
    return {Severity::Error, std::move(position), message.str()};
  }
  static Finding warning(Position position, const Twine &message) {
    return {Severity::Warning, std::move(position), message.str()};
  }
  static Finding note(Position position, const Twine &message) {
    return {Severity::Note, std::move(position), message.str()};
  }
  static Finding fromDiagnostic(const Diagnostic &diagnostic);

  Finding &addNote(Position where, const Twine &text) {
    notes.push_back(note(std::move(where), text));
    return *this;
  }

  /// The same finding for MLIR's diagnostic engine.
  Diagnostic toDiagnostic(MLIRContext *context) const;
};

/// Bad input or usage: exit code 2. MLIR is built without exceptions, so never
/// let one unwind through its frames (a pass, a pattern, `walk`).
class InputError : public std::runtime_error {
public:
  explicit InputError(Finding finding)
      : std::runtime_error(finding.message), finding(std::move(finding)) {}
  InputError(Position position, const Twine &message)
      : InputError(Finding::error(std::move(position), message)) {}

  Finding finding;
};

/// "; did you mean 'x'?" for the name nearest to `typed`, or nothing.
std::string suggestName(StringRef typed, ArrayRef<std::string> names);

} // namespace nform

#endif // NFORM_SUPPORT_FINDING_H
