#include "verify/Semantics.h"

#include "support/InputError.h"
#include "verify/spell/Speller.h"

namespace nform {

/// Expansions that hold expansions to a greater depth are taken to be a cycle.
static constexpr unsigned maxExpansionRounds = 64;

/// Inner ops come first, so that expanding one erases none that is yet to come.
static SmallVector<SemanticsInterface> expandableOps(Operation *root) {
  SmallVector<SemanticsInterface> ops;
  root->walk([&](SemanticsInterface op) {
    if (op != root)
      ops.push_back(op);
  });
  return ops;
}

static SmallVector<Operation *> spelledOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op != root &&
        (spell::spellingTable().contains(op->getName().getStringRef()) ||
         !spell::mathOpCalledBy(op).empty()))
      ops.push_back(op);
  });
  return ops;
}

bool needsExpansion(Operation *root) {
  return !expandableOps(root).empty() || !spelledOps(root).empty();
}

void expandSemantics(Operation *root) {
  for (unsigned round = 0;; ++round) {
    bool changed = false;
    for (SemanticsInterface op : expandableOps(root)) {
      auto reject = [&](StringRef why) {
        throw InputError(op.getLoc(), "the expansion of '" +
                                          op->getName().getStringRef() + "' " +
                                          why);
      };
      OpBuilder builder(op);
      auto results = op.expand(builder);
      if (failed(results))
        continue;
      if (round == maxExpansionRounds)
        reject("does not end");
      if (TypeRange(ValueRange(*results)) != TypeRange(op->getResults()))
        reject("does not give the op's result types");
      op->replaceAllUsesWith(*results);
      op->erase();
      changed = true;
    }
    if (!changed)
      break;
  }
  for (Operation *op : spelledOps(root))
    spell::spellOut(op);
}

} // namespace nform
