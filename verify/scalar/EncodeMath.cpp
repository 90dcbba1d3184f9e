#include "verify/scalar/Dialects.h"
#include "verify/scalar/Terms.h"

#include <cmath>

namespace nform::scalar {
namespace {

z3::expr encodeCount(Primitive::Kind kind, const z3::expr &a) {
  z3::context &context = a.ctx();
  unsigned width = widthOf(a);
  z3::expr count = context.bv_val(kind == Primitive::CtPop ? 0 : width, width);
  for (unsigned i = 0; i < width; ++i) {
    unsigned position = kind == Primitive::Cttz ? width - 1 - i : i;
    z3::expr bit = a.extract(position, position);
    count =
        kind == Primitive::CtPop
            ? count + z3::zext(bit, width - 1)
            : z3::ite(bit == 1, context.bv_val(width - 1 - i, width), count);
  }
  return count;
}

z3::expr encodeIPowI(const z3::expr &base, const z3::expr &exponent) {
  z3::context &context = base.ctx();
  unsigned width = widthOf(base);
  z3::expr one = context.bv_val(1, width), power = one, square = base;
  unsigned steps = width - 1;
  if (exponent.is_numeral())
    steps = std::min(steps, numeralBits(exponent).getActiveBits());
  for (unsigned i = 0; i < steps; ++i) {
    power = power * z3::ite(exponent.extract(i, i) == 1, square, one);
    // Z3 flattens nested products, to 2^i factors here, but not past a choice.
    square =
        i < 3 ? square * square : z3::ite(square == 0, square, square * square);
  }
  z3::expr inverse = z3::ite(base == one || base == -one,
                             z3::ite(exponent.extract(0, 0) == 1, base, one),
                             context.bv_val(0, width));
  return z3::ite(exponent < 0, inverse, power);
}

/// Z3's circuit fails on `bf16`, so short floats take an exact detour.
z3::expr encodeRounding(const z3::expr &x, llvm::RoundingMode mode) {
  z3::expr rounding = roundingTerm(x.ctx(), mode);
  if (x.get_sort().fpa_sbits() >= x.get_sort().fpa_ebits() + 4)
    return make(Z3_mk_fpa_round_to_integral, rounding, x);
  z3::expr wide = rounded(Z3_mk_fpa_to_fp_float, x,
                          floatSort(x.ctx(), APFloat::IEEEsingle()));
  return rounded(Z3_mk_fpa_to_fp_float, encodeRounding(wide, mode),
                 x.get_sort());
}

z3::expr withSign(const z3::expr &magnitude, const z3::expr &negative) {
  return z3::ite(negative, make(Z3_mk_fpa_neg, magnitude), magnitude);
}

z3::expr encodeCopySign(const z3::expr &a, const Symbolic &b) {
  return withSign(
      make(Z3_mk_fpa_abs, a),
      z3::ite(isNaNTerm(b.value), nanOf(b).bits < 0, isNegativeTerm(b.value)));
}

z3::expr encodeTranscendental(const Primitive::Function &function,
                              const z3::expr &x) {
  z3::expr result = opaque(function.name, x, x.get_sort());
  for (double point : {0.0, -0.0, 1.0, -1.0, HUGE_VAL, -HUGE_VAL}) {
    double value = function.onDouble(point);
    if (value == 0 || std::abs(value) == 1 || !std::isfinite(value))
      result = z3::ite(x == floatLike(x, point), floatLike(x, value), result);
  }
  z3::expr inDomain =
      floatLike(x, function.lowest) <= x && x <= floatLike(x, function.highest);
  return z3::ite(inDomain, result, floatLike(x, NAN));
}

/// What is known about the exponent of a power.
struct ExponentFacts {
  z3::expr isZero, isOne, isNegative, isOdd;
};

/// The cases that `pow` and `pown` share; `otherwise` for the rest.
z3::expr encodePower(const z3::expr &x, const ExponentFacts &y,
                     const z3::expr &otherwise) {
  z3::expr one = floatLike(x, 1);
  z3::expr extreme = withSign(z3::ite(isZeroTerm(x) == y.isNegative,
                                      floatLike(x, HUGE_VAL), floatLike(x, 0)),
                              isNegativeTerm(x) && y.isOdd);
  return z3::ite(y.isZero || x == one, one,
                 z3::ite(isNaNTerm(x), floatLike(x, NAN),
                         z3::ite(y.isOne, x,
                                 z3::ite(isZeroTerm(x) || isInfiniteTerm(x),
                                         extreme, otherwise))));
}

z3::expr encodePowF(const z3::expr &x, const z3::expr &y) {
  auto isIntegral = [](const z3::expr &value) {
    return encodeRounding(value, APFloat::rmTowardZero) == value;
  };
  z3::expr one = floatLike(x, 1), nan = floatLike(x, NAN),
           magnitude = make(Z3_mk_fpa_abs, x);
  z3::expr isOdd = isIntegral(y) &&
                   !isIntegral(rounded(Z3_mk_fpa_mul, y, floatLike(y, 0.5)));
  z3::expr atInfinity =
      z3::ite(magnitude == one, one,
              z3::ite((magnitude < one) == isNegativeTerm(y),
                      floatLike(x, HUGE_VAL), floatLike(x, 0)));
  z3::expr finite = z3::ite(isNegativeTerm(x) && !isIntegral(y), nan,
                            opaque("math.powf", {x, y}, x.get_sort()));
  z3::expr power =
      encodePower(x, {isZeroTerm(y), y == one, isNegativeTerm(y), isOdd},
                  z3::ite(isInfiniteTerm(y), atInfinity, finite));
  return z3::ite(isNaNTerm(y) && x != one, nan, power);
}

/// The order of the multiplications is open, which matters from three on.
z3::expr encodeFPowI(const z3::expr &x, const z3::expr &exponent) {
  z3::expr n =
      z3::sext(exponent, std::max(64U, widthOf(exponent)) - widthOf(exponent));
  z3::expr general =
      z3::ite(n == 2, rounded(Z3_mk_fpa_mul, x, x),
              z3::ite(n == -1, rounded(Z3_mk_fpa_div, floatLike(x, 1), x),
                      opaque("math.fpowi", {x, n}, x.get_sort())));
  return encodePower(x, {n == 0, n == 1, n < 0, n.extract(0, 0) == 1}, general);
}

z3::expr encodeAtan2(const z3::expr &y, const z3::expr &x) {
  z3::expr isFlat =
      !isNegativeTerm(x) &&
      (isZeroTerm(y) || (isInfiniteTerm(x) && !isInfiniteTerm(y)));
  return z3::ite(isNaNTerm(x) || isNaNTerm(y), floatLike(x, NAN),
                 z3::ite(isFlat, withSign(floatLike(x, 0), isNegativeTerm(y)),
                         opaque("math.atan2", {y, x}, x.get_sort())));
}

} // namespace

Meaning encodeMath(const Primitive &op, ArrayRef<Symbolic> operands) {
  using enum Primitive::Kind;
  const z3::expr &a = operands.front().value, &b = operands.back().value;
  switch (op.kind) {
  case AbsI:
    return z3::ite(a < 0, -a, a);
  case Ctlz:
  case Cttz:
  case CtPop:
    return encodeCount(op.kind, a);
  case IPowI:
    return encodeIPowI(a, b);
  case AbsF:
    return make(Z3_mk_fpa_abs, a);
  case CopySign:
    return encodeCopySign(a, operands.back());
  case Sqrt:
    return rounded(Z3_mk_fpa_sqrt, a);
  case Rsqrt:
    return rounded(Z3_mk_fpa_div, floatLike(a, 1), rounded(Z3_mk_fpa_sqrt, a));
  case Fma:
    return rounded(Z3_mk_fpa_fma, a, operands[1].value, b);
  case RoundToIntegral:
    return encodeRounding(a, op.rounding);
  case ClampF:
    return encodeExtremum(encodeExtremum(a, operands[1].value, false), b, true);
  case IsFinite:
    return asBit(!isNaNTerm(a) && !isInfiniteTerm(a));
  case IsInf:
    return asBit(isInfiniteTerm(a));
  case IsNaN:
    return asBit(isNaNTerm(a));
  case IsNormal:
    return asBit(make(Z3_mk_fpa_is_normal, a));
  case PowF:
    return encodePowF(a, b);
  case FPowI:
    return encodeFPowI(a, b);
  case Atan2:
    return encodeAtan2(a, b);
  default:
    return encodeTranscendental(*op.function, a);
  }
}

} // namespace nform::scalar
