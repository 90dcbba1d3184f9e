#include "verify/scalar/Dialects.h"

#include <cmath>

namespace nform::scalar {
namespace {

Evaluated integerPower(Type type, APInt base, APInt exponent) {
  APInt result(base.getBitWidth(), 1);
  if (exponent.isNegative()) {
    if (base.isZero())
      return undefinedAt(type);
    if (!base.isOne() && !base.isAllOnes())
      return exactly(type, APInt::getZero(base.getBitWidth()));
    return exactly(type, exponent[0] ? base : result);
  }
  for (; !exponent.isZero(); exponent.lshrInPlace(1), base *= APInt(base))
    if (exponent[0])
      result *= base;
  return exactly(type, result);
}

bool fitsDouble(Type type) { return bitWidthOf(type) <= 64; }

/// The host library's value. It is exact where `isSpecial`, or a NaN.
Evaluated fromLibrary(Type type, double value, bool isSpecial) {
  if (!fitsDouble(type))
    return {};
  Evaluated result = convertFloat(APFloat(value), type);
  if (result.status == Evaluated::Exact && !isSpecial && !std::isnan(value))
    result.status = Evaluated::Approximate;
  return result;
}

bool isZeroOrInfinite(double value) { return value == 0 || std::isinf(value); }

Evaluated transcendental(const Primitive &op, double x) {
  auto isPlain = [](double value) {
    return isZeroOrInfinite(value) || std::abs(value) == 1;
  };
  if (isPlain(x) && isPlain(op.function->onDouble(x)))
    return fromLibrary(op.type, op.function->onDouble(x), true);
  return fromLibrary(op.type,
                     op.type.isF32()
                         ? op.function->onFloat(static_cast<float>(x))
                         : op.function->onDouble(x),
                     false);
}

Evaluated floatPower(Type type, double x, double y) {
  return fromLibrary(
      type,
      type.isF32() ? ::powf(static_cast<float>(x), static_cast<float>(y))
                   : ::pow(x, y),
      isZeroOrInfinite(x) || isZeroOrInfinite(y) || x == 1 || y == 1);
}

Evaluated floatToIntegerPower(Type type, double x, const APInt &exponent) {
  double n = exponent.signedRoundToDouble();
  if (n == 2 || n == -1)
    return fromLibrary(type, n == 2 ? x * x : 1 / x, true);
  // A wide exponent loses its parity as a double.
  double magnitude = ::pow(std::abs(x), n);
  return fromLibrary(type,
                     exponent[0] ? std::copysign(magnitude, x) : magnitude,
                     isZeroOrInfinite(x) || n == 0 || n == 1 || x == 1);
}

Evaluated arcTangent(Type type, double y, double x) {
  return fromLibrary(
      type,
      type.isF32() ? ::atan2f(static_cast<float>(y), static_cast<float>(x))
                   : ::atan2(y, x),
      !std::signbit(x) && (y == 0 || (std::isinf(x) && !std::isinf(y))));
}

/// Rounding a square root twice is harmless from more than twice the precision.
Evaluated squareRoot(const Scalar &x) {
  return fromLibrary(x.type, std::sqrt(toDouble(x)), true);
}

Evaluated fusedMultiplyAdd(Type type, ArrayRef<Scalar> operands) {
  const Scalar &a = operands[0], &b = operands[1], &c = operands[2];
  if (type.isF32())
    return exactly(type, APInt::floatToBits(std::fma(a.bits.bitsToFloat(),
                                                     b.bits.bitsToFloat(),
                                                     c.bits.bitsToFloat())));
  if (type.isF64())
    return exactly(type, APInt::doubleToBits(std::fma(a.bits.bitsToDouble(),
                                                      b.bits.bitsToDouble(),
                                                      c.bits.bitsToDouble())));
  APFloat result = a.toFloat();
  result.fusedMultiplyAdd(b.toFloat(), c.toFloat(),
                          APFloat::rmNearestTiesToEven);
  return exactly(type, result);
}

Evaluated evaluateFloatMath(const Primitive &op, ArrayRef<Scalar> operands) {
  using enum Primitive::Kind;
  const Scalar &a = operands.front(), &b = operands.back();
  if (!isIeee(a.type))
    return {};
  switch (op.kind) {
  case AbsF:
    return exactly(op.type, abs(a.toFloat()));
  case CopySign:
    return {b.isNaN() ? Evaluated::Approximate : Evaluated::Exact,
            {op.type,
             APFloat::copySign(a.toFloat(), b.toFloat()).bitcastToAPInt()}};
  case Sqrt:
    return squareRoot(a);
  case Rsqrt: {
    Evaluated root = squareRoot(a);
    if (root.status == Evaluated::Unsupported)
      return root;
    return fromLibrary(op.type, 1 / toDouble(root.value),
                       isZeroOrInfinite(toDouble(a)));
  }
  case Fma:
    return fusedMultiplyAdd(op.type, operands);
  case RoundToIntegral: {
    APFloat result = a.toFloat();
    result.roundToIntegral(op.rounding);
    return exactly(op.type, result);
  }
  case ClampF:
    // As documented and expanded upstream, the first limit is the upper one.
    return exactly(op.type,
                   extremum(extremum(a.toFloat(), operands[1].toFloat(), false),
                            b.toFloat(), true));
  case IsFinite:
    return truth(op.type, a.toFloat().isFinite());
  case IsInf:
    return truth(op.type, a.toFloat().isInfinity());
  case IsNaN:
    return truth(op.type, a.isNaN());
  case IsNormal:
    return truth(op.type, a.toFloat().isNormal());
  case PowF:
    return floatPower(op.type, toDouble(a), toDouble(b));
  case FPowI:
    return floatToIntegerPower(op.type, toDouble(a), b.bits);
  case Atan2:
    return arcTangent(op.type, toDouble(a), toDouble(b));
  case Transcendental:
    return transcendental(op, toDouble(a));
  default:
    return {};
  }
}

} // namespace

double toDouble(const Scalar &value) {
  // Converting also makes a signalling NaN quiet, on which `pow` differs.
  APFloat result = value.toFloat();
  if (result.isNaN())
    return NAN;
  bool inexact = false;
  result.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &inexact);
  return result.convertToDouble();
}

Evaluated evaluateMath(const Primitive &op, ArrayRef<Scalar> operands) {
  using enum Primitive::Kind;
  const APInt &a = operands.front().bits;
  auto count = [&](unsigned bits) {
    return exactly(op.type, APInt(a.getBitWidth(), bits));
  };
  switch (op.kind) {
  case AbsI:
    return exactly(op.type, a.abs());
  case Ctlz:
    return count(a.countl_zero());
  case Cttz:
    return count(a.countr_zero());
  case CtPop:
    return count(a.popcount());
  case IPowI:
    return integerPower(op.type, a, operands[1].bits);
  default:
    return evaluateFloatMath(op, operands);
  }
}

} // namespace nform::scalar
