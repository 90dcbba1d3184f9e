#include "schedule/Apply.h"

#include "tools/nform/Command.h"
#include "verify/pipeline/ProofChain.h"

namespace nform::cli {

static Outcome runApply(Invocation &invocation) {
  Session session = invocation.session();
  ApplyOptions how;
  how.verify = invocation.has("--verify");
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
  ApplyResult result =
      session.apply(schedule ? *schedule : *embedded, *payload, how);

  Report &report = invocation.report;
  if (invocation.has("--explain"))
    llvm::append_range(report.findings, result.explanation);
  llvm::append_range(report.findings, result.findings);
  report.assumptions = result.assumptions;
  Outcome outcome = result.outcome;
  if (how.verify && outcome != Outcome::BadInput)
    reportSteps(result.steps, report);
  if (result.completed && outcome != Outcome::Refuted)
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
