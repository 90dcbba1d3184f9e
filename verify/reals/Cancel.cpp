// Summands cancel if their factors are equal and their weights add up to 0. A
// weight is a coefficient times powers of indices.

#include "verify/reals/Algebra.h"

#include <isl/polynomial.h>

#include <set>

namespace nform::reals {
namespace {

/// Summands with the same factors, each with the weights that it has gathered.
struct Pool {
  /// Its coefficient means nothing.
  Monomial summands;
  /// Functions of `[x, point]`.
  Polynomial weights;
};

using IndexPolynomial = std::shared_ptr<isl_pw_qpolynomial>;

} // namespace

static bool isPowerOfIndex(const Factor &factor) {
  return factor.atom->kind == Atom::Number && factor.power.is_int();
}

/// Splits `1 / (a * b)` into `(1 / a - 1 / b) / (b - a)`, where a sum runs over
/// both. Such a sum then telescopes.
static Polynomial partialFractions(Algebra &algebra, const Monomial &monomial) {
  SmallVector<size_t> divisors;
  SmallVector<unsigned> open = monomial.counters();
  for (auto [i, factor] : llvm::enumerate(monomial.factors))
    if (isPowerOfIndex(factor))
      open.push_back(monomial.offsetOf(i));
  isl::map values = fibres(monomial.points, open);
  for (auto [i, factor] : llvm::enumerate(monomial.factors))
    if (const unsigned *at = llvm::find(open, monomial.offsetOf(i));
        isPowerOfIndex(factor) && factor.power.is_negone() &&
        !pick(values, static_cast<unsigned>(at - open.begin()))
             .is_single_valued())
      divisors.push_back(i);
  if (divisors.size() != 2)
    return {monomial};
  unsigned dims = monomial.points.range_tuple_dim();
  isl::pw_aff gap =
      poly::dimension(algebra.ctx, monomial.offsetOf(divisors[1]), dims)
          .sub(poly::dimension(algebra.ctx, monomial.offsetOf(divisors[0]),
                               dims));
  Polynomial parts;
  add(parts, {{monomial.coefficient, monomial.factors,
               monomial.points.intersect_range(poly::zeros(gap))}});
  Monomial wider{monomial.coefficient,
                 {{algebra.numberAtom, algebra.one.neg()}},
                 monomial.points.apply_range(poly::concatenate(
                     gap.as_map(), poly::zeros(gap).complement().identity()))};
  wider.factors.append(monomial.factors);
  for (size_t side : {0, 1}) {
    auto kept = llvm::to_vector(llvm::seq(wider.factors.size()));
    llvm::erase(kept, divisors[1 - side] + 1);
    add(parts, scaled(algebra.simplify(wider.keeping(kept)),
                      side ? algebra.one.neg() : algebra.one));
  }
  return parts;
}

/// Parts in each of which the rest of a point fixes its indices and counters,
/// if a few will do.
static Polynomial layersOf(const Monomial &monomial) {
  constexpr unsigned maxLayers = 6;
  unsigned shared = monomial.points.domain_tuple_dim();
  isl::set points = poly::toPoints(monomial.points);
  isl::map same =
      poly::equalAt(isl::map::universe(points.identity().space()), 0, shared);
  bool hasIndices = !monomial.counters().empty();
  for (auto [i, factor] : llvm::enumerate(monomial.factors))
    if (isPowerOfIndex(factor))
      hasIndices = true;
    else
      same = poly::equalAt(same, shared + monomial.offsetOf(i),
                           factor.atom->arity());
  Polynomial layers;
  while (hasIndices && layers.size() < maxLayers) {
    isl::set later = poly::lexicographic(
                         same.intersect_domain(points).intersect_range(points),
                         points.tuple_dim(), /*orEqual=*/false)
                         .range()
                         .coalesce();
    layers.push_back(
        {monomial.coefficient, monomial.factors,
         poly::toPairs(points.subtract(later).coalesce(), shared)});
    layers.back().points = poly::truncateRange(
        layers.back().points, monomial.offsetOf(monomial.factors.size()));
    points = later;
    if (points.is_empty())
      return layers;
  }
  return {monomial};
}

/// The powers of indices are its weight, if the rest of a point fixes them.
static Pool poolOf(const Monomial &monomial) {
  SmallVector<size_t> numbers, others;
  SmallVector<unsigned> places;
  for (auto [i, factor] : llvm::enumerate(monomial.factors)) {
    bool isWeight = isPowerOfIndex(factor);
    if (isWeight) {
      places.push_back(monomial.offsetOf(i));
      isWeight = fibres(monomial.points, places).is_single_valued();
      places.pop_back_n(!isWeight);
    }
    (isWeight ? numbers : others).push_back(i);
  }
  Monomial weight{monomial.coefficient, {}, fibres(monomial.points, places)};
  for (size_t i : numbers)
    weight.factors.push_back(monomial.factors[i]);
  Monomial summands{monomial.coefficient,
                    {},
                    poly::toPairs(weight.points.domain(),
                                  monomial.points.domain_tuple_dim())};
  for (size_t i : others)
    summands.factors.push_back(monomial.factors[i]);
  return {summands, {weight}};
}

/// Visits each way to give every factor of `a` one of `b` that it may equal,
/// with the points `[x, p] -> [x, q]` at which all do.
static void forEachMatching(Algebra &algebra, const Monomial &a,
                            const Monomial &b,
                            function_ref<void(const isl::map &)> visit) {
  size_t count = a.factors.size();
  if (count != b.factors.size() || a.counters().size() != b.counters().size())
    return;
  unsigned shared = a.points.domain_tuple_dim();
  isl::map pairs = poly::equalAt(
      poly::allPairs(poly::toPoints(a.points), poly::toPoints(b.points)), 0,
      shared);
  for (auto [p, q] : llvm::zip(a.counters(), b.counters()))
    pairs = isl::manage(isl_map_equate(
        pairs.release(), isl_dim_in, static_cast<int>(shared + p), isl_dim_out,
        static_cast<int>(shared + q)));
  auto argumentsOf = [&](const Monomial &monomial, size_t factor) {
    isl::map all =
        poly::universe(algebra.ctx, shared + monomial.points.range_tuple_dim())
            .identity();
    return pick(poly::dropRange(all, 0, shared), monomial.placesOf(factor));
  };
  constexpr unsigned maxMatchings = 120;
  unsigned visited = 0;
  llvm::SmallBitVector taken(count);
  auto extend = [&](auto &self, size_t next, const isl::map &equal) -> void {
    if (visited > maxMatchings || equal.is_empty())
      return;
    if (next == count) {
      ++visited;
      return visit(equal);
    }
    const Factor &own = a.factors[next];
    for (auto [j, other] : llvm::enumerate(b.factors)) {
      if (taken[j] || other.atom->kind != own.atom->kind ||
          !other.power.eq(own.power))
        continue;
      taken.set(j);
      self(self, next + 1,
           equal
               .intersect(
                   argumentsOf(a, next)
                       .apply_range(algebra.whereEqual(own.atom, other.atom))
                       .apply_range(argumentsOf(b, j).reverse()))
               .coalesce());
      taken.reset(j);
    }
  };
  auto shapeOf = [](const Monomial &monomial) {
    std::multiset<std::tuple<Atom::Kind, double, const Atom *>> shape;
    for (const auto &[atom, power] : monomial.factors)
      shape.emplace(atom->kind, isl_val_get_d(power.get()),
                    atom->kind == Atom::Input ? atom : nullptr);
    return shape;
  };
  if (shapeOf(a) == shapeOf(b))
    extend(extend, 0, pairs);
}

/// Moves the weights of summands of `from` to equal ones of `to`, one for one.
static void gather(Algebra &algebra, Pool &to, Pool &from) {
  unsigned shared = to.summands.points.domain_tuple_dim();
  forEachMatching(
      algebra, Monomial(to.summands), Monomial(from.summands),
      [&](isl::map pairs) {
        pairs = pairs.intersect_domain(poly::toPoints(to.summands.points))
                    .intersect_range(poly::toPoints(from.summands.points));
        if (&to == &from)
          pairs = poly::lexicographic(pairs, pairs.domain_tuple_dim(),
                                      /*orEqual=*/false);
        if (pairs.is_empty())
          return;
        if (!pairs.is_bijective())
          pairs = pairs.lexmin().reverse().lexmin().reverse();
        Polynomial moved;
        for (Monomial &weight : from.weights) {
          moved.push_back({weight.coefficient, weight.factors,
                           pairs.apply_range(weight.points).coalesce()});
          weight.points =
              poly::withoutDomain(weight.points, pairs.range()).coalesce();
        }
        llvm::erase_if(from.weights, [](const Monomial &weight) {
          return weight.points.is_empty();
        });
        // Each weight stays a function.
        for (const Monomial &weight : moved)
          if (weight.factors.empty())
            add(to.weights, {weight});
          else if (!weight.points.is_empty())
            to.weights.push_back(weight);
        isl::set gone = &to == &from ? pairs.range().subtract(pairs.domain())
                                     : pairs.range();
        from.summands.points =
            from.summands.points.subtract(poly::toPairs(gone, shared))
                .coalesce();
      });
}

static IndexPolynomial own(isl_pw_qpolynomial *made, isl::ctx ctx) {
  if (!made)
    isl::exception::throw_last_error(ctx);
  return {made, isl_pw_qpolynomial_free};
}

/// Whether weights that all are defined on `where` add up to 0 there.
static bool addUpToZero(const Polynomial &weights, const isl::set &where) {
  isl::ctx ctx = where.ctx();
  auto of = [&](const isl::pw_aff &value) {
    return own(
        isl_pw_qpolynomial_from_pw_aff(value.intersect_domain(where).release()),
        ctx);
  };
  auto combine = [&](auto op, const IndexPolynomial &a,
                     const IndexPolynomial &b) {
    return own(
        op(isl_pw_qpolynomial_copy(a.get()), isl_pw_qpolynomial_copy(b.get())),
        ctx);
  };
  auto number = [&](const isl::val &value) {
    return of(poly::constant(value, where.tuple_dim()));
  };
  IndexPolynomial above = number(isl::val::zero(ctx)),
                  below = number(isl::val::one(ctx));
  for (const Monomial &weight : weights) {
    std::array parts{number(weight.coefficient), number(isl::val::one(ctx))};
    for (auto [i, factor] : llvm::enumerate(weight.factors)) {
      IndexPolynomial base = of(weight.argumentsOf(i).as_pw_multi_aff().at(0)),
                      &part = parts[factor.power.is_neg()];
      for (int64_t left = factor.power.abs().num_si(); left; --left)
        part = combine(isl_pw_qpolynomial_mul, part, base);
    }
    above = combine(isl_pw_qpolynomial_add,
                    combine(isl_pw_qpolynomial_mul, above, parts[1]),
                    combine(isl_pw_qpolynomial_mul, parts[0], below));
    below = combine(isl_pw_qpolynomial_mul, below, parts[1]);
  }
  auto isZero = [](isl_set *piece, isl_qpolynomial *value, void *) {
    bool holds = true;
    isl::manage_copy(piece).foreach_basic_set([&](const isl::basic_set &part) {
      isl_qpolynomial *there = isl_qpolynomial_gist(isl_qpolynomial_copy(value),
                                                    isl::set(part).release());
      holds &=
          part.is_empty() || isl_qpolynomial_is_zero(there) == isl_bool_true;
      isl_qpolynomial_free(there);
    });
    return holds ? isl_bool_true : isl_bool_false;
  };
  return isl_pw_qpolynomial_every_piece(above.get(), isZero, nullptr) ==
         isl_bool_true;
}

isl::set whereLeft(Algebra &algebra, const Polynomial &polynomial,
                   const isl::set &domain) {
  Polynomial split;
  for (const Monomial &monomial : polynomial)
    add(split, partialFractions(algebra, monomial));
  std::vector<Pool> pools;
  Polynomial layers;
  for (const Monomial &monomial : split)
    llvm::append_range(layers, layersOf(monomial));
  for (const Monomial &monomial : layers) {
    Pool next = poolOf(monomial);
    for (Pool &pool : pools)
      if (!next.weights.empty())
        gather(algebra, pool, next);
    if (!next.weights.empty())
      pools.push_back(next);
  }
  isl::set left = isl::set::empty(domain.space());
  for (Pool &pool : pools) {
    if (pool.summands.factors.size() > 1 && !pool.weights.empty())
      gather(algebra, pool, pool);
    isl::set points =
        supportOf(pool.weights, poly::toPoints(pool.summands.points));
    if (llvm::any_of(pool.weights, [](const Monomial &weight) {
          return !weight.factors.empty();
        })) {
      auto supports =
          llvm::map_to_vector(pool.weights, [](const Monomial &weight) {
            return weight.points.domain();
          });
      for (const isl::set &part : splitBy(points, supports))
        if (addUpToZero(restricted(pool.weights, part), part))
          points = points.subtract(part);
    }
    left = left.unite(poly::truncate(points, domain.tuple_dim())).coalesce();
  }
  return left;
}

} // namespace nform::reals
