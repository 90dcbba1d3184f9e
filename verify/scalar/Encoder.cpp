#include "verify/scalar/Encoder.h"
#include "verify/scalar/Dialects.h"
#include "verify/scalar/Terms.h"

namespace nform {
using namespace scalar;

namespace {

Scalar floatFromInterchange(Type type, APInt bits) {
  if (type.isF80())
    bits = bits.extractBits(16, 63)
               .concat(APInt(1, !bits.extractBits(15, 63).isZero()))
               .concat(bits.trunc(63));
  return {type, bits};
}

/// The value of a numeral that is neither poison nor NaN.
std::optional<Scalar> knownValue(const Symbolic &symbolic) {
  const z3::expr &value = symbolic.value;
  if (!symbolic.poison.is_false() || !isNumber(value))
    return std::nullopt;
  if (value.is_bv())
    return Scalar{symbolic.type, numeralBits(value)};
  if (Z3_fpa_is_numeral_nan(value.ctx(), value))
    return std::nullopt;
  return floatFromInterchange(
      symbolic.type, numeralBits(make(Z3_mk_fpa_to_ieee_bv, value).simplify()));
}

/// The result on known operands, unless the machine has a choice that the
/// symbolic encoding keeps open. A library function gets the host's value.
std::optional<Scalar> knownResult(Primitive op, ArrayRef<Symbolic> operands) {
  SmallVector<Scalar, 3> values;
  for (const Symbolic &operand : operands) {
    std::optional<Scalar> value = knownValue(operand);
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  op.fastMath =
      op.fastMath & (arith::FastMathFlags::nnan | arith::FastMathFlags::ninf);
  Evaluated result = evaluate(op, values);
  if (result.status != Evaluated::Exact &&
      (result.status != Evaluated::Approximate || !op.isMath()))
    return std::nullopt;
  if (result.value.isNaN() && op.kind != Primitive::Constant)
    return std::nullopt;
  return result.value;
}

z3::expr undefinedWhen(const Primitive &op, ArrayRef<Symbolic> operands) {
  const Symbolic &a = operands.front(), &b = operands.back();
  z3::context &context = a.value.ctx();
  if (op.kind == Primitive::IPowI)
    return either(b.poison, b.value < 0 && either(a.poison, a.value == 0));
  if (!op.isDivision())
    return context.bool_val(false);
  if (std::optional<Scalar> divisor = knownValue(b))
    if (!divisor->bits.isZero() && !divisor->bits.isAllOnes())
      return context.bool_val(false);
  z3::expr undefined = either(b.poison, b.value == 0);
  if (!op.isSignedDivision())
    return undefined;
  unsigned width = widthOf(a.value);
  return undefined ||
         (b.value == bitsTerm(context, APInt::getAllOnes(width)) &&
          either(a.poison,
                 a.value ==
                     bitsTerm(context, APInt::getSignedMinValue(width))));
}

z3::expr breaksFastMath(const Primitive &op, const z3::expr &value) {
  z3::expr breaks = value.ctx().bool_val(false);
  if (value.is_fpa() && op.has(arith::FastMathFlags::nnan))
    breaks = isNaNTerm(value);
  if (value.is_fpa() && op.has(arith::FastMathFlags::ninf))
    breaks = either(breaks, isInfiniteTerm(value));
  return breaks;
}

Symbolic encodeSelect(ArrayRef<Symbolic> operands) {
  const Symbolic &condition = operands[0], &yes = operands[1],
                 &no = operands[2];
  if (std::optional<Scalar> known = knownValue(condition))
    return known->bits.isZero() ? no : yes;
  z3::expr holds = condition.value == 1;
  z3::expr poison = z3::eq(yes.poison, no.poison)
                        ? yes.poison
                        : z3::ite(holds, yes.poison, no.poison);
  return {yes.type, z3::ite(holds, yes.value, no.value),
          either(condition.poison, poison)};
}

bool mentions(const z3::expr &term, const z3::expr &variable) {
  return llvm::any_of(subterms(term), [&](const z3::expr &part) {
    return z3::eq(part, variable);
  });
}

} // namespace

bool Encoder::supports(Type type) {
  if (isa<FloatType>(type))
    // Z3's circuits are wrong for floats of 8 bits.
    return isIeee(type) && bitWidthOf(type) > 8;
  return type.isIntOrIndex() && bitWidthOf(type) > 0;
}

Symbolic Encoder::variable(Type type, const Twine &name) {
  z3::sort sort = isa<FloatType>(type) ? floatSort(context, semanticsOf(type))
                                       : context.bv_sort(bitWidthOf(type));
  z3::expr fresh(context, Z3_mk_fresh_const(context, name.str().c_str(), sort));
  return {type, fresh, context.bool_val(false)};
}

Symbolic Encoder::constant(const Scalar &value) {
  const Scalar &known = value.poison ? Scalar::poisonOf(value.type) : value;
  return {value.type,
          isa<FloatType>(value.type) ? floatTerm(context, known.toFloat())
                                     : bitsTerm(context, known.bits),
          context.bool_val(value.poison)};
}

std::optional<Encoded> Encoder::encode(const ScalarOp &op,
                                       ArrayRef<Symbolic> operands) {
  std::optional<Primitive> primitive = Primitive::of(op);
  if (!primitive || operands.size() != primitive->arity ||
      !supports(primitive->type) ||
      !llvm::all_of(operands,
                    [](const Symbolic &s) { return supports(s.type); }))
    return std::nullopt;
  if (std::optional<Scalar> known = knownResult(*primitive, operands))
    return Encoded{constant(*known), context.bool_val(false)};
  if (primitive->kind == Primitive::Select)
    return Encoded{encodeSelect(operands), context.bool_val(false)};

  SmallVector<Symbolic, 3> ordered(operands);
  if ((primitive->isCommutative() || primitive->kind == Primitive::Fma) &&
      ordered[1].value.id() < ordered[0].value.id())
    std::swap(ordered[0], ordered[1]);
  std::optional<Meaning> meaning;
  if (primitive->isIntegerArith())
    meaning = encodeIntegerArith(*primitive, ordered);
  else if (primitive->isMath())
    meaning = encodeMath(*primitive, ordered);
  else
    meaning = encodeFloatArith(*primitive, ordered);
  if (!meaning)
    return std::nullopt;

  z3::expr poison =
      either(meaning->poison, breaksFastMath(*primitive, meaning->value));
  for (const Symbolic &operand : ordered)
    poison = either(poison, either(operand.poison,
                                   breaksFastMath(*primitive, operand.value)));
  return Encoded{{primitive->type, meaning->value, poison},
                 undefinedWhen(*primitive, ordered)};
}

z3::expr Encoder::refines(const Symbolic &before, const Symbolic &after) {
  if (before.type != after.type)
    return context.bool_val(false);
  z3::expr claim =
      either(before.poison, !after.poison && before.value == after.value);
  for (bool isMax : {false, true}) {
    z3::expr choice = zeroChoice(context, isMax);
    if (!mentions(before.value, choice) || mentions(after.value, choice) ||
        mentions(after.poison, choice))
      continue;
    z3::expr_vector from(context), to(context);
    from.push_back(choice);
    to.push_back(!choice);
    claim = claim || claim.substitute(from, to);
  }
  return claim;
}

Scalar Encoder::valueIn(const z3::model &model, const Symbolic &symbolic) {
  if (model.eval(symbolic.poison, true).is_true())
    return Scalar::poisonOf(symbolic.type);
  if (symbolic.value.is_bv())
    return {symbolic.type, numeralBits(model.eval(symbolic.value, true))};
  return floatFromInterchange(
      symbolic.type,
      numeralBits(model.eval(bitsOfFloat(symbolic.value), true)));
}

} // namespace nform
