#ifndef NFORM_SCHEDULE_LINT_STEPPROVER_H
#define NFORM_SCHEDULE_LINT_STEPPROVER_H

#include "schedule/Apply.h"
#include "verify/pipeline/ProofChain.h"

namespace nform {

/// Whether the step runs in a branch of `alternatives`, and may be undone.
bool isTentative(const ScheduleStep &step);

/// Proves each step of a running schedule, and ends the run at a wrong one.
class StepProver : public StepObserver {
public:
  /// `chain` starts at the payload. `contracts` are those of the run.
  StepProver(ProofChain &chain, const ContractTable &contracts);

  void beforeStep(const ScheduleStep &step, ModuleOp payload) override;
  bool afterStep(const ScheduleStep &step, ModuleOp payload,
                 const Finding *failure) override;

  /// Call it after the run. Also proves whatever set `payload` apart from what
  /// the last step left. Refuted takes the place of the run's own outcome.
  Outcome finish(ModuleOp payload, Report &report);

  /// Call it in place of `finish` after a run that failed. Reports only a wrong
  /// step before the failure, which may well be its cause.
  void reportWrongStep(Report &report);

private:
  void catchUp(ModuleOp payload);
  ProofChain::Author authorOf(const ScheduleStep &step) const;

  ProofChain &chain;
  /// Whether `transform.nform.lower` may run a pass of the user's.
  bool lowersWithUsersPasses;
  /// The last step that was run.
  Position position;
  /// Whether it failed, and may have left half its work.
  bool lastFailed = false;
};

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_STEPPROVER_H
