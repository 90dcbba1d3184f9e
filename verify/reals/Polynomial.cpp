#include "verify/reals/Polynomial.h"

#include <sstream>

namespace nform::reals {

static constexpr size_t maxMonomials = 400;

isl::map pick(const isl::map &map, ArrayRef<unsigned> places) {
  unsigned count = map.range_tuple_dim();
  if (llvm::equal(places, llvm::seq(count)))
    return map;
  isl_map *choice = isl_map_universe(
      isl_space_alloc(map.ctx().get(), 0, count, places.size()));
  for (auto [to, from] : llvm::enumerate(places))
    choice = isl_map_equate(choice, isl_dim_in, static_cast<int>(from),
                            isl_dim_out, static_cast<int>(to));
  return map.apply_range(isl::manage(choice));
}

isl::map toNothing(const isl::set &domain) { return poly::mapTo(domain, 0); }

isl::map fibres(const isl::map &map, ArrayRef<unsigned> places) {
  auto order = llvm::filter_to_vector(
      llvm::seq(map.range_tuple_dim()),
      [&](unsigned place) { return !llvm::is_contained(places, place); });
  unsigned fixed = map.domain_tuple_dim() + order.size();
  llvm::append_range(order, places);
  return poly::toPairs(poly::toPoints(pick(map, order)), fixed);
}

unsigned Monomial::offsetOf(size_t factor) const {
  unsigned offset = 0;
  for (const Factor &earlier : ArrayRef(factors).take_front(factor))
    offset += earlier.atom->arity();
  return offset;
}

SmallVector<unsigned> Monomial::placesOf(size_t factor) const {
  return llvm::to_vector(llvm::seq(offsetOf(factor), offsetOf(factor + 1)));
}

SmallVector<unsigned> Monomial::counters() const {
  return llvm::to_vector(
      llvm::seq(offsetOf(factors.size()), points.range_tuple_dim()));
}

isl::map Monomial::argumentsOf(size_t factor) const {
  return pick(points, placesOf(factor));
}

Monomial Monomial::only(ArrayRef<size_t> kept) const {
  Monomial part = keeping(kept);
  part.points = poly::truncateRange(part.points, part.offsetOf(kept.size()));
  return part;
}

Monomial Monomial::keeping(ArrayRef<size_t> kept) const {
  Factors chosen;
  SmallVector<unsigned> order;
  for (size_t i : kept) {
    chosen.push_back(factors[i]);
    order.append(placesOf(i));
  }
  for (unsigned place : llvm::seq(points.range_tuple_dim()))
    if (!llvm::is_contained(order, place))
      order.push_back(place);
  return {coefficient, chosen, pick(points, order)};
}

Polynomial constant(const isl::val &value, const isl::set &where) {
  if (value.is_zero() || where.is_empty())
    return {};
  return {{value, {}, toNothing(where)}};
}

Polynomial scaled(Polynomial polynomial, const isl::val &by) {
  for (Monomial &monomial : polynomial)
    monomial.coefficient = monomial.coefficient.mul(by);
  return polynomial;
}

Polynomial restricted(const Polynomial &polynomial, const isl::set &where) {
  Polynomial part;
  for (const Monomial &monomial : polynomial)
    if (isl::map points = monomial.points.intersect_domain(where);
        !points.is_empty())
      part.push_back(
          {monomial.coefficient, monomial.factors, points.coalesce()});
  return part;
}

isl::set supportOf(const Polynomial &polynomial, const isl::set &domain) {
  isl::set support = isl::set::empty(domain.space());
  for (const Monomial &monomial : polynomial)
    support = support.unite(monomial.points.domain());
  return support.intersect(domain).coalesce();
}

std::vector<isl::set> splitBy(const isl::set &domain, ArrayRef<isl::set> sets) {
  std::vector<isl::set> parts;
  if (!domain.is_empty())
    parts.push_back(domain);
  for (const isl::set &set : sets)
    for (const isl::set &part : std::exchange(parts, {})) {
      isl::set inside = part.intersect(set);
      if (inside.is_empty() || part.is_subset(set))
        parts.push_back(part);
      else
        parts.insert(parts.end(),
                     {inside.coalesce(), part.subtract(set).coalesce()});
      if (parts.size() > maxMonomials)
        throw TooLarge();
    }
  return parts;
}

static bool areAlike(const Monomial &a, const Monomial &b) {
  return a.factors == b.factors &&
         a.points.range_tuple_dim() == b.points.range_tuple_dim();
}

/// Like monomials have no point in common, and no coefficient.
void add(Polynomial &sum, const Polynomial &more) {
  for (Monomial next : more) {
    Polynomial pieces;
    for (Monomial &old : sum) {
      if (!areAlike(old, next))
        continue;
      isl::map shared = old.points.intersect(next.points);
      if (shared.is_empty())
        continue;
      pieces.push_back(
          {old.coefficient.add(next.coefficient), old.factors, shared});
      old.points = old.points.subtract(shared).coalesce();
      next.points = next.points.subtract(shared);
    }
    if (!pieces.empty())
      llvm::erase_if(sum, [&](const Monomial &old) {
        return areAlike(old, next) && old.points.is_empty();
      });
    pieces.push_back(next);
    for (Monomial &piece : pieces) {
      if (piece.coefficient.is_zero() || piece.points.is_empty())
        continue;
      auto twin = llvm::find_if(sum, [&](const Monomial &old) {
        return areAlike(old, piece) && old.coefficient.eq(piece.coefficient);
      });
      if (twin == sum.end())
        sum.push_back(piece);
      else
        twin->points = twin->points.unite(piece.points).coalesce();
    }
    if (sum.size() > maxMonomials)
      throw TooLarge();
  }
}

std::string describe(const Polynomial &polynomial) {
  static constexpr const char *kinds[] = {"index", "",    "term", "exp",
                                          "log",   "sum", "max",  ""};
  std::ostringstream text;
  for (const Monomial &monomial : polynomial) {
    text << "\n  " << monomial.coefficient;
    for (const auto &[atom, power] : monomial.factors)
      text << " * " << (*kinds[atom->kind] ? kinds[atom->kind] : atom->name)
           << '#' << atom->id << '^' << power;
    text << ", over " << monomial.points;
  }
  return text.str();
}

} // namespace nform::reals
