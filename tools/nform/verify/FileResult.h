#ifndef NFORM_TOOLS_NFORM_VERIFY_FILERESULT_H
#define NFORM_TOOLS_NFORM_VERIFY_FILERESULT_H

#include "support/Codec.h"
#include "verify/pipeline/FunctionCheck.h"

namespace nform::cli {

/// What `verify` found in a test file, a pair or a log.
struct FileResult {
  void serialize(auto &archive) { archive(path, outcome, report, checks); }
  /// Adds a check for each error and each `unknown` of the report that is about
  /// no one function.
  void addOtherChecks();

  std::string path;
  /// Nothing if the file runs no pass.
  std::optional<Outcome> outcome;
  Report report;
  std::vector<FunctionCheck> checks;
};

/// The counts of checks, by pass and by reason.
struct Totals {
  explicit Totals(ArrayRef<FileResult> files);

  struct Row {
    size_t unchanged = 0, proved = 0, refuted = 0, unknown = 0;
  };
  /// Each name with a count, the highest first.
  using Ranking = std::vector<std::pair<std::string, size_t>>;

  Row all;
  std::map<std::string, Row> byPass;
  Ranking byReason;
  /// The ops without a meaning, by the number of unknown checks that have them.
  Ranking toDeclare;
  size_t skippedFiles = 0;

  llvm::json::Object toJson() const;
  std::string toText() const;
  /// The note that names the first few of `toDeclare`.
  std::optional<Finding> advice() const;
};

/// The reason for a failed check, without what is particular to it.
std::string reasonOf(const FunctionCheck &check);
/// A finding and its notes, a line each.
std::string textOf(const Finding &finding);
llvm::json::Object toJson(const FileResult &file);

std::string junitOf(ArrayRef<FileResult> files);
std::string pageOf(ArrayRef<FileResult> files, Outcome outcome);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_VERIFY_FILERESULT_H
