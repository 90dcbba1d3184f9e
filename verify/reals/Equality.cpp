// Where two atoms or two polynomials are equal. Each answer may be too small,
// and none is too large.

#include "verify/reals/Algebra.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::reals {

/// The pairs at which each summand of `a` equals one of `b`.
static isl::map whereAmong(Algebra &algebra, const Polynomial &a,
                           const Polynomial &b, isl::map pairs) {
  for (const Monomial &x : a) {
    isl::set points = poly::toPoints(pairs);
    unsigned first = pairs.domain_tuple_dim();
    isl::map open = poly::mapTo(points, first).apply_range(x.argumentsOf(0));
    for (const Monomial &y : b)
      open = open.subtract(poly::dropRange(points.identity(), 0, first)
                               .apply_range(y.argumentsOf(0))
                               .apply_range(algebra.whereEqual(
                                   y.factors[0].atom, x.factors[0].atom)));
    pairs = pairs.subtract(poly::toPairs(open.domain(), first)).coalesce();
  }
  return pairs;
}

isl::map Algebra::compareAtoms(const Atom &a, const Atom &b) {
  isl::map pairs = poly::allPairs(a.domain, b.domain),
           none = isl::map::empty(pairs.space());
  if (&a == &b)
    return poly::universe(ctx, a.arity()).identity();
  if (a.kind != b.kind || a.kind <= Atom::Input ||
      a.operands.size() != b.operands.size() ||
      (a.kind == Atom::Function && a.name != b.name))
    return none;
  if (a.kind == Atom::Opaque)
    return a.isOfAfter == b.isOfAfter ? none
           : b.isOfAfter              ? compareTerms(a.term, b.term)
                                      : compareTerms(b.term, a.term).reverse();
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (a.kind == Atom::Max)
    return whereAmong(
               *this, b.operands[0], a.operands[0],
               whereAmong(*this, a.operands[0], b.operands[0], pairs).reverse())
        .reverse();
  for (auto [x, y] : llvm::zip(a.operands, b.operands))
    pairs = whereEqual(x, y, pairs);
  return pairs;
}

const isl::map &Algebra::whereEqual(const Atom *a, const Atom *b) {
  if (auto known = equalities.find({a, b}); known != equalities.end())
    return known->second;
  isl::map pairs = compareAtoms(*a, *b).coalesce();
  equalities.emplace(std::pair(b, a), pairs.reverse());
  return equalities.emplace(std::pair(a, b), pairs).first->second;
}

isl::map Algebra::whereEqual(const Polynomial &a, const Polynomial &b,
                             const isl::map &pairs) {
  isl::set points = poly::toPoints(pairs);
  unsigned first = pairs.domain_tuple_dim();
  Polynomial difference = sum(a, poly::mapTo(points, first));
  add(difference,
      scaled(sum(b, poly::dropRange(points.identity(), 0, first)), one.neg()));
  return poly::toPairs(whereZero(difference, points), first);
}

/// A sum that some summand is divided by, and 1 where none is. It is not 0.
static std::optional<Polynomial> findDivisor(const Polynomial &polynomial,
                                             const isl::set &domain) {
  for (const Monomial &monomial : polynomial)
    for (auto [i, factor] : llvm::enumerate(monomial.factors)) {
      if (factor.atom->kind != Atom::Group || factor.power.gt(-1) ||
          !monomial.argumentsOf(i).is_single_valued())
        continue;
      isl::val one = isl::val::one(domain.ctx());
      Polynomial divisor =
          constant(one, domain.subtract(monomial.points.domain()));
      divisor.push_back({one, {{factor.atom, one}}, monomial.argumentsOf(i)});
      return divisor;
    }
  return std::nullopt;
}

isl::set Algebra::whereZero(const Polynomial &polynomial,
                            const isl::set &domain) {
  constexpr unsigned maxDivisors = 12, maxInAtom = 2;
  Polynomial rest = restricted(polynomial, domain);
  isl::set left = whereLeft(*this, rest, domain);
  for (unsigned cleared = 0;
       cleared < (depth ? maxInAtom : maxDivisors) && !left.is_empty();
       ++cleared) {
    rest = restricted(rest, left);
    std::optional<Polynomial> divisor = findDivisor(rest, left);
    if (!divisor)
      break;
    rest = multiply(rest, *divisor);
    left = whereLeft(*this, rest, left);
  }
  return domain.subtract(left).coalesce();
}

} // namespace nform::reals
