#ifndef NFORM_SCHEDULE_LOOPS_STRUCTURED_H
#define NFORM_SCHEDULE_LOOPS_STRUCTURED_H

#include "nform/LLVM.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

/// What upstream's tiling and vectorization take for granted of a linalg op.
namespace nform {

/// Whether each subscript is a sum of positive multiples of dimensions.
/// Workaround(tile-floordiv-map)
bool hasTileableSubscripts(linalg::LinalgOp op);

/// An update in a reduction that no element of an input feeds. Upstream gives
/// its term no lane for each iteration, and so makes it only once, or crashes.
/// Workaround(vectorize-invariant-term)
Operation *findUpdateWithoutInput(linalg::LinalgOp op);

} // namespace nform

#endif // NFORM_SCHEDULE_LOOPS_STRUCTURED_H
