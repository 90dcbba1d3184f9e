#include "verify/scalar/Dialects.h"

namespace nform::scalar {
namespace {

bool compareIntegers(arith::CmpIPredicate predicate, const APInt &a,
                     const APInt &b) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return a == b;
  case ne:
    return a != b;
  case slt:
    return a.slt(b);
  case sle:
    return a.sle(b);
  case sgt:
    return a.sgt(b);
  case sge:
    return a.sge(b);
  case ult:
    return a.ult(b);
  case ule:
    return a.ule(b);
  case ugt:
    return a.ugt(b);
  case uge:
    return a.uge(b);
  }
  llvm_unreachable("unknown predicate");
}

bool compareFloats(arith::CmpFPredicate predicate, APFloat::cmpResult order) {
  using enum arith::CmpFPredicate;
  switch (order) {
  case APFloat::cmpLessThan:
    return llvm::is_contained({OLT, OLE, ONE, ORD, ULT, ULE, UNE, AlwaysTrue},
                              predicate);
  case APFloat::cmpEqual:
    return llvm::is_contained({OEQ, OLE, OGE, ORD, UEQ, ULE, UGE, AlwaysTrue},
                              predicate);
  case APFloat::cmpGreaterThan:
    return llvm::is_contained({OGT, OGE, ONE, ORD, UGT, UGE, UNE, AlwaysTrue},
                              predicate);
  case APFloat::cmpUnordered:
    return llvm::is_contained({UEQ, UGT, UGE, ULT, ULE, UNE, UNO, AlwaysTrue},
                              predicate);
  }
  llvm_unreachable("unknown order");
}

using Checked = APInt (APInt::*)(const APInt &, bool &) const;

Evaluated wrapping(const Primitive &op, const APInt &a, const APInt &b,
                   APInt result, Checked asSigned, Checked asUnsigned) {
  bool signedWrap = false, unsignedWrap = false;
  if (op.noSignedWrap)
    (void)(a.*asSigned)(b, signedWrap);
  if (op.noUnsignedWrap)
    (void)(a.*asUnsigned)(b, unsignedWrap);
  return signedWrap || unsignedWrap ? poisoned(op.type)
                                    : exactly(op.type, std::move(result));
}

Evaluated divideIntegers(const Primitive &op, const APInt &a, const APInt &b) {
  using enum Primitive::Kind;
  if (b.isZero() ||
      (op.isSignedDivision() && a.isMinSignedValue() && b.isAllOnes()))
    return undefinedAt(op.type);
  APInt quotient, remainder;
  if (op.isSignedDivision())
    APInt::sdivrem(a, b, quotient, remainder);
  else
    APInt::udivrem(a, b, quotient, remainder);
  if (op.kind == RemS || op.kind == RemU)
    return exactly(op.type, remainder);
  if (remainder.isZero())
    return exactly(op.type, quotient);
  if (op.exact)
    return poisoned(op.type);
  bool sameSign = a.isNegative() == b.isNegative();
  if (op.kind == CeilDivU || (op.kind == CeilDivS && sameSign))
    ++quotient;
  if (op.kind == FloorDivS && !sameSign)
    --quotient;
  return exactly(op.type, quotient);
}

Evaluated shiftInteger(const Primitive &op, const APInt &a, const APInt &b) {
  if (b.uge(a.getBitWidth()))
    return poisoned(op.type);
  if (op.kind == Primitive::ShL)
    return wrapping(op, a, b, a.shl(b), &APInt::sshl_ov, &APInt::ushl_ov);
  if (op.exact && a.countr_zero() < b.getZExtValue())
    return poisoned(op.type);
  return exactly(op.type, op.kind == Primitive::ShRS ? a.ashr(b) : a.lshr(b));
}

Evaluated castInteger(const Primitive &op, const APInt &a) {
  unsigned width = bitWidthOf(op.type);
  if ((op.noSignedWrap && !a.isSignedIntN(width)) ||
      (op.noUnsignedWrap && !a.isIntN(width)))
    return poisoned(op.type);
  return exactly(op.type, op.kind == Primitive::CastS ? a.sextOrTrunc(width)
                                                      : a.zextOrTrunc(width));
}

