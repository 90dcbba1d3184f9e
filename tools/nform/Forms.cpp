#include "tools/nform/Load.h"

namespace nform::cli {

static Outcome runForms(Invocation &invocation) {
  Registry registry = loadRegistry(invocation);
  auto show = [&](const auto &record) {
    invocation.say(formatv("{0,-16} {1}", record.name, record.summary));
  };
  if (invocation.operands.empty()) {
    llvm::for_each(registry.forms.all(), show);
    return Outcome::Passed;
  }
  const Form &form = registry.forms.get(invocation.operands[0]);
  show(form);
  invocation.say("\nPredicates:");
  llvm::for_each(llvm::make_pointee_range(form.allPredicates()), show);
  invocation.say("\nRules:");
  llvm::for_each(llvm::make_pointee_range(form.allRules()), show);
  return Outcome::Passed;
}

static const CommandRegistration formsCommand({
    "forms",
    "[NAME]",
    "List the forms, or show one",
    0,
    1,
    {},
    runForms,
});

} // namespace nform::cli
