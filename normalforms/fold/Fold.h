#ifndef NFORM_NORMALFORMS_FOLD_FOLD_H
#define NFORM_NORMALFORMS_FOLD_FOLD_H

#include "nform/Workspace.h"

#include "mlir/IR/PatternMatch.h"

namespace nform {

/// What an op's own folder proposes to do with it.
struct Fold {
  Operation *op;
  /// A value or a constant for each result, unless the op changes in place.
  SmallVector<OpFoldResult, 2> replacements;
  /// The op as it would be after a change in place, detached and without its
  /// regions. Null if all that changes is the order of two operands.
  OwningOpRef<Operation *> changed;

  bool isInPlace() const { return replacements.empty(); }
  /// Makes `target`, which is `op` or a copy of it, look like `changed`.
  void changeInPlace(Operation *target) const;
  /// The replacements as values. Empty if a constant cannot be built.
  SmallVector<Value> materialize(OpBuilder &builder) const;
  void apply(RewriterBase &rewriter) const;
};

/// The fold of `op`, if it has one that is proved right. Leaves the IR alone.
std::optional<Fold> findProvedFold(Operation *op, Workspace &workspace);

/// Whether `op` is where its parent prescribes it, as the op under a
/// `vector.mask` or in the hidden body of a named linalg op.
bool isPinned(Operation *op);

/// Whether `op` has no use and no effect.
bool isDead(Operation *op);
/// Erases the dead ops that define `values`, and in turn those that fed them.
void eraseDeadProducers(RewriterBase &rewriter, ArrayRef<Value> values);

/// The size of the affine maps and sets of `op` itself.
size_t affineNodesIn(Operation *op);

} // namespace nform

#endif // NFORM_NORMALFORMS_FOLD_FOLD_H
