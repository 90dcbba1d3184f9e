#include "normalforms/Verified.h"
#include "support/Validity.h"
#include "tools/nform/Command.h"

#include "llvm/Support/BuryPointer.h"

namespace nform::cli {

static Outcome runNormalize(Invocation &invocation) {
  Session session = invocation.session();
  std::string form = invocation.required("--form");
  OwningOpRef<ModuleOp> module = invocation.readModule(invocation.operands[0]);
  OwningOpRef<ModuleOp> original =
      invocation.has("--verify") ? module->clone() : nullptr;
  NormalizeResult result =
      session.normalize(*module, form,
                        {.trace = invocation.has("--trace"),
                         .checkMeasures = invocation.has("--check-measure"),
                         .restoreOnFailure = false,
                         .dryRun = false});

  Report &report = invocation.report;
  for (auto [index, step] : llvm::enumerate(result.trace))
    report.add(Finding::note(step.location,
                             formatv("step {0}: '{1}' at {2}", index + 1,
                                     step.rule->name, step.op)));
  for (Finding &finding : result.findings)
    report.add(std::move(finding));
  report.fields["form"] = jsonText(form);
  report.fields["steps"] = result.steps;
  report.fields["stop"] = stopReasonName(result.stop);
  if (!result.reached())
    return result.outcome();
  if (result.steps && failed(verifyMadeIr(*module))) {
    report.add(Finding::error({}, "the rules of '" + form +
                                      "' made IR that is not valid"));
    return Outcome::Refuted;
  }
  Outcome outcome = Outcome::Passed;
  if (original)
    outcome = result.steps ? verifyNormalization(*original, *module,
                                                 *session.findForm(form),
                                                 invocation.options, report)
                           : Outcome::Proved;
  if (outcome == Outcome::Refuted)
    return outcome;
  invocation.emit(*module);
  // Freeing a large module op by op is slow, and the process is about to end.
  if (invocation.endsProcess && !invocation.isInParts())
    llvm::BuryPointer(module.release().getOperation());
  return outcome;
}

static const CommandRegistration normalizeCommand({
    "normalize",
    "FILE --form NAME",
    "Rewrite IR to a form, or name the obstruction",
    1,
    1,
    {{"--form", "NAME", "The form to reach"},
     {"--verify", "", "Prove that the result computes the same"},
     {"--trace", "", "Show each step"},
     {"--check-measure", "", "Check that each step lowers the form's measure"},
     {"-o", "FILE", "Where to write the IR"}},
    runNormalize,
    /*takesParts=*/true,
});

} // namespace nform::cli
