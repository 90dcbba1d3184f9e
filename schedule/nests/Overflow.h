#ifndef NFORM_SCHEDULE_NESTS_OVERFLOW_H
#define NFORM_SCHEDULE_NESTS_OVERFLOW_H

#include "schedule/nests/Scop.h"

namespace nform {

/// isl writes loops over the integers. Says whether a bound, condition or
/// counter in `tree` may not fit an `index`, for some values of the parameters.
bool mayOverflow(const isl::ast_node &tree, const ScopSpace &space);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_OVERFLOW_H
