#ifndef NFORM_SCHEDULE_NESTS_CONTRACTION_H
#define NFORM_SCHEDULE_NESTS_CONTRACTION_H

#include "schedule/nests/Scop.h"

namespace nform {

/// One loop of a contraction.
struct Axis {
  Value counter;
  /// The least and the greatest value that it takes, the latter plus one.
  Bound lower, upper;

  std::optional<int64_t> extent() const;
};

/// A statement `out[.., row, .., column] = f(out[..], p.., q..)`, where no `p`
/// depends on the column and no `q` on the row. Matrix products of any element
/// type and layout are of this kind, and so are convolutions.
struct Contraction {
  static std::optional<Contraction> match(const Scop &scop);

  /// The dimensions of the output that some `q` depends on, bar the column.
  SmallVector<Axis> batch;
  /// Those that none does. The last one is the row.
  SmallVector<Axis> rows;
  Axis column;
  /// The others, in the order of their loops.
  SmallVector<Axis> reduction;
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

/// How the loops of a contraction are cut.
struct Blocking {
  Blocking(const Contraction &contraction, const ContractionSizes &sizes,
           int64_t threads);

  /// The register tile.
  int64_t rows = 1, columns = 1;
  /// The reduction loops before this one stay outside, it is cut into blocks,
  /// and the later ones are packed whole.
  size_t cut = 0;
  /// The sizes of a panel along the reduction loops from `cut` on.
  SmallVector<int64_t> depths;
  /// The register tiles across the wide panel.
  int64_t tiles = 1;
  /// The dimension of the rows that is shared out, and the size of a share.
  size_t shared = 0;
  int64_t share = 1;
};

/// Builds code for the contraction in `scop`. `first`, if there is one, is a
/// nest that sets just the elements that it updates; that gets a part in it.
void writePacked(OpBuilder &builder, const Scop &scop, const Contraction &what,
                 const Blocking &how, const Scop *first, bool threads);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_CONTRACTION_H
