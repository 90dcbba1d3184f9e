#include "verify/reals/Domains.h"

namespace nform::reals {

isl::map Domains::positivePoints(const Monomial &monomial, bool orZero) {
  isl::map points = monomial.points;
  if (monomial.coefficient.is_neg())
    return isl::map::empty(points.space());
  isl::map all =
      poly::universe(algebra.ctx, points.range_tuple_dim()).identity();
  for (size_t i = 0; i < monomial.factors.size(); ++i) {
    const auto &[atom, power] = monomial.factors[i];
    bool isSquare = !power.is_int() || power.is_divisible_by(2);
    if (!isSquare && i + 1 < monomial.factors.size() &&
        monomial.factors[i + 1] == monomial.factors[i] &&
        monomial.only({i, i + 1})
            .points.range()
            .is_subset(poly::toPoints(
                poly::universe(algebra.ctx, atom->arity()).identity()))) {
      isSquare = true;
      ++i;
    }
    // A divisor is not 0.
    bool mayBeZero = orZero || power.is_neg();
    if (!isSquare || !mayBeZero)
      points = points.intersect_range(
          pick(all, monomial.placesOf(i))
              .intersect_range(whereMet(atom, isSquare    ? Need::NonZero
                                              : mayBeZero ? Need::NonNegative
                                                          : Need::Positive))
              .domain());
  }
  return points;
}

isl::set Domains::wherePositive(const Polynomial &polynomial,
                                const isl::set &domain, bool orZero) {
  isl::set nowhereNegative = domain,
           somewherePositive =
               orZero ? domain : isl::set::empty(domain.space());
  for (const Monomial &monomial : polynomial) {
    nowhereNegative = nowhereNegative.subtract(
        monomial.points.subtract(positivePoints(monomial, /*orZero=*/true))
            .domain());
    if (!orZero)
      somewherePositive = somewherePositive.unite(
          positivePoints(monomial, /*orZero=*/false).domain());
  }
  return nowhereNegative.intersect(somewherePositive).coalesce();
}

isl::set Domains::bySign(const Atom *atom, bool orZero) {
  isl::set where = isl::set::empty(atom->domain.space());
  if (atom->kind == Atom::Exp || (orZero && atom->name == "math.absf"))
    return isl::set::universe(where.space());
  if (atom->kind == Atom::Number)
    return poly::nonNegative(
        poly::dimension(algebra.ctx, 0, 1).add_constant(orZero ? 0 : -1));
  if (atom->kind == Atom::Group || atom->name == oneChoice)
    return wherePositive(atom->operands[0], atom->domain, orZero);
  if (atom->kind == Atom::Max)
    for (const Monomial &summands : atom->operands[0])
      where = where.unite(positivePoints(summands, orZero).domain());
  return where;
}

isl::set Domains::whereMet(const Atom *atom, Need need) {
  isl::set where = need == Need::InDomain
                       ? isl::set::empty(atom->domain.space())
                       : bySign(atom, need == Need::NonNegative);
  if (need == Need::NonZero && atom->kind == Atom::Number)
    return poly::zeros(poly::dimension(algebra.ctx, 0, 1)).complement();
  for (const Fact &fact : facts)
    if ((fact.need == need ||
         (fact.need == Need::Positive && need != Need::InDomain)) &&
        !atom->domain.is_subset(where))
      where = where.unite(fact.where.apply(algebra.whereEqual(fact.atom, atom)))
                  .coalesce();
  return where;
}

} // namespace nform::reals
