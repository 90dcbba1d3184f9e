#include "schedule/lint/StepProver.h"

#include "verify/driver/Pairing.h"

namespace nform {

std::string stepName(Operation *step) {
  if (auto pass = dyn_cast<transform::ApplyRegisteredPassOp>(step))
    return "pass " + pass.getPassName().str();
  return step->getName().getStringRef().str();
}

static bool isValidQuietly(ModuleOp payload) {
  ScopedDiagnosticHandler quiet(payload.getContext(), [](Diagnostic &) {});
  return succeeded(mlir::verify(payload));
}

/// The payload also changes between steps: `alternatives` drops a branch, and a
/// step whose failure is silenced may leave half its work.
void StepProver::catchUp(ModuleOp payload) {
  if (isSameOp(chain.snapshot(), payload) && !chain.hasEnded())
    return;
  if (!chain.rewindTo(payload) && !chain.hasEnded() && isValidQuietly(payload))
    chain.step(lastFailed ? "what the failed step left" : "this step", position,
               payload);
}

void StepProver::beforeStep(const ScheduleStep &step, ModuleOp payload) {
  if (!step.edits)
    return;
  catchUp(payload);
  if (step.op->getParentOfType<transform::AlternativesOp>() ||
      llvm::any_of(step.callers, [](Operation *caller) {
        return caller->getParentOfType<transform::AlternativesOp>();
      }))
    chain.mark();
}

bool StepProver::afterStep(const ScheduleStep &step, ModuleOp payload,
                           const Finding *failure) {
  if (!step.edits)
    return true;
  position = step.op->getLoc();
  lastFailed = failure;
  if (failure)
    return true;
  std::string name = stepName(step.op);
  if (!step.enabler.empty())
    name = formatv("normalizing to '{0}' for {1}", step.enabler, name);
  return chain.step(name, position, payload);
}

Outcome StepProver::finish(ModuleOp payload, Report &report) {
  catchUp(payload);
  return chain.finish(report);
}

} // namespace nform
