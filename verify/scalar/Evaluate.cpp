#include "verify/scalar/Evaluate.h"
#include "verify/scalar/Dialects.h"

namespace nform {
using namespace scalar;

namespace {

/// Whether a poison operand could be a value that makes the op undefined.
bool poisonIsUndefined(const Primitive &op, ArrayRef<Scalar> operands) {
  if (op.kind == Primitive::IPowI)
    return operands[1].poison || operands[1].bits.isNegative();
  if (!op.isDivision())
    return false;
  const Scalar &divisor = operands[1];
  return divisor.poison || divisor.bits.isZero() ||
         (op.isSignedDivision() && divisor.bits.isAllOnes());
}

void applyFastMath(const Primitive &op, ArrayRef<Scalar> operands,
                   Evaluated &result) {
  using Flags = arith::FastMathFlags;
  auto anyIs = [&](bool (APFloat::*test)() const) {
    auto is = [&](const Scalar &value) {
      return isa<FloatType>(value.type) && (value.toFloat().*test)();
    };
    return is(result.value) || llvm::any_of(operands, is);
  };
  if ((op.has(Flags::nnan) && anyIs(&APFloat::isNaN)) ||
      (op.has(Flags::ninf) && anyIs(&APFloat::isInfinity)))
    result = poisoned(op.type);
  else if (isa<FloatType>(op.type) &&
           (op.has(Flags::reassoc | Flags::contract | Flags::arcp |
                   Flags::afn) ||
            (op.has(Flags::nsz) && anyIs(&APFloat::isZero))))
    result.status = Evaluated::Approximate;
}

std::vector<APInt> edgeIntegers(unsigned width) {
  std::vector<APInt> values;
  for (int64_t small : {0, 1, -1, 2, -2, 3, -3, 7, -7})
    values.push_back(APInt(64, small, true).sextOrTrunc(width));
  APInt lowest = APInt::getSignedMinValue(width);
  values.insert(values.end(), {lowest, lowest + 1, lowest - 1, lowest.lshr(1)});
  for (unsigned count : {width - 1, width})
    values.push_back(APInt(64, count).zextOrTrunc(width));
  for (unsigned bit : {7, 8, 15, 16, 24, 31, 32, 53})
    if (bit + 1 < width) {
      APInt power = APInt::getOneBitSet(width, bit);
      values.insert(values.end(), {power, power - 1, power + 1});
    }
  return values;
}

std::vector<APInt> edgeFloats(Type type) {
  const llvm::fltSemantics &semantics = semanticsOf(type);
  std::vector<APInt> values;
  for (double magnitude : {0.0, 1.0, HUGE_VAL, static_cast<double>(NAN), 2.0,
                           0.5, 1.5, 2.5, 3.0, 0.1, 1.0 / 3, 128.0, 256.0,
                           0x1p23 + 1, 0x1p24, 0x1p31, 0x1p32, 0x1p63, 0x1p64})
    for (double value : {magnitude, -magnitude}) {
      Evaluated converted = convertFloat(APFloat(value), type);
      if (converted.status != Evaluated::Unsupported)
        values.push_back(converted.value.bits);
    }
  if (!isIeee(type)) {
    values.push_back(APFloat::getLargest(semantics).bitcastToAPInt());
    return values;
  }
  APFloat aboveOne = APFloat::getOne(semantics);
  aboveOne.next(false);
  APFloat belowHalf =
      scalbn(APFloat::getOne(semantics), -1, APFloat::rmTowardZero);
  belowHalf.next(true);
  for (const APFloat &value :
       {APFloat::getLargest(semantics), APFloat::getSmallest(semantics),
        APFloat::getSmallestNormalized(semantics), aboveOne, belowHalf,
        scalbn(APFloat::getSmallestNormalized(semantics), -1,
               APFloat::rmTowardZero)})
    values.insert(values.end(),
                  {value.bitcastToAPInt(), (-value).bitcastToAPInt()});
  return values;
}

} // namespace

Scalar Scalar::fromAttribute(TypedAttr attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return {real.getType(), real.getValue().bitcastToAPInt()};
  // Upstream makes some index constants of another width. It prints them, and
  // lowers them, as signed numbers.
  const APInt bits = cast<IntegerAttr>(attribute).getValue();
  return {attribute.getType(),
          attribute.getType().isIndex()
              ? bits.sextOrTrunc(IndexType::kInternalStorageBitWidth)
              : bits};
}

TypedAttr Scalar::toAttribute() const {
  if (isa<FloatType>(type))
    return FloatAttr::get(type, toFloat());
  return IntegerAttr::get(type, bits);
}

bool Scalar::isRefinedBy(const Scalar &after) const {
  return poison || (!after.poison && type == after.type &&
                    (bits == after.bits || (isNaN() && after.isNaN())));
}

Evaluated evaluate(const ScalarOp &op, ArrayRef<Scalar> operands) {
  std::optional<Primitive> primitive = Primitive::of(op);
  return primitive ? evaluate(*primitive, operands) : Evaluated();
}

Evaluated evaluate(const Primitive &op, ArrayRef<Scalar> operands) {
  if (operands.size() != op.arity)
    return {};
  if (op.kind == Primitive::Constant)
    return {Evaluated::Exact, Scalar::fromAttribute(op.constant)};
  if (op.kind == Primitive::Poison)
    return poisoned(op.type);
  if (op.kind == Primitive::Select && !operands[0].poison)
    return {Evaluated::Exact, operands[operands[0].bits.isZero() ? 2 : 1]};
  for (const Scalar &operand : operands)
    if (operand.poison)
      return poisonIsUndefined(op, operands) ? undefinedAt(op.type)
                                             : poisoned(op.type);
  if (op.isIntegerArith())
    return evaluateIntegerArith(op, operands);

  Evaluated result = op.isMath() ? evaluateMath(op, operands)
                                 : evaluateFloatArith(op, operands);
  if (op.fastMath != arith::FastMathFlags::none &&
      result.status != Evaluated::Unsupported)
    applyFastMath(op, operands, result);
  return result;
}

std::vector<Scalar> edgeValues(Type type) {
  std::vector<Scalar> values;
  llvm::SmallDenseSet<APInt, 64> seen;
  for (const APInt &bits :
       isa<FloatType>(type) ? edgeFloats(type) : edgeIntegers(bitWidthOf(type)))
    if (seen.insert(bits).second)
      values.push_back({type, bits});
  return values;
}

} // namespace nform
