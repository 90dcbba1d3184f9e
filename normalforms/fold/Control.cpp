#include "normalforms/fold/Control.h"

#include "normalforms/Validation.h"

namespace nform {
namespace {

/// Whether the carried value reaches nothing but pure ops that reach nothing
/// but its own next value.
bool onlyFeedsItself(scf::ForOp loop, unsigned index) {
  constexpr size_t longestUpdate = 64;
  OpOperand *next = &loop.getBody()->getTerminator()->getOpOperand(index);
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(loop.getRegionIterArg(index));
  for (size_t i = 0; i < reached.size(); ++i)
    for (OpOperand &use : reached[i].getUses()) {
      if (&use == next)
        continue;
      Operation *user = use.getOwner();
      if (user->getBlock() != loop.getBody() || user->getNumResults() == 0 ||
          user->getNumRegions() > 0 || !isMemoryEffectFree(user) ||
          reached.size() > longestUpdate)
        return false;
      reached.insert_range(user->getResults());
    }
  return true;
}

/// Erases the ops that use `value`, and those that use them.
void eraseWithUsers(RewriterBase &rewriter, Value value) {
  while (!value.use_empty()) {
    Operation *user = *value.user_begin();
    for (Value result : user->getResults())
      eraseWithUsers(rewriter, result);
    rewriter.eraseOp(user);
  }
}

bool neverChanges(scf::ForOp loop, unsigned index) {
  Value next = loop.getYieldedValues()[index];
  return next == loop.getRegionIterArg(index) ||
         next == loop.getInitArgs()[index];
}

} // namespace

bool isDecidedControl(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return getConstantIntValue(branch.getCondition()).has_value();
  auto loop = cast<scf::ForOp>(op);
  APInt lower, upper;
  if (loop.getLowerBound() == loop.getUpperBound())
    return true;
  return matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) &&
         matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)) &&
         (loop.getUnsignedCmp() ? upper.ule(lower) : upper.sle(lower)) &&
         !dependsOnIndexWidth(op, 0);
}

void inlineDecidedControl(RewriterBase &rewriter, Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    rewriter.replaceOp(loop, loop.getInitArgs());
    return;
  }
  Region &taken =
      op->getRegion(*getConstantIntValue(op->getOperand(0)) ? 0 : 1);
  if (taken.empty()) {
    rewriter.eraseOp(op);
    return;
  }
  Operation *yield = taken.front().getTerminator();
  rewriter.inlineBlockBefore(&taken.front(), op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
}

BitVector idleCarriedValues(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  BitVector idle(loop.getNumResults());
  for (unsigned i = 0; i < idle.size(); ++i)
    idle[i] = neverChanges(loop, i) ||
              (loop.getResult(i).use_empty() && onlyFeedsItself(loop, i));
  return idle;
}

void dropCarriedValues(RewriterBase &rewriter, Operation *op,
                       const BitVector &dropped) {
  auto loop = cast<scf::ForOp>(op);
  Operation *yield = loop.getBody()->getTerminator();
  BitVector unchanging(dropped.size());
  for (unsigned i : dropped.set_bits())
    unchanging[i] = neverChanges(loop, i);
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(dropped); });
  SmallVector<Value> inits;
  for (auto [i, init] : llvm::enumerate(loop.getInitArgs())) {
    if (!dropped[i])
      inits.push_back(init);
    else if (!unchanging[i])
      eraseWithUsers(rewriter, loop.getRegionIterArg(i));
  }

  rewriter.setInsertionPoint(loop);
  auto lean = scf::ForOp::create(
      rewriter, loop.getLoc(), loop.getLowerBound(), loop.getUpperBound(),
      loop.getStep(), inits, [](OpBuilder &, Location, Value, ValueRange) {},
      loop.getUnsignedCmp());
  lean->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  SmallVector<Value> arguments{lean.getInductionVar()}, results;
  unsigned kept = 0;
  for (auto [i, init] : llvm::enumerate(loop.getInitArgs())) {
    arguments.push_back(dropped[i] ? init : lean.getRegionIterArg(kept));
    results.push_back(dropped[i] ? init : lean.getResult(kept++));
  }
  rewriter.mergeBlocks(loop.getBody(), lean.getBody(), arguments);
  rewriter.replaceOp(loop, results);
}

} // namespace nform
