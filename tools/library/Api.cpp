#include "lowering/Register.h"
#include "normalforms/Builtin.h"
#include "rewrite/Engine.h"
#include "rewrite/language/Loader.h"
#include "schedule/Apply.h"
#include "schedule/Passes.h"
#include "support/Dialects.h"
#include "tools/library/Call.h"
#include "verify/Verify.h"

#include <mutex>

namespace nform::api {

Outcome Call::perform(const Words &flags, function_ref<Outcome()> work) {
  return cli::runGuarded(invocation, [&] {
    invocation.parse({.name = "as a library", .usage = "takes only flags"},
                     std::vector<StringRef>(flags.begin(), flags.end()));
    return work();
  });
}

Result Call::finish(Outcome outcome) {
  llvm::raw_string_ostream messages(result.messages), json(result.json);
  invocation.report.printJson(json, outcome);
  result.exitCode = invocation.finish(outcome, messages);
  result.verdict = outcome == Outcome::Proved    ? Verdict::Proved
                   : outcome == Outcome::Passed  ? Verdict::Passed
                   : outcome == Outcome::Refuted ? Verdict::Refuted
                                                 : Verdict::Unknown;
  return result;
}

Result run(const Words &words, const DialectRegistry &dialects) {
  Call call(&dialects);
  return call.finish(cli::runWords(
      call.invocation, std::vector<StringRef>(words.begin(), words.end())));
}

int main(int argc, char **argv, const DialectRegistry &dialects) {
  return cli::runProgram(std::vector<StringRef>(argv + 1, argv + argc),
                         &dialects);
}

void registerAll(DialectRegistry &registry) {
  static std::once_flag passes;
  std::call_once(passes, registerPasses);
  registerUpstream(registry);
  registerScheduleOps(registry);
  registerLowering(registry);
}

/// Checks a form, or with `rewrites` reaches it.
static Result applyForm(Operation *root, StringRef name, const Words &flags,
                        bool rewrites) {
  Call call;
  cli::Invocation &invocation = call.invocation;
  return call.finish(call.perform(flags, [&] {
    Registry registry = makeBuiltinRegistry();
    loadFiles(invocation.values("--load"), registry, *root->getContext());
    const Form &form = registry.forms.get(name);
    if (auto module = dyn_cast<ModuleOp>(root))
      checkAssumptions(module, invocation.options);
    Workspace workspace(invocation.options);
    if (rewrites) {
      NormalizeResult result = nform::normalize(root, form, workspace);
      invocation.report.findings = std::move(result.findings);
      return result.outcome();
    }
    CheckResult result = nform::check(root, form, workspace);
    invocation.report.findings = std::move(result.findings);
    return result.outcome;
  }));
}

Result check(Operation *root, StringRef form, const Words &flags) {
  return applyForm(root, form, flags, /*rewrites=*/false);
}

Result normalize(Operation *root, StringRef form, const Words &flags) {
  return applyForm(root, form, flags, /*rewrites=*/true);
}

Result verify(ModuleOp before, ModuleOp after, const Words &flags) {
  Call call;
  cli::Invocation &invocation = call.invocation;
  return call.finish(call.perform(flags, [&] {
    if (before.getContext() != after.getContext())
      throw InputError({}, "the two modules are not in one MLIRContext");
    checkAssumptions(before, invocation.options);
    nform::Verdict verdict = verifyModules(before, after, invocation.options);
    verdict.addTo(invocation.report);
    if (!verdict.witness().empty())
      invocation.emit(verdict.witness());
    return verdict.outcome();
  }));
}

} // namespace nform::api
