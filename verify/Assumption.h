#ifndef NFORM_VERIFY_ASSUMPTION_H
#define NFORM_VERIFY_ASSUMPTION_H

#include "nform/Finding.h"

#include "mlir/IR/IntegerSet.h"

namespace nform {

/// A fact given with `--assume`: comparisons of quasi-affine expressions over
/// `argN` and `dim(argN, D)`, joined by `and`.
struct Assumption {
  /// The signed value of an integer argument, or a size of a shaped one.
  struct Quantity {
    unsigned argument;
    std::optional<unsigned> dimension;
    bool operator==(const Quantity &) const = default;
  };
  /// `expression == 0`, `expression != 0` or `expression >= 0`.
  struct Constraint {
    enum Relation { Zero, NonZero, NonNegative };
    /// Symbol `i` stands for `quantities[i]`.
    AffineExpr expression;
    Relation relation;
  };

  std::string text;
  SmallVector<Quantity> quantities;
  SmallVector<Constraint> constraints;

  /// Throws an InputError if `text` is malformed.
  static Assumption parse(StringRef text, MLIRContext *context);

  /// Whether a function with these arguments has all that the fact names.
  bool appliesTo(TypeRange arguments) const;
  /// Whether it holds, given a value for each quantity.
  bool holds(ArrayRef<int64_t> values) const;
};

} // namespace nform

#endif // NFORM_VERIFY_ASSUMPTION_H
