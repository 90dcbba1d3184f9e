#include "rewrite/Engine.h"
#include "tools/nform/Load.h"
#include "verify/Verify.h"

namespace nform::cli {

static Outcome runCheck(Invocation &invocation) {
  Registry registry = loadRegistry(invocation);
  const Form &form = registry.forms.get(invocation.required("--form"));
  OwningOpRef<ModuleOp> module = invocation.readModule(invocation.operands[0]);
  checkAssumptions(*module, invocation.options);
  Workspace workspace(invocation.options);
  CheckResult result = check(*module, form, workspace);
  for (Finding &finding : result.findings)
    invocation.report.add(std::move(finding));
  invocation.report.fields["form"] = form.name;
  if (result.outcome == Outcome::Passed)
    invocation.say("passed: in form '" + form.name + "'");
  return result.outcome;
}

static const CommandRegistration checkCommand({
    "check",
    "FILE --form NAME",
    "Decide whether IR is in a form, and show each violation",
    1,
    1,
    {{"--form", "NAME", "The form to check"}},
    runCheck,
    /*takesParts=*/true,
});

} // namespace nform::cli
