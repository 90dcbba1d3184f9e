#include "lowering/Register.h"
#include "normalforms/Builtin.h"
#include "rewrite/Engine.h"
#include "rewrite/language/Loader.h"
#include "schedule/Apply.h"
#include "schedule/Passes.h"
#include "support/Dialects.h"
#include "support/Isolate.h"
#include "tools/library/Call.h"
#include "verify/Verify.h"
#include "verify/driver/Wire.h"

#include <mutex>

namespace nform::api {

Outcome Call::perform(const Words &flags, function_ref<Outcome()> work) {
  return cli::runGuarded(invocation, [&] {
    invocation.parse({.name = "as a library", .usage = "takes only flags"},
                     std::vector<StringRef>(flags.begin(), flags.end()));
    return work();
  });
}

Result Call::finish(Outcome outcome, cli::Invocation &ended) {
  llvm::raw_string_ostream messages(result.messages), json(result.json);
  ended.report.printJson(json, outcome);
  result.exitCode = ended.finish(outcome, messages);
  result.verdict = outcome == Outcome::Proved    ? Verdict::Proved
                   : outcome == Outcome::Passed  ? Verdict::Passed
                   : outcome == Outcome::Refuted ? Verdict::Refuted
                                                 : Verdict::Unknown;
  return result;
}

/// Each field goes as a message, and then the exit code.
static int sendResult(const Result &result, const Channel &parent) {
  for (const std::string &field :
       {result.output, result.messages, result.json,
        std::to_string(static_cast<int>(result.verdict)),
        std::to_string(result.exitCode)})
    parent.send(field);
  return 0;
}

Result run(const Words &words, const DialectRegistry &dialects) {
  // There a step may crash, or be stopped, and take nothing with it.
  ChildResult child = runIsolated({}, [&](const Channel &parent) {
    Call call(&dialects);
    cli::runWords(call.invocation,
                  std::vector<StringRef>(words.begin(), words.end()),
                  [&](cli::Invocation &ended, Outcome outcome) {
                    return sendResult(call.finish(outcome, ended), parent);
                  });
  });
  std::vector<std::string> &fields = child.messages;
  if (fields.size() == 5)
    return {static_cast<Verdict>(std::stoi(fields[3])), std::stoi(fields[4]),
            std::move(fields[0]), child.printed + fields[1],
            std::move(fields[2])};
  Call call;
  call.invocation.report.add(Finding::error({}, "nform " + child.describe()));
  return call.finish(Outcome::Unknown);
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

/// Whether reaching a form may run upstream's code, or the user's.
static bool runsForeignSteps(const Form &form) {
  return llvm::any_of(form.allRules(), [](const Rule *rule) {
    return !rule->term && (!rule->position.file.empty() ||
                           llvm::is_contained(rule->roots, "builtin.module"));
  });
}

/// Normalizes a copy in a child process, to see that this ends. The copy is in
/// a context of its own, as a child has none of its parent's threads.
static ChildResult rehearse(Operation *root, const Form &form,
                            Options options) {
  auto module = dyn_cast<ModuleOp>(root);
  module = module ? module : root->getParentOfType<ModuleOp>();
  if (!module)
    return {ChildResult::Returned};
  auto opsIn = [](ModuleOp whole) {
    std::vector<Operation *> ops;
    whole->walk([&](Operation *op) { ops.push_back(op); });
    return ops;
  };
  std::vector<Operation *> ops = opsIn(module);
  size_t place = llvm::find(ops, root) - ops.begin();
  std::string bytes = encodeModule(module);
  options.budget = options.budget.share(0.5);
  return runIsolated(options.budget, [&](const Channel &) {
    MLIRContext context(root->getContext()->getDialectRegistry(),
                        MLIRContext::Threading::DISABLED);
    context.allowUnregisteredDialects();
    OwningOpRef<ModuleOp> copy = decodeModule(bytes, context);
    Workspace workspace(options);
    (void)nform::normalize(opsIn(*copy)[place], form, workspace);
  });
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
    if (rewrites && runsForeignSteps(form))
      if (ChildResult trial = rehearse(root, form, invocation.options);
          trial.ending != ChildResult::Returned) {
        invocation.report.add(
            Finding::error(root->getLoc(), "normalizing " + trial.describe()));
        return Outcome::Unknown;
      }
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
