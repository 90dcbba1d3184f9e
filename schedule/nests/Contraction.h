#ifndef NFORM_SCHEDULE_NESTS_CONTRACTION_H
#define NFORM_SCHEDULE_NESTS_CONTRACTION_H

#include "schedule/nests/Scop.h"

namespace nform {

/// A statement `out[.., row, .., column] = f(out[..], p.., q..)`, where no `p`
/// depends on the column and no `q` on the row. Matrix products of any element
/// type and layout are of this kind, and so are convolutions.
struct Contraction {
  static std::optional<Contraction> match(const Scop &scop);

  struct Dimension {
    Value counter;
    /// The least and the greatest value that it takes, the latter plus one.
    Bound lower, upper;

    std::optional<int64_t> extent() const;
  };
  /// The dimensions of the output that some `q` depends on, bar the column.
  SmallVector<Dimension> batch;
  /// Those that none does. The last one is the row.
  SmallVector<Dimension> rows;
  Dimension column;
  /// The others, in the order of their loops.
  SmallVector<Dimension> reduction;
  /// For a triangle, what is at least 0 at the rows and columns in it.
  std::optional<IndexExpr> diagonal;
  /// What must be at least 0 for the statement to run at all.
  SmallVector<IndexExpr> conditions;

  const ScopAccess *store = nullptr;
  /// The loads of the output, the `p`, the `q`, and values that never change.
  SetVector<Value> accumulators, rowValues, columnValues, constants;
  /// The ops of `f`, in order.
  SetVector<Operation *> body;
};

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_CONTRACTION_H
