#ifndef NFORM_VERIFY_FOREIGN_CAVEATS_H
#define NFORM_VERIFY_FOREIGN_CAVEATS_H

#include "nform/Finding.h"

namespace nform::foreign {

/// What the reading of a function's foreign ops adds to its verdict.
struct Caveats {
  void assume(std::string assumption) {
    if (!llvm::is_contained(assumptions, assumption))
      assumptions.push_back(std::move(assumption));
  }

  /// For a proof to list.
  std::vector<std::string> assumptions;
  /// For a witness: what the added arguments stand for.
  std::vector<Finding> legend;
  /// For an `unknown`: why an op has been left without a meaning.
  std::vector<Finding> obstacles;
  /// Why the two sides cannot be compared at all.
  std::optional<Finding> gap;
  /// Why a witness need not be a fault.
  std::optional<Finding> doubt;
};

/// By function.
using CaveatTable = DenseMap<Operation *, Caveats>;

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_CAVEATS_H
