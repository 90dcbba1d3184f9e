#ifndef NFORM_SCHEDULE_LINT_SLOWNESS_H
#define NFORM_SCHEDULE_LINT_SLOWNESS_H

#include "nform/Finding.h"

namespace nform {

/// What makes `payload` slow or wasteful without making it wrong: a warning at
/// the first op of each kind. The codes are `copy-in-loop`, `alloc-in-loop`,
/// `oversized-vector`, `stack-overflow` and `leak`.
std::vector<Finding> findSlowness(ModuleOp payload);

} // namespace nform

#endif // NFORM_SCHEDULE_LINT_SLOWNESS_H
