#include "nform/Api.h"

#include "library/Passes.h"
#include "lowering/Register.h"
#include "schedule/Apply.h"
#include "support/Dialects.h"

#include <mutex>

namespace nform::api {

void registerAll(DialectRegistry &registry) {
  static std::once_flag passes;
  std::call_once(passes, registerPasses);
  registerUpstream(registry);
  registerScheduleOps(registry);
  registerLowering(registry);
}

CheckResult check(Operation *root, StringRef form, const Options &options) {
  return Session(*root->getContext(), options).check(root, form);
}

NormalizeResult normalize(Operation *root, StringRef form,
                          const Options &options) {
  return Session(*root->getContext(), options).normalize(root, form);
}

Verdict verify(ModuleOp before, ModuleOp after, const Options &options) {
  return Session(*before.getContext(), options).verify(before, after);
}

} // namespace nform::api
