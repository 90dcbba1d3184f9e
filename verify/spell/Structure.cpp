// Three reductions of the flow graph, until none applies: a block joins its
// only predecessor, two arms that meet become a conditional, and a head with a
// body of one block becomes a loop.

#include "verify/spell/Structure.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"

namespace nform::spell {

/// Null unless the block ends with this op, with no attribute of a dialect.
template <typename OpType>
static OpType endOf(Block *block) {
  auto op = block->empty() ? nullptr : dyn_cast<OpType>(block->back());
  return op && op->getDiscardableAttrs().empty() ? op : nullptr;
}

namespace {
/// One way out of a conditional branch, up to the next block that has another
/// way in.
struct Arm {
  Arm(cf::CondBranchOp fork, unsigned side)
      : end(fork->getSuccessor(side)),
        given(fork.getSuccessorOperands(side).getForwardedOperands()) {
    if (auto jump = endOf<cf::BranchOp>(end);
        jump && end->getSinglePredecessor() && end != fork->getBlock())
      body = std::exchange(end, jump.getDest());
  }

  /// Moves its ops to the end of `to`, and gives what it passes on. `given`
  /// must have the values as they are known there.
  SmallVector<Value> moveTo(IRRewriter &rewriter, Block *to) {
    if (!body)
      return given;
    Operation *jump = &body->back();
    body->dropAllUses();
    rewriter.inlineBlockBefore(body, to, to->end(), given);
    SmallVector<Value> passed(jump->getOperands());
    jump->erase();
    return passed;
  }

  /// Null if the branch goes straight to `end`.
  Block *body = nullptr, *end;
  SmallVector<Value> given;
};
} // namespace

static bool absorbSuccessor(IRRewriter &rewriter, Block *block) {
  auto jump = endOf<cf::BranchOp>(block);
  Block *next = jump ? jump.getDest() : nullptr;
  if (!next || next == block || !next->getSinglePredecessor())
    return false;
  SmallVector<Value> passed(jump.getOperands());
  jump.erase();
  rewriter.mergeBlocks(next, block, passed);
  return true;
}

static bool makeConditional(IRRewriter &rewriter, cf::CondBranchOp fork) {
  std::array arms{Arm(fork, 0), Arm(fork, 1)};
  Block *join = arms[0].end;
  if (arms[1].end != join)
    return false;
  rewriter.setInsertionPoint(fork);
  auto choice = scf::IfOp::create(rewriter, fork.getLoc(),
                                  join->getArgumentTypes(), fork.getCondition(),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  cf::BranchOp::create(rewriter, fork.getLoc(), join, choice.getResults());
  fork.erase();
  for (auto [arm, region] : llvm::zip(arms, choice->getRegions())) {
    SmallVector<Value> passed = arm.moveTo(rewriter, &region.front());
    rewriter.setInsertionPointToEnd(&region.front());
    scf::YieldOp::create(rewriter, choice.getLoc(), passed);
  }
  return true;
}

/// The values of the head that other blocks use become those of the loop.
static bool makeLoop(IRRewriter &rewriter, cf::CondBranchOp test,
                     unsigned side) {
  Block *head = test->getBlock(), *exit = test->getSuccessor(!side);
  Arm back(test, side);
  if (back.end != head || exit == head)
    return false;
  Location loc = test.getLoc();
  SetVector<Value> kept;
  auto keepIfUsed = [&](Value value) {
    if (llvm::any_of(value.getUses(), [&](OpOperand &use) {
          return use.getOwner() == test
                     ? use.getOperandNumber() > 0
                     : !head->findAncestorOpInBlock(*use.getOwner());
        }))
      kept.insert(value);
  };
  llvm::for_each(head->getArguments(), keepIfUsed);
  for (Operation &op : *head)
    llvm::for_each(op.getResults(), keepIfUsed);
  SmallVector<Type> types(ValueRange(kept.getArrayRef()).getTypes());

  // The new block takes the head's place, and the head goes into the loop.
  Block *entry =
      rewriter.createBlock(head, head->getArgumentTypes(),
                           SmallVector<Location>(head->getNumArguments(), loc));
  head->replaceAllUsesWith(entry);
  auto loop = scf::WhileOp::create(rewriter, loc, types, entry->getArguments());
  Operation *leave = cf::BranchOp::create(
      rewriter, loc, exit,
      test.getSuccessorOperands(!side).getForwardedOperands());
  head->moveBefore(&loop.getBefore(), loop.getBefore().end());
  rewriter.setInsertionPoint(test);
  Value goesOn = test.getCondition();
  if (side)
    goesOn = arith::XOrIOp::create(
        rewriter, loc, goesOn,
        arith::ConstantIntOp::create(rewriter, loc, 1, 1));
  scf::ConditionOp::create(rewriter, loc, goesOn, kept.getArrayRef());
  test.erase();
  Block *body = rewriter.createBlock(&loop.getAfter(), {}, types,
                                     SmallVector<Location>(types.size(), loc));
  SmallVector<Value> next = back.moveTo(rewriter, body);
  rewriter.setInsertionPointToEnd(body);
  scf::YieldOp::create(rewriter, loc, next);
  for (auto [i, value] : llvm::enumerate(kept))
    for (OpOperand &use : llvm::make_early_inc_range(value.getUses()))
      if (body->findAncestorOpInBlock(*use.getOwner()))
        use.set(body->getArgument(i));
      else if (use.getOwner() == leave ||
               !head->findAncestorOpInBlock(*use.getOwner()))
        use.set(loop.getResult(i));
  return true;
}

static bool hasLoop(Region &region) {
  if (!region.empty() && !region.hasOneBlock())
    for (auto part = llvm::scc_begin(&region.front()); !part.isAtEnd(); ++part)
      if (part.hasCycle())
        return true;
  return false;
}

bool hasLoopOfBranches(Operation *root) {
  return root
      ->walk([](Region *region) {
        return hasLoop(*region) ? WalkResult::interrupt()
                                : WalkResult::advance();
      })
      .wasInterrupted();
}

void structureBranches(Operation *root) {
  root->getContext()->loadDialect<arith::ArithDialect, scf::SCFDialect>();
  IRRewriter rewriter(root->getContext());
  SmallVector<Region *> regions;
  root->walk([&](Region *region) {
    if (hasLoop(*region))
      regions.push_back(region);
  });
  // A reduction erases only successors, which come earlier in this order.
  for (Region *region : regions)
    for (bool changed = true; std::exchange(changed, false);)
      for (Block *block : llvm::to_vector(llvm::post_order(&region->front()))) {
        while (absorbSuccessor(rewriter, block))
          changed = true;
        if (auto fork = endOf<cf::CondBranchOp>(block))
          changed |= makeConditional(rewriter, fork) ||
                     makeLoop(rewriter, fork, 0) || makeLoop(rewriter, fork, 1);
      }
}

} // namespace nform::spell
