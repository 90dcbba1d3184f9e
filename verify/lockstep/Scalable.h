#ifndef NFORM_VERIFY_LOCKSTEP_SCALABLE_H
#define NFORM_VERIFY_LOCKSTEP_SCALABLE_H

#include "nform/LLVM.h"

namespace nform::lockstep {

/// Whether anything under `root` depends on `vscale`.
bool isScalable(Operation *root);
/// Makes each scalable vector under `root` the fixed one that it is at this
/// `vscale`. It fails, and leaves invalid IR, on an op that counts lanes in a
/// way that is not known.
LogicalResult fixScale(Operation *root, int64_t vscale);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_SCALABLE_H
