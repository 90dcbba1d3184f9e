// Guessing the general case of a relation at a recurrence. After Verdoolaege,
// Janssens and Bruynooghe, "Equivalence checking of static affine programs
// using widening to handle recurrences".

#include "verify/prove/Walk.h"

namespace nform::prover {

/// A transform maps instances to instances, or recomputes some. A guess that
/// relates many to many has lost a constraint.
static bool isCorrespondence(const isl::map &pairs) {
  return pairs.is_injective() || pairs.is_single_valued();
}

/// The affine hull, taken with `hint` as one more coordinate of the range.
static isl::map hullAround(const isl::map &pairs, const isl::pw_aff &hint) {
  unsigned dims = pairs.range_tuple_dim();
  isl::map extend = poly::mapTo(poly::universe(pairs.ctx(), dims), dims, hint);
  return isl::map(pairs.apply_range(extend).affine_hull())
      .apply_range(extend.reverse());
}

isl::map widen(Walk &walk, Term *a, Term *b, const isl::map &pairs) {
  auto restrict = [&](const isl::map &guess) {
    return guess.intersect_domain(a->domain)
        .intersect_range(b->domain)
        .intersect_params(walk.parameters.known())
        .coalesce();
  };
  // Most steps of a schedule leave most loops as they are.
  if (a->depth == b->depth && pairs.is_subset(a->domain.identity()) &&
      a->domain.is_equal(b->domain))
    return restrict(a->domain.identity()).unite(pairs).coalesce();

  isl::map hull = restrict(pairs.affine_hull());
  if (isCorrespondence(hull))
    return hull.unite(pairs).coalesce();

  // The hull forgets terms such as floor(n / 4) and max(0, i - 3).
  isl::map narrowed = hull;
  for (Term *term : {b, a}) {
    Model &model = term == b ? walk.after.model : walk.before.model;
    for (const Model::WideningHint &hint : llvm::reverse(model.wideningHints)) {
      if (!term->scope->isWithin(hint.scope))
        continue;
      narrowed = narrowed.intersect(
          term == b ? hullAround(pairs, hint.value)
                    : hullAround(pairs.reverse(), hint.value).reverse());
      if (isCorrespondence(narrowed))
        return narrowed.unite(pairs).coalesce();
    }
  }

  // Different parts of the relation may follow different laws.
  std::vector<isl::map> laws;
  pairs.foreach_basic_map([&](const isl::basic_map &part) {
    for (isl::map &law : laws) {
      if (isl::map joined = restrict(law.unite(part).affine_hull());
          isCorrespondence(joined)) {
        law = joined;
        return;
      }
    }
    laws.emplace_back(part);
  });
  if (laws.size() == pairs.n_basic_map())
    return narrowed.unite(pairs).coalesce();
  isl::map all = pairs;
  for (const isl::map &law : laws)
    all = all.unite(law);
  return all.coalesce();
}

} // namespace nform::prover
