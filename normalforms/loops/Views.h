#ifndef NFORM_NORMALFORMS_LOOPS_VIEWS_H
#define NFORM_NORMALFORMS_LOOPS_VIEWS_H

#include "nform/Form.h"

namespace nform {

/// The buffer or tensor of which `value` is a slice, a reshape or a cast. Null
/// if it is none of those.
Value viewedBy(Value value);

/// The number of views from `value` down to its base.
uint64_t countViews(Value value);

/// The buffer or tensor that `op` loads from, stores to or transfers with, or
/// null. A write to a slice of a tensor counts only if the result is put back
/// in the same place: otherwise the slice is the value that is being built.
Value accessedBy(Operation *op);

/// Has such an op, whose buffer or tensor is a view, name what that views.
RuleResult foldView(Operation *op, RewriterBase &rewriter);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_VIEWS_H
