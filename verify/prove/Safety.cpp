// A UB condition that counters and sizes decide is ruled out by isl. One that
// depends on data is ruled out by the same UB condition in BEFORE, or by Z3.

#include "verify/prove/Obligations.h"

namespace nform::prover {

/// Guesses at which instance of `src` stands for each of `tgt`.
static isl::map guessPairs(Walk &walk, const UBCondition &src,
                           const UBCondition &tgt, const isl::set &open,
                           unsigned attempt) {
  isl::map all = poly::allPairs(src.scope->domain, open)
                     .intersect_params(walk.parameters.known());
  isl::map none = isl::map::empty(all.space());
  if (attempt == 0) {
    if (!src.anchor || !tgt.anchor)
      return none;
    isl::map anchors = walk.provedPairs(src.anchor, tgt.anchor);
    return all.intersect(poly::liftDomain(
        poly::liftRange(anchors, open.tuple_dim()), src.scope->depth()));
  }
  if (attempt == 1)
    return src.scope->depth() == open.tuple_dim()
               ? poly::equalAt(all, 0, open.tuple_dim())
               : none;
  return plausiblePairs(walk, src.fires, tgt.fires, all, /*intoSums=*/true);
}

isl::set unprovedPart(Walk &walk, ModelledFunction &before,
                      const UBCondition &ub) {
  Model &model = walk.after.model;
  std::optional<isl::set> affine = model.instancesOf(ub);
  isl::set open = affine ? *affine : ub.scope->domain;
  isl::set relevant = walk.parameters.relevantPart(open);
  if (relevant.is_empty() || !ub.fires || (affine && !ub.scope->guard))
    return relevant;

  isl::set none = isl::set::empty(open.space());
  Term *condition = ub.condition;
  bool isPoisonCheck = condition->is("arith.xori") &&
                       condition->operands[0] == condition->operands[1];
  if (isPoisonCheck && !walk.after.mayBeUndefined(ub.fires))
    return none;

  auto holds = [&](Term *src, const isl::map &pairs) {
    return walk.prove(src, ub.fires, betweenOperands(pairs, src, ub.fires));
  };
  constexpr unsigned attempts = 3;
  for (unsigned attempt = 0; attempt < attempts; ++attempt) {
    for (const UBCondition &src : before.model.ubConditions) {
      if (!src.fires || !src.certain || src.what != ub.what ||
          (!src.scope->guard && before.model.instancesOf(src)))
        continue;
      isl::map pairs =
          guessPairs(walk, src, ub, open, attempt).reverse().lexmin().reverse();
      if (pairs.is_empty() || !holds(src.fires, pairs))
        continue;
      open = open.subtract(pairs.range()).coalesce();
      if (!walk.parameters.isRelevant(open))
        return none;
    }
  }
  if (holds(before.builder.boolean(false), poly::mapTo(open, 0).reverse()))
    return none;
  return walk.parameters.relevantPart(open);
}

} // namespace nform::prover
