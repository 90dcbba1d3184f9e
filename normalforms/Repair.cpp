#include "normalforms/Repair.h"

#include "normalforms/fold/Rules.h"

namespace nform {

std::pair<Predicate, Rule> makeRepair(RepairNames names,
                                      const std::vector<std::string> &roots,
                                      FindRepair find) {
  auto check = [find](Operation *op,
                      Workspace &workspace) -> std::optional<Finding> {
    if (std::optional<Repair> repair = find(op, workspace))
      return std::move(repair->violation);
    return std::nullopt;
  };
  auto apply = [find](Operation *op, RewriterBase &rewriter,
                      Workspace &workspace) {
    std::optional<Repair> repair = find(op, workspace);
    if (repair && repair->obstruction)
      return RuleResult::blocked(std::move(*repair->obstruction));
    if (repair)
      repair->apply(rewriter);
    return appliedIf(repair.has_value());
  };
  return {{.name = names.predicate.str(),
           .summary = names.holds.str(),
           .roots = roots,
           .check = check,
           .repairedBy = names.rule.str()},
          {names.rule.str(), names.does.str(), roots, apply}};
}

void addRepair(Registry &registry, RepairNames names,
               const std::vector<std::string> &roots, FindRepair find) {
  auto [predicate, rule] = makeRepair(names, roots, find);
  registry.add(std::move(predicate));
  registry.add(std::move(rule));
}

} // namespace nform
