#include "normalforms/loops/Loop.h"
#include "rewrite/Engine.h"
#include "rewrite/Registry.h"
#include "rewrite/language/Predicates.h"
#include "schedule/ScheduleState.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/PayloadRun.h"
#include "schedule/lint/Trace.h"
#include "schedule/schemas/Application.h"

namespace nform {

static CheckResult checkOnce(Operation *root, StringRef form,
                             const LintSetup &setup) {
  Workspace workspace(setup.options);
  return check(root, setup.forms.forms.get(form), workspace, /*limit=*/1);
}

std::vector<std::string>
PostConditions::formsHeldBy(ModuleOp payload, const Contract &contract) const {
  std::vector<std::string> forms;
  for (const Form &form : setup.forms.forms.all())
    if (contract.preserves(form.name) &&
        checkOnce(payload, form.name, setup).outcome == Outcome::Passed)
      forms.push_back(form.name);
  return forms;
}

PostConditions::PostConditions(const ScheduleStep &step, ModuleOp payload,
                               const LintSetup &setup)
    : setup(setup) {
  if (!step.contract || skipsPartOf(*step.contract, payload))
    return;
  if (!step.contract->schemas.empty() &&
      llvm::all_of(opsAt(step.operands, 0),
                   [](Operation *op) { return Loop::of(op); }))
    before = payload.clone();
  if (!isBuiltin(*step.contract) || setup.checkAllContracts)
    held = formsHeldBy(payload, *step.contract);
}

/// An op in the step's target that its contract says it removes. A terminator
/// belongs to the op around it, and no LLVM type stands for a tensor.
static Operation *findSurvivor(const ScheduleStep &step) {
  SmallVector<Operation *> roots = opsAt(step.operands, 0);
  if (roots.empty())
    roots = opsAt(step.results, 0);
  // No conversion to the LLVM dialect has a type for a tensor.
  bool needsLlvmTypes = mayNameOp(step.contract->introduced, "llvm.*");
  Operation *survivor = nullptr;
  for (Operation *root : roots)
    root->walk([&](Operation *op) {
      StringRef name = op->getName().getStringRef();
      if (!survivor && removesOp(*step.contract, name) &&
          !namesOp(step.contract->introduced, name) &&
          !op->hasTrait<OpTrait::IsTerminator>() &&
          !(needsLlvmTypes && touchesTensors(op)) &&
          !skipsOp(*step.contract, op))
        survivor = op;
    });
  return survivor;
}

std::vector<PostConditions::Breach>
PostConditions::check(const ScheduleStep &step, ModuleOp payload) const {
  std::vector<Breach> findings;
  if (!step.contract)
    return findings;
  const Contract &contract = *step.contract;
  // A slip in a contract of ours is no fault of the user's schedule.
  bool isOnTrial = !isBuiltin(contract) || setup.checkAllContracts;
  Severity severity = isOnTrial ? Severity::Error : Severity::Warning;
  auto breach = [&](const Twine &what, const Finding &evidence) {
    findings.push_back({findingAt(step.op, severity, "post-condition",
                                  stepName(step.op) + " does not " + what +
                                      ", as its contract says")
                            .addNote(evidence.position, evidence.message),
                        what.str()});
  };
  auto expectForm = [&](Operation *root, StringRef form, StringRef verb) {
    CheckResult checked = checkOnce(root, form, setup);
    if (checked.outcome == Outcome::Refuted)
      breach(verb + " '" + form + "'", checked.findings.front());
    else if (checked.outcome != Outcome::Passed)
      findings.push_back({findingAt(step.op, Severity::Warning, "unknown",
                                    "cannot tell whether " + stepName(step.op) +
                                        " leaves the form '" + form + "'")});
  };
  for (const FormClause &clause : contract.established) {
    SmallVector<Operation *> ops =
        opsAt(clause.onResult ? step.results : step.operands, clause.handle);
    // A pass consumes its operand, and gives the same ops back.
    if (ops.empty() && contract.kind == Contract::Kind::Pass)
      ops = opsAt(step.results, 0);
    for (Operation *root : extentOf(ops, clause.extent))
      if (!skipsPartOf(contract, root))
        expectForm(root, clause.form, "establish");
  }
  // What is proved of a schema does not hold of an application that fits none.
  Operation *misfit =
      before ? findMisfit(contract.schemas, before.get(), payload) : nullptr;
  if (misfit && !isBuiltin(contract))
    findings.push_back(
        {findingAt(step.op, Severity::Warning, "off-schema",
                   "what " + stepName(step.op) +
                       " does here fits none of its schemas")
             .addNote(misfit->getLoc(),
                      "this op is in other loops than they say")});
  for (const std::string &form :
       misfit && !isOnTrial ? formsHeldBy(before.get(), contract) : held)
    expectForm(payload, form, "preserve");
  // What a conversion of upstream leaves is reported once, as a leftover.
  if (Operation *survivor = isOnTrial ? findSurvivor(step) : nullptr)
    breach("remove " + survivor->getName().getStringRef(),
           Finding::note(survivor->getLoc(), "this one is left"));
  return findings;
}

} // namespace nform
