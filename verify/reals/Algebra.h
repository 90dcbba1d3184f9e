#ifndef NFORM_VERIFY_REALS_ALGEBRA_H
#define NFORM_VERIFY_REALS_ALGEBRA_H

#include "verify/reals/Polynomial.h"

#include <deque>
#include <map>

namespace nform::reals {

/// Owns the atoms of a proof, and computes with polynomials over them. A factor
/// with a negative or a fractional power must be defined wherever it occurs.
class Algebra {
public:
  /// Where two opaque terms, of BEFORE and of AFTER, are equal.
  using TermComparison = std::function<isl::map(model::Term *, model::Term *)>;
  Algebra(isl::ctx ctx, TermComparison compareTerms);

  // Arithmetic (Algebra.cpp).

  const Atom *makeAtom(Atom atom);
  /// The atom at the indices that the function `arguments` gives.
  Polynomial apply(const Atom *atom, const isl::map &arguments);
  Polynomial number(const isl::pw_aff &value, const isl::set &where);
  Polynomial multiply(const Polynomial &a, const Polynomial &b);
  /// At `x`, the sum of `polynomial` over all that `reach` gives for `x`. For a
  /// function that is a substitution.
  Polynomial sum(const Polynomial &polynomial, const isl::map &reach);
  /// Merges equal factors, multiplies groups out and counts what only counts.
  Polynomial simplify(Monomial monomial);

  // Factors (Factors.cpp).

  /// A polynomial as products with one point for each index, on disjoint parts
  /// of `domain`. It is 0 on the rest. Given `isPositive`, no factor is taken
  /// out of a sum but one that is positive at all its arguments.
  using SignTest = function_ref<bool(const Atom *, const isl::set &)>;
  Polynomial factorize(const Polynomial &polynomial, const isl::set &domain,
                       SignTest isPositive = nullptr);
  /// The one index that it is, if it is a sum of whole multiples of indices.
  std::optional<Monomial> asNumber(const Polynomial &polynomial,
                                   const isl::set &domain) const;
  Polynomial exp(const Polynomial &exponent, const isl::set &domain);
  /// Of one product with a positive coefficient and positive factors.
  Polynomial log(const Monomial &product);

  // Equality (Equality.cpp).

  /// The part of `domain` on which it is shown to be 0.
  isl::set whereZero(const Polynomial &polynomial, const isl::set &domain);
  /// Those of the pairs of indices at which the two are shown to be equal.
  isl::map whereEqual(const Polynomial &a, const Polynomial &b,
                      const isl::map &pairs);
  const isl::map &whereEqual(const Atom *a, const Atom *b);

  const isl::ctx ctx;
  const isl::val one;
  const Atom *numberAtom;

private:
  bool mergeFactors(Monomial &monomial);
  void count(Monomial &monomial) const;
  Monomial factorizePart(Polynomial polynomial, const isl::set &domain,
                         SignTest isPositive);
  /// The atom of this kind whose one operand is a product of these factors.
  const Atom *atomOver(Atom::Kind kind, const Monomial &product);
  isl::map compareAtoms(const Atom &a, const Atom &b);

  TermComparison compareTerms;
  std::deque<Atom> atoms;
  std::map<std::pair<const Atom *, const Atom *>, isl::map> equalities;
  /// How many comparisons of atoms are under way.
  unsigned depth = 0;
};

/// The part of the indices' space at which `polynomial` may not be 0, once
/// equal summands have cancelled (Cancel.cpp).
isl::set whereLeft(Algebra &algebra, const Polynomial &polynomial,
                   const isl::set &domain);

} // namespace nform::reals

#endif // NFORM_VERIFY_REALS_ALGEBRA_H
