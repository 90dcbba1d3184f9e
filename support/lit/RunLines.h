#ifndef NFORM_SUPPORT_LIT_RUNLINES_H
#define NFORM_SUPPORT_LIT_RUNLINES_H

#include "nform/Finding.h"
#include "support/lit/Config.h"

/// What the `RUN:` lines of a lit test do to the IR in it. No command in one is
/// ever run.
namespace nform::lit {

/// Passes that a line runs, or something in it that cannot be followed.
struct RunLine {
  unsigned line;
  /// All passes from the test's own IR on, through pipes and the files that
  /// earlier commands wrote. Empty only if there is a problem.
  std::string pipeline;
  /// Whether the last program stands after `not`.
  bool expectsFailure = false;
  /// Why the line may do more to IR than `pipeline` says, or empty.
  std::string problem;
};

struct RunLines {
  RunLines() = default;
  /// `path` is the name of the test in messages, and what `%s` stands for.
  RunLines(StringRef text, StringRef path,
           const ConfigSubstitutions &configured = {});

  /// In order. A line has several if it has several results.
  std::vector<RunLine> runs;
  /// On lines that have nothing to verify, though they may seem to.
  std::vector<Finding> notes;
  /// The programs that the lines give passes to, each with its first line.
  std::vector<std::pair<std::string, unsigned>> tools;
  /// Whether some line has `-split-input-file`, `-allow-unregistered-dialect`.
  bool splitsFile = false, allowsUnregistered = false;
};

} // namespace nform::lit

#endif // NFORM_SUPPORT_LIT_RUNLINES_H