template <typename T>
T basicFloat(Primitive::Kind kind, const T &a, const T &b) {
  switch (kind) {
  case Primitive::AddF:
    return a + b;
  case Primitive::SubF:
    return a - b;
  case Primitive::MulF:
    return a * b;
  default:
    return a / b;
  }
}

APFloat widened(const Scalar &value) {
  APFloat result = value.toFloat();
  bool inexact = false;
  result.convert(APFloat::IEEEquad(), APFloat::rmNearestTiesToEven, &inexact);
  return result;
}

Evaluated evaluateBasic(const Primitive &op, const Scalar &a, const Scalar &b) {
  if (op.type.isF32())
    return exactly(op.type,
                   APInt::floatToBits(basicFloat(op.kind, a.bits.bitsToFloat(),
                                                 b.bits.bitsToFloat())));
  if (op.type.isF64())
    return exactly(
        op.type, APInt::doubleToBits(basicFloat(op.kind, a.bits.bitsToDouble(),
                                                b.bits.bitsToDouble())));
  if (isIeee(op.type))
    return exactly(op.type, basicFloat(op.kind, a.toFloat(), b.toFloat()));
  // Rounding twice is harmless from more than twice the precision.
  return convertFloat(basicFloat(op.kind, widened(a), widened(b)), op.type);
}

Evaluated numberExtremum(const Scalar &a, const Scalar &b, bool isMax) {
  APFloat x = a.toFloat(), y = b.toFloat();
  if (x.isNaN() || y.isNaN())
    return {Evaluated::Exact, x.isNaN() ? b : a};
  Evaluated result = exactly(a.type, extremum(x, y, isMax));
  if (x.isZero() && y.isZero() && a.bits != b.bits)
    result.status = Evaluated::Approximate;
  return result;
}

/// The scale must already be a power of two: how other scales round is open.
Evaluated evaluateScaling(const Primitive &op, const Scalar &value,
                          const Scalar &scale) {
  bool isUp = op.kind == Primitive::ScaleUp;
  Type working = isUp ? op.type : value.type;
  if (!isa<Float8E8M0FNUType>(scale.type) || !isIeee(working))
    return {};
  APFloat result =
      basicFloat(isUp ? Primitive::MulF : Primitive::DivF,
                 convertFloat(value.toFloat(), working).value.toFloat(),
                 convertFloat(scale.toFloat(), working).value.toFloat());
  return convertFloat(result, op.type, op.rounding);
}

Evaluated integerToFloat(const Primitive &op, const APInt &value) {
  APFloat result = APFloat::getZero(isIeee(op.type) ? semanticsOf(op.type)
                                                    : APFloat::IEEEquad());
  result.convertFromAPInt(value, op.kind == Primitive::SIToFP, op.rounding);
  return convertFloat(result, op.type);
}

Evaluated floatToInteger(const Primitive &op, const APFloat &value) {
  APSInt result(bitWidthOf(op.type), op.kind == Primitive::FPToUI);
  bool isExact = false;
  if (value.convertToInteger(result, APFloat::rmTowardZero, &isExact) &
      APFloat::opInvalidOp)
    return poisoned(op.type);
  return exactly(op.type, result);
}

} // namespace

Evaluated convertFloat(APFloat value, Type type, llvm::RoundingMode mode) {
  const llvm::fltSemantics &semantics = semanticsOf(type);
  // A type with no sign holds powers of two, and how it rounds is not settled.
  if (!APFloat::semanticsHasSignedRepr(semantics)) {
    int exponent = value.getExactLog2(),
        lowest = APFloat::semanticsMinExponent(semantics);
    if (exponent < lowest ||
        exponent > APFloat::semanticsMaxExponent(semantics))
      return {};
    return exactly(type, APInt(bitWidthOf(type), exponent - lowest));
  }
  if ((!value.isFinite() && !APFloat::semanticsHasNaN(semantics)))
    return {};
  bool inexact = false, wasInfinite = value.isInfinity();
  APFloat::opStatus status = value.convert(semantics, mode, &inexact);
  Evaluated result = exactly(type, value);
  // Without infinities, machines differ on whether an overflow saturates.
  if (!isIeee(type) && (wasInfinite || (status & APFloat::opOverflow)))
    result.status = Evaluated::Approximate;
  return result;
}

