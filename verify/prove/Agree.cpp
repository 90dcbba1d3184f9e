// Guessing which instances correspond from the elements that they read.

#include "verify/model/Algebra.h"
#include "verify/prove/Walk.h"

namespace nform::prover {

/// The same pairs. Each way to an operand and back copies their existential
/// variables, and isl merges the copies only once it has their definitions.
static isl::map untangled(isl::map pairs) {
  constexpr isl_size mostLocals = 4;
  bool isTangled = false;
  pairs.foreach_basic_map([&](const isl::basic_map &piece) {
    isTangled |= isl_basic_map_dim(piece.get(), isl_dim_div) > mostLocals;
  });
  return isTangled ? isl::manage(isl_map_compute_divs(pairs.release())) : pairs;
}

namespace {

struct Agreement {
  /// The pairs on which some operand of each agree.
  isl::map viaOperands(Term *x, Term *y, const isl::map &pairs,
                       unsigned levels) {
    isl::map toX = poly::mapTo(pairs.domain(), x->depth);
    isl::map toY = poly::mapTo(pairs.range(), y->depth);
    isl::map agreed = isl::map::empty(pairs.space());
    for (const Source &b : walk.after.of(y, toY)) {
      for (const Source &a : walk.before.of(x, toX)) {
        if (a.term->kind != b.term->kind &&
            a.term->kind != Term::ReductionBoundary &&
            !a.term->type.isIntOrIndex())
          continue;
        isl::map image =
            untangled(pairs.apply_range(b.instances).apply_domain(a.instances));
        if (!image.is_empty())
          agreed = agreed.unite(pairs.intersect(
              a.instances.apply_range(ofOrigins(a.term, b.term, image, levels))
                  .apply_range(b.instances.reverse())));
      }
    }
    return untangled(agreed).coalesce();
  }

  isl::map ofOrigins(Term *a, Term *b, const isl::map &pairs, unsigned levels) {
    isl::map none = isl::map::empty(pairs.space());
    if (a->type != b->type)
      return none;
    if (std::optional<Integer> x =
            walk.before.model.integers.residue(a, Use::Data))
      if (std::optional<Integer> y =
              walk.after.model.integers.residue(b, Use::Data))
        return pairs.intersect(
            x->value.as_map().apply_range(y->value.as_map().reverse()));
    if (a->kind == Term::ReductionBoundary &&
        b->kind != Term::ReductionBoundary)
      return viaOperands(a->operands[0], b, pairs, levels);
    if (a->kind != b->kind || a->name != b->name)
      return none;
    if (a->kind == Term::Input)
      return a->depth == b->depth ? poly::equalAt(pairs, 0, a->depth) : none;
    if (a->kind == Term::Constant)
      return a->constant.isRefinedBy(b->constant) ? pairs : none;
    if (a->kind == Term::Poison || a->kind == Term::Undef ||
        a->kind == Term::Snapshot || !levels)
      return pairs;
    if (a->operands.size() != b->operands.size() ||
        (a->kind == Term::Compute && a->op->name != b->op->name))
      return none;

    StringRef name = a->kind == Term::Compute ? a->op->name.getStringRef() : "";
    bool isSum = neutralElement(name, a->type) &&
                 !name.starts_with("arith.mul") && !a->type.isInteger(1);
    if (isSum && !intoSums)
      return pairs;
    isl::map agreed = none;
    for (bool swapped : {false, true}) {
      if (swapped && (name.empty() || !isCommutative(*a->op)))
        break;
      isl::map rest = pairs;
      for (unsigned i = 0; i < a->operands.size() && !rest.is_empty(); ++i)
        rest = viaOperands(a->operands[i], b->operands[swapped ? 1 - i : i],
                           rest, levels - 1);
      agreed = agreed.unite(rest);
    }
    // A sum in another order ends on another term, which tells nothing.
    return isSum ? agreed.unite(poly::withoutDomain(pairs, agreed.domain()))
                 : agreed;
  }

  Walk &walk;
  bool intoSums;
};

} // namespace

isl::map plausiblePairs(Walk &walk, Term *a, Term *b, const isl::map &pairs,
                        bool intoSums) {
  constexpr unsigned levels = 5;
  return Agreement{walk, intoSums}.viaOperands(a, b, pairs, levels);
}

} // namespace nform::prover
