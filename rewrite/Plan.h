#ifndef NFORM_REWRITE_PLAN_H
#define NFORM_REWRITE_PLAN_H

#include "rewrite/term/RuleIndex.h"

namespace nform {

/// A form, arranged so that an op finds its predicates and rules at once.
class Plan {
public:
  /// A set of tiers, the first in the lowest bit.
  using TierSet = uint64_t;
  struct Violation {
    Operation *op;
    Finding finding;
  };

  explicit Plan(const Form &form);

  /// Appends the violations at `op` itself.
  void check(Operation *op, Workspace &workspace,
             std::vector<Violation> &violations);
  TierSet tiersAt(Operation *op) { return entryFor(op).tiers; }
  /// Appends the rules of `tier` that may apply at `op`, in order.
  void candidates(unsigned tier, Operation *op,
                  SmallVectorImpl<const Rule *> &rules) {
    const Entry &entry = entryFor(op);
    if (entry.indexes[tier])
      entry.indexes[tier]->lookup(entry.starts[tier], op, rules);
  }
  /// The measure of the form that lists `rule`, or null.
  const Measure *measureOf(const Rule *rule) const;

  static bool editsModules(const Rule *rule) {
    return llvm::is_contained(rule->roots, ModuleOp::getOperationName());
  }

  const Form &form;
  /// Whether some rule does, so that functions cannot be taken one by one.
  bool takesWholeModules = false;
  /// The rules of each priority, the highest first.
  std::vector<std::vector<const Rule *>> tiers;

private:
  /// The rules for the ops of one name. A small function has few names, so most
  /// rules are never indexed.
  struct Entry {
    TierSet tiers = 0;
    /// By tier; null for one with no such rule.
    std::vector<std::unique_ptr<RuleIndex>> indexes;
    std::vector<RuleIndex::Start> starts;
  };
  const Entry &entryFor(Operation *op);

  std::vector<const Predicate *> predicates;
  DenseMap<OperationName, SmallVector<const Predicate *>> predicatesByName;
  DenseMap<OperationName, Entry> entries;
};

} // namespace nform

#endif // NFORM_REWRITE_PLAN_H
