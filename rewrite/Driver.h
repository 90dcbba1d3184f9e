#ifndef NFORM_REWRITE_DRIVER_H
#define NFORM_REWRITE_DRIVER_H

#include "rewrite/Engine.h"
#include "rewrite/Plan.h"
#include "rewrite/Scope.h"

/// The engine's work on one function.
namespace nform {

/// Thrown, and caught within the engine, to end a run early.
struct Stopped : std::exception {
  Stopped(StopReason reason, Finding finding)
      : reason(reason), finding(std::move(finding)) {}

  StopReason reason;
  Finding finding;
};

/// Watches time and memory, at a cost that can be paid for each op.
class BudgetWatch {
public:
  explicit BudgetWatch(const Budget &budget) : budget(budget) {}
  /// Throws Stopped, at `op`, once the budget is spent.
  void poll(Operation *op);

private:
  const Budget &budget;
  unsigned polls = 0;
};

/// Appends the violations in `root`, until there are `limit`, if that is not 0.
void findViolations(Operation *root, Plan &plan, Workspace &workspace,
                    size_t limit, std::vector<Plan::Violation> &violations);
/// The same for each of `ops` alone.
void findViolations(ArrayRef<Operation *> ops, Plan &plan, Workspace &workspace,
                    size_t limit, std::vector<Plan::Violation> &violations);

/// Drops the analyses of `function`, and of the functions in it.
void invalidateAll(Operation *function, Workspace &workspace);

/// Runs rules in `scope`, in place, until the predicates hold or no rule
/// applies, and returns whether they hold. Adds the steps and any obstructions
/// to `result`. Throws Stopped, and whatever the rules throw.
bool runRules(RewriteScope &scope, Plan &plan, Workspace &workspace,
              const NormalizeOptions &options, NormalizeResult &result);

} // namespace nform

#endif // NFORM_REWRITE_DRIVER_H
