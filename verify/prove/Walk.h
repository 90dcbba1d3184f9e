#ifndef NFORM_VERIFY_PROVE_WALK_H
#define NFORM_VERIFY_PROVE_WALK_H

#include "verify/prove/Choices.h"
#include "verify/prove/Induction.h"

#include <sstream>

namespace z3 {
class context;
} // namespace z3

namespace nform::prover {

/// Proves values of two models equal, by walking back through both together.
///
/// A claim is a term of each side and a relation between their instances: each
/// pair must be equal, unless BEFORE's is poison. A claim that comes up again
/// while it is being proved may be taken as true, if Induction allows. So that
/// this happens, the relation at a recurrence is widened to a guess at the
/// general case. A wrong guess can only fail.
class Walk {
public:
  Walk(Model &before, Model &after);

  /// Proves a claim. If that fails, nothing is kept of the attempt.
  bool prove(Term *a, Term *b, const isl::map &pairs);

  // For the ways of proving a claim that have files of their own.

  /// Proves a claim that another rests on.
  bool equal(Term *a, Term *b, const isl::map &pairs, Descent descent);
  /// Runs an attempt, and forgets what it assumed if it fails. Mismatches in
  /// it are not reported, since it is one of several.
  bool tentatively(function_ref<bool()> attempt);
  bool isTentative() const { return trials; }
  /// A search that keeps failing would go on for exponentially long, so the
  /// number of failures is limited.
  bool mayAskSolver() const { return solverFailures < maxSolverFailures; }
  /// Made when first needed, since that takes longer than most queries.
  z3::context &solver();
  void noteSolverFailure() { ++solverFailures; }
  /// Decides a claim outright, where that takes no induction.
  std::optional<bool> equalLeaves(Term *a, Term *b, const isl::map &pairs);
  /// The multiply and the add that may be fused into `fma`, if both say so.
  Term *splitFma(Term *fma);
  /// Whether the two terms may come from the same kind of thing.
  bool lookAlike(Term *a, Term *b);
  /// The pairs of instances that have been proved equal so far.
  isl::map provedPairs(Term *a, Term *b);

  /// Where a claim failed, for a message and a hint.
  struct Mismatch {
    Term *a, *b;
    isl::set pairs;
  };
  /// The failures of the last `prove`, the likeliest cause first.
  std::vector<Mismatch> mismatches;
  /// Counterexamples to scalar steps.
  std::vector<Hint> hints;
  /// Why the solver gave up on a scalar step, if it did.
  std::string solverTrouble;

  /// Whether a value of AFTER may have been accepted because BEFORE's is poison
  /// or uninitialized.
  bool reliesOnUndefined = false;

  Origins before, after;
  OpenChoices choices;
  Parameters &parameters;
  const Options &options;

private:
  bool equalOrigins(Term *a, Term *b, const isl::map &pairs, Descent descent);
  bool refinesUndef(Term *b);
  std::optional<bool> equalIntegers(Term *a, Term *b, const isl::map &pairs);
  bool equalTables(Term *a, Term *b, const isl::map &pairs);
  bool assumeAndProve(Term *a, Term *b, const isl::map &pairs,
                      Induction::Assume assume);
  bool equalInShape(Term *a, Term *b, const isl::map &pairs);
  bool equalOperands(Term *a, Term *b, const isl::map &pairs, bool swapped);
  bool scoped(function_ref<bool()> attempt);
  /// True if the pairs occur only on inputs that are ruled out.
  bool differ(Term *a, Term *b, const isl::map &pairs);

  Induction induction;
  std::map<Claim, std::vector<isl::map>> failed;
  DenseMap<Term *, Term *> splitFmas;
  std::shared_ptr<z3::context> solverContext;
  /// Whether terms of different shape may be compared, which costs more.
  bool thorough = false;
  unsigned trials = 0;
  static constexpr unsigned maxSolverFailures = 40, maxFailures = 400;
  unsigned solverFailures = 0, failures = 0;
};

/// A term in words, such as "the constant 1 : i32".
std::string describeTerm(const Term *term);
/// A set or a relation in isl's syntax.
template <typename Object>
std::string islText(const Object &object) {
  std::ostringstream text;
  text << object;
  return text.str();
}

/// Whether `b` computes on equal operands what `a` does, or refines it.
bool isSameFunction(const Term *a, const Term *b);
/// The relation between an operand of each side that a claim implies.
isl::map betweenOperands(const isl::map &pairs, const Term *x, const Term *y);

/// Guesses the general case of a relation that keeps growing (Widen.cpp).
isl::map widen(Walk &walk, Term *a, Term *b, const isl::map &pairs);

/// The pairs that look equal as far as the elements they read tell (Agree.cpp).
/// Only a guess. With `intoSums`, it looks at the last steps of reductions too.
isl::map plausiblePairs(Walk &walk, Term *a, Term *b, const isl::map &pairs,
                        bool intoSums);

/// Compares two reductions as multisets of their terms (Reorder.cpp).
bool equalUpToOrder(Walk &walk, Term *a, Term *b, const isl::map &pairs);

/// Asks Z3 about the last few ops of each side (ScalarStep.cpp).
bool equalBySolver(Walk &walk, Term *a, Term *b, const isl::map &pairs);

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_WALK_H
