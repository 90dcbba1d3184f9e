#include "normalforms/loops/Distribute.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/forms/Forms.h"

namespace nform {

uint64_t countStatements(Operation *op) {
  uint64_t count = Loop::of(op) ? op->getNumResults() : 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      count += countStatements(&inner);
  return count ? count : isAnyLoop(op) || effectOf(op) > Effect::Reads;
}

uint64_t countStatementPairs(Operation *root) {
  uint64_t pairs = 0;
  root->walk([&](Operation *op) {
    if (uint64_t count = Loop::of(op) ? countStatements(op) : 0)
      pairs += count * (count - 1) / 2;
  });
  return pairs;
}

static std::optional<Repair> findSeparableStatements(Operation *op,
                                                     Workspace &workspace) {
  for (Operation *around = op; around; around = around->getParentOp())
    if (around->hasAttr(scheduledAttrName))
      return std::nullopt;
  auto graph = std::make_shared<StatementGraph>(Loop::of(op));
  std::vector<StatementGroup> groups = graph->components(workspace);
  if (groups.size() < 2)
    return std::nullopt;
  auto finding = Finding::error(
      op->getLoc(),
      formatv("this loop can be distributed into {0} loops", groups.size()));
  for (auto [number, group] : llvm::enumerate(groups))
    finding.addNote(graph->statements()[group.front()].anchor->getLoc(),
                    formatv("loop {0} would run this statement", number + 1));
  return Repair{std::move(finding), [=](RewriterBase &rewriter) {
                  graph->distribute(rewriter, groups);
                }};
}

void registerFissioned(Registry &registry) {
  addLoopRepair(registry,
                {"indivisible-loops",
                 "The statements of each loop share a dependence cycle",
                 "distribute",
                 "Gives each strongly connected component of a loop's "
                 "dependence graph its own loop"},
                findSeparableStatements);
  registry.add(
      Measure{"statement-pairs", "The pairs of statements that share a loop",
              [](Operation *root, Workspace &) {
                return SmallVector<uint64_t>{countStatementPairs(root)};
              }});
}

} // namespace nform
