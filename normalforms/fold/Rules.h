#ifndef NFORM_NORMALFORMS_FOLD_RULES_H
#define NFORM_NORMALFORMS_FOLD_RULES_H

#include "nform/Form.h"

/// Shorthands for writing predicates and rules.
namespace nform {

/// An error at `op` whose message starts with the op's name.
inline Finding aboutOp(Operation *op, const Twine &message) {
  return Finding::error(op->getLoc(),
                        "'" + op->getName().getStringRef() + "' " + message);
}

inline RuleResult appliedIf(bool changed) {
  return changed ? RuleResult::applied() : RuleResult::noMatch();
}

} // namespace nform

#endif // NFORM_NORMALFORMS_FOLD_RULES_H
