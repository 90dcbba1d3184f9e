#ifndef NFORM_NORMALFORMS_FOLD_DUPLICATES_H
#define NFORM_NORMALFORMS_FOLD_DUPLICATES_H

#include "nform/Workspace.h"

#include "mlir/IR/PatternMatch.h"

namespace nform {

/// The pure ops of a function that repeat an op that dominates them. Finding
/// them takes a pass over the function, so they are merged all at once.
class Duplicates : public Analysis {
public:
  explicit Duplicates(const Options &) {}
  void invalidate(Operation *) override { function = nullptr; }

  /// The op that `op` repeats, or null.
  Operation *originalOf(Operation *op);
  /// If `op` repeats another op, merges it and all other duplicates in scope,
  /// and folds what that lets fold. After an edit, it declines until it has
  /// been asked often enough to pay for another pass, or until `originalOf` is
  /// asked.
  bool mergeFrom(Operation *op, RewriterBase &rewriter, Workspace &workspace);

private:
  /// The function that `originals` describes, if any.
  Operation *function = nullptr;
  DenseMap<Operation *, Operation *> originals;
  size_t opCount = 0, callsToNextPass = 0;
};

} // namespace nform

#endif // NFORM_NORMALFORMS_FOLD_DUPLICATES_H
