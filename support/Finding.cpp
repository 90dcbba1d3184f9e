#include "support/Finding.h"

namespace nform {

Position::Position(Location loc) {
  if (auto found = loc->findInstanceOf<FileLineColRange>())
    *this = Position(found.getFilename().str(), found.getStartLine(),
                     found.getStartColumn());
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
  auto locate = [&](const Position &at) -> Location {
    if (at.file.empty())
      return UnknownLoc::get(context);
    return FileLineColLoc::get(context, at.file, at.line, at.column);
  };
  Diagnostic diagnostic(locate(position), severity == Severity::Error
                                              ? DiagnosticSeverity::Error
                                          : severity == Severity::Warning
                                              ? DiagnosticSeverity::Warning
                                              : DiagnosticSeverity::Remark);
  diagnostic << Twine(message);
  for (const Finding &attached : notes)
    diagnostic.attachNote(locate(attached.position)) << Twine(attached.message);
  return diagnostic;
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
