#include "rewrite/Engine.h"

#include "rewrite/Backup.h"
#include "rewrite/Driver.h"
#include "rewrite/SolverStop.h"
#include "support/InputError.h"

#include "rewrite/Withheld.h"
#include "support/DeepStack.h"
#include "support/SymbolUses.h"
#include <isl/cpp.h>
#include <thread>

namespace nform {

StringRef stopReasonName(StopReason reason) {
  static constexpr StringRef names[] = {
      "reached",  "obstructed", "out-of-budget", "step-limit",
      "rejected", "bad-input",  "failed"};
  return names[static_cast<size_t>(reason)];
}

static Outcome outcomeOf(StopReason reason) {
  switch (reason) {
  case StopReason::Reached:
    return Outcome::Passed;
  case StopReason::Obstructed:
  case StopReason::Rejected:
    return Outcome::Refuted;
  case StopReason::BadInput:
    return Outcome::BadInput;
  case StopReason::OutOfBudget:
  case StopReason::StepLimit:
  case StopReason::Failed:
    break;
  }
  return Outcome::Unknown;
}

Outcome NormalizeResult::outcome() const { return outcomeOf(stop); }

/// Runs `work` on the code at `where`, and says why if it ended early.
static std::optional<Stopped> guarded(Location where,
                                      function_ref<void()> work) {
  try {
    work();
    return std::nullopt;
  } catch (const Stopped &stopped) {
    return stopped;
  } catch (const InputError &error) {
    return Stopped(StopReason::BadInput, error.finding);
  } catch (const std::exception &error) {
    if (std::optional<StringRef> limit = limitBehind(error))
      return Stopped(StopReason::OutOfBudget, Finding::error(where, *limit));
    return Stopped(
        StopReason::Failed,
        Finding::error(where, Twine("cannot decide: ") + error.what()));
  }
}

CheckResult check(Operation *root, const Form &form, Workspace &workspace,
                  size_t limit) {
  Plan plan(form);
  std::vector<Plan::Violation> violations;
  std::optional<Stopped> stopped = guarded(root->getLoc(), [&] {
    findViolations(root, plan, workspace, limit, violations);
  });
  CheckResult result{violations.empty() ? Outcome::Passed : Outcome::Refuted};
  for (Plan::Violation &violation : violations)
    result.findings.push_back(std::move(violation.finding));
  if (stopped) {
    result.outcome = combine(result.outcome, outcomeOf(stopped->reason));
    result.findings.push_back(std::move(stopped->finding));
  }
  return result;
}

namespace {

/// One call of normalize(). Functions are taken one by one, so the time is
/// linear in their number.
class Normalization {
public:
  Normalization(const Form &form, Workspace &workspace,
                const NormalizeOptions &options)
      : plan(form), workspace(workspace), options(options) {}

  NormalizeResult run(Operation *root) {
    result.stop = StopReason::Reached;
    result.roots = {root};
    rootIsFunction = enclosingFunction(root) == root;
    std::vector<Operation *> parts;
    attempt(root, [&] { parts = split(root); });
    if (options.threads > 1 && parts.size() > 1 && !options.listener &&
        !options.validate && !options.restoreOnFailure) {
      rewriteSideBySide(root, parts);
      return std::move(result);
    }
    for (Operation *part : parts)
      if (goesOn())
        attempt(part, [&] { rewrite(part); });

    if (!result.reached()) {
      for (Attempt &trial : trials)
        exchange(trial);
      result.roots = {root};
    } else if (options.listener) {
      for (Attempt &trial : trials)
        repeatInPlace(trial);
    }
    return std::move(result);
  }

private:
  /// The function's own body waits in the backup while the rules run on a copy.
  struct Attempt : FunctionBackup {
    Operation *root;
  };

  void attempt(Operation *op, function_ref<void()> work) {
    std::optional<Stopped> stopped = guarded(op->getLoc(), work);
    if (!stopped)
      return;
    result.stop = stopped->reason;
    result.findings.push_back(std::move(stopped->finding));
  }

  /// An obstruction does not end the run, so that all of them are reported.
  bool goesOn() const {
    return result.reached() || result.stop == StopReason::Obstructed;
  }

