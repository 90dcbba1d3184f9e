#include "rewrite/Driver.h"

#include "llvm/Support/SaveAndRestore.h"

#include <bit>

namespace nform {

void BudgetWatch::poll(Operation *op) {
  // Reading the size of the process takes a system call.
  constexpr unsigned memoryInterval = 1 << 14;
  bool late = budget.pastDeadline();
  if (late || (++polls % memoryInterval == 0 && budget.pastMemory()))
    throw Stopped(
        StopReason::OutOfBudget,
        Finding::error(op->getLoc(), late ? "out of time" : "out of memory"));
}

void findViolations(ArrayRef<Operation *> ops, Plan &plan, Workspace &workspace,
                    size_t limit, std::vector<Plan::Violation> &violations) {
  BudgetWatch watch(workspace.options.budget);
  for (Operation *op : ops) {
    if (limit && violations.size() >= limit)
      return;
    watch.poll(op);
    plan.check(op, workspace, violations);
  }
}

void findViolations(Operation *root, Plan &plan, Workspace &workspace,
                    size_t limit, std::vector<Plan::Violation> &violations) {
  llvm::SaveAndRestore scoped(workspace.inScope, {[root](Operation *op) {
                                return root->isAncestor(op);
                              }});
  findViolations(opsIn(root), plan, workspace, limit, violations);
}

void invalidateAll(Operation *function, Workspace &workspace) {
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == function || op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      workspace.invalidate(op);
    return isa<FunctionOpInterface>(op) ? WalkResult::skip()
                                        : WalkResult::advance();
  });
}

namespace {

/// For each tier of rules, the ops at which it is yet to be tried. It listens
/// to the rewriter for the ops around each edit.
class Worklist : public RewriterBase::ForwardingListener {
public:
  Worklist(RewriteScope &scope, Plan &plan, RewriterBase::Listener *outside)
      : ForwardingListener(outside), scope(scope), plan(plan),
        stacks(plan.tiers.size()) {}

  void seed(ArrayRef<Operation *> ops) {
    pending.reserve(ops.size());
    for (Operation *op : ops)
      add(op);
  }

  void clear() {
    pending.clear();
    added.clear();
  }

  /// The next op of the first tier that has one.
  std::optional<std::pair<unsigned, Operation *>> pop() {
    // Stacked in reverse, so that ops come off in the order they were met.
    for (auto [op, tiers] : llvm::reverse(added))
      for (; tiers; tiers &= tiers - 1)
        stacks[std::countr_zero(tiers)].push_back(op);
    added.clear();
    for (auto [tier, stack] : llvm::enumerate(stacks)) {
      Plan::TierSet bit = Plan::TierSet{1} << tier;
      while (!stack.empty()) {
        auto entry = pending.find(stack.pop_back_val());
        if (entry == pending.end() || !(entry->second & bit))
          continue;
        entry->second &= ~bit;
        return std::pair(tier, entry->first);
      }
    }
    return std::nullopt;
  }

  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    ForwardingListener::notifyOperationInserted(op, previous);
    if (previous.isSet())
      addWithParents(previous.getBlock()->getParentOp());
    addWithUsers(op);
  }
  void notifyOperationModified(Operation *op) override {
    ForwardingListener::notifyOperationModified(op);
    addWithUsers(op);
  }
  void notifyOperationErased(Operation *op) override {
    ForwardingListener::notifyOperationErased(op);
    for (Value operand : op->getOperands())
      if (operand)
        addWithParents(operand.getDefiningOp());
    addWithParents(op->getParentOp());
    pending.erase(op);
    scope.forget(op);
  }

private:
  void add(Operation *op) {
    Plan::TierSet tiers = plan.tiersAt(op);
    if (!tiers || !scope.contains(op))
      return;
    Plan::TierSet &known = pending[op];
    if (tiers & ~known)
      added.emplace_back(op, tiers & ~known);
    known = tiers;
  }
  /// The function waits for the next sweep: a rule that looks at all of it
  /// would make the run quadratic if it were tried after each step.
  void addWithParents(Operation *op) {
    for (; op && op != scope.function(); op = op->getParentOp()) {
      // A rule may build or drop detached ops without telling the rewriter.
      if (!scope.function()->isAncestor(op))
        return;
      add(op);
    }
  }
  void addWithUsers(Operation *op) {
    addWithParents(op);
    for (Operation *user : op->getUsers())
      addWithParents(user);
  }

  RewriteScope &scope;
  Plan &plan;
  /// An entry of a stack counts only while its tier is set here.
  DenseMap<Operation *, Plan::TierSet> pending;
  std::vector<SmallVector<Operation *, 0>> stacks;
  std::vector<std::pair<Operation *, Plan::TierSet>> added;
};

class Driver {
public:
  Driver(RewriteScope &scope, Plan &plan, Workspace &workspace,
         const NormalizeOptions &options, NormalizeResult &result)
      : scope(scope), plan(plan), workspace(workspace), options(options),
        result(result), watch(workspace.options.budget),
        worklist(scope, plan, options.listener),
        rewriter(scope.function()->getContext(), &worklist) {}

  bool run() {
    std::vector<Operation *> ops = scope.ops();
    stepsLeft = baseSteps + stepsPerOp * ops.size();
    // An edit can enable a rule far away, so only a sweep that changes nothing
    // shows a fixpoint.
    while (true) {
      bool changed = sweep(ops);
      if (changed)
        ops = scope.ops();
      std::vector<Plan::Violation> violations;
      findViolations(ops, plan, workspace, changed ? 1 : 0, violations);
      if (violations.empty())
        return true;
      if (!changed) {
        reportObstructions(violations);
        return false;
      }
    }
  }

private:
  static constexpr size_t baseSteps = 2000, stepsPerOp = 50;

