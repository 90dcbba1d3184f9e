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
  Symbolic result{yes.type, z3::ite(holds, yes.value, no.value),
                  either(condition.poison, poison)};
  if (yes.value.is_fpa()) {
    NaNBits a = nanOf(yes), b = nanOf(no);
    result.nan = {z3::ite(holds, a.bits, b.bits),
                  z3::eq(a.fixed, b.fixed) ? a.fixed
                                           : z3::ite(holds, a.fixed, b.fixed)};
  }
  return result;
}

bool mentions(const z3::expr &term, const z3::expr &variable) {
  return llvm::any_of(subterms(term), [&](const z3::expr &part) {
    return z3::eq(part, variable);
  });
}

} // namespace

NaNBits scalar::nanOf(const Symbolic &x) {
  if (x.nan)
    return *x.nan;
  z3::expr bits = bitsOfNaN(x.value);
  return {bits, bitsTerm(bits.ctx(), APInt::getAllOnes(widthOf(bits)))};
}

z3::expr scalar::bitsOf(const Symbolic &x) {
  if (!x.value.is_fpa())
    return x.value;
  if (!x.nan || isFromBits(x.value))
    return bitsOfFloat(x.value);
  return z3::ite(isNaNTerm(x.value), x.nan->bits,
                 make(Z3_mk_fpa_to_ieee_bv, x.value));
}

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
  bool picksZero = primitive->kind == Primitive::MaxNumF ||
                   primitive->kind == Primitive::MinNumF;
  if ((primitive->isCommutative() || primitive->kind == Primitive::Fma) &&
      !picksZero && ordered[1].value.id() < ordered[0].value.id())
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
  Symbolic result{primitive->type, meaning->value, poison};
  if (result.value.is_fpa())
    result.nan = nanOfResult(op, *primitive, operands, result.value);
  if ((primitive->kind == Primitive::Bitcast ||
       primitive->kind == Primitive::CopySign) &&
      operands.back().nan)
    for (const z3::expr &part : subterms(operands.back().nan->bits))
      if (isNaNChoice(part) && seenChoices.insert(part.id()).second)
        named.push_back(part);
  return Encoded{result, undefinedWhen(*primitive, ordered)};
}

NaNBits Encoder::nanOfResult(const ScalarOp &op, const Primitive &primitive,
                             ArrayRef<Symbolic> operands,
                             const z3::expr &value) {
  z3::sort sort = value.get_sort();
  unsigned width = sort.fpa_ebits() + sort.fpa_sbits();
  if (!primitive.keepsNaNBits()) {
    std::string name = formatv("{0}#{1}", op.name, op.resultNumber);
    for (const Symbolic &operand : operands) {
      named.push_back(operand.value.is_fpa() ? nanOf(operand).bits
                                             : operand.value);
      name += formatv(" {0} {1}", named.back().id(), operand.value.id());
      named.push_back(operand.value);
    }
    return {chosenNaN(name, sort), context.bv_val(0, width)};
  }
  if (primitive.kind == Primitive::Bitcast)
    return nanOf({primitive.type, value, context.bool_val(false)});
  z3::expr sign = bitsTerm(context, APInt::getSignMask(width));
  auto [bits, fixed] = nanOf(operands.front());
  if (primitive.kind == Primitive::NegF)
    return {bits ^ sign, fixed};
  bits = bits & ~sign;
  if (primitive.kind == Primitive::CopySign)
    bits = bits | (bitsOf(operands.back()) & sign);
  return {bits, (fixed | sign).simplify()};
}

Symbolic Encoder::arbitrary(Type type, const Twine &name) {
  Symbolic result = variable(type, name);
  if (result.value.is_fpa()) {
    named.push_back(result.value);
    z3::expr bits =
        chosenNaN(std::to_string(result.value.id()), result.value.get_sort());
    result.nan = {bits, context.bv_val(0, widthOf(bits))};
  }
  return result;
}

z3::expr Encoder::refinesAlike(const Symbolic &before, const Symbolic &after) {
  if (before.type != after.type)
    return context.bool_val(false);
  z3::expr same = before.value == after.value;
  if (before.value.is_fpa()) {
    NaNBits a = nanOf(before), b = nanOf(after);
    // A NaN that BEFORE has looked at is no longer its free choice.
    bool isSeen = !seenChoices.empty() &&
                  llvm::any_of(subterms(a.bits), [&](const z3::expr &part) {
                    return seenChoices.contains(part.id());
                  });
    z3::expr wrong =
        (isSeen ? a.bits ^ b.bits : a.fixed & (~b.fixed | (a.bits ^ b.bits)))
            .simplify();
    if (!z3::eq(wrong, context.bv_val(0, widthOf(wrong))))
      same = same && (!isNaNTerm(before.value) || wrong == 0);
  }
  return either(before.poison, !after.poison && same);
}

z3::expr Encoder::refines(const Symbolic &before, const Symbolic &after) {
  z3::expr_vector choices(context);
  for (bool isMax : {false, true})
    for (bool firstIsNegative : {false, true})
      if (z3::expr choice = zeroChoice(context, isMax, firstIsNegative);
          mentions(before.value, choice))
        choices.push_back(choice);
  z3::expr claim = refinesAlike(before, after);
  for (unsigned way = 0; !choices.empty() && way < 1U << choices.size();
       ++way) {
    z3::expr_vector made(context);
    for (unsigned i = 0; i < choices.size(); ++i)
      made.push_back(context.bool_val(way >> i & 1));
    Symbolic settled = before;
    settled.value = settled.value.substitute(choices, made);
    settled.poison = settled.poison.substitute(choices, made);
    if (settled.nan)
      settled.nan = {settled.nan->bits.substitute(choices, made),
                     settled.nan->fixed.substitute(choices, made)};
    claim = claim || refinesAlike(settled, after);
  }
  return claim;
}

Scalar Encoder::valueIn(const z3::model &model, const Symbolic &symbolic) {
  if (model.eval(symbolic.poison, true).is_true())
    return Scalar::poisonOf(symbolic.type);
  if (symbolic.value.is_bv())
    return {symbolic.type, numeralBits(model.eval(symbolic.value, true))};
  return floatFromInterchange(symbolic.type,
                              numeralBits(model.eval(bitsOf(symbolic), true)));
}

} // namespace nform
