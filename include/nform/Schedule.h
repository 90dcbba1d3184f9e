#ifndef NFORM_SCHEDULE_H
#define NFORM_SCHEDULE_H

#include "nform/Contract.h"
#include "nform/Verdict.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/OwningOpRef.h"

#include <map>

namespace nform {

/// One execution of a transform op that holds no other steps, or of an enabler
/// that was inserted before one.
struct ScheduleStep {
  /// The op in the schedule as the caller gave it.
  Operation *op;
  /// Null if it has none.
  const Contract *contract;
  /// The `transform.include` ops through which it was reached, outermost first.
  ArrayRef<Operation *> callers;
  /// For an inserted enabler, the form that `op` needs; otherwise empty.
  StringRef enabler;
  /// What each operand holds. After the step, consumed operands are empty.
  ArrayRef<SmallVector<transform::MappedValue>> operands;
  /// What each result holds, after a step that succeeded.
  ArrayRef<SmallVector<transform::MappedValue>> results;
  /// Whether it is declared to edit the payload.
  bool edits;
};

/// Watches a schedule run, also inside `include`, `foreach`, `foreach_match`
/// and `alternatives`. During a call, `payload` is the whole program as the
/// step sees it: inside `alternatives`, with the copy that is being tried in
/// place. An observer must not edit it.
class StepObserver {
public:
  virtual ~StepObserver() = default;
  virtual void beforeStep(const ScheduleStep &step, ModuleOp payload) = 0;
  /// `failure` is null if the step succeeded. A failed step may yet be silenced
  /// by an op around it. Returns false to end the run.
  virtual bool afterStep(const ScheduleStep &step, ModuleOp payload,
                         const Finding *failure) = 0;
  /// The same around a `transform.include` of a sequence that has a contract.
  /// These two get the handles only afterwards.
  virtual void beforeSequence(const ScheduleStep &step, ModuleOp payload) {}
  virtual void afterSequence(const ScheduleStep &step, ModuleOp payload,
                             bool succeeded) {}
};

struct ApplyOptions {
  /// Runs the script as stock `mlir-opt` would: nothing is inserted.
  bool strict = false;
  /// Puts an enabler for `form` before each run of a step, even if `strict`.
  std::vector<std::pair<Operation *, FormClause>> extraEnablers;
  /// Values for the schedule's parameters and knobs, as typed after `--param`.
  std::map<std::string, std::string> parameters;
  StepObserver *observer = nullptr;
  /// Has a `Session` prove each step, enablers included. It takes no observer
  /// then.
  bool verify = false;
};

struct [[nodiscard]] ApplyResult {
  /// `Passed`; `Refuted` if a step failed; `Unknown` if the budget ran out or
  /// the observer ended the run. Under `verify` it is the outcome of the proof.
  Outcome outcome = Outcome::Unknown;
  /// Why the run failed, and the warnings and remarks of its steps.
  std::vector<Finding> findings;
  /// The innermost op of the schedule whose failure ended the run, if any.
  Operation *failedStep = nullptr;
  /// A note for each enabler that was inserted or skipped, with the reason.
  std::vector<Finding> explanation;
  /// The schedule with its parameters bound and its enablers spelled out.
  OwningOpRef<ModuleOp> expanded;
  /// Whether every step succeeded, so that the payload is the schedule's
  /// result.
  bool completed = false;

  /// Under `verify`: the verdict on each step, what the proofs rest on, and an
  /// input on which the first wrong step differs.
  std::vector<ProofStep> steps;
  std::vector<std::string> assumptions;
  std::optional<Counterexample> counterexample;
};

struct [[nodiscard]] LintReport {
  /// `Refuted` if there is an error. Otherwise `Passed` with no payload, and
  /// the outcome of the proof with one.
  Outcome outcome = Outcome::Unknown;
  /// Each has the `code` that docs/lint.md lists.
  std::vector<Finding> findings;
  std::vector<std::string> assumptions;
};

} // namespace nform

#endif // NFORM_SCHEDULE_H
