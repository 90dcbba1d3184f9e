// The steps that leave no SSA value crossing a loop of a nest.
#include "normalforms/loops/Carried.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/nest/Nest.h"

namespace nform {

/// The first op after `load`, in its block, that may write what it reads.
static Operation *findClobber(Operation *load, Workspace &workspace) {
  for (Operation *op = load->getNextNode(); op; op = op->getNextNode()) {
    if (effectOf(op) <= Effect::Reads)
      continue;
    Facts &facts = workspace.get<FactsCache>().of(load, op);
    if (!facts.conflicts(load, op, facts.depth(load)).empty())
      return op;
  }
  return nullptr;
}

/// Whether a copy of an op of `level` at each use runs before `clobber`.
static bool areBefore(ArrayRef<OpOperand *> uses, Block *level,
                      Operation *clobber) {
  return !clobber || llvm::all_of(uses, [&](OpOperand *use) {
    Operation *site = siteOf(*use, level);
    return site == clobber ||
           level->findAncestorOpInBlock(*site)->isBeforeInBlock(clobber);
  });
}

/// Gives `uses` copies of `op`: one for each run of ops between two loops.
static void recomputeAt(RewriterBase &rewriter, Operation *op,
                        ArrayRef<OpOperand *> uses) {
  llvm::MapVector<Operation *, SmallVector<OpOperand *>> byRun;
  for (OpOperand *use : uses) {
    Operation *end = siteOf(*use, op->getBlock());
    while (end->getNextNode() && !hasLoop(end))
      end = end->getNextNode();
    byRun[end].push_back(use);
  }
  for (auto &[first, run] : byRun) {
    for (OpOperand *use : run)
      if (Operation *site = siteOf(*use, op->getBlock());
          site->isBeforeInBlock(first))
        first = site;
    rewriter.setInsertionPoint(first);
    Operation *copy = rewriter.clone(*op);
    for (OpOperand *use : run)
      rewriter.modifyOpInPlace(use->getOwner(), [&] {
        use->set(copy->getResult(cast<OpResult>(use->get()).getResultNumber()));
      });
  }
}

/// A copy runs only where the op ran before it, so it is always defined.
RuleResult sinkValues(const Nest &nest, RewriterBase &rewriter,
                      Workspace &workspace) {
  SmallVector<Operation *> strays = nest.strays();
  llvm::erase_if(strays,
                 [](Operation *op) { return effectOf(op) > Effect::Reads; });
  // The facts are asked first. Ops that write do not move here.
  DenseMap<Operation *, Operation *> clobbers;
  DenseSet<Operation *> mayMove;
  for (Operation *op : llvm::reverse(strays)) {
    bool feedsOne = llvm::any_of(op->getUsers(), [&](Operation *user) {
      return mayMove.contains(op->getBlock()->findAncestorOpInBlock(*user));
    });
    if (!feedsOne && crossingUsesOf(op).empty())
      continue;
    mayMove.insert(op);
    if (effectOf(op) == Effect::Reads)
      clobbers[op] = findClobber(op, workspace);
  }

  bool changed = false;
  for (Operation *op : llvm::reverse(strays)) {
    SmallVector<OpOperand *> uses = crossingUsesOf(op);
    if (!uses.empty() && areBefore(uses, op->getBlock(), clobbers.lookup(op))) {
      recomputeAt(rewriter, op, uses);
      changed = true;
    }
    if (op->use_empty()) {
      rewriter.eraseOp(op);
      changed = true;
    }
  }
  return changed ? RuleResult::applied() : RuleResult::noMatch();
}

RuleResult spillValues(const Nest &nest, RewriterBase &rewriter, Workspace &) {
  for (Operation *op : nest.strays()) {
    SmallVector<OpOperand *> uses = crossingUsesOf(op);
    if (uses.empty() || !llvm::all_of(uses, [](OpOperand *use) {
          return fitsInCell(use->get().getType());
        }))
      continue;
    for (Value result : op->getResults()) {
      auto own = llvm::filter_to_vector(
          uses, [&](OpOperand *use) { return use->get() == result; });
      if (!own.empty())
        spill(rewriter, result, own, nest.root.spelling());
    }
    return RuleResult::applied();
  }
  return RuleResult::noMatch();
}

} // namespace nform
