#ifndef NFORM_VERIFY_SCALAR_ENCODER_H
#define NFORM_VERIFY_SCALAR_ENCODER_H

#include "support/Budget.h"
#include "verify/scalar/Evaluate.h"

#include <z3++.h>

namespace nform {

/// A scalar in Z3: a bit-vector (i1 too) or an IEEE float.
struct Symbolic {
  Type type;
  z3::expr value;
  /// A Boolean. Where it holds, `value` means nothing.
  z3::expr poison;
};

struct Encoded {
  Symbolic result;
  /// A Boolean: running the op is undefined behaviour.
  z3::expr undefined;
};

/// The meaning of scalar ops, in Z3. An op whose result is not fixed by IEEE
/// 754 is an uninterpreted function. `nnan` and `ninf` give poison; the other
/// fast-math flags are ignored, so the caller must account for them.
///
/// Z3 has one NaN. The sign and payload that `bitcast` and `copysign` see
/// follow a value through constants, casts of bits, `negf`, `absf` and
/// `select`; those of any other NaN are unknown, but the same for the same
/// expression. Which zero `maxnumf` and `minnumf` pick is unknown too, and
/// `refines` lets BEFORE pick either where AFTER has no such choice.
class Encoder {
public:
  explicit Encoder(z3::context &context) : context(context) {}

  static bool supports(Type type);

  /// A fresh variable that is not poison.
  Symbolic variable(Type type, const Twine &name);
  Symbolic constant(const Scalar &value);
  /// Nothing if the op has no semantics. Commutative operands are put in one
  /// order, so that `x + y` and `y + x` are the same expression.
  std::optional<Encoded> encode(const ScalarOp &op,
                                ArrayRef<Symbolic> operands);

  /// `after` may stand for `before`: they are equal, or `before` is poison.
  z3::expr refines(const Symbolic &before, const Symbolic &after);
  Scalar valueIn(const z3::model &model, const Symbolic &symbolic);

  z3::context &context;
};

struct Decision {
  enum Answer { Valid, Invalid, Unknown };
  Answer answer = Unknown;
  /// Where the claim is invalid.
  std::optional<z3::model> counterexample;
  /// Why the answer is unknown.
  std::string reason;
};

/// Decides whether `claim` holds for all values. Throws nothing. A budget with
/// neither a deadline nor steps gets a limit of several seconds of work.
Decision decide(const z3::expr &claim, const Budget &budget);

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_ENCODER_H
