#ifndef NFORM_VERIFY_PROVE_STATEMENTS_H
#define NFORM_VERIFY_PROVE_STATEMENTS_H

#include "verify/prove/Walk.h"

namespace nform::prover {

/// Compares a value of each side op by op, as far back as the loads.
class StatementMatcher {
public:
  explicit StatementMatcher(Walk &walk);

  /// A value that a statement uses, as seen from the statement's instances.
  struct Operand {
    Term *term;
    /// The copies on the way to it, the nearest to the statement first.
    SmallVector<Term *, 2> copies;
    /// Set if `term` is a load.
    const Access *read = nullptr;

    /// From these instances of the statement to those of `term`.
    isl::map from(const isl::set &instances) const;
    bool operator==(const Operand &) const = default;
  };
  struct Leaf {
    Operand src, tgt;
  };

  /// The pairs of loads, constants and counters on which the values rest, if
  /// the ops above them are the same. Where each pair is equal, the values are.
  std::optional<std::vector<Leaf>> leavesOf(Term *a, Term *b);

  /// Whether the two arrays could play the same part.
  static bool mayCorrespond(const Array *a, const Array *b);

private:
  bool collect(Operand src, Operand tgt);
  bool collectOperands(const Operand &src, const Operand &tgt, bool swapped);
  bool lookThroughCopies(Operand &operand) const;
  bool isCounter(Term *term, Model &model);
  bool readsMemory(Term *term);

  Walk &walk;
  DenseMap<Term *, const Access *> reads;
  DenseMap<Term *, bool> reading;
  std::vector<Leaf> leaves;
  /// The pairs that are being matched or are matched, in order.
  std::vector<Leaf> visited;
  unsigned steps = 0;
};

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_STATEMENTS_H