  void rewriteSideBySide(Operation *root, ArrayRef<Operation *> functions) {
    MLIRContext *context = root->getContext();
    bool wasThreaded = context->isMultithreadingEnabled();
    context->enableMultithreading();
    ReferencedSymbols referenced;
    for (Operation *function : functions)
      (void)referenced.mayInclude(function);
    std::vector<NormalizeResult> results(functions.size());
    std::atomic<size_t> next = 0;
    auto work = [&] {
      FrozenReferences frozen(referenced);
      Workspace own(workspace.options);
      Normalization worker(plan.form, own, options);
      worker.rootIsFunction = true;
      for (size_t i; (i = next++) < functions.size();) {
        worker.result = {.stop = StopReason::Reached};
        worker.attempt(functions[i], [&] { worker.rewrite(functions[i]); });
        if (!worker.goesOn())
          next = functions.size();
        results[i] = std::move(worker.result);
      }
    };
    constexpr size_t stackSize = 512 << 20;
    std::vector<std::jthread> threads;
    while (threads.size() + 1 <
           std::min<size_t>(options.threads, functions.size()))
      threads.emplace_back([&] { runOnDeepStack(stackSize, work); });
    work();
    threads.clear();
    context->enableMultithreading(wasThreaded);
    workspace.invalidateAll();
    for (NormalizeResult &part : results) {
      if (!goesOn())
        break;
      if (!part.reached())
        result.stop = part.stop;
      result.steps += part.steps;
      llvm::append_range(result.findings, part.findings);
      llvm::append_range(result.trace, part.trace);
    }
  }

  template <typename Ops>
  bool holdsAt(const Ops &ops) {
    std::vector<Plan::Violation> violations;
    findViolations(ops, plan, workspace, 1, violations);
    return violations.empty();
  }

  /// The functions in `root`; or `root` whole, if code outside them needs work.
  std::vector<Operation *> split(Operation *root) {
    if (!rootIsFunction || plan.takesWholeModules)
      return {root};
    std::vector<Operation *> functions, others;
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      bool isFunction = isa<FunctionOpInterface>(op);
      (isFunction ? functions : others).push_back(op);
      return isFunction ? WalkResult::skip() : WalkResult::advance();
    });
    return holdsAt(others) ? functions : std::vector{root};
  }

  void exchange(Attempt &trial) {
    invalidateAll(trial.function, workspace);
    trial.exchange();
  }

  void rewrite(Operation *root) {
    workspace.get<WithheldRewrites>().warnings.clear();
    if (!holdsAt(root))
      runRulesOn(root);
    if (result.reached())
      llvm::append_range(result.findings,
                         workspace.get<WithheldRewrites>().warnings);
  }

  void runRulesOn(Operation *root) {
    NormalizeOptions settings = options;
    if (options.restoreOnFailure) {
      Operation *function = enclosingFunction(root);
      IRMapping copies;
      exchange(trials.emplace_back(FunctionBackup(function, copies), root));
      if (root != function)
        root = copies.lookup(root);
      settings.listener = nullptr;
    }
    RewriteScope scope(root);
    if (!runRules(scope, plan, workspace, settings, result))
      result.stop = StopReason::Obstructed;
    else if (!rootIsFunction)
      result.roots = scope.roots();
  }

  void repeatInPlace(Attempt &trial) {
    exchange(trial);
    RewriteScope scope(trial.root);
    NormalizeResult ignored;
    bool reached = false;
    (void)guarded(trial.root->getLoc(), [&] {
      reached = runRules(scope, plan, workspace, {options.listener}, ignored);
    });
    if (reached) {
      if (!rootIsFunction)
        result.roots = scope.roots();
      return;
    }
    // The budget ran out half way. The copy got there, so it takes over.
    for (Operation *op : opsIn(trial.function))
      if (op != trial.function)
        options.listener->notifyOperationErased(op);
    exchange(trial);
  }

  Plan plan;
  Workspace &workspace;
  const NormalizeOptions &options;
  NormalizeResult result;
  bool rootIsFunction = false;
  std::vector<Attempt> trials;
};

} // namespace

NormalizeResult normalize(Operation *root, const Form &form,
                          Workspace &workspace,
                          const NormalizeOptions &options) {
  return Normalization(form, workspace, options).run(root);
}

} // namespace nform
