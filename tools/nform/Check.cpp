#include "tools/nform/Command.h"

namespace nform::cli {

static Outcome runCheck(Invocation &invocation) {
  Session session = invocation.session();
  std::string form = invocation.required("--form");
  CheckResult result =
      session.check(*invocation.readModule(invocation.operands[0]), form);
  llvm::append_range(invocation.report.findings, result.findings);
  invocation.report.fields["form"] = jsonText(form);
  if (result.outcome == Outcome::Passed)
    invocation.say("passed: in form '" + form + "'");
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
