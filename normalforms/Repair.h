#ifndef NFORM_NORMALFORMS_REPAIR_H
#define NFORM_NORMALFORMS_REPAIR_H

#include "rewrite/Registry.h"

namespace nform {

/// A violation, with the edit that removes it or the reason that none does.
struct Repair {
  Finding violation;
  std::function<void(RewriterBase &)> apply;
  std::optional<Finding> obstruction;
};
/// Looks for a violation at an op, and leaves the IR alone.
using FindRepair = std::optional<Repair> (*)(Operation *op, Workspace &);

/// The names of a predicate and of the rule that mends it.
struct RepairNames {
  StringRef predicate, holds, rule, does;
};
/// Makes both from one search, so that they cannot disagree.
std::pair<Predicate, Rule> makeRepair(RepairNames names,
                                      const std::vector<std::string> &roots,
                                      FindRepair find);
void addRepair(Registry &registry, RepairNames names,
               const std::vector<std::string> &roots, FindRepair find);

} // namespace nform

#endif // NFORM_NORMALFORMS_REPAIR_H
