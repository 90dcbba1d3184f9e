#ifndef NFORM_SCHEDULE_NESTS_GUARDS_H
#define NFORM_SCHEDULE_NESTS_GUARDS_H

#include "normalforms/loops/Intervals.h"

namespace nform {

/// The `conditionsOf` a branch, expanded, if they hold over the integers and
/// are small, and so may become loop bounds.
std::optional<SmallVector<IndexExpr>> exactConditionsOf(Operation *branch,
                                                        Intervals &intervals);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_GUARDS_H
