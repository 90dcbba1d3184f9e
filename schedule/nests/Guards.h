#ifndef NFORM_SCHEDULE_NESTS_GUARDS_H
#define NFORM_SCHEDULE_NESTS_GUARDS_H

#include "normalforms/loops/Loop.h"

namespace nform {

/// The `conditionsOf` a branch in `nest`, if they hold over the integers, and
/// so may become loop bounds. An index that feeds no bound or subscript is
/// data: it can be of any size, and arithmetic on it wraps.
std::optional<SmallVector<IndexExpr>> exactConditionsOf(Operation *branch,
                                                        Loop nest);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_GUARDS_H
