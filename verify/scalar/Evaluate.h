#ifndef NFORM_VERIFY_SCALAR_EVALUATE_H
#define NFORM_VERIFY_SCALAR_EVALUATE_H

#include "verify/scalar/Primitive.h"

namespace nform {

/// An integer, index or float value, as its bits.
struct Scalar {
  Type type;
  APInt bits = APInt();
  /// Poison, or uninitialized. `bits` then means nothing.
  bool poison = false;

  /// From an IntegerAttr or a FloatAttr.
  static Scalar fromAttribute(TypedAttr attribute);
  TypedAttr toAttribute() const;

  static Scalar poisonOf(Type type) {
    return {type, APInt(bitWidthOf(type), 0), true};
  }
  /// The value of a scalar of a float type.
  APFloat toFloat() const {
    return {cast<FloatType>(type).getFloatSemantics(), bits};
  }
  bool isNaN() const { return isa<FloatType>(type) && toFloat().isNaN(); }
  /// Whether `after` may stand for this: they are equal, both are NaN, or this
  /// is poison.
  bool isRefinedBy(const Scalar &after) const;
  /// The same for a value that keeps its bits even if it is NaN.
  bool isKeptBy(const Scalar &after) const {
    return isRefinedBy(after) && (poison || bits == after.bits);
  }
};

struct Evaluated {
  enum Status {
    /// `value` is the result on every machine.
    Exact,
    /// `value` is one of several permitted results: a transcendental function,
    /// a NaN's payload seen as an integer, a fast-math flag.
    Approximate,
    /// Running the op on these operands is undefined behaviour.
    Undefined,
    Unsupported,
  };
  Status status = Unsupported;
  Scalar value;
};

Evaluated evaluate(const ScalarOp &op, ArrayRef<Scalar> operands);
/// The same, without decoding the op again.
Evaluated evaluate(const Primitive &op, ArrayRef<Scalar> operands);

/// Values of `type` at which rewrites tend to go wrong: zeros, ones, extremes,
/// infinities, NaN, ties, the limits of narrower types.
std::vector<Scalar> edgeValues(Type type);

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_EVALUATE_H
