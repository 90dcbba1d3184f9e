#ifndef NFORM_NORMALFORMS_UPSTREAM_H
#define NFORM_NORMALFORMS_UPSTREAM_H

#include "rewrite/Registry.h"

namespace nform {

/// The same rule, but tried on a copy of the function first, and blocked unless
/// the copy is then proved to compute what the function does.
Rule validatedRule(Rule rule);

/// Adds `use pass "cse"` and `use patterns "canonicalization"`.
void registerUpstreamRules(Registry &registry);

} // namespace nform

#endif // NFORM_NORMALFORMS_UPSTREAM_H
