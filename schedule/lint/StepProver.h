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
  StepProver(ModuleOp payload, const Options &options,
             ProofChain::Checker checker = nullptr)
      : chain(payload, options, std::move(checker)) {}

  void beforeStep(const ScheduleStep &step, ModuleOp payload) override;
  bool afterStep(const ScheduleStep &step, ModuleOp payload,
                 const Finding *failure) override;

  /// Call it after the run. Also proves whatever set `payload` apart from what
  /// the last step left. Refuted takes the place of the run's own outcome.
  Outcome finish(ModuleOp payload, Report &report);

  /// Call it in place of `finish` after a run that failed. Reports only a wrong
  /// step before the failure, which may well be its cause.
  void reportWrongStep(Report &report);

  void proveResultFirst() { chain.proveResultFirst(); }
  bool hasEnded() const { return chain.hasEnded(); }
  StringRef witness() const { return chain.witness(); }

private:
  void catchUp(ModuleOp payload);

  ProofChain chain;
  /// The last step that was run.
  Position position;
  /// Whether it failed, and may have left half its work.
  bool lastFailed = false;
};

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_STEPPROVER_H
