#ifndef NFORM_SCHEDULE_LINT_PAYLOADRUN_H
#define NFORM_SCHEDULE_LINT_PAYLOADRUN_H

#include "schedule/Apply.h"
#include "schedule/lint/Lint.h"

namespace nform {

/// Runs a schedule as written on a copy of its payload, and adds what that
/// shows to the static `result`. Tells `onStep` of each step as it starts, and
/// passes null as it ends. Any step may crash the process.
void runOnPayload(const LintJob &job, const LintSetup &setup,
                  LintResult &result, function_ref<void(Operation *)> onStep);

/// Runs `schedule` as stock `mlir-opt` would.
ApplyResult runAsWritten(ModuleOp schedule, ModuleOp payload,
                         const LintSetup &setup, StepObserver &observer);

/// The payload ops that one of a step's operands or results holds.
SmallVector<Operation *>
opsAt(ArrayRef<SmallVector<transform::MappedValue>> handles, unsigned index);

/// Whether a step that made `after` of `before` did what it is for: edited the
/// ops that its contract works on, or anything if there are none.
bool didItsJob(const ScheduleStep &step, ModuleOp before, ModuleOp after);

/// Checks what the contract of one step promises.
class PostConditions {
public:
  /// Call it before the step runs.
  PostConditions(const ScheduleStep &step, ModuleOp payload,
                 const LintSetup &setup);
  struct Breach : Finding {
    /// As in "establish 'folded'". Empty if it could not be checked.
    std::string promise;
  };
  /// Call it once the step has succeeded.
  std::vector<Breach> check(const ScheduleStep &step, ModuleOp payload) const;

private:
  /// Those of the contract's forms that the payload is in.
  std::vector<std::string> formsHeldBy(ModuleOp payload,
                                       const Contract &contract) const;

  const LintSetup &setup;
  /// The payload before a step that has schemas, and loops as its targets.
  OwningOpRef<ModuleOp> before;
  /// The forms that the whole payload was in, of those that are to be kept.
  std::vector<std::string> held;
};

/// An enabler without which `step` fails or does nothing, and with which it
/// does its job. `didFail` widens the search. Each try is a run of the
/// schedule in a child process.
std::optional<Enabler> findMissingEnabler(const LintJob &job, Operation *step,
                                          bool didFail, const LintSetup &setup);

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_PAYLOADRUN_H
