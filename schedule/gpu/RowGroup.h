#ifndef NFORM_SCHEDULE_GPU_ROWGROUP_H
#define NFORM_SCHEDULE_GPU_ROWGROUP_H

#include "schedule/gpu/Structured.h"

namespace nform::kernels {

/// Consecutive linalg ops that can run row by row, one of them a reduction of
/// each row. Each has the loops of the rows, and perhaps one over the columns.
/// What the group writes it accesses by those loops alone, in their order, so
/// no row and no column sees the elements of another.
struct RowGroup {
  /// In source order.
  SmallVector<linalg::LinalgOp> ops;
  /// One of the reductions.
  linalg::LinalgOp anchor;

  unsigned rowLoops() { return anchor.getNumLoops() - 1; }
};

/// The largest groups among `ops`, which are in source order.
std::vector<RowGroup> findRowGroups(ArrayRef<linalg::LinalgOp> ops,
                                    FactsCache &facts);

/// Whether the subscripts of `operand` are the first `count` loops, in order.
bool followsLoops(linalg::LinalgOp op, OpOperand &operand, unsigned count);

} // namespace nform::kernels

#endif // NFORM_SCHEDULE_GPU_ROWGROUP_H
