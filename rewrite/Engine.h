#ifndef NFORM_REWRITE_ENGINE_H
#define NFORM_REWRITE_ENGINE_H

#include "rewrite/Form.h"
#include "support/Report.h"

/// Decides whether IR is in a form, and rewrites it to one. `root` is a module,
/// a function, or any op in a function. Nothing here throws, so it is safe to
/// call from a pass or a transform op.
namespace nform {

struct CheckResult {
  /// `Passed`; `Refuted` if a predicate is violated; `Unknown` if the budget
  /// ran out first; `BadInput` if the options are malformed.
  Outcome outcome = Outcome::Unknown;
  std::vector<Finding> findings;
};

/// Checks `root` and the ops in it. Stops at `limit` violations, if not 0.
CheckResult check(Operation *root, const Form &form, Workspace &workspace,
                  size_t limit = 0);

/// One use of a rule.
struct Step {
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
};

StringRef stopReasonName(StopReason reason);

struct NormalizeOptions {
  /// Hears of each edit, and of none if normalization fails. The rules then run
  /// twice: on a copy to see that they get there, and on the ops themselves.
  /// Without a listener, a function that changes gets a new body, so pointers
  /// to all that it held are stale.
  RewriterBase::Listener *listener = nullptr;
  /// Called after each step, with the function that it changed. A finding stops
  /// the run. It may throw.
  std::function<std::optional<Finding>(const Step &, Operation *function)>
      validate;
  /// Whether to record the steps.
  bool trace = false;
  /// Whether to check that each step lowers the measure of the rule's form.
  bool checkMeasures = false;
  /// False if the caller drops the IR on failure. That saves a copy, and the
  /// listener then hears of edits as they are made.
  bool restoreOnFailure = true;
};

struct [[nodiscard]] NormalizeResult {
  StopReason stop = StopReason::OutOfBudget;
  /// Why the form was not reached: each op that stays, with notes on the rules
  /// whose guards failed there and their witnesses.
  std::vector<Finding> findings;
  size_t steps = 0;
  std::vector<Step> trace;
  /// What stands for the root now, in order. For an op in a function that is
  /// all that came of it: the nests it was split into, and what was hoisted.
  SmallVector<Operation *> roots;

  bool reached() const { return stop == StopReason::Reached; }
  Outcome outcome() const;
};

/// Applies the rules of `form` to `root` and the ops in it until the predicates
/// hold. A function in which they hold already is left alone. Unless the form
/// is reached, the IR is left as it was, with the very same ops.
NormalizeResult normalize(Operation *root, const Form &form,
                          Workspace &workspace,
                          const NormalizeOptions &options = {});

} // namespace nform

#endif // NFORM_REWRITE_ENGINE_H
