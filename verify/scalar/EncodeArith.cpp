#include "verify/scalar/Dialects.h"
#include "verify/scalar/Terms.h"

#include <cmath>

namespace nform::scalar {
namespace {

z3::expr extended(const z3::expr &a, unsigned extra, bool isSigned) {
  return isSigned ? z3::sext(a, extra) : z3::zext(a, extra);
}

/// `nsw` and `nuw` hold if the op commutes with extension by `extra` bits.
template <typename Function>
Meaning encodeWrapping(const Primitive &op, const z3::expr &a,
                       const z3::expr &b, unsigned extra, Function function) {
  Meaning meaning = function(a, b);
  for (bool isSigned : {true, false})
    if (isSigned ? op.noSignedWrap : op.noUnsignedWrap)
      meaning.poison =
          either(meaning.poison, extended(meaning.value, extra, isSigned) !=
                                     function(extended(a, extra, isSigned),
                                              extended(b, extra, isSigned)));
  return meaning;
}

Meaning encodeShift(const Primitive &op, const z3::expr &a, const z3::expr &b) {
  z3::expr poison = z3::uge(b, a.ctx().bv_val(widthOf(a), widthOf(a)));
  if (op.kind == Primitive::ShL) {
    z3::expr value = z3::shl(a, b);
    if (op.noSignedWrap)
      poison = poison || z3::ashr(value, b) != a;
    if (op.noUnsignedWrap)
      poison = poison || z3::lshr(value, b) != a;
    return {value, poison};
  }
  z3::expr value = op.kind == Primitive::ShRS ? z3::ashr(a, b) : z3::lshr(a, b);
  return {value, op.exact ? poison || z3::shl(value, b) != a : poison};
}

Meaning encodeDivision(const Primitive &op, const z3::expr &a,
                       const z3::expr &b) {
  using enum Primitive::Kind;
  bool isSigned = op.isSignedDivision();
  z3::expr quotient = isSigned ? a / b : z3::udiv(a, b);
  z3::expr remainder = isSigned ? z3::srem(a, b) : z3::urem(a, b);
  z3::expr inexact = remainder != 0, sameSign = (a < 0) == (b < 0);
  switch (op.kind) {
  case RemS:
  case RemU:
    return remainder;
  case CeilDivU:
    return z3::ite(inexact, quotient + 1, quotient);
  case CeilDivS:
    return z3::ite(inexact && sameSign, quotient + 1, quotient);
  case FloorDivS:
    return z3::ite(inexact && !sameSign, quotient - 1, quotient);
  default:
    return op.exact ? Meaning(quotient, inexact) : Meaning(quotient);
  }
}

z3::expr encodeCmpI(arith::CmpIPredicate predicate, const z3::expr &a,
                    const z3::expr &b) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return a == b;
  case ne:
    return a != b;
  case slt:
    return a < b;
  case sle:
    return a <= b;
  case sgt:
    return b < a;
  case sge:
    return b <= a;
  case ult:
    return z3::ult(a, b);
  case ule:
    return z3::ule(a, b);
  case ugt:
    return z3::ult(b, a);
  case uge:
    return z3::ule(b, a);
  }
  llvm_unreachable("unknown predicate");
}

Meaning encodeIntegerCast(const Primitive &op, const z3::expr &a) {
  unsigned from = widthOf(a), to = bitWidthOf(op.type);
  if (to >= from)
    return to == from ? a : extended(a, to - from, op.kind == Primitive::CastS);
  Meaning meaning = a.extract(to - 1, 0);
  for (bool isSigned : {true, false})
    if (isSigned ? op.noSignedWrap : op.noUnsignedWrap)
      meaning.poison = either(
          meaning.poison, extended(meaning.value, from - to, isSigned) != a);
  return meaning;
}