  bool sweep(ArrayRef<Operation *> ops) {
    size_t stepsBefore = result.steps;
    blocked.clear();
    worklist.seed(ops);
    SmallVector<const Rule *> rules;
    while (auto next = worklist.pop()) {
      auto [tier, op] = *next;
      watch.poll(op);
      rules.clear();
      plan.candidates(tier, op, rules);
      for (const Rule *rule : rules)
        if (tryRule(*rule, op))
          break;
    }
    return result.steps != stepsBefore;
  }

  bool tryRule(const Rule &rule, Operation *op) {
    RewriteStep step{&rule, op->getName(), op->getLoc()};
    // This is the common case, and far cheaper to see than a trait.
    bool isAtTop =
        op->getParentOp() == scope.function() && !op->getNumRegions();
    Operation *function = isAtTop ? scope.function() : enclosingFunction(op);
    const Measure *measure =
        options.checkMeasures ? plan.measureOf(&rule) : nullptr;
    if (measure && !measured.contains(measure))
      measured[measure] = measure->evaluate(scope.function(), workspace);

    if (op->getBlock())
      rewriter.setInsertionPoint(op);
    bool editsModule = isa<ModuleOp>(op) && Plan::editsModules(&rule);
    if (editsModule)
      invalidateAll(op, workspace);
    RuleResult outcome = rule.apply(op, rewriter, workspace);
    if (outcome.obstruction)
      blocked[op].emplace_back(&rule, std::move(*outcome.obstruction));
    if (!outcome.changed)
      return false;

    // Module rules bypass the listener, so the worklist may hold dangling
    // pointers.
    if (editsModule)
      worklist.clear();
    workspace.invalidate(function);
    if (function != scope.function())
      workspace.invalidate(scope.function());
    ++result.steps;
    if (options.trace)
      result.trace.push_back(step);
    if (measure)
      checkLowered(*measure, step);
    measured.clear();
    if (options.validate)
      if (std::optional<Finding> refusal = options.validate(step, function))
        throw Stopped(StopReason::Rejected, std::move(*refusal));
    if (--stepsLeft == 0)
      throw Stopped(
          StopReason::StepLimit,
          Finding::error(step.location,
                         formatv("the rules of '{0}' do not seem to stop: "
                                 "'{1}' still applies after {2} steps",
                                 plan.form.name, rule.name, result.steps)));
    return true;
  }

  void checkLowered(const Measure &measure, const RewriteStep &step) {
    SmallVector<uint64_t> now = measure.evaluate(scope.function(), workspace);
    const SmallVector<uint64_t> &was = measured[&measure];
    if (!(now < was))
      throw Stopped(
          StopReason::Rejected,
          Finding::error(step.location,
                         formatv("rule '{0}' does not lower the measure '{1}': "
                                 "it goes from ({2}) to ({3})",
                                 step.rule->name, measure.name,
                                 llvm::make_range(was.begin(), was.end()),
                                 llvm::make_range(now.begin(), now.end()))));
  }

  /// Gives each violation the failed guards at its op. Where there are none, it
  /// takes those of the ops inside, or else of the nearest op around.
  void reportObstructions(MutableArrayRef<Plan::Violation> violations) {
    constexpr unsigned maxGuards = 4;
    for (auto &[op, finding] : violations) {
      unsigned guards = 0;
      auto attach = [&, &notes = finding.notes](Operation *at) {
        auto entry = blocked.find(at);
        if (entry == blocked.end())
          return;
        for (const auto &[rule, why] : entry->second) {
          if (++guards > maxGuards)
            return;
          notes.push_back(
              Finding::note(why.position, "rule '" + rule->name +
                                              "' is blocked: " + why.message));
          llvm::append_range(notes, why.notes);
        }
      };
      attach(op);
      if (!guards)
        llvm::for_each(opsIn(op), attach);
      for (Operation *at = op->getParentOp(); at && !guards;
           at = at->getParentOp())
        attach(at);
      if (!guards)
        finding.addNote(op->getLoc(),
                        "no rule of '" + plan.form.name + "' applies here");
      finding.message =
          "cannot reach '" + plan.form.name + "': " + finding.message;
      result.findings.push_back(std::move(finding));
    }
  }

  RewriteScope &scope;
  Plan &plan;
  Workspace &workspace;
  const NormalizeOptions &options;
  NormalizeResult &result;
  BudgetWatch watch;
  Worklist worklist;
  IRRewriter rewriter;
  size_t stepsLeft = 0;
  llvm::SmallDenseMap<const Measure *, SmallVector<uint64_t>> measured;
  /// The guards that failed in this sweep. Read only if it changed nothing.
  DenseMap<Operation *, std::vector<std::pair<const Rule *, Finding>>> blocked;
};

} // namespace

bool runRules(RewriteScope &scope, Plan &plan, Workspace &workspace,
              const NormalizeOptions &options, NormalizeResult &result) {
  llvm::SaveAndRestore scoped(workspace.inScope, {[&](Operation *op) {
                                return scope.contains(op) &&
                                       scope.function()->isAncestor(op);
                              }});
  return Driver(scope, plan, workspace, options, result).run();
}

} // namespace nform
