// A hazard that counters and sizes decide is ruled out by isl. One that depends
// on data is ruled out by the same hazard in BEFORE, or by Z3.

#include "verify/prove/Obligations.h"

namespace nform::prover {

/// Guesses at which instance of `ours` stands for each of `theirs`.
static isl::map guessPairs(Walk &walk, const Hazard &ours, const Hazard &theirs,
                           const isl::set &open, unsigned attempt) {
  isl::map all = poly::allPairs(ours.scope->domain, open)
                     .intersect_params(walk.parameters.known());
  isl::map none = isl::map::empty(all.space());
  if (attempt == 0) {
    if (!ours.anchor || !theirs.anchor)
      return none;
    isl::map anchors = walk.provedPairs(ours.anchor, theirs.anchor);
    return all.intersect(poly::liftDomain(
        poly::liftRange(anchors, open.tuple_dim()), ours.scope->depth()));
  }
  if (attempt == 1)
    return ours.scope->depth() == open.tuple_dim()
               ? poly::equalAt(all, 0, open.tuple_dim())
               : none;
  return plausiblePairs(walk, ours.fires, theirs.fires, all, /*intoSums=*/true);
}

isl::set unprovedPart(Walk &walk, Program &before, const Hazard &hazard) {
  Model &model = walk.after.model;
  std::optional<isl::set> affine = model.instancesOf(hazard);
  isl::set open = affine ? *affine : hazard.scope->domain;
  isl::set relevant = walk.parameters.relevantPart(open);
  if (relevant.is_empty() || !hazard.fires || (affine && !hazard.scope->guard))
    return relevant;

  isl::set none = isl::set::empty(open.space());
  Term *condition = hazard.condition;
  bool isPoisonCheck = condition->is("arith.xori") &&
                       condition->operands[0] == condition->operands[1];
  if (isPoisonCheck && !walk.after.mayBeUndefined(hazard.fires))
    return none;

  auto holds = [&](Term *ours, const isl::map &pairs) {
    return walk.prove(ours, hazard.fires,
                      betweenOperands(pairs, ours, hazard.fires));
  };
  constexpr unsigned attempts = 3;
  for (unsigned attempt = 0; attempt < attempts; ++attempt) {
    for (const Hazard &ours : before.model.hazards) {
      if (!ours.fires || !ours.certain || ours.what != hazard.what ||
          (!ours.scope->guard && before.model.instancesOf(ours)))
        continue;
      isl::map pairs = guessPairs(walk, ours, hazard, open, attempt)
                           .reverse()
                           .lexmin()
                           .reverse();
      if (pairs.is_empty() || !holds(ours.fires, pairs))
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
