// Comparisons, and what depends on them. Libraries guard against NaN, infinity
// and empty sums in ways that are decided here.

#include "verify/reals/Evaluator.h"

#include "verify/scalar/Primitive.h"

namespace nform::reals {

/// `x` on `where`, and 0 on the rest.
static RealValue onlyOn(RealValue x, const isl::set &where) {
  x.finite = restricted(x.finite, where);
  for (auto set : {&RealValue::below, &RealValue::above, &RealValue::unknown})
    x.*set = (x.*set).intersect(where);
  return x;
}

isl::set Evaluator::wherePositive(const RealValue &x, const isl::set &domain,
                                  bool orZero) {
  // What BEFORE needs is not assumed here: in `x > 0 ? log(x) : 0`, the author
  // means the comparison to be false at times.
  Domains signs(algebra);
  isl::set finite = domain.subtract(x.special()).coalesce(),
           where = signs.wherePositive(x.finite, finite, orZero);
  if (std::optional<Monomial> number =
          finite.is_subset(where) ||
                  llvm::any_of(x.finite,
                               [&](const Monomial &monomial) {
                                 return !finite.is_subset(
                                     monomial.points.domain());
                               })
              ? std::nullopt
              : algebra.asNumber(x.finite, finite))
    where = number->points
                .intersect_range(
                    signs.whereMet(algebra.numberAtom,
                                   orZero ? Need::NonNegative : Need::Positive))
                .domain();
  return where.unite(x.above.intersect(domain)).coalesce();
}

/// True is -1, as a signed integer of one bit.
RealValue Evaluator::compare(Term *term, ArrayRef<RealValue> operands) {
  using enum arith::CmpFPredicate;
  auto predicate =
      cast<arith::CmpFPredicateAttr>(term->op->attributes.get("predicate"))
          .getValue();
  isl::set domain = domainOf(term);
  RealValue gap = plus(operands[0], negated(operands[1]));
  std::array<isl::set, 3> shown{
      wherePositive(negated(gap), domain, /*orZero=*/false),
      algebra.whereZero(gap.finite, domain.subtract(gap.special()).coalesce()),
      wherePositive(gap, domain, /*orZero=*/false)};
  for (auto infinity : {&RealValue::below, &RealValue::above})
    shown[1] = shown[1].unite(
        (operands[0].*infinity).intersect(operands[1].*infinity));
  std::array<bool, 3> holds{
      llvm::is_contained({OLT, OLE, ONE, ULT, ULE, UNE}, predicate),
      llvm::is_contained({OEQ, OLE, OGE, UEQ, ULE, UGE}, predicate),
      llvm::is_contained({OGT, OGE, ONE, UGT, UGE, UNE}, predicate)};
  if (llvm::is_contained({ORD, AlwaysTrue, UNO, AlwaysFalse}, predicate)) {
    shown[0] = domain.subtract(gap.unknown);
    holds.fill(predicate == ORD || predicate == AlwaysTrue);
  }
  isl::set open = domain, yes = isl::set::empty(domain.space());
  for (auto [where, isTrue] : llvm::zip(shown, holds)) {
    if (isTrue)
      yes = yes.unite(where.intersect(open));
    open = open.subtract(where);
  }
  RealValue result = onlyOn(computeFunction(term, operands), open.coalesce());
  add(result.finite, constant(algebra.one.neg(), yes.coalesce()));
  return result;
}

/// Where data decides, it is `otherwise + condition * (otherwise - then)`.
RealValue Evaluator::select(Term *term, ArrayRef<RealValue> operands) {
  const RealValue &condition = operands[0];
  isl::set domain = domainOf(term),
           known = domain.subtract(condition.special()).coalesce();
  Polynomial next = condition.finite;
  add(next, constant(algebra.one, known));
  isl::set no = algebra.whereZero(condition.finite, known),
           yes = algebra.whereZero(next, known.subtract(no)),
           open = domain.subtract(no).subtract(yes).coalesce();
  RealValue then = onlyOn(operands[1], open),
            otherwise = onlyOn(operands[2], open),
            mixed = plus(otherwise, times(onlyOn(condition, open),
                                          plus(otherwise, negated(then))));
  mixed.unknown =
      mixed.special().unite(then.special()).unite(otherwise.special());
  return plus(tidied(mixed),
              plus(onlyOn(operands[1], yes), onlyOn(operands[2], no)));
}

RealValue Evaluator::absolute(Term *term, const RealValue &x) {
  isl::set domain = domainOf(term),
           kept = wherePositive(x, domain, /*orZero=*/true),
           flipped = wherePositive(negated(x), domain.subtract(kept).coalesce(),
                                   /*orZero=*/true);
  return plus(plus(onlyOn(x, kept), onlyOn(negated(x), flipped)),
              onlyOn(computeFunction(term, x),
                     domain.subtract(kept).subtract(flipped).coalesce()));
}

} // namespace nform::reals
