#ifndef NFORM_NORMALFORMS_LOOPS_FORMS_FORMS_H
#define NFORM_NORMALFORMS_LOOPS_FORMS_FORMS_H

#include "normalforms/Repair.h"
#include "rewrite/Registry.h"

/// Each adds the predicates, rules and measure that `forms/loops.nf` names for
/// one form.
namespace nform {

void registerHoisted(Registry &registry);
void registerZeroBased(Registry &registry);
void registerAffine(Registry &registry);
void registerViewFree(Registry &registry);
void registerNoAlias(Registry &registry);
void registerFissioned(Registry &registry);
void registerStrideOrdered(Registry &registry);
/// For `perfect-nest` and `forall-nest`.
void registerNests(Registry &registry);

/// Adds a rule that may build ops of dialects which the input does not use.
void addLoopRule(Registry &registry, Rule rule);
/// The same, with its predicate, for all kinds of loop.
void addLoopRepair(Registry &registry, RepairNames names, FindRepair find,
                   Predicate::Sight sight = Predicate::Anything);

/// The ops in `op` that must run exactly once, and the values that its loops
/// carry. Distribution shares this number out among the new loops.
uint64_t countStatements(Operation *op);

/// The pairs of statements that share a loop, summed over the loops in `root`.
uint64_t countStatementPairs(Operation *root);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_FORMS_FORMS_H
