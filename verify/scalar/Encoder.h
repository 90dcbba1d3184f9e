#ifndef NFORM_VERIFY_SCALAR_ENCODER_H
#define NFORM_VERIFY_SCALAR_ENCODER_H

#include "nform/Budget.h"
#include "verify/scalar/Evaluate.h"

#include <z3++.h>

namespace nform {

/// The bits of a float where it is NaN, which Z3's floats do not have.
struct NaNBits {
  z3::expr bits;
  /// A mask of those that are the same in every permitted run.
  z3::expr fixed;
};

/// A scalar in Z3: a bit-vector (i1 too) or an IEEE float.
struct Symbolic {
  Type type;
  z3::expr value;
  /// A Boolean. Where it holds, `value` means nothing.
  z3::expr poison;
  /// Left out for an input or a constant, whose bits are all fixed.
  std::optional<NaNBits> nan;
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
/// Constants, `select`, `bitcast`, `negf`, `absf` and `copysign` keep the bits
/// of a NaN. Any other op may give any NaN, and `maxnumf` and `minnumf` either
/// zero. Such a choice is unknown, but is the same for the same op on the same
/// operands in the same order.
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
  /// BEFORE may make other choices than AFTER does.
  z3::expr refines(const Symbolic &before, const Symbolic &after);
  /// The same, with the zeros that `maxnumf` and `minnumf` pick alike in both.
  z3::expr refinesAlike(const Symbolic &before, const Symbolic &after);
  /// The result of an op that may be any value, and any NaN.
  Symbolic arbitrary(Type type, const Twine &name);
  Scalar valueIn(const z3::model &model, const Symbolic &symbolic);

  z3::context &context;

private:
  NaNBits nanOfResult(const ScalarOp &op, const Primitive &primitive,
                      ArrayRef<Symbolic> operands, const z3::expr &value);

  /// The terms whose ids name a choice of NaN, kept so that the ids stay
  /// theirs.
  std::vector<z3::expr> named;
  /// The ids of the choices of NaN that an op has looked at.
  llvm::DenseSet<unsigned> seenChoices;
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
