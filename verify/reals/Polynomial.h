#ifndef NFORM_VERIFY_REALS_POLYNOMIAL_H
#define NFORM_VERIFY_REALS_POLYNOMIAL_H

#include "verify/model/Term.h"

/// The normal form of real terms: sums, over isl sets, of products of powers of
/// atoms. docs/reals.md has the laws that it rests on.
namespace nform::reals {

struct Atom;

struct Factor {
  const Atom *atom;
  /// A fraction, and never 0.
  isl::val power;

  bool operator==(const Factor &other) const {
    return atom == other.atom && power.eq(other.power);
  }
};
using Factors = SmallVector<Factor, 4>;

/// A function of some indices. Its value at `x` is the coefficient times the
/// sum, over each point that `points` gives for `x`, of the product of the
/// factors. With no point it is 0, so a case is a sum too.
struct Monomial {
  /// Where the arguments of a factor start in a point.
  unsigned offsetOf(size_t factor) const;
  /// The places of a factor's arguments in a point.
  SmallVector<unsigned> placesOf(size_t factor) const;
  /// Those of a point that only count, after all arguments.
  SmallVector<unsigned> counters() const;
  /// From `x` to the arguments of a factor.
  isl::map argumentsOf(size_t factor) const;
  /// The same factors, each at its arguments and with no other coordinate. It
  /// is a part of this only if `x` fixes those.
  Monomial only(ArrayRef<size_t> kept) const;
  /// The arguments of the factors that it drops become counters.
  Monomial keeping(ArrayRef<size_t> kept) const;

  isl::val coefficient;
  Factors factors;
  isl::map points;
};
using Polynomial = std::vector<Monomial>;

/// A real function of some indices, which polynomials do not look into.
struct Atom {
  enum Kind {
    /// Its one index, as a number.
    Number,
    Input,
    /// A term of a model, of which nothing else is known.
    Opaque,
    /// The exponential of its operand.
    Exp,
    Log,
    /// Its operand, as one factor.
    Group,
    /// The greatest of the summands of its operand.
    Max,
    /// The op `name` on its operands.
    Function,
  };

  Kind kind;
  /// The indices at which it has a value.
  isl::set domain;
  std::vector<Polynomial> operands;
  std::string name;
  model::Term *term = nullptr;
  bool isOfAfter = false;
  unsigned id = 0;

  unsigned arity() const { return domain.tuple_dim(); }
};

/// The name of the function that gives a summand of a maximum its value.
constexpr StringLiteral oneChoice = "a choice";

/// Thrown for a normal form that is too large to be of use.
struct TooLarge {};

/// `map` with just these coordinates of its range, in this order.
isl::map pick(const isl::map &map, ArrayRef<unsigned> places);
/// `x -> []` on `domain`.
isl::map toNothing(const isl::set &domain);
/// `[x, p] -> q` for a map `x -> [p, q]`, where `q` has these places.
isl::map fibres(const isl::map &map, ArrayRef<unsigned> places);

Polynomial constant(const isl::val &value, const isl::set &where);
Polynomial scaled(Polynomial polynomial, const isl::val &by);
Polynomial restricted(const Polynomial &polynomial, const isl::set &where);
/// The part of `domain` at which it has a summand.
isl::set supportOf(const Polynomial &polynomial, const isl::set &domain);
/// Splits `domain` into the parts that lie in just the same of `sets`.
std::vector<isl::set> splitBy(const isl::set &domain, ArrayRef<isl::set> sets);
void add(Polynomial &sum, const Polynomial &more);
/// A line for each monomial, for a trace.
std::string describe(const Polynomial &polynomial);

} // namespace nform::reals

#endif // NFORM_VERIFY_REALS_POLYNOMIAL_H
