#ifndef NFORM_SCHEDULE_LOOPS_LOOPTRANSFORMS_H
#define NFORM_SCHEDULE_LOOPS_LOOPTRANSFORMS_H

#include "nform/Finding.h"
#include "nform/Workspace.h"

#include "mlir/IR/PatternMatch.h"

/// The loop transforms, on affine and scf loops, for all sizes. Each returns
/// why it refuses, if it does. It may have begun to edit by then, so it belongs
/// in `editPayload`. A loop that stands for an old one has that one's location.
namespace nform {

struct LoopEdit {
  RewriterBase &rewriter;
  Workspace &workspace;
  /// The new loops that the step returns, in order.
  SmallVector<Operation *> made;
};

using Refusal = std::optional<Finding>;

/// Sizes, factors and steps up to this leave room for their products.
constexpr int64_t maxLoopFactor = int64_t{1} << 24;

/// "cannot ACTION: WHY", at `op`.
Finding cannot(Operation *op, const Twine &action, const Twine &why);

/// Exchanges two loops of a perfect nest.
Refusal interchangeLoops(LoopEdit &edit, Operation *first, Operation *second);

/// Adds `factor` times the variable of `outer` to that of `inner`.
Refusal skewLoop(LoopEdit &edit, Operation *inner, Operation *outer,
                 int64_t factor);

Refusal reverseLoop(LoopEdit &edit, Operation *op);

/// What becomes of a tile that reaches past the bounds.
enum class TilePolicy {
  /// It is cut short.
  Clamp,
  /// It gets code of its own, so that whole tiles have a constant size.
  Peel,
  /// Its operands are filled up with values that do not change the result.
  Pad,
  /// It runs in full, and the points outside are switched off.
  Mask,
};

struct Tiling {
  SmallVector<int64_t> sizes;
  TilePolicy policy = TilePolicy::Clamp;
  bool intoForall = false;
};

/// Tiles consecutive loops of a perfect nest. They become the loops within a
/// tile, and a loop over tiles is made for each.
Refusal tileLoops(LoopEdit &edit, ArrayRef<Operation *> loops,
                  const Tiling &tiling);

/// Tiles a linalg op, and makes a loop for each size that is not 0.
Refusal tileStructuredOp(LoopEdit &edit, Operation *op, const Tiling &tiling);

/// Merges two loops of one block. Iteration `x` of the later one joins
/// iteration `x + shift` of the earlier.
Refusal fuseLoops(LoopEdit &edit, Operation *firstOp, Operation *secondOp,
                  int64_t shift);

/// Makes one loop for each group of statements that can stand alone.
Refusal distributeLoop(LoopEdit &edit, Operation *op);

/// With no `factor`, replaces a loop whose trip count is constant.
Refusal unrollLoop(LoopEdit &edit, Operation *op,
                   std::optional<int64_t> factor);

/// Unrolls a loop, and merges the copies of the loops in it.
Refusal unrollAndJamLoop(LoopEdit &edit, Operation *op, int64_t factor);

/// Makes a loop parallel, in its own dialect or as an `scf.forall`.
Refusal parallelizeLoop(LoopEdit &edit, Operation *op, bool intoForall);

} // namespace nform

#endif // NFORM_SCHEDULE_LOOPS_LOOPTRANSFORMS_H
