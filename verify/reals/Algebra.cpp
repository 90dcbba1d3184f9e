#include "verify/reals/Algebra.h"

namespace nform::reals {

Algebra::Algebra(isl::ctx ctx, TermComparison compareTerms)
    : ctx(ctx), one(isl::val::one(ctx)), compareTerms(std::move(compareTerms)) {
  numberAtom = makeAtom({Atom::Number, poly::universe(ctx, 1)});
}

const Atom *Algebra::makeAtom(Atom atom) {
  atom.id = atoms.size();
  return &atoms.emplace_back(std::move(atom));
}

Polynomial Algebra::apply(const Atom *atom, const isl::map &arguments) {
  if (arguments.is_empty())
    return {};
  return {{one, {{atom, one}}, arguments}};
}

Polynomial Algebra::number(const isl::pw_aff &value, const isl::set &where) {
  return simplify(
      {one, {{numberAtom, one}}, value.as_map().intersect_domain(where)});
}

Polynomial Algebra::multiply(const Polynomial &a, const Polynomial &b) {
  Polynomial product;
  for (const Monomial &x : a)
    for (const Monomial &y : b) {
      // The counters of both go last.
      unsigned first = x.points.range_tuple_dim(),
               own = x.offsetOf(x.factors.size());
      auto order = llvm::to_vector(llvm::seq(own));
      llvm::append_range(order,
                         llvm::seq(first, first + y.points.range_tuple_dim()));
      order.append(x.counters());
      Monomial both{x.coefficient.mul(y.coefficient), x.factors,
                    pick(poly::concatenate(x.points, y.points), order)};
      both.factors.append(y.factors);
      add(product, simplify(std::move(both)));
    }
  return product;
}

Polynomial Algebra::sum(const Polynomial &polynomial, const isl::map &reach) {
  Polynomial total;
  bool isFunction = reach.is_single_valued();
  for (Monomial monomial : polynomial) {
    if (!isFunction)
      monomial.points = poly::concatenate(monomial.points,
                                          monomial.points.domain().identity());
    monomial.points = reach.apply_range(monomial.points);
    add(total, simplify(std::move(monomial)));
  }
  return total;
}

static SmallVector<size_t> allBut(const Monomial &monomial,
                                  std::initializer_list<size_t> dropped) {
  return llvm::filter_to_vector(
      llvm::seq(monomial.factors.size()),
      [&](size_t i) { return !llvm::is_contained(dropped, i); });
}

/// A square of an input stays two factors, as it is in the square of a sum.
static bool mayMerge(const Factor &a, const Factor &b) {
  return a.atom->kind == b.atom->kind &&
         (llvm::is_contained({Atom::Number, Atom::Exp, Atom::Group},
                             a.atom->kind) ||
          a.power.sgn() != b.power.sgn() || !a.power.is_int() ||
          !b.power.is_int());
}

bool Algebra::mergeFactors(Monomial &monomial) {
  Factors &factors = monomial.factors;
  for (size_t i = 0; i < factors.size(); ++i) {
    if (factors[i].atom == numberAtom && factors[i].power.is_int()) {
      isl::set values =
          monomial.argumentsOf(i).range().project_out_all_params();
      isl::val value = poly::least(values, 0);
      if (value.is_int() && value.eq(poly::most(values, 0)) &&
          (!value.is_zero() || factors[i].power.is_pos())) {
        for (int64_t left = factors[i].power.abs().num_si(); left; --left)
          monomial.coefficient = monomial.coefficient.mul(
              factors[i].power.is_pos() ? value : value.inv());
        monomial = monomial.keeping(allBut(monomial, {i}));
        return true;
      }
    }
    for (size_t j = i + 1; j < factors.size(); ++j) {
      if (!mayMerge(factors[i], factors[j]))
        continue;
      const isl::map &equal = whereEqual(factors[i].atom, factors[j].atom);
      if (equal.is_empty() ||
          !poly::toPairs(monomial.only({i, j}).points.range(),
                         factors[i].atom->arity())
               .is_subset(equal))
        continue;
      factors[i].power = factors[i].power.add(factors[j].power);
      monomial =
          monomial.keeping(factors[i].power.is_zero() ? allBut(monomial, {i, j})
                                                      : allBut(monomial, {j}));
      return true;
    }
  }
  return false;
}

/// The last two coordinates as one, if that numbers a blocked range in a row.
static std::optional<isl::map> unblock(const isl::map &points) {
  unsigned dims = points.range_tuple_dim();
  isl::set values = points.range().project_out_all_params();
  isl::val width =
      poly::most(values, dims - 1).sub(poly::least(values, dims - 1)).add(1);
  auto at = [&](unsigned place) {
    return poly::dimension(points.ctx(), place, dims);
  };
  // The outer one may count blocks, or be a block's start; the inner one may be
  // an offset or not.
  for (const isl::val &scale :
       {isl::val::zero(points.ctx()), isl::val::one(points.ctx()), width}) {
    if (!scale.is_int())
      break;
    isl::map joined = poly::mapTo(poly::universe(points.ctx(), dims), dims - 2,
                                  at(dims - 2).scale(scale).add(at(dims - 1)));
    if (poly::concatenate(
            poly::mapTo(poly::toPoints(points), points.domain_tuple_dim()),
            poly::dropRange(poly::toPoints(points).identity(), 0,
                            points.domain_tuple_dim())
                .apply_range(joined))
            .is_injective())
      return points.apply_range(joined).coalesce();
  }
  return std::nullopt;
}

void Algebra::count(Monomial &monomial) const {
  isl::map &points = monomial.points;
  unsigned arguments = monomial.offsetOf(monomial.factors.size());
  if (arguments == points.range_tuple_dim())
    return;
  if (fibres(points, monomial.counters()).is_single_valued())
    points = poly::truncateRange(points, arguments);
  for (unsigned place = arguments; place < points.range_tuple_dim();)
    if (fibres(points, place).is_single_valued())
      points = poly::dropRange(points, place, 1);
    else
      ++place;
  while (points.range_tuple_dim() > arguments) {
    unsigned last = points.range_tuple_dim() - 1;
    if (std::optional<isl::map> joined =
            last > arguments ? unblock(points) : std::nullopt) {
      points = *joined;
      continue;
    }
    isl::map values = fibres(points, last);
    isl::pw_aff low = values.lexmin_pw_multi_aff().at(0),
                high = values.lexmax_pw_multi_aff().at(0);
    isl::map between = isl::map::universe(values.space())
                           .lower_bound(isl::multi_pw_aff(low))
                           .upper_bound(isl::multi_pw_aff(high));
    if (!between.intersect_domain(values.domain()).is_subset(values))
      return;
    // The length takes the counter's place, and then moves before the others.
    points =
        poly::toPairs(poly::toPoints(high.sub(low).add_constant(1).as_map()),
                      points.domain_tuple_dim());
    auto order = llvm::to_vector(llvm::seq(last));
    order.insert(order.begin() + arguments++, last);
    points = pick(points, order);
    monomial.factors.push_back({numberAtom, one});
  }
}

Polynomial Algebra::simplify(Monomial monomial) {
  constexpr unsigned maxCoordinates = 48;
  if (monomial.points.is_empty())
    return {};
  if (monomial.points.range_tuple_dim() > maxCoordinates)
    throw TooLarge();
  for (size_t before = SIZE_MAX;
       before != monomial.factors.size() && !monomial.coefficient.is_zero();) {
    while (mergeFactors(monomial))
      ;
    before = monomial.factors.size();
    count(monomial);
  }
  if (monomial.coefficient.is_zero())
    return {};
  for (auto [i, factor] : llvm::enumerate(monomial.factors)) {
    if (factor.atom->kind != Atom::Group || !factor.power.is_int() ||
        !factor.power.is_pos())
      continue;
    // At each point, its operand times the other factors.
    isl::set points = poly::toPoints(monomial.points);
    Monomial each{monomial.coefficient, monomial.factors,
                  poly::dropRange(points.identity(), 0,
                                  monomial.points.domain_tuple_dim())};
    Polynomial operand = sum(factor.atom->operands[0], each.argumentsOf(i));
    each.factors[i].power = factor.power.sub(1);
    if (factor.power.is_one())
      each = each.keeping(allBut(each, {i}));
    return sum(
        multiply({each}, operand),
        poly::mapTo(points, monomial.points.domain_tuple_dim()).reverse());
  }
  auto order = llvm::to_vector(llvm::seq(monomial.factors.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(monomial.factors[a].atom->id, a) <
           std::pair(monomial.factors[b].atom->id, b);
  });
  monomial = monomial.keeping(order);
  monomial.points = monomial.points.coalesce();
  return {monomial};
}

} // namespace nform::reals