z3::expr encodeCmpF(arith::CmpFPredicate predicate, const z3::expr &a,
                    const z3::expr &b) {
  using enum arith::CmpFPredicate;
  z3::expr unordered = isNaNTerm(a) || isNaNTerm(b);
  z3::expr equal = make(Z3_mk_fpa_eq, a, b);
  switch (predicate) {
  case AlwaysFalse:
    return a.ctx().bool_val(false);
  case OEQ:
    return equal;
  case OGT:
    return b < a;
  case OGE:
    return b <= a;
  case OLT:
    return a < b;
  case OLE:
    return a <= b;
  case ONE:
    return !(unordered || equal);
  case ORD:
    return !unordered;
  case UEQ:
    return unordered || equal;
  case UGT:
    return !(a <= b);
  case UGE:
    return !(a < b);
  case ULT:
    return !(b <= a);
  case ULE:
    return !(b < a);
  case UNE:
    return !equal;
  case UNO:
    return unordered;
  case AlwaysTrue:
    return a.ctx().bool_val(true);
  }
  llvm_unreachable("unknown predicate");
}

z3::expr encodeNumberExtremum(const z3::expr &a, const z3::expr &b,
                              bool isMax) {
  z3::expr zero =
      z3::ite(z3::ite(isNegativeTerm(a), zeroChoice(a.ctx(), isMax, true),
                      zeroChoice(a.ctx(), isMax, false)),
              floatLike(a, -0.0), floatLike(a, 0.0));
  z3::expr ordered = z3::ite(isZeroTerm(a) && isZeroTerm(b) && a != b, zero,
                             encodeExtremum(a, b, isMax));
  return z3::ite(isNaNTerm(a) && !isNaNTerm(b), b,
                 z3::ite(isNaNTerm(b) && !isNaNTerm(a), a, ordered));
}

/// Z3's remainder rounds the quotient to nearest, and its circuit is too large
/// to solve, so only the cases that need no division are spelled out.
z3::expr encodeRemF(const z3::expr &a, const z3::expr &b) {
  return z3::ite(isNaNTerm(a) || isNaNTerm(b) || isInfiniteTerm(a) ||
                     isZeroTerm(b),
                 floatLike(a, NAN),
                 z3::ite(make(Z3_mk_fpa_abs, a) < make(Z3_mk_fpa_abs, b), a,
                         opaque("arith.remf", {a, b}, a.get_sort())));
}

Meaning encodeFloatToInteger(const Primitive &op, const Symbolic &a) {
  z3::context &context = a.value.ctx();
  unsigned width = bitWidthOf(op.type);
  bool isSigned = op.kind == Primitive::FPToSI;
  // The nearest integers that do not fit, rounded outwards.
  auto bound = [&](const APInt &limit, llvm::RoundingMode mode) {
    APFloat value = APFloat::getZero(semanticsOf(a.type));
    value.convertFromAPInt(limit, true, mode);
    return floatTerm(context, value);
  };
  APInt above = APInt::getOneBitSet(width + 2, isSigned ? width - 1 : width);
  APInt below = (isSigned ? -above : APInt::getZero(width + 2)) - 1;
  z3::expr fits = bound(below, APFloat::rmTowardNegative) < a.value &&
                  a.value < bound(above, APFloat::rmTowardPositive);
  // Z3 cannot convert to a single bit.
  z3::expr value = make(isSigned ? Z3_mk_fpa_to_sbv : Z3_mk_fpa_to_ubv,
                        roundingTerm(context, APFloat::rmTowardZero), a.value,
                        std::max(width, 2U));
  return {width == 1 ? value.extract(0, 0) : value, !fits};
}

std::optional<Meaning> encodeBitcast(Type type, const Symbolic &a) {
  // Not all 80-bit patterns are floats.
  if (type.isF80() || a.type.isF80())
    return std::nullopt;
  z3::expr bits = bitsOf(a);
  if (!isa<FloatType>(type))
    return bits;
  return make(Z3_mk_fpa_to_fp_bv, bits,
              floatSort(bits.ctx(), semanticsOf(type)));
}

} // namespace

