#include "verify/lockstep/Ranges.h"

namespace nform::lockstep {
using llvm::ConstantRange;

ConstantRange Ranges::compute(const Term *term) {
  unsigned width = bitWidthOf(term->type);
  if (term->kind == Term::Constant)
    return cast<IntegerAttr>(term->attribute).getValue();
  if (auto found = given.find(term); found != given.end())
    return found->second;
  if (term->kind != Term::Compute || !term->operands[0]->type.isInteger())
    return ConstantRange::getFull(width);
  ConstantRange x = of(term->operands[0]), y = of(term->operands.back());
  switch (term->function->primitive.kind) {
  case Primitive::AddI:
    return x.add(y);
  case Primitive::SubI:
    return x.sub(y);
  case Primitive::MulI:
    return x.multiply(y);
  case Primitive::DivS:
    return x.sdiv(y);
  case Primitive::DivU:
    return x.udiv(y);
  case Primitive::FloorDivS:
    return x.isAllNonNegative() && y.isAllNonNegative()
               ? x.udiv(y)
               : ConstantRange::getFull(width);
  case Primitive::RemS:
    return x.srem(y);
  case Primitive::RemU:
    return x.urem(y);
  case Primitive::AndI:
    return x.binaryAnd(y);
  case Primitive::MinS:
    return x.smin(y);
  case Primitive::MaxS:
    return x.smax(y);
  case Primitive::CastS:
    return x.sextOrTrunc(width);
  case Primitive::CastU:
    return x.zextOrTrunc(width);
  case Primitive::Select:
    return of(term->operands[1]).unionWith(y, ConstantRange::Signed);
  default:
    return ConstantRange::getFull(width);
  }
}

ConstantRange Ranges::of(const Term *term) {
  if (auto found = known.find(term); found != known.end())
    return found->second;
  ConstantRange range = compute(term);
  // An op that is always undefined gives no value, and proves nothing.
  if (range.isEmptySet())
    range = ConstantRange::getFull(range.getBitWidth());
  return known.try_emplace(term, range).first->second;
}

bool Ranges::cannotWrap(const Term *term) {
  if (!term->is(Primitive::AddI) && !term->is(Primitive::SubI) &&
      !term->is(Primitive::MulI))
    return false;
  const Primitive &op = term->function->primitive;
  unsigned width = bitWidthOf(term->type), wide = 2 * width + 1;
  auto fits = [&](bool isSigned) {
    auto widen = [&](const ConstantRange &range) {
      return isSigned ? range.signExtend(wide) : range.zeroExtend(wide);
    };
    ConstantRange x = widen(of(term->operands[0])),
                  y = widen(of(term->operands[1]));
    return widen(ConstantRange::getFull(width))
        .contains(op.kind == Primitive::AddI   ? x.add(y)
                  : op.kind == Primitive::SubI ? x.sub(y)
                                               : x.multiply(y));
  };
  return (!op.noSignedWrap || fits(true)) &&
         (!op.noUnsignedWrap || fits(false));
}

bool Ranges::addCounter(const Term *counter, const Term *first,
                        const Term *limit, const Term *step) {
  ConstantRange start = of(first), growth = of(step);
  bool overflows = false;
  APInt end =
      of(limit).getSignedMax().sadd_ov(growth.getSignedMax() - 1, overflows);
  if (overflows || !growth.isAllPositive())
    return false;
  known.insert_or_assign(
      counter, ConstantRange::getNonEmpty(
                   start.getSignedMin(),
                   llvm::APIntOps::smax(end, start.getSignedMax()) + 1));
  return true;
}

} // namespace nform::lockstep
