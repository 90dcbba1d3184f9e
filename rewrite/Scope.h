#ifndef NFORM_REWRITE_SCOPE_H
#define NFORM_REWRITE_SCOPE_H

#include "nform/LLVM.h"

namespace nform {

/// The nearest op that is isolated from above and is, or holds, `op`. The
/// outermost op if there is none.
Operation *enclosingFunction(Operation *op);

/// Exchanges the regions and attributes of two ops of the same kind.
void swapContents(Operation *a, Operation *b);

/// The ops that one run of rules works on: a root, what it holds, and all that
/// rules make of them, wherever in the function that ends up.
class RewriteScope {
public:
  explicit RewriteScope(Operation *root);

  Operation *function() const { return holder; }
  bool contains(Operation *op) const { return !outside.contains(op); }
  /// To be called when `op` is erased, as a new op may get its address.
  void forget(Operation *op) { outside.erase(op); }

  /// In source order, but each op after those that it holds.
  std::vector<Operation *> ops() const;
  /// Those that no other op of the scope holds.
  SmallVector<Operation *> roots() const;

private:
  Operation *holder;
  DenseSet<Operation *> outside;
};

/// `root` and the ops in it, in the order of Scope::ops().
std::vector<Operation *> opsIn(Operation *root);
/// The op with no parent that is or holds `op`.
Operation *topLevelOp(Operation *op);

} // namespace nform

#endif // NFORM_REWRITE_SCOPE_H