z3::expr zeroChoice(z3::context &context, bool isMax, bool firstIsNegative) {
  std::string name = formatv("{0}!negative!{1}", isMax ? "maxnumf" : "minnumf",
                             firstIsNegative);
  return context.bool_const(name.c_str());
}

z3::expr encodeExtremum(const z3::expr &a, const z3::expr &b, bool isMax) {
  z3::expr less =
      a < b || (isZeroTerm(a) && isZeroTerm(b) && isNegativeTerm(a));
  return z3::ite(isNaNTerm(a) || isNaNTerm(b), floatLike(a, NAN),
                 isMax ? z3::ite(less, b, a) : z3::ite(less, a, b));
}

Meaning encodeIntegerArith(const Primitive &op, ArrayRef<Symbolic> operands) {
  using enum Primitive::Kind;
  const z3::expr &a = operands.front().value, &b = operands.back().value;
  unsigned width = widthOf(a);
  switch (op.kind) {
  case AddI:
    return encodeWrapping(op, a, b, 1, std::plus<>());
  case SubI:
    return encodeWrapping(op, a, b, 1, std::minus<>());
  case MulI:
    return encodeWrapping(op, a, b, width, std::multiplies<>());
  case AndI:
    return a & b;
  case OrI:
    return a | b;
  case XOrI:
    return a ^ b;
  case ShL:
  case ShRS:
  case ShRU:
    return encodeShift(op, a, b);
  case MaxS:
    return z3::ite(a < b, b, a);
  case MaxU:
    return z3::ite(z3::ult(a, b), b, a);
  case MinS:
    return z3::ite(a < b, a, b);
  case MinU:
    return z3::ite(z3::ult(a, b), a, b);
  case CmpI:
    return asBit(encodeCmpI(op.integerPredicate, a, b));
  case CastS:
  case CastU:
    return encodeIntegerCast(op, a);
  case Carry:
    return asBit(z3::ult(a + b, a));
  case MulHighS:
  case MulHighU: {
    bool isSigned = op.kind == MulHighS;
    return (extended(a, width, isSigned) * extended(b, width, isSigned))
        .extract(2 * width - 1, width);
  }
  default:
    return encodeDivision(op, a, b);
  }
}

std::optional<Meaning> encodeFloatArith(const Primitive &op,
                                        ArrayRef<Symbolic> operands) {
  using enum Primitive::Kind;
  const z3::expr &a = operands.front().value, &b = operands.back().value;
  auto convert = [&](auto function) {
    return make(function, roundingTerm(a.ctx(), op.rounding), a,
                floatSort(a.ctx(), semanticsOf(op.type)));
  };
  switch (op.kind) {
  case Bitcast:
    return encodeBitcast(op.type, operands[0]);
  case AddF:
    return rounded(Z3_mk_fpa_add, a, b);
  case SubF:
    return rounded(Z3_mk_fpa_add, a, make(Z3_mk_fpa_neg, b));
  case MulF:
    return rounded(Z3_mk_fpa_mul, a, b);
  case DivF:
    return rounded(Z3_mk_fpa_div, a, b);
  case RemF:
    return encodeRemF(a, b);
  case NegF:
    return make(Z3_mk_fpa_neg, a);
  case MaximumF:
  case MinimumF:
    return encodeExtremum(a, b, op.kind == MaximumF);
  case MaxNumF:
  case MinNumF:
    return encodeNumberExtremum(a, b, op.kind == MaxNumF);
  case CmpF:
    return asBit(encodeCmpF(op.floatPredicate, a, b));
  case CastF:
    return convert(Z3_mk_fpa_to_fp_float);
  case SIToFP:
    return convert(Z3_mk_fpa_to_fp_signed);
  case UIToFP:
    return convert(Z3_mk_fpa_to_fp_unsigned);
  case FPToSI:
  case FPToUI:
    return encodeFloatToInteger(op, operands[0]);
  default:
    return std::nullopt;
  }
}

} // namespace nform::scalar
