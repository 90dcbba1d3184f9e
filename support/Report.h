#ifndef NFORM_SUPPORT_REPORT_H
#define NFORM_SUPPORT_REPORT_H

#include "support/InputError.h"

#include "llvm/Support/JSON.h"

namespace nform {

/// Everything that a command has to say, to be printed in one format.
struct Report {
  std::vector<Finding> findings;
  std::vector<std::string> assumptions;
  /// Further top-level fields of the JSON form.
  llvm::json::Object fields;

  void add(Finding finding) { findings.push_back(std::move(finding)); }
  /// Lists an assumption, once.
  void assume(const std::string &assumption);

  /// Prints `file:line:column: severity: message` lines.
  void printText(raw_ostream &os) const;
  void printJson(raw_ostream &os, Outcome outcome) const;
  /// A finding that is in no file is put in the first of `inputs`.
  void printSarif(raw_ostream &os, Outcome outcome,
                  ArrayRef<std::string> inputs = {}) const;
};

/// The text without the codes that a terminal would obey.
std::string harmless(StringRef text);

/// A JSON string for any bytes: those that are not UTF-8 are replaced.
llvm::json::Value jsonText(StringRef text);

} // namespace nform

#endif // NFORM_SUPPORT_REPORT_H
