#ifndef NFORM_SCHEDULE_LINT_BASELINE_H
#define NFORM_SCHEDULE_LINT_BASELINE_H

#include "support/Report.h"

#include <map>

namespace nform {

/// Findings that are known, and not to be reported again. One goes by its file,
/// its code, its message without numbers and the text of its line, so that it
/// stays known when lines move.
class LintBaseline {
public:
  /// An empty baseline for the file `path`, beside which it names other files.
  explicit LintBaseline(StringRef path);

  /// Reads that file. Throws an InputError if it is not a baseline.
  void read();
  void write() const;

  void add(const Report &report);
  /// Takes the known findings out of `report`, each as often as it is known,
  /// and returns what is left of `outcome`. To hide a finding proves nothing,
  /// so that is `Passed` at best.
  Outcome filter(Report &report, Outcome outcome);
  size_t suppressed() const { return hidden; }

private:
  using Key = std::array<std::string, 4>;
  Key keyOf(const Finding &finding);

  std::string path;
  std::map<Key, int64_t> counts;
  std::map<std::string, std::vector<std::string>> linesOfFile;
  size_t hidden = 0;
};

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_BASELINE_H
