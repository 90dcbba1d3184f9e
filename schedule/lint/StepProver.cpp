#include "schedule/lint/StepProver.h"

#include "normalforms/Builtin.h"
#include "schedule/lint/Trace.h"
#include "schedule/ops/Ops.h"
#include "support/Validity.h"
#include "verify/driver/Pairing.h"

namespace nform {

bool isTentative(const ScheduleStep &step) {
  auto isInBranch = [](Operation *op) {
    return op->getParentOfType<transform::AlternativesOp>() != nullptr;
  };
  return isInBranch(step.op) || llvm::any_of(step.callers, isInBranch);
}

static bool isValidQuietly(ModuleOp payload) {
  ScopedDiagnosticHandler quiet(payload.getContext(), [](Diagnostic &) {});
  return succeeded(verifyMadeIr(payload));
}

StepProver::StepProver(ProofChain &chain, const ContractTable &contracts)
    : chain(chain), lowersWithUsersPasses(llvm::any_of(
                        contracts.all(), [](const Contract *contract) {
                          return !contract->stage.empty();
                        })) {
  // The default schedule inlines functions, and leaves them for `run`.
  chain.ignoreLeftovers();
}

ProofChain::Author StepProver::authorOf(const ScheduleStep &step) const {
  using enum ProofChain::Author;
  if (!step.enabler.empty())
    return step.enabler == "llvm" ? Lowering : Enabler;
  if (auto normalize = dyn_cast<ops::NormalizeOp>(step.op))
    return normalize.getForm() == "llvm" ? Lowering : User;
  bool lowers = step.op->getName().getStringRef() == "transform.nform.lower";
  return lowers && !lowersWithUsersPasses ? Lowering : User;
}

/// The payload also changes between steps: `alternatives` drops a branch, and a
/// step whose failure is silenced may leave half its work.
void StepProver::catchUp(ModuleOp payload) {
  if (!isSameOp(chain.snapshot(), payload) && !chain.rewindTo(payload) &&
      isValidQuietly(payload))
    chain.step(lastFailed ? "what the failed step left" : "this step", position,
               payload);
}

void StepProver::beforeStep(const ScheduleStep &step, ModuleOp payload) {
  if (!step.edits)
    return;
  catchUp(payload);
  if (isTentative(step))
    chain.mark();
}

/// True of the built-in forms, and of the default schedule's steps on loops.
static bool usesNoAlgebra(const ScheduleStep &step) {
  auto normalize = dyn_cast<ops::NormalizeOp>(step.op);
  if (normalize || !step.enabler.empty())
    return builtinRegistry().forms.find(
        step.enabler.empty() ? normalize.getForm() : StringRef(step.enabler));
  return isa<ops::ExposeNestsOp, ops::UntileOp, ops::PackContractionsOp,
             ops::FuseRowsOp, ops::SplitReductionsOp, ops::RescheduleOp>(
      step.op);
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
  if (usesNoAlgebra(step))
    chain.expectNoAlgebra();
  return chain.step(name, position, payload, authorOf(step));
}

Outcome StepProver::finish(ModuleOp payload, Report &report) {
  catchUp(payload);
  Outcome outcome = chain.finish(report);
  if (outcome == Outcome::Refuted || isSameOp(chain.snapshot(), payload))
    return outcome;
  Verdict::unknown(position, "what the failed step left is not valid IR")
      .addTo(report);
  return Outcome::Unknown;
}

void StepProver::reportWrongStep(Report &report) {
  Report all;
  (void)chain.finish(all);
  for (Finding &finding : all.findings)
    if (finding.severity == Severity::Error)
      report.add(std::move(finding));
}

} // namespace nform
