#ifndef NFORM_SCHEDULE_NESTS_PRODUCTAXES_H
#define NFORM_SCHEDULE_NESTS_PRODUCTAXES_H

#include "nform/LLVM.h"

namespace nform {

/// The parts that the loops of a contraction play, in a nest or in a linalg op.
/// Loops go by their numbers.
struct ProductAxes {
  /// `outputs` are the loops along the dimensions of the result, in order.
  /// Nothing if there is no row or no reduction.
  static std::optional<ProductAxes>
  of(unsigned loops, ArrayRef<unsigned> outputs, unsigned inputs,
     function_ref<bool(unsigned input, unsigned loop)> uses) {
    ProductAxes axes{outputs.back()};
    for (unsigned loop : outputs.drop_back())
      (llvm::any_of(llvm::seq(inputs),
                    [&](unsigned input) {
                      return uses(input, axes.column) && uses(input, loop);
                    })
           ? axes.batch
           : axes.rows)
          .push_back(loop);
    for (unsigned loop : llvm::seq(loops))
      if (!llvm::is_contained(outputs, loop))
        axes.reduction.push_back(loop);
    if (axes.rows.empty() || axes.reduction.empty())
      return std::nullopt;
    return axes;
  }

  unsigned column;
  /// The other outputs: those that some input uses along with the column, and
  /// those that none does.
  SmallVector<unsigned> batch, rows;
  SmallVector<unsigned> reduction;
};

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_PRODUCTAXES_H
