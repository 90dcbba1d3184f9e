#include "normalforms/loops/nest/Nest.h"

#include "normalforms/loops/Effects.h"

namespace nform {

SmallVector<Operation *> loopHoldersOf(Block *block) {
  return llvm::filter_to_vector(llvm::make_pointer_range(*block), hasLoop);
}

SmallVector<Operation *> straysOf(Block *level) {
  if (llvm::hasNItems(*level, 2) && hasLoop(&level->front()))
    return {};
  SmallVector<Operation *> arithmetic = rangeArithmetic(level);
  return llvm::filter_to_vector(
      llvm::make_pointer_range(level->without_terminator()),
      [&](Operation *op) {
        return !hasLoop(op) && !llvm::is_contained(arithmetic, op);
      });
}

Nest::Nest(Loop root) : root(root) {
  SmallVector<Operation *> holders{root.op()};
  for (size_t next = 0; next < holders.size(); ++next) {
    Operation *holder = holders[next];
    if (!Loop::of(holder) && !isBranch(holder))
      continue;
    for (Region &region : holder->getRegions())
      for (Block &block : region) {
        SmallVector<Operation *> inner = loopHoldersOf(&block);
        if (!inner.empty())
          levels.push_back(&block);
        llvm::append_range(holders, inner);
      }
  }
}

SmallVector<Operation *> Nest::strays() const {
  SmallVector<Operation *> all;
  for (Block *level : levels)
    llvm::append_range(all, straysOf(level));
  return all;
}

bool Nest::isPerfect() const {
  return llvm::all_of(levels, [](Block *level) {
    SmallVector<Operation *> holders = loopHoldersOf(level);
    return holders.size() == 1 && isAnyLoop(holders.front()) &&
           straysOf(level).empty();
  });
}

Operation *siteOf(OpOperand &use, Block *level) {
  Operation *site = use.getOwner();
  for (Operation *op = site; op->getBlock() != level;) {
    op = op->getParentOp();
    if (!Loop::of(op) && !isBranch(op))
      site = op;
  }
  return site;
}

SmallVector<OpOperand *> crossingUsesOf(Operation *op) {
  Block *level = op->getBlock();
  auto later = llvm::make_range(std::next(op->getIterator()), level->end());
  auto next = llvm::find_if(later, [](Operation &o) { return hasLoop(&o); });
  if (next == level->end())
    return {};
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : op->getUses()) {
    Operation *site = siteOf(use, level);
    if (site != &*next &&
        !level->findAncestorOpInBlock(*site)->isBeforeInBlock(&*next))
      uses.push_back(&use);
  }
  return uses;
}

} // namespace nform
