#include "schedule/schemas/Application.h"

#include "normalforms/loops/Loop.h"

namespace nform {
using Depth = Schema::Depth;

static void forEachStatement(ModuleOp module,
                             function_ref<void(Operation *, Depth)> visit) {
  module.walk([&](Operation *op) {
    if (op->getNumRegions() || isMemoryEffectFree(op))
      return;
    Depth depth;
    for (Loop loop = Loop::around(op); loop; loop = Loop::around(loop.op())) {
      int rank = static_cast<int>(loop.rank());
      depth = {depth.first + rank,
               depth.second + (loop.isParallel() ? rank : 0)};
    }
    visit(op, depth);
  });
}

Operation *findMisfit(ArrayRef<std::shared_ptr<const Schema>> schemas,
                      ModuleOp before, ModuleOp after) {
  DenseMap<std::pair<OperationName, Location>, std::set<Depth>> old;
  forEachStatement(before, [&](Operation *op, Depth depth) {
    old[{op->getName(), op->getLoc()}].insert(depth);
  });
  Operation *misfit = nullptr;
  for (const auto &schema : schemas) {
    std::set<Depth> changes = schema->changesOfDepth();
    // The statements of other nests.
    changes.emplace(0, 0);
    misfit = nullptr;
    forEachStatement(after, [&](Operation *op, Depth now) {
      auto known = old.find({op->getName(), op->getLoc()});
      if (known == old.end() || llvm::none_of(known->second, [&](Depth then) {
            return changes.contains(
                {now.first - then.first, now.second - then.second});
          }))
        misfit = op;
    });
    if (!misfit)
      break;
  }
  return misfit;
}

} // namespace nform
