#include "verify/reals/Prove.h"

#include "verify/ProofTrace.h"
#include "verify/reals/Evaluator.h"

namespace nform::prover {

std::vector<bool> equalAsReals(Walk &walk, ArrayRef<OutputClaim> outputs) try {
  using namespace reals;
  Parameters &parameters = walk.parameters;
  auto compareTerms = [&](Term *a, Term *b) {
    isl::map pairs = plausiblePairs(
        walk, a, b, poly::allPairs(a->domain, b->domain), /*intoSums=*/true);
    return walk.prove(a, b, pairs) ? pairs : isl::map::empty(pairs.space());
  };
  Universe universe{Algebra(parameters.ctx, compareTerms)};
  universe.excluded =
      isl::set::empty(poly::noParameters(parameters.ctx).space());
  // A recurrence is more regular with its first step left in.
  Origins src(walk.before.model, /*dropsNeutralSteps=*/false),
      tgt(walk.after.model, /*dropsNeutralSteps=*/false);
  Evaluator before(universe, src), after(universe, tgt);
  auto valueOf = [&](Evaluator &side, Term *term, const isl::set &instances) {
    return side.at(term,
                   instances.intersect_params(parameters.known()).identity());
  };
  // What BEFORE needs of its operands is known before AFTER asks for it.
  std::vector<std::optional<RealValue>> expected(outputs.size());
  for (auto [output, value] : llvm::zip(outputs, expected))
    if (isa<FloatType>(output.before->type) &&
        output.before->type == output.after->type)
      value = valueOf(before, output.before, output.pairs.domain());

  std::vector<bool> equal(outputs.size());
  for (auto [i, output, x] : llvm::enumerate(outputs, expected)) {
    if (!x)
      continue;
    RealValue y = valueOf(after, output.after, output.pairs.range());
    isl::map all = output.pairs.intersect_params(parameters.known());
    isl::map open = all.subtract(all.intersect_params(universe.excluded));
    if (parameters.isRelevant(poly::toPoints(all)) &&
        !parameters.isRelevant(poly::toPoints(open)))
      continue;
    for (auto infinity : {&RealValue::below, &RealValue::above})
      open = open.subtract(poly::allPairs(*x.*infinity, y.*infinity));
    open = open.subtract(universe.algebra.whereEqual(
        x->finite, y.finite,
        poly::withoutDomain(open, x->special())
            .intersect_range(y.special().complement())));
    isl::set doubtful = parameters.relevantPart(poly::toPoints(open));
    equal[i] = doubtful.is_empty();
    if (equal[i])
      continue;
    walk.hints.push_back(parameters.toHint(poly::smallSample(doubtful)));
    ProofTrace::comment([&] {
      return formatv("{0} is not shown at {1}\nBEFORE is no known number at "
                     "{2}, and else{3}\nAFTER is none at {4}, and else{5}",
                     output.name, islText(doubtful), islText(x->unknown),
                     describe(x->finite), islText(y.unknown),
                     describe(y.finite));
    });
  }
  return equal;
} catch (const reals::TooLarge &) {
  ProofTrace::comment(
      [] { return std::string("the normal form is too large"); });
  return std::vector<bool>(outputs.size());
}

} // namespace nform::prover
