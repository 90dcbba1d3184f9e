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
    tiers.back().push_back(rule);
    afterEquation = isEquation;
    takesWholeModules |= editsModules(rule);
  }
}

const Plan::Entry &Plan::entryFor(Operation *op) {
  auto [found, isNew] = entries.try_emplace(op->getName());
  Entry &entry = found->second;
  if (!isNew)
    return entry;
  StringRef name = op->getName().getStringRef();
  for (auto [tier, rules] : llvm::enumerate(tiers)) {
    std::unique_ptr<RuleIndex> &index = entry.indexes.emplace_back();
    for (const Rule *rule : rules) {
      if (!rule->roots.empty() && !llvm::is_contained(rule->roots, name))
        continue;
      if (!index)
        index = std::make_unique<RuleIndex>();
      index->add(rule);
    }
    entry.starts.push_back(index ? index->startFor(op->getName())
                                 : RuleIndex::Start());
    if (!entry.starts.back().empty())
      entry.tiers |= TierSet{1} << tier;
  }
  return entry;
}

void Plan::check(Operation *op, Workspace &workspace,
                 std::vector<Violation> &violations) {
  auto [found, isNew] = predicatesByName.try_emplace(op->getName());
  if (isNew)
    for (const Predicate *predicate : predicates)
      if (looksAt(*predicate, op))
        found->second.push_back(predicate);
  for (const Predicate *predicate : found->second) {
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
