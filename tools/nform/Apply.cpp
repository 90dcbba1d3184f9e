#include "schedule/Apply.h"

#include "schedule/contracts/Load.h"
#include "schedule/lint/StepProver.h"
#include "tools/nform/Load.h"
#include "verify/Verify.h"

namespace nform::cli {

static Outcome runApply(Invocation &invocation) {
  Registry registry = loadRegistry(invocation);
  ContractTable contracts = loadContracts(registry);
  ApplyOptions how;
  how.strict = invocation.has("--strict");
  how.parameters = splitParameters(invocation.values("--param"));
  OwningOpRef<ModuleOp> schedule;
  if (invocation.operands.size() == 2)
    schedule = invocation.readModule(invocation.operands.front());
  OwningOpRef<ModuleOp> payload =
      invocation.readModule(invocation.operands.back());
  OwningOpRef<ModuleOp> embedded = takeSchedule(*payload);
  if (!schedule && !embedded)
    throw InputError(invocation.operands.front(),
                     "this holds no schedule; usage: nform apply SCHEDULE "
                     "PAYLOAD");
  checkAssumptions(*payload, invocation.options);

  std::optional<ProofChain> chain;
  std::optional<StepProver> prover;
  if (invocation.has("--verify"))
    how.observer =
        &prover.emplace(chain.emplace(*payload, invocation.options), contracts);
  ApplyResult result =
      applySchedule(schedule ? *schedule : *embedded, *payload, registry,
                    contracts, invocation.options, how);

  Report &report = invocation.report;
  if (invocation.has("--explain"))
    llvm::append_range(report.findings, result.explanation);
  llvm::append_range(report.findings, result.findings);
  Outcome outcome = result.outcome;
  // A step that failed says why itself, and may have left half its work.
  if (prover && outcome != Outcome::Refuted) {
    Outcome proof = prover->finish(*payload, report);
    if (outcome == Outcome::Passed || proof == Outcome::Refuted)
      outcome = proof;
    if (outcome != Outcome::Refuted)
      chain->reportIdleSteps(report);
  } else if (prover) {
    prover->reportWrongStep(report);
  }
  if (result.outcome == Outcome::Passed && outcome != Outcome::Refuted)
    invocation.emit(invocation.has("--emit-schedule") ? *result.expanded
                                                      : *payload);
  if (outcome == Outcome::Proved)
    report.add(Finding::note(invocation.operands.front(), "proved"));
  return outcome;
}

static const CommandRegistration applyCommand({
    "apply",
    "SCHEDULE PAYLOAD",
    "Insert enablers and apply a schedule",
    1,
    2,
    {{"--verify", "", "Prove each step, enablers included"},
     {"--param", "NAME=VALUE", "Give a parameter of the schedule its value"},
     {"--explain", "", "Show each enabler that is inserted or skipped"},
     {"--emit-schedule", "",
      "Print the schedule with its enablers, not the IR"},
     {"--strict", "", "Insert nothing, as stock mlir-opt"},
     {"-o", "FILE", "Where to write the result"}},
    runApply,
    /*takesParts=*/true,
});

} // namespace nform::cli
