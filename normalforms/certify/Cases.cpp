#include "normalforms/certify/Algebra.h"

#include "verify/scalar/Tactics.h"

namespace nform::certify {

/// The wide variables that the amount of some shift depends on.
static std::vector<z3::expr> shiftAmountsIn(const z3::expr &claim) {
  constexpr unsigned easyWidth = 32;
  std::map<unsigned, z3::expr> found;
  for (const z3::expr &part : scalar::subterms(claim))
    if (scalar::isKind(part, Z3_OP_BSHL) || scalar::isKind(part, Z3_OP_BLSHR) ||
        scalar::isKind(part, Z3_OP_BASHR))
      for (const z3::expr &leaf : scalar::subterms(part.arg(1)))
        if (scalar::isVariable(leaf) && leaf.is_bv() &&
            scalar::widthOf(leaf) > easyWidth)
          found.try_emplace(leaf.id(), leaf);
  auto variables = llvm::make_second_range(found);
  return {variables.begin(), variables.end()};
}

z3::expr substitute(z3::expr term, const z3::expr &from, const z3::expr &to) {
  z3::expr_vector sources(term.ctx()), targets(term.ctx());
  sources.push_back(from);
  targets.push_back(to);
  return term.substitute(sources, targets);
}

/// Takes each amount below the width alone, and then all other values at once.
static Decision decideByCases(const z3::expr &claim, ArrayRef<z3::expr> amounts,
                              bool withPowers, const Budget &budget) {
  if (claim.is_true())
    return {Decision::Valid};
  if (amounts.empty())
    return decide(claim, budget);
  const z3::expr &amount = amounts.front();
  unsigned width = scalar::widthOf(amount);
  SmallVector<APInt> values;
  for (unsigned i = 0; i < width; ++i)
    values.emplace_back(width, i);
  z3::expr covered = z3::ult(amount, static_cast<int>(width));
  // A logarithm makes amounts of these.
  for (unsigned i = 0; i < width && withPowers; ++i)
    covered = covered ||
              amount == scalar::bitsTerm(
                            claim.ctx(),
                            values.emplace_back(APInt::getOneBitSet(width, i)));

  for (const APInt &value : values) {
    z3::expr number = scalar::bitsTerm(claim.ctx(), value);
    Decision one = decideByCases(substitute(claim, amount, number).simplify(),
                                 amounts.drop_front(), withPowers, budget);
    if (one.counterexample) {
      z3::func_decl name = amount.decl();
      one.counterexample->add_const_interp(name, number);
    }
    if (one.answer != Decision::Valid)
      return one;
  }
  return decide(covered || claim, budget);
}

/// Overflow tests on wide sums are hard as circuits, and linear as integers.
static bool holdsOverIntegers(const z3::expr &claim, unsigned steps) try {
  z3::solver solver(claim.ctx(), z3::solver::simple());
  solver.set("rlimit", steps);
  solver.add(!scalar::overIntegers(claim).claim);
  return solver.check() == z3::unsat;
} catch (const z3::exception &) {
  return false;
}

/// Solvers do badly on a wide shift by a symbol, and well on each amount alone.
static Decision decideInStages(const z3::expr &claim, const Budget &budget) {
  constexpr uint64_t quickSteps = 300'000, maxAmounts = 2;
  Budget quick = budget;
  quick.steps = std::min(quickSteps, budget.steps ? budget.steps : quickSteps);
  Decision decision = decide(claim, quick);
  if (decision.answer != Decision::Unknown || budget.exhausted())
    return decision;
  std::vector<z3::expr> amounts = shiftAmountsIn(claim);
  if (!amounts.empty() && amounts.size() <= maxAmounts)
    return decideByCases(claim, amounts, amounts.size() == 1, budget);
  if (holdsOverIntegers(claim, quick.steps))
    return {Decision::Valid};
  return decide(claim, budget);
}

const Decision &Algebra::decide(const z3::expr &claim) {
  auto known = decisions.find(claim.id());
  if (known == decisions.end())
    known =
        decisions.try_emplace(claim.id(), claim, decideInStages(claim, budget))
            .first;
  return known->second.second;
}

} // namespace nform::certify
