#ifndef NFORM_FINDING_H
#define NFORM_FINDING_H

#include "nform/LLVM.h"

#include "llvm/Support/Error.h"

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

  /// The same place for MLIR.
  Location toLocation(MLIRContext *context) const;

  bool operator==(const Position &other) const {
    return line == other.line && column == other.column && file == other.file;
  }
  bool operator!=(const Position &other) const { return !(*this == other); }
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

/// An `llvm::Error` that is a mistake in the caller's input, with its place.
class FindingError : public llvm::ErrorInfo<FindingError> {
public:
  explicit FindingError(Finding finding) : finding(std::move(finding)) {}
  void log(raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override {
    return std::make_error_code(std::errc::invalid_argument);
  }

  Finding finding;
  static char ID;
};

/// How a check or a command ended.
enum class Outcome {
  Proved,
  /// Nothing was found, and no proof was asked for.
  Passed,
  Refuted,
  Unknown,
  BadInput,
};

/// The outcome of two checks together: the worse one.
Outcome combine(Outcome a, Outcome b);

/// `proved`, `passed`, `refuted` or `unknown`. Bad input decides nothing, so it
/// is `unknown`.
StringRef verdictName(Outcome outcome);

} // namespace nform

#endif // NFORM_FINDING_H
