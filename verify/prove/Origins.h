#ifndef NFORM_VERIFY_PROVE_ORIGINS_H
#define NFORM_VERIFY_PROVE_ORIGINS_H

#include "verify/model/Model.h"

namespace nform::prover {
using namespace model;

/// Looks through the copies of a finished model, to the terms that make values.
/// A step that adds a neutral element is a copy too, and so is a select that
/// counters decide.
class Origins {
public:
  explicit Origins(Model &model, bool dropsNeutralSteps = true)
      : model(model), dropsNeutralSteps(dropsNeutralSteps) {}

  /// Disjoint pieces, none of them a Copy, that cover the term's domain.
  std::vector<Source> of(Term *term);
  /// The origins of the instances in the range of `reach`, from its domain.
  std::vector<Source> of(Term *term, const isl::map &reach);
  /// The origins of an operand of `user`, likewise.
  std::vector<Source> ofOperand(Term *user, unsigned position,
                                const isl::map &reach);

  /// At first, a step is no copy if its neutral operand is computed, as the
  /// product of two paddings is: such lanes are mostly unused, and cost many
  /// cases. Call this, between claims, to end that. Returns whether it
  /// mattered.
  bool dropAllNeutralSteps();

  /// False only if no instance is poison.
  bool mayBePoison(Term *term) {
    return dependsOn(term, makesPoison, poisonous);
  }
  /// False only if no instance is poison or comes from uninitialized data.
  bool mayBeUndefined(Term *term) {
    return mayBePoison(term) || dependsOn(term, makesUndef, uninitialized);
  }

  /// The terms whose bits may arrive in `term` unchanged, but for the sign.
  SetVector<Term *> movedInto(ArrayRef<Term *> terms);
  /// Whether a `bitcast` or a `copysign` may see the bits of a NaN in `term`.
  bool areBitsSeen(Term *term);
  /// Whether a step on floats has become a copy.
  bool hasDroppedFloatStep() const { return droppedFloatStep; }

  Model &model;

private:
  struct Search;
  void follow(Term *term, const isl::map &reach, Search &search);
  std::vector<Source> flatten(Term *copy);
  void removeCycle(Term *head);

  struct ConstantPiece {
    Scalar value;
    isl::set instances;
    bool isComputed = false;
  };
  std::vector<ConstantPiece> constantsOf(Term *term, unsigned levels);
  void simplify(Term *term);
  bool dependsOn(Term *term, bool (*isCause)(const Term *),
                 DenseMap<Term *, bool> &known);
  bool isNeutral(const Term *step, const Scalar &value) const;

  bool dropsNeutralSteps;
  DenseMap<Term *, std::vector<Source>> flattened;
  DenseSet<Term *> simplified;
  bool dropsAll = false;
  std::vector<Term *> heldBack;
  /// The copies whose cycles are being removed.
  DenseSet<Term *> heads;
  DenseMap<Term *, bool> poisonous, uninitialized;
  std::optional<SetVector<Term *>> seenBits;
  bool droppedFloatStep = false;
};

/// Whether the term is an op that may give any NaN.
bool isFloatArithmetic(const Term *term);

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_ORIGINS_H
