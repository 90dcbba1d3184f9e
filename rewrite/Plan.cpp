#include "rewrite/Plan.h"

namespace nform {

template <typename Record>
static bool looksAt(const Record *record, Operation *op) {
  return record->roots.empty() ||
         llvm::is_contained(record->roots, op->getName().getStringRef());
}

Plan::Plan(const Form &form) : form(form), predicates(form.allPredicates()) {
  for (const Rule *rule : form.allRules()) {
    // A TierSet has only so many bits: the last tier takes what is left.
    if (tiers.size() < std::numeric_limits<TierSet>::digits)
      tiers.emplace_back();
    tiers.back().rules.push_back(rule);
  }
}

const Plan::Entry &Plan::entryFor(Operation *op) {
  auto [found, isNew] = entries.try_emplace(op->getName());
  Entry &entry = found->second;
  if (!isNew)
    return entry;
  for (const Predicate *predicate : predicates)
    if (looksAt(predicate, op))
      entry.predicates.push_back(predicate);
  for (auto [index, tier] : llvm::enumerate(tiers))
    for (const Rule *rule : tier.rules)
      entry.tiers |= TierSet(looksAt(rule, op)) << index;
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

void Plan::candidates(unsigned tier, Operation *op,
                      SmallVectorImpl<const Rule *> &rules) {
  for (const Rule *rule : tiers[tier].rules)
    if (looksAt(rule, op))
      rules.push_back(rule);
}

const Measure *Plan::measureOf(const Rule *rule) const {
  for (const Form *part : form.lineage())
    if (llvm::is_contained(part->rules, rule))
      return part->measure;
  return nullptr;
}

} // namespace nform
