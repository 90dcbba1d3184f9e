#ifndef NFORM_VERIFY_MODEL_INTEGERS_H
#define NFORM_VERIFY_MODEL_INTEGERS_H

#include "verify/model/Term.h"

#include <map>

namespace nform::model {

class Model;

/// An integer term as a quasi-affine function of its instances.
struct Integer {
  /// Equal to the term modulo 2^width, on the term's domain.
  isl::pw_aff value;
  /// The instances that are poison; null if there are none.
  poly::MaybeSet poison;
  /// Whether `value` is the signed value itself.
  bool isSigned = false;
};

/// An i1 term as the set of its instances that are true.
struct Truth {
  isl::set holds;
  /// Null if no instance is poison.
  poly::MaybeSet poison;
};

/// What an integer is wanted for.
enum class Use {
  /// The exact value, however awkward.
  Exact,
  /// The exact value, if it is simple. Z3 is better at the rest.
  Data,
};

/// Turns integer terms into isl functions, where they are quasi-affine.
class Integers {
public:
  explicit Integers(Model &model) : model(model) {}

  std::optional<Integer> residue(Term *term, Use use);
  std::optional<Integer> signedValue(Term *term, Use use);
  std::optional<Integer> unsignedValue(Term *term, Use use);
  std::optional<Truth> truth(Term *term, Use use);

  /// Says that the original program uses `term` as a bound or subscript, or
  /// with `isExtent` as the extent of an array. The inputs that reach it
  /// through sums and small multiples alone are then taken to be small
  /// (Sizes.cpp).
  void useAsSize(Term *term, const Scope *scope, bool isExtent = false);
  /// A bound on the absolute value of the term's residue that takes no solver;
  /// infinity if there is none (Sizes.cpp).
  double magnitude(Term *term);
  /// The term without the limits that it plainly never reaches, such as
  /// transforms put on a bound (Sizes.cpp).
  Term *unclamped(Term *term);

  /// A load cannot be followed until its loops are translated. Call this then.
  void forgetFailures();

private:
  using Key = std::pair<Term *, Use>;

  std::optional<Integer> leaf(Term *term, Use use);
  std::optional<Integer> copy(Term *term, Use use);
  std::optional<Integer> compute(Term *term, Use use);
  std::optional<Integer> ring(Term *term, Use use);
  std::optional<Integer> division(Term *term, Use use);
  std::optional<Integer> conversion(Term *term, Use use);
  std::optional<Integer> opaque(Term *term, Use use);
  std::optional<Truth> comparison(Term *term, Use use);
  std::optional<Truth> logic(Term *term, Use use);

  /// An operand's value at the instances of `user`.
  std::optional<Integer> operand(Term *user, unsigned position, Use use,
                                 bool isSigned);
  /// Brings a residue into the 2^width numbers from `low`.
  std::optional<Integer> wrap(Term *term, Integer integer, const isl::val &low,
                              Use use);

  Model &model;
  std::map<Key, std::optional<Integer>> residues, signedValues;
  std::map<Key, std::optional<Truth>> truths;
  DenseMap<Term *, double> magnitudes;
};

/// The union of two sets of instances, either of which may be null for none.
poly::MaybeSet uniteOptional(const isl::set &a, const isl::set &b,
                             unsigned dims);

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_INTEGERS_H
