#include "rewrite/Plan.h"

namespace nform {

Plan::Plan(const Form &form) : form(form), predicates(form.allPredicates()) {
  bool afterEquation = false;
  for (const Rule *rule : form.allRules()) {
    bool isEquation = rule->term || rule->evaluatesConstants;
    // A TierSet has only so many bits: the last tier takes what is left.
    if (!(isEquation && afterEquation) &&
        tiers.size() < std::numeric_limits<TierSet>::digits)
      tiers.emplace_back();
    tiers.back().add(rule);
    afterEquation = isEquation;
    takesWholeModules |= editsModules(rule);
  }
}

const Plan::Entry &Plan::entryFor(Operation *op) {
  auto [found, isNew] = entries.try_emplace(op->getName());
  Entry &entry = found->second;
  if (!isNew)
    return entry;
  for (const Predicate *predicate : predicates)
    if (looksAt(*predicate, op))
      entry.predicates.push_back(predicate);
  for (auto [index, tier] : llvm::enumerate(tiers))
    if (!entry.starts.emplace_back(tier.startFor(op->getName())).empty())
      entry.tiers |= TierSet{1} << index;
  return entry;
}

void Plan::check(Operation *op, Workspace &workspace,
                 std::vector<Violation> &violations) {
  for (const Predicate *predicate : entryFor(op).predicates) {
    std::optional<Finding> finding = predicate->check(op, workspace);
    if (!finding)
      continue;
    finding->severity = Severity::Error;
    if (finding->code.empty())
      finding->code = predicate->name;
    violations.push_back({op, std::move(*finding)});
  }
}

const Measure *Plan::measureOf(const Rule *rule) const {
  for (const Form *part : form.lineage())
    if (llvm::is_contained(part->rules, rule))
      return part->measure;
  return nullptr;
}

} // namespace nform
