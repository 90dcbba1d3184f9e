#ifndef NFORM_VERIFY_SCALAR_DIALECTS_H
#define NFORM_VERIFY_SCALAR_DIALECTS_H

#include "verify/scalar/Encoder.h"

/// The meaning of each dialect, and what those files share. Use Evaluate.h and
/// Encoder.h instead: they add poison operands and fast-math flags.
namespace nform::scalar {

Evaluated evaluateIntegerArith(const Primitive &op, ArrayRef<Scalar> operands);
Evaluated evaluateFloatArith(const Primitive &op, ArrayRef<Scalar> operands);
Evaluated evaluateMath(const Primitive &op, ArrayRef<Scalar> operands);

inline Evaluated exactly(Type type, APInt bits) {
  return {Evaluated::Exact, {type, std::move(bits)}};
}
inline Evaluated exactly(Type type, const APFloat &value) {
  return exactly(type, value.bitcastToAPInt());
}
inline Evaluated truth(Type type, bool holds) {
  return exactly(type, APInt(1, holds));
}
inline Evaluated poisoned(Type type) {
  return {Evaluated::Exact, Scalar::poisonOf(type)};
}
inline Evaluated undefinedAt(Type type) {
  return {Evaluated::Undefined, Scalar::poisonOf(type)};
}
inline const llvm::fltSemantics &semanticsOf(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}
/// Whether a float type has infinities, NaNs and two zeros.
inline bool isIeee(Type type) {
  return APFloat::semanticsHasInf(semanticsOf(type));
}
/// `value` rounded to `type`.
Evaluated convertFloat(APFloat value, Type type,
                       llvm::RoundingMode mode = APFloat::rmNearestTiesToEven);
double toDouble(const Scalar &value);
/// IEEE 754's `maximum` or `minimum`.
APFloat extremum(const APFloat &a, const APFloat &b, bool isMax);

/// What an op gives on operands that are not poison.
struct Meaning {
  Meaning(const z3::expr &value)
      : Meaning(value, value.ctx().bool_val(false)) {}
  Meaning(z3::expr value, z3::expr poison)
      : value(std::move(value)), poison(std::move(poison)) {}
  z3::expr value, poison;
};
Meaning encodeIntegerArith(const Primitive &op, ArrayRef<Symbolic> operands);
std::optional<Meaning> encodeFloatArith(const Primitive &op,
                                        ArrayRef<Symbolic> operands);
Meaning encodeMath(const Primitive &op, ArrayRef<Symbolic> operands);
z3::expr encodeExtremum(const z3::expr &a, const z3::expr &b, bool isMax);
/// The Boolean that says whether `maxnumf` or `minnumf` of two different zeros,
/// in this order, is the negative one.
z3::expr zeroChoice(z3::context &context, bool isMax, bool firstIsNegative);
NaNBits nanOf(const Symbolic &x);
/// The bits of an integer, or of a float in the IEEE interchange layout.
z3::expr bitsOf(const Symbolic &x);

} // namespace nform::scalar

#endif // NFORM_VERIFY_SCALAR_DIALECTS_H
