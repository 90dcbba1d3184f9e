#ifndef NFORM_VERIFY_SCALAR_EVALUATE_H
#define NFORM_VERIFY_SCALAR_EVALUATE_H

#include "verify/scalar/ScalarOp.h"

namespace nform {

/// An integer, index or float value, as its bits.
struct Scalar {
  Type type;
  APInt bits;
  /// Poison, or uninitialized. `bits` then means nothing.
  bool poison = false;

  /// From an IntegerAttr or a FloatAttr.
  static Scalar fromAttribute(TypedAttr attribute);
  TypedAttr toAttribute() const;
};

struct Evaluated {
  enum Status {
    /// `value` is the result on every machine.
    Exact,
    /// `value` is one of several permitted results: a transcendental function,
    /// a NaN's payload seen as an integer, a fast-math liberty.
    Approximate,
    /// Running the op on these operands is undefined behaviour.
    Undefined,
    Unsupported,
  };
  Status status = Unsupported;
  Scalar value;
};

Evaluated evaluate(const ScalarOp &op, ArrayRef<Scalar> operands);

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_EVALUATE_H
