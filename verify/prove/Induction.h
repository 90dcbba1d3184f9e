#ifndef NFORM_VERIFY_PROVE_INDUCTION_H
#define NFORM_VERIFY_PROVE_INDUCTION_H

#include "verify/model/Term.h"

#include <map>

namespace nform::prover {
using namespace model;

/// A term of BEFORE and one of AFTER, some of whose instances are equal.
using Claim = std::pair<Term *, Term *>;

/// Where the instances of a premise lie in one program's dataflow, seen from
/// those of the claim that rests on it.
enum class Precedence {
  Same,
  /// They are operands of the claim's, directly or not.
  Earlier,
  Elsewhere,
};

/// How a premise relates to the claim that rests on it.
struct Descent {
  Precedence before, after;

  static constexpr Descent toOperands() {
    return {Precedence::Earlier, Precedence::Earlier};
  }
};

/// The claims that a proof takes as true: those that it has shown, and as
/// induction hypotheses those that it is showing.
///
/// The induction is over pairs of instances, ordered by AFTER's dataflow and
/// then by BEFORE's. `prove` is the only way to use or add a claim, and refuses
/// a premise that is not lower in that order. So no claim can rest on itself.
class Induction {
public:
  /// Whether `pairs` is known, or else `show` succeeds. `show` gets a function
  /// that takes a relation as a hypothesis while an attempt to prove it runs.
  using Attempt = function_ref<bool()>;
  using Assume = function_ref<bool(const isl::map &, Attempt)>;
  bool prove(Claim claim, const isl::map &pairs, Descent descent,
             function_ref<bool(Assume)> show);

  /// Runs `attempt`, and forgets all that it added if it fails.
  bool scoped(Attempt attempt);

  /// The hypotheses about `claim` that are being proved, the innermost last.
  ArrayRef<isl::map> open(Claim claim) const;
  /// BEFORE's term of the innermost claim being proved; null if there is none.
  Term *innermost() const {
    return stack.empty() ? nullptr : stack.back().first;
  }
  /// All pairs that are taken as true; null if there are none. Only for
  /// guesses.
  poly::MaybeMap known(Claim claim) const { return assumed.lookup(claim); }

private:
  DenseMap<Claim, poly::MaybeMap> assumed;
  /// The earlier values of entries of `assumed`, to go back to.
  std::vector<std::pair<Claim, poly::MaybeMap>> trail;
  std::map<Claim, std::vector<isl::map>> active;
  std::vector<Claim> stack;
};

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_INDUCTION_H
