#ifndef NFORM_NORMALIZE_H
#define NFORM_NORMALIZE_H

#include "nform/Form.h"

namespace nform {

struct [[nodiscard]] CheckResult {
  /// `Passed`; `Refuted` if a predicate is violated; `Unknown` if the budget
  /// ran out first; `BadInput` if the options are malformed.
  Outcome outcome = Outcome::Unknown;
  std::vector<Finding> findings;
};

/// One use of a rule.
struct RewriteStep {
  const Rule *rule;
  OperationName op;
  Location location;
};

enum class StopReason {
  /// The predicates hold.
  Reached,
  /// A predicate is violated, and no rule applies.
  Obstructed,
  /// Time, memory or solver steps ran out.
  OutOfBudget,
  /// The rules went on for so long that they probably loop.
  StepLimit,
  /// `validate` refused a step, or a step did not lower the measure.
  Rejected,
  /// The options are malformed.
  BadInput,
  /// A rule or a predicate threw, or crashed in a dry run.
  Failed,
};

StringRef stopReasonName(StopReason reason);

struct NormalizeOptions {
  /// Hears of each edit, and of none if normalization fails. The rules then run
  /// twice: on a copy to see that they get there, and on the ops themselves.
  RewriterBase::Listener *listener = nullptr;
  /// Called after each step, with the function that it changed. A finding stops
  /// the run.
  std::function<std::optional<Finding>(const RewriteStep &,
                                       Operation *function)>
      validate;
  /// Whether to record the steps.
  bool trace = false;
  /// Whether to check that each step lowers the measure of the rule's form.
  bool checkMeasures = false;
  /// False if the caller drops the IR on failure. That saves a copy, and the
  /// listener then hears of edits as they are made.
  bool restoreOnFailure = true;
  /// Whether a `Session` with `Options::isolate` first tries a form that runs
  /// passes in a child process, so that a crash there is an outcome.
  bool dryRun = true;
  /// Whether a `Session` keeps the ops that no rule replaces even with no
  /// listener. False saves the second run of the rules.
  bool keepsOps = true;
  /// How many functions of a large module to take at once, if there is no
  /// listener, `validate` or `restoreOnFailure`. The rules must keep to their
  /// function, and find their dialects loaded. A `Session` sets it to
  /// `Options::jobs` for the built-in forms.
  unsigned threads = 1;
};

struct [[nodiscard]] NormalizeResult {
  StopReason stop = StopReason::OutOfBudget;
  /// Why the form was not reached: each op that stays, with notes on the rules
  /// whose guards failed there and their witnesses.
  std::vector<Finding> findings;
  size_t steps = 0;
  std::vector<RewriteStep> trace;
  /// What stands for the root now, in order. For an op in a function that is
  /// all that came of it: the nests it was split into, and what was hoisted.
  SmallVector<Operation *> roots;

  bool reached() const { return stop == StopReason::Reached; }
  Outcome outcome() const;
};

} // namespace nform

#endif // NFORM_NORMALIZE_H
