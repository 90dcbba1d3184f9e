#ifndef NFORM_VERIFY_LOCAL_STRAIGHTLINE_H
#define NFORM_VERIFY_LOCAL_STRAIGHTLINE_H

#include "nform/Budget.h"
#include "verify/scalar/Encoder.h"

namespace nform::local {

/// Whether an op computes each element of its results from the same element of
/// its operands, by a scalar op that has semantics.
bool isScalarwise(Operation *op);
/// The elements of a constant of type `type`: one, if all are alike. Empty if
/// it is none, or they cannot be read.
SmallVector<Scalar, 1> elementsOf(OpFoldResult folded, Type type);

/// The tactic for a few scalarwise ops and constants: one query to Z3 about one
/// element of each value. It ignores the fast-math flags that allow other
/// results, so AFTER must add none. A method that returns false ends it.
class StraightLineProof {
public:
  /// Without `withPoison` no input is, which is enough where poison in any of
  /// them makes each result of BEFORE poison.
  explicit StraightLineProof(bool withPoison);

  /// `twin` is AFTER's name for it, if that is another.
  bool addInput(Value value, Value twin = nullptr);
  bool addOp(Operation *op, bool isAfter);
  bool addOutput(Value src, OpFoldResult tgt);
  /// Whether AFTER is defined, and refines each output, wherever BEFORE is
  /// defined.
  bool holds(const Budget &budget);
  /// Whether BEFORE is undefined, or an output is poison, on all inputs.
  bool isVacuous(const Budget &budget);

private:
  std::optional<Symbolic> splatOf(OpFoldResult constant, Type type);

  Encoder encoder;
  bool withPoison;
  DenseMap<Value, Symbolic> values;
  z3::expr undefinedBefore, poisonBefore, refined;
};

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_STRAIGHTLINE_H