APFloat extremum(const APFloat &a, const APFloat &b, bool isMax) {
  if (a.isNaN() || b.isNaN())
    return a.isNaN() ? a : b;
  bool less = a.isZero() && b.isZero() ? a.isNegative() : a < b;
  return less == isMax ? b : a;
}

Evaluated evaluateIntegerArith(const Primitive &op, ArrayRef<Scalar> operands) {
  using enum Primitive::Kind;
  const APInt &a = operands.front().bits, &b = operands.back().bits;
  switch (op.kind) {
  case AddI:
    return wrapping(op, a, b, a + b, &APInt::sadd_ov, &APInt::uadd_ov);
  case SubI:
    return wrapping(op, a, b, a - b, &APInt::ssub_ov, &APInt::usub_ov);
  case MulI:
    return wrapping(op, a, b, a * b, &APInt::smul_ov, &APInt::umul_ov);
  case AndI:
    return exactly(op.type, a & b);
  case OrI:
    return exactly(op.type, a | b);
  case XOrI:
    return exactly(op.type, a ^ b);
  case ShL:
  case ShRS:
  case ShRU:
    return shiftInteger(op, a, b);
  case MaxS:
    return exactly(op.type, llvm::APIntOps::smax(a, b));
  case MaxU:
    return exactly(op.type, llvm::APIntOps::umax(a, b));
  case MinS:
    return exactly(op.type, llvm::APIntOps::smin(a, b));
  case MinU:
    return exactly(op.type, llvm::APIntOps::umin(a, b));
  case CmpI:
    return truth(op.type, compareIntegers(op.integerPredicate, a, b));
  case CastS:
  case CastU:
    return castInteger(op, a);
  case Carry:
    return truth(op.type, (a + b).ult(a));
  case MulHighS:
    return exactly(op.type, llvm::APIntOps::mulhs(a, b));
  case MulHighU:
    return exactly(op.type, llvm::APIntOps::mulhu(a, b));
  default:
    return divideIntegers(op, a, b);
  }
}

Evaluated evaluateFloatArith(const Primitive &op, ArrayRef<Scalar> operands) {
  using enum Primitive::Kind;
  const Scalar &a = operands.front(), &b = operands.back();
  switch (op.kind) {
  case Bitcast:
    return {a.isNaN() ? Evaluated::Approximate : Evaluated::Exact,
            {op.type, a.bits}};
  case AddF:
  case SubF:
  case MulF:
  case DivF:
    return evaluateBasic(op, a, b);
  case RemF: {
    APFloat result = widened(a);
    result.mod(widened(b));
    return convertFloat(result, op.type);
  }
  case NegF:
    return isIeee(op.type) ? exactly(op.type, -a.toFloat())
                           : convertFloat(-widened(a), op.type);
  case MaximumF:
  case MinimumF:
    return exactly(op.type,
                   extremum(a.toFloat(), b.toFloat(), op.kind == MaximumF));
  case MaxNumF:
  case MinNumF:
    return numberExtremum(a, b, op.kind == MaxNumF);
  case CmpF:
    return truth(op.type, compareFloats(op.floatPredicate,
                                        a.toFloat().compare(b.toFloat())));
  case CastF:
    return convertFloat(a.toFloat(), op.type, op.rounding);
  case SIToFP:
  case UIToFP:
    return integerToFloat(op, a.bits);
  case FPToSI:
  case FPToUI:
    return floatToInteger(op, a.toFloat());
  case ScaleUp:
  case ScaleDown:
    return evaluateScaling(op, a, b);
  default:
    return {};
  }
}

} // namespace nform::scalar
