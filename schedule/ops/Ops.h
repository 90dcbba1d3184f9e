#ifndef NFORM_SCHEDULE_OPS_OPS_H
#define NFORM_SCHEDULE_OPS_OPS_H

#include "schedule/ContractTable.h"

#include "mlir/Dialect/Transform/IR/TransformTypes.h"
#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "schedule/Ops.h.inc"

namespace nform {

/// Whether `op` is a `transform.nform` op. Those edit only through
/// `editPayload`.
inline bool isOwnStep(Operation *op) {
  return op->getName().getStringRef().starts_with("transform.nform.");
}

namespace ops {
/// Replaces each gap in `amounts` by the value of the next of `params`, and
/// checks that all lie from `least` to maxLoopFactor.
DiagnosedSilenceableFailure readAmounts(Operation *step,
                                        MutableArrayRef<int64_t> amounts,
                                        ValueRange params, int64_t least,
                                        transform::TransformState &state);
} // namespace ops

} // namespace nform

#endif // NFORM_SCHEDULE_OPS_OPS_H
