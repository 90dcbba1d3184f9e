#include "nform/Finding.h"

#include "support/Report.h"

namespace nform {

Position::Position(Location loc) {
  if (auto found = loc->findInstanceOf<FileLineColRange>())
    *this = Position(found.getFilename().str(), found.getStartLine(),
                     found.getStartColumn());
}

Location Position::toLocation(MLIRContext *context) const {
  if (file.empty())
    return UnknownLoc::get(context);
  return FileLineColLoc::get(context, file, line, column);
}

char FindingError::ID;

void FindingError::log(raw_ostream &os) const {
  Report{{finding}}.printText(os);
}

Finding Finding::fromDiagnostic(const Diagnostic &diagnostic) {
  Finding finding = note(diagnostic.getLocation(), diagnostic.str());
  if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
    finding.severity = Severity::Error;
  if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
    finding.severity = Severity::Warning;
  for (const Diagnostic &attached : diagnostic.getNotes())
    finding.notes.push_back(fromDiagnostic(attached));
  return finding;
}

Diagnostic Finding::toDiagnostic(MLIRContext *context) const {
  Diagnostic diagnostic(position.toLocation(context),
                        severity == Severity::Error ? DiagnosticSeverity::Error
                        : severity == Severity::Warning
                            ? DiagnosticSeverity::Warning
                            : DiagnosticSeverity::Remark);
  diagnostic << Twine(message);
  for (const Finding &attached : notes)
    diagnostic.attachNote(attached.position.toLocation(context))
        << Twine(attached.message);
  return diagnostic;
}

void throwIfError(llvm::Error error) {
  std::optional<Finding> found;
  llvm::handleAllErrors(std::move(error), [&](const FindingError &mistake) {
    found = mistake.finding;
  });
  if (found)
    throw InputError(*found);
}

std::string suggestName(StringRef typed, ArrayRef<std::string> names) {
  auto distance = [&](StringRef name) {
    return name.edit_distance_insensitive(typed);
  };
  const std::string *nearest =
      llvm::min_element(names, [&](StringRef a, StringRef b) {
        return distance(a) < distance(b);
      });
  if (nearest == names.end() ||
      distance(*nearest) >= std::max(typed.size(), nearest->size()))
    return "";
  return "; did you mean '" + *nearest + "'?";
}

} // namespace nform
