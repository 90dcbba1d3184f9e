#ifndef NFORM_NORMALFORMS_LOOPS_LOOP_H
#define NFORM_NORMALFORMS_LOOPS_LOOP_H

#include "normalforms/fold/Fold.h"
#include "normalforms/loops/IndexExpr.h"

#include "mlir/IR/PatternMatch.h"

/// A function that takes a rewriter leaves its insertion point anywhere.
namespace nform {

/// The values that one induction variable takes: from the greatest of `lower`,
/// in steps, while below all of `upper`. The count may be zero or negative.
struct LoopRange {
  Bound lower;
  Bound upper;
  IndexExpr step = 1;

  /// The same range in terms of values from outside `scope`, where that is
  /// possible. See IndexExpr::expand.
  LoopRange expand(Operation *scope) const;
  LoopRange substitute(function_ref<IndexExpr(Value)> replace) const;
  bool anyLeaf(function_ref<bool(Value)> test) const;
  /// Whether the range is defined whatever its leaves are.
  bool isTotal() const;
  /// Expressions that are all at least 0 where `variable` is within the bounds.
  SmallVector<IndexExpr> constraintsOn(Value variable) const;
};

/// One view of `affine.for`, `scf.for`, `affine.parallel`, `scf.parallel` and
/// `scf.forall`. It is null for any other op.
class Loop {
public:
  Loop() = default;
  static Loop of(Operation *op);
  /// The nearest loop around `op`, in the same function.
  static Loop around(Operation *op);
  /// The names of the five ops, for the roots of a rule.
  static std::vector<std::string> opNames();

  explicit operator bool() const { return loop; }
  bool operator==(const Loop &) const = default;
  Operation *op() const { return loop; }
  Operation *operator->() const { return loop; }

  bool isParallel() const;
  LoopDialect spelling() const;
  /// False if the loop compares as unsigned or counts in more than 64 bits.
  /// Then range() does not describe it.
  bool hasSignedRange() const;

  /// The number of induction variables: 1 for a sequential loop.
  unsigned rank() const;
  Value inductionVar(unsigned dim = 0) const {
    return body()->getArgument(dim);
  }
  LoopRange range(unsigned dim = 0) const;
  /// The operands that make up the ranges.
  SmallVector<Value> rangeOperands() const;

  Block *body() const { return &loop->getRegion(0).front(); }
  /// The block arguments after the induction variables. Only a sequential loop
  /// and `scf.forall` have any.
  Block::BlockArgListType carried() const {
    return body()->getArguments().drop_front(rank());
  }
  /// The first values of carried().
  OperandRange inits() const {
    return loop->getOperands().take_back(carried().size());
  }
  /// The next values of carried(), in a sequential loop.
  OperandRange yielded() const {
    return body()->getTerminator()->getOperands();
  }

  /// Whether `value` is defined in the loop, as its own variables are.
  bool defines(Value value) const {
    return loop->isAncestor(value.getParentRegion()->getParentOp());
  }

private:
  explicit Loop(Operation *loop) : loop(loop) {}

  Operation *loop = nullptr;
};

/// Builds a sequential loop over `index`, whose body yields what it is given.
Loop createLoop(OpBuilder &builder, Location loc, LoopDialect spelling,
                const LoopRange &range, ValueRange inits = {});

/// Builds a sequential loop with the kind, range, attributes and location of
/// `model`, but other carried values. Its body yields what it is given.
Loop createLoopLike(OpBuilder &builder, Loop model, ValueRange inits);

/// Gives a loop with a signed range other ranges, in place. A narrow counter
/// becomes an `index`, and its users get it through a cast. An affine loop that
/// cannot hold the ranges is replaced by an scf loop with the same body block.
/// Returns the loop as it is now. The old arithmetic is left for
/// eraseDeadProducers.
Loop setRanges(RewriterBase &rewriter, Loop loop, ArrayRef<LoopRange> ranges);

/// Computes, as an `i1`, whether all of `conditions` are at least 0.
Value emitCondition(OpBuilder &builder, Location loc,
                    ArrayRef<IndexExpr> conditions);

/// Builds an `if` without results that tests whether all of `conditions` are at
/// least 0. Region 0 is its "then", and region 1 its "else".
Operation *createGuard(OpBuilder &builder, Location loc, LoopDialect spelling,
                       ArrayRef<IndexExpr> conditions, bool withElse = false);

/// The number of loops around `op`.
uint64_t loopDepth(Operation *op);

/// Whether `op` is a Loop or an `scf.while`.
bool isAnyLoop(Operation *op);
/// Whether `op` is such a loop or holds one.
bool hasLoop(Operation *op);

/// The ops of `block` that only compute with integers, without any effect, and
/// feed the ranges of the loops in it, at any depth. In source order.
SmallVector<Operation *> rangeArithmetic(Block *block);

/// The loop that `outer` holds, if it holds nothing else but the arithmetic of
/// the inner ranges.
Loop onlyInnerLoop(Loop outer);

/// `outer` and the loops perfectly nested in it, outermost first.
SmallVector<Loop> bandOf(Loop outer);

/// The bodies of the whole band that `loop` is in, outermost first. A loop may
/// be replaced, but its body stays.
SmallVector<Block *> bodiesOfBand(Loop loop);

/// Moves the ops between the loops of a band that no range needs any longer
/// into the innermost body, or erases them if they are unused.
void tidyBand(RewriterBase &rewriter, ArrayRef<Block *> bodies);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_LOOP_H
