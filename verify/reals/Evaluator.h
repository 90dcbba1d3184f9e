#ifndef NFORM_VERIFY_REALS_EVALUATOR_H
#define NFORM_VERIFY_REALS_EVALUATOR_H

#include "verify/prove/Origins.h"
#include "verify/reals/Domains.h"

#include <set>

namespace nform::reals {

/// What each instance of a term is, as a real number.
struct RealValue {
  /// It is 0 on all of `domain`.
  explicit RealValue(const isl::set &domain)
      : below(isl::set::empty(domain.space())), above(below), unknown(below) {}

  /// The instances at which `finite` is not the value.
  isl::set special() const { return below.unite(above).unite(unknown); }

  Polynomial finite;
  /// Where it is -inf, and inf.
  isl::set below, above;
  /// Where it may be NaN, poison or uninitialized, or has no meaning in reals.
  isl::set unknown;
};

/// What both sides of a proof share.
struct Universe {
  Algebra algebra;
  Domains domains{algebra};
  std::map<std::pair<std::string, unsigned>, const Atom *> inputs;
  /// The sizes at which BEFORE divides by 0, whatever its data.
  isl::set excluded;
};

/// Brings the terms of one model into normal form.
class Evaluator {
public:
  Evaluator(Universe &universe, prover::Origins &origins)
      : universe(universe), algebra(universe.algebra), origins(origins) {}

  /// The value at the instances that the function `reach` gives.
  RealValue at(model::Term *term, const isl::map &reach);

private:
  using Term = model::Term;
  /// A maximum or a minimum is first read as the sum of what it chooses among.
  enum Reading { AsValue, AsChoices };
  using Key = std::pair<Term *, Reading>;

  // Evaluator.cpp

  RealValue valueOf(Key key);
  RealValue close(const Atom *self, const RealValue &definition,
                  const std::optional<Polynomial> &solution);
  RealValue read(Term *term);
  RealValue readChoices(Term *term);
  RealValue readOpaque(Term *term);
  void addAt(RealValue &total, const RealValue &part, const isl::map &reach);
  isl::set domainOf(const Term *term) const;
  const Atom *opaqueAtom(Term *term);
  RealValue operand(Term *term, unsigned position) {
    return at(term->operands[position],
              poly::mapTo(domainOf(term), term->operands[position]->depth));
  }

  // Operations.cpp

  RealValue compute(Term *term);
  RealValue computeFunction(Term *term, ArrayRef<RealValue> operands);
  RealValue plus(RealValue x, const RealValue &y);
  RealValue times(const RealValue &x, const RealValue &y);
  RealValue exp(const RealValue &x, const isl::set &domain);
  RealValue log(Term *term, const RealValue &x);
  RealValue power(Term *term, const RealValue &x, const isl::val &exponent);
  /// `x` as products, which `term` needs to be so. Notes in `result` where
  /// that is not shown.
  Polynomial factorsFor(Term *term, const RealValue &x, Need need,
                        RealValue &result);
  /// The instances of `term` at which the need is not known to be met.
  isl::set demand(Term *term, const Atom *atom, const isl::map &arguments,
                  Need need);

  // Cases.cpp
  /// The instances at which a value is shown to be positive, or not negative.
  isl::set wherePositive(const RealValue &x, const isl::set &domain,
                         bool orZero);
  RealValue compare(Term *term, ArrayRef<RealValue> operands);
  RealValue select(Term *term, ArrayRef<RealValue> operands);
  RealValue absolute(Term *term, const RealValue &x);

  Universe &universe;
  Algebra &algebra;
  prover::Origins &origins;

  struct Known {
    RealValue value;
    /// The outermost of the open terms that it mentions; SIZE_MAX for none.
    size_t leansOn;
  };
  std::map<Key, Known> values;
  /// The terms that are being read, each with its atom once it is met again.
  std::vector<std::pair<Key, const Atom *>> open;
  size_t leansOn = SIZE_MAX;
  /// The last recurrence that was closed inside a cycle that is still open.
  std::optional<Key> innerRecurrence;
  /// Those from which a cycle has been read anew.
  std::set<Key> reentered;
};

RealValue negated(RealValue x);
/// Leaves a value one meaning at each instance.
RealValue tidied(RealValue x);
/// The exact value of a float that is finite.
isl::val fractionOf(isl::ctx ctx, const APFloat &value);
/// 1 for a maximum of floats, -1 for a minimum, and else 0.
int directionOf(const model::Term *term);

} // namespace nform::reals

#endif // NFORM_VERIFY_REALS_EVALUATOR_H
