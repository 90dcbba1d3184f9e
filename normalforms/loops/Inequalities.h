#ifndef NFORM_NORMALFORMS_LOOPS_INEQUALITIES_H
#define NFORM_NORMALFORMS_LOOPS_INEQUALITIES_H

#include "normalforms/loops/IndexExpr.h"

namespace nform {

/// Whether `claim` is at least 0 wherever all of `known` are. It reasons over
/// the rationals, so it may miss a true claim. Unlike the facts of a function,
/// it can speak of loops that are yet to be built.
bool impliesNonNegative(ArrayRef<IndexExpr> known, const IndexExpr &claim);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_INEQUALITIES_H
