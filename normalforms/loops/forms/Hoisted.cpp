#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Hoist.h"
#include "normalforms/loops/forms/Forms.h"

namespace nform {

/// The ops for which `block` belongs to the innermost loop, in source order.
static void collectOwnOps(Block &block, SmallVectorImpl<Operation *> &ops) {
  for (Operation &op : block.without_terminator()) {
    ops.push_back(&op);
    if (isBranch(&op))
      for (Region &region : op.getRegions())
        if (!region.empty())
          collectOwnOps(region.front(), ops);
  }
}

static SmallVector<Operation *, 32> ownOpsOf(Loop loop) {
  SmallVector<Operation *, 32> ops;
  collectOwnOps(*loop.body(), ops);
  return ops;
}

static std::optional<Finding> findInvariantOp(Operation *op,
                                              Workspace &workspace) {
  Operation *parent = op->getParentOp();
  while (parent && isBranch(parent))
    parent = parent->getParentOp();
  Loop loop = Loop::of(parent);
  if (!loop || !isInvariant(op, loop) || !workspace.inScope(parent) ||
      !canHoist(op, loop, workspace))
    return std::nullopt;
  return Finding::error(op->getLoc(),
                        "'" + op->getName().getStringRef() +
                            "' is invariant, and can leave its loop")
      .addNote(loop->getLoc(), "the loop is here");
}

void registerHoisted(Registry &registry) {
  registry.add(Predicate{
      "no-invariant-op",
      "No loop holds an invariant op, or invariant load, that can leave it",
      {},
      findInvariantOp});
  addLoopRule(
      registry,
      Rule{"hoist-invariant",
           "Moves an invariant op before its loop, if the loop does not write "
           "what "
           "it reads and it is defined even when the loop has no trips",
           Loop::opNames(),
           [](Operation *op, RewriterBase &rewriter, Workspace &workspace) {
             Loop loop = Loop::of(op);
             return hoistFrom(rewriter, loop, ownOpsOf(loop), workspace)
                        ? RuleResult::applied()
                        : RuleResult::noMatch();
           }});
  registry.add(Measure{"loop-depths", "The sum of the loop depths of all ops",
                       [](Operation *root, Workspace &) {
                         uint64_t sum = 0;
                         root->walk(
                             [&](Operation *op) { sum += loopDepth(op); });
                         return SmallVector<uint64_t>{sum};
                       }});
}

} // namespace nform
