#ifndef NFORM_VERIFY_REALS_DOMAINS_H
#define NFORM_VERIFY_REALS_DOMAINS_H

#include "verify/reals/Algebra.h"

namespace nform::reals {

/// What an op needs of an atom in order to be defined.
enum class Need { NonZero, NonNegative, Positive, InDomain };

/// Knows where the operands of divisions, roots and logarithms are valid: by
/// their signs, or because BEFORE needs that, and so it may be assumed.
class Domains {
public:
  explicit Domains(Algebra &algebra) : algebra(algebra) {}

  void assume(const Atom *atom, Need need, const isl::set &where) {
    facts.push_back({atom, need, where});
  }
  isl::set whereMet(const Atom *atom, Need need);
  /// The part of `domain` on which it is positive, or with `orZero` not
  /// negative.
  isl::set wherePositive(const Polynomial &polynomial, const isl::set &domain,
                         bool orZero);

private:
  /// The points of a monomial at which its summand is.
  isl::map positivePoints(const Monomial &monomial, bool orZero);
  isl::set bySign(const Atom *atom, bool orZero);

  struct Fact {
    const Atom *atom;
    Need need;
    isl::set where;
  };
  Algebra &algebra;
  std::vector<Fact> facts;
};

} // namespace nform::reals

#endif // NFORM_VERIFY_REALS_DOMAINS_H
