#ifndef NFORM_REWRITE_TERM_MATCH_H
#define NFORM_REWRITE_TERM_MATCH_H

#include "nform/Form.h"
#include "rewrite/term/Bindings.h"

/// Term patterns and rules, at work on IR.
namespace nform {

/// The integer or float that `value` is, or that each of its elements is. Null
/// if it is no such constant.
TypedAttr scalarConstantOf(Value value);

/// Whether the pattern and its guard hold at `op`, in any order of commutative
/// operands.
bool matches(const TermPattern &pattern, Operation *op, Workspace &workspace);

/// What a rule binds where it matches.
struct RuleUse {
  Operation *root;
  const terms::Bindings &bound;
};

/// Why a rule must not be used somewhere.
struct RuleRefusal {
  Finding why;
  /// Whether the rule is at fault. The run then ends; else it goes on without.
  bool isWrong = false;
};
using UseCheck =
    std::function<std::optional<RuleRefusal>(const RuleUse &, Workspace &)>;

/// The record that applies `term`. Apart from a root whose regions it names, it
/// matches only ops that have one result and no effect on memory. It erases
/// those that it leaves unused.
Rule makeTermRule(std::string name, std::shared_ptr<const TermRule> term,
                  UseCheck check = nullptr);

} // namespace nform

#endif // NFORM_REWRITE_TERM_MATCH_H
