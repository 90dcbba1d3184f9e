#ifndef NFORM_NORMALFORMS_CERTIFY_PROOFS_H
#define NFORM_NORMALFORMS_CERTIFY_PROOFS_H

#include "normalforms/certify/Judgement.h"
#include "normalforms/certify/Witness.h"

/// What can be proved or refuted about term rules, for all terms.
namespace nform::certify {

inline bool isElementwise(const Rule *rule) {
  return rule->term && rule->term->elementwise;
}

/// Whether trees show all that decides where it matches.
inline bool isPlainTree(const TermPattern &pattern) {
  return pattern.isTree && pattern.facts.empty();
}

/// The soundness of those of the rules that are elementwise.
Judgement proveEachSound(Algebra &algebra, ArrayRef<const Rule *> rules);
/// Whether the result of an elementwise rule refines its pattern, at each type.
Judgement proveSound(Algebra &algebra, const Rule &rule);
/// The same for one instance of its pattern.
Judgement proveSoundAt(Algebra &algebra, const Rule &rule,
                       const Instance &instance);

/// Looks for an ordering that each rule lowers, and failing that for a loop.
Judgement proveTerminating(Algebra &algebra, const RuleSystem &rules);
/// A term that rewrites to one that holds an instance of itself.
std::optional<Finding> findLoop(Algebra &algebra, const RuleSystem &rules);

/// Runs all the rules of a form, structural ones too, on a small module. False
/// if the form is not reached.
using Replay = function_ref<bool(ModuleOp)>;

/// Whether all critical pairs join, bar those among the rules in `settled`. Two
/// terms that only `replay` joins make the verdict "tested".
Judgement joinCriticalPairs(Algebra &algebra, const RuleSystem &rules,
                            ArrayRef<const Rule *> settled, Replay replay);

/// Whether a rule applies in each term that `pattern` matches, or the term is
/// one of the `obstructions`. One that only `replay` removes is "tested".
Judgement proveCovered(Algebra &algebra, RuleSystem rules,
                       const TermPattern &pattern,
                       ArrayRef<Form::Obstruction> obstructions, Replay replay);

/// A warning if the rules before `rule` apply wherever it does.
std::optional<Finding> findShadow(Algebra &algebra, const Rule &rule,
                                  ArrayRef<const Rule *> earlier);

/// Whether `rules` can make a match of `pattern` in code that has no match of
/// any of the `absent` patterns, nor with `wasAbsentAtRoot` one of `pattern` at
/// the op where it is made.
Judgement proveNeverMade(Algebra &algebra, RuleSystem rules,
                         const TermPattern &pattern,
                         ArrayRef<const TermPattern *> absent,
                         bool wasAbsentAtRoot);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_PROOFS_H
