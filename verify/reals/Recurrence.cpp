// For `u(x) = a(x) u(x') + b(x)`, a weight `w` is guessed for which `w u` is a
// plain running sum. That is checked, and so is the guess at its terms.

#include "verify/reals/Recurrence.h"

#include "verify/ProofTrace.h"

namespace nform::reals {

/// Whether `reach` gives each index itself and all before it, each by one path.
static bool isClosure(const isl::map &reach, const isl::map &step,
                      const isl::set &domain) {
  isl::set points = poly::toPoints(reach);
  unsigned dims = domain.tuple_dim();
  isl::map edges = poly::concatenate(
      poly::mapTo(points, dims),
      poly::dropRange(points.identity(), 0, dims).apply_range(step));
  isl::map further = reach.apply_range(step);
  return edges.is_injective() && further.is_disjoint(domain.identity()) &&
         further.unite(domain.identity()).is_equal(reach);
}

static std::optional<isl::map> closureOf(const isl::map &step,
                                         const isl::set &domain) {
  constexpr unsigned maxRounds = 12;
  if (isl_set_is_bounded(domain.get()) != isl_bool_true)
    return std::nullopt;
  isl::map reach = domain.identity();
  isl::map earlier = poly::lexicographic(poly::allPairs(domain, domain),
                                         domain.tuple_dim(), /*orEqual=*/true)
                         .reverse();
  for (unsigned round = 0; round < maxRounds; ++round) {
    isl::map further = reach.apply_range(step);
    if (further.is_subset(reach))
      break;
    reach = isl::map(reach.unite(further).affine_hull())
                .intersect(earlier)
                .coalesce();
  }
  if (isClosure(reach, step, domain))
    return reach;
  reach = isl::manage(isl_map_transitive_closure(step.copy(), nullptr))
              .unite(domain.identity())
              .intersect(earlier)
              .coalesce();
  return isClosure(reach, step, domain) ? std::optional(reach) : std::nullopt;
}

namespace {
class Recurrence {
public:
  Recurrence(Algebra &algebra, const Atom *unknown)
      : algebra(algebra), unknown(unknown), domain(unknown->domain),
        step(isl::map::empty(domain.identity().space())), plainStep(step) {}

  /// False if it is not linear.
  bool read(const Polynomial &definition) {
    for (const Monomial &monomial : definition) {
      std::optional<size_t> own = placeOfUnknown(monomial);
      (own ? linear : rest).push_back(monomial);
      if (!own)
        continue;
      if (!monomial.factors[*own].power.is_one() ||
          llvm::count_if(monomial.factors, [&](const Factor &factor) {
            return factor.atom == unknown;
          }) > 1)
        return false;
      step = step.unite(monomial.argumentsOf(*own)).coalesce();
      if (monomial.factors.size() == 1)
        plainStep = plainStep.unite(monomial.argumentsOf(*own)).coalesce();
    }
    return true;
  }

  std::optional<Polynomial> solve() {
    std::optional<isl::map> reach = closureOf(step, domain);
    if (!reach)
      return std::nullopt;
    Polynomial weight = guessWeight(), inverse = weight;
    for (Monomial &monomial : inverse)
      for (Factor &factor : monomial.factors)
        factor.power = factor.power.neg();
    // With `v = w u`, the part of `w(x) u(x)` that is linear must be `v(x')`.
    Polynomial excess = algebra.multiply(linear, weight);
    add(excess,
        scaled(
            algebra.sum(algebra.multiply(
                            algebra.apply(unknown, domain.identity()), weight),
                        step),
            algebra.one.neg()));
    if (!domain.is_subset(algebra.whereZero(excess, domain)))
      return std::nullopt;
    return algebra.multiply(algebra.sum(algebra.multiply(rest, weight), *reach),
                            inverse);
  }

private:
  std::optional<size_t> placeOfUnknown(const Monomial &monomial) const {
    for (auto [i, factor] : llvm::enumerate(monomial.factors))
      if (factor.atom == unknown)
        return i;
    return std::nullopt;
  }

  /// What each step divides by, of the atoms by which the old value is divided.
  /// It is a divisor, so it is not 0.
  Polynomial guessWeight() {
    SmallPtrSet<const Atom *, 4> divisors;
    for (const Monomial &monomial : linear)
      for (const Factor &factor : monomial.factors)
        if (factor.power.is_neg())
          divisors.insert(factor.atom);
    Polynomial weight;
    isl::set open = domain;
    for (const Monomial &monomial :
         llvm::concat<const Monomial>(rest, linear)) {
      auto kept = llvm::filter_to_vector(
          llvm::seq(monomial.factors.size()), [&](size_t i) {
            return monomial.factors[i].power.is_neg() &&
                   divisors.contains(monomial.factors[i].atom) &&
                   monomial.argumentsOf(i).is_single_valued();
          });
      if (kept.empty())
        continue;
      Monomial piece = monomial.only(kept);
      piece.coefficient = algebra.one;
      for (Factor &factor : piece.factors)
        factor.power = factor.power.neg();
      add(weight, restricted({piece}, open));
      open = open.subtract(piece.points.domain()).coalesce();
    }
    // A step that only passes the value on, as a masked one does, keeps the
    // weight. Those that come first take it from the step that follows them.
    for (bool looksBack : {true, false}) {
      std::optional<isl::map> reach =
          weight.empty() || open.is_empty()
              ? std::nullopt
              : closureOf(looksBack ? plainStep.intersect_domain(open)
                                    : plainStep.intersect_range(open),
                          domain);
      if (!reach)
        continue;
      for (const Monomial &piece : Polynomial(weight))
        if (isl::map points = (looksBack ? *reach : reach->reverse())
                                  .intersect_domain(open)
                                  .apply_range(piece.points);
            points.is_single_valued()) {
          add(weight, {{algebra.one, piece.factors, points.coalesce()}});
          open = open.subtract(points.domain()).coalesce();
        }
    }
    add(weight, constant(algebra.one, open));
    return weight;
  }

  Algebra &algebra;
  const Atom *unknown;
  isl::set domain;
  Polynomial linear, rest;
  /// To the indices at which it uses itself; and to those where it has no
  /// factor.
  isl::map step, plainStep;
};
} // namespace

std::optional<Polynomial> solve(Algebra &algebra, const Atom *unknown,
                                const Polynomial &definition) {
  Recurrence recurrence(algebra, unknown);
  std::optional<Polynomial> solution =
      recurrence.read(definition) ? recurrence.solve() : std::nullopt;
  if (!solution)
    ProofTrace::comment([&] {
      return formatv("no closed form for term#{0} ={1}", unknown->id,
                     describe(definition));
    });
  return solution;
}

} // namespace nform::reals
