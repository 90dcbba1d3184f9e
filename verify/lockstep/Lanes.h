#ifndef NFORM_VERIFY_LOCKSTEP_LANES_H
#define NFORM_VERIFY_LOCKSTEP_LANES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "verify/lockstep/Scalars.h"

namespace nform::lockstep {

/// Visits the indices of the lanes of a vector, in row-major order.
void forEachLane(ArrayRef<int64_t> shape,
                 function_ref<void(ArrayRef<int64_t>)> visit);
/// The lane of a row at a position that may be out of bounds, which is poison.
const Term *extractLane(TermTable &terms, Parts row, const Term *position);
Terms insertLane(TermTable &terms, Parts row, const Term *position,
                 const Term *value);

/// A reduction of lanes. `accumulator` may be null, and `mask` empty. Null if
/// the kind has no semantics for their type.
const Term *reduceLanes(Translator &t, vector::CombiningKind kind,
                        arith::FastMathFlags flags, Parts lanes,
                        const Term *accumulator, Parts mask = {});
/// A transfer to or from a memref. `mask` is that of a `vector.mask`, or null.
bool translateTransfer(Translator &t, VectorTransferOpInterface op, Value mask);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_LANES_H
