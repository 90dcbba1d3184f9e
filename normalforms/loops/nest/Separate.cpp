// The steps that take statements out of a nest, or prepare for that.
#include "normalforms/loops/Buffers.h"
#include "normalforms/loops/Carried.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Hoist.h"
#include "normalforms/loops/nest/Nest.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

RuleResult hoistStrays(const Nest &nest, RewriterBase &rewriter,
                       Workspace &workspace) {
  // Invariant range arithmetic goes too, as strays may be computed from it.
  SmallVector<Operation *> ops;
  for (Block *level : nest.levels)
    for (Operation &op : level->without_terminator())
      if (!hasLoop(&op))
        ops.push_back(&op);
  return hoistFrom(rewriter, nest.root, ops, workspace) ? RuleResult::applied()
                                                        : RuleResult::noMatch();
}

/// The innermost loop of a statement, or its anchor if that holds loops.
static Operation *homeOf(const Statement &statement) {
  return hasLoop(statement.anchor) ? statement.anchor
                                   : Loop::around(statement.anchor).op();
}

static bool sharesOneHome(const StatementGraph &graph,
                          ArrayRef<unsigned> group) {
  return llvm::all_equal(llvm::map_range(group, [&](unsigned number) {
    return homeOf(graph.statements()[number]);
  }));
}

/// The components, of which neighbours in one innermost loop stay together.
static std::vector<StatementGroup> groupByHome(StatementGraph &graph,
                                               Workspace &workspace) {
  auto all = llvm::to_vector(llvm::seq<unsigned>(graph.statements().size()));
  if (sharesOneHome(graph, all))
    return {all};
  std::vector<StatementGroup> groups;
  for (StatementGroup &next : graph.components(workspace)) {
    StatementGroup joined = groups.empty() ? StatementGroup() : groups.back();
    llvm::append_range(joined, next);
    if (!groups.empty() && sharesOneHome(graph, joined))
      groups.back() = joined;
    else
      groups.push_back(next);
  }
  return groups;
}

/// Two statements of the group in loops of which neither holds the other.
static std::optional<std::pair<unsigned, unsigned>>
findSiblings(const StatementGraph &graph, ArrayRef<unsigned> group) {
  for (auto [index, a] : llvm::enumerate(group))
    for (unsigned b : group.drop_front(index + 1)) {
      Operation *first = homeOf(graph.statements()[a]);
      Operation *second = homeOf(graph.statements()[b]);
      if (!first->isAncestor(second) && !second->isAncestor(first))
        return std::pair(a, b);
    }
  return std::nullopt;
}

/// Only the outermost loop is distributed. Distributing an inner loop alone
/// would leave siblings in a cycle, which nothing can mend.
RuleResult distributeNest(const Nest &nest, RewriterBase &rewriter,
                          Workspace &workspace) {
  StatementGraph graph(nest.root);
  std::vector<StatementGroup> groups = groupByHome(graph, workspace);
  if (groups.size() > 1) {
    graph.distribute(rewriter, groups);
    return RuleResult::applied();
  }
  auto siblings = findSiblings(graph, groups.front());
  if (!siblings)
    return RuleResult::noMatch();
  auto finding = Finding::error(nest.root->getLoc(),
                                "sibling loops share a dependence cycle");
  finding.notes = graph.explainCycle(siblings->first, siblings->second,
                                     workspace.get<FactsCache>());
  return RuleResult::blocked(std::move(finding));
}

/// Outer loops come first: an inner loop that only continues their values can
/// then use the same cells.
RuleResult demoteResults(const Nest &nest, RewriterBase &rewriter,
                         Workspace &workspace) {
  SmallVector<Operation *> holders{nest.root.op()};
  for (Block *level : nest.levels)
    llvm::append_range(holders, loopHoldersOf(level));
  RuleResult result = RuleResult::noMatch();
  for (Operation *op : holders) {
    Loop loop = Loop::of(op);
    if (!op->getNumResults() || !(loop ? !loop.isParallel() : isBranch(op)))
      continue;
    if (!llvm::all_of(op->getResultTypes(), fitsInCell)) {
      result = RuleResult::blocked(Finding::error(
          op->getLoc(), "a result of this op cannot be kept in memory"));
      continue;
    }
    if (loop)
      demoteCarried(rewriter, loop, workspace.get<FactsCache>().of(op));
    else
      demoteBranchResults(rewriter, op);
    return RuleResult::applied();
  }
  return result;
}

/// How many groups have sibling loops, and how many more need guards.
static std::pair<size_t, size_t>
countImperfectGroups(const StatementGraph &graph,
                     ArrayRef<StatementGroup> groups) {
  std::pair<size_t, size_t> counts;
  for (const StatementGroup &group : groups)
    if (findSiblings(graph, group))
      ++counts.first;
    else
      counts.second += !sharesOneHome(graph, group);
  return counts;
}

/// Expansion costs memory, so it is done only where the distribution that
/// follows leaves fewer imperfect nests, and only for the buffers that need it.
RuleResult expandScalars(const Nest &nest, RewriterBase &rewriter,
                         Workspace &workspace) {
  auto plan = [&](Value buffer, Loop fresh) {
    return Expansion::plan(buffer, nest.root, loopsDownTo(nest.root, fresh));
  };
  PrivateBuffers buffers = findPrivateBuffers(nest.root);
  buffers.remove_if(
      [&](auto &entry) { return !plan(entry.first, entry.second); });
  if (buffers.empty())
    return RuleResult::noMatch();

  StatementGraph now(nest.root), then(nest.root, buffers);
  std::vector<StatementGroup> groups = groupByHome(then, workspace);
  if (groups.size() < 2 ||
      countImperfectGroups(then, groups) >=
          countImperfectGroups(now, groupByHome(now, workspace)))
    return RuleResult::noMatch();

  SmallVector<Expansion, 2> expansions;
  for (auto [buffer, fresh] : buffers) {
    auto isUsedBy = [&, used = buffer](const StatementGroup &group) {
      return llvm::any_of(used.getUsers(), [&](Operation *user) {
        return llvm::any_of(group, [&](unsigned number) {
          return llvm::any_of(
              then.statements()[number].ops, [&](Operation *op) {
                return op == user ||
                       (op->getNumResults() && op->isAncestor(user));
              });
        });
      });
    };
    if (llvm::count_if(groups, isUsedBy) > 1)
      expansions.push_back(*plan(buffer, fresh));
  }
  for (const Expansion &expansion : expansions)
    expansion.apply(rewriter);
  return expansions.empty() ? RuleResult::noMatch() : RuleResult::applied();
}

/// What one iteration leaves in the buffer stands in for uninitialized data on
/// the next. Iterations of a parallel loop get a part each.
RuleResult hoistAllocations(const Nest &nest, RewriterBase &rewriter,
                            Workspace &) {
  RuleResult result = RuleResult::noMatch();
  for (Operation *op : nest.strays()) {
    if (!isa<memref::AllocOp, memref::AllocaOp>(op))
      continue;
    SmallVector<Loop> parallel = loopsDownTo(nest.root, Loop::around(op));
    llvm::erase_if(parallel, [](Loop loop) { return !loop.isParallel(); });
    Value buffer = op->getResult(0);
    if (!isScratch(buffer)) {
      result = RuleResult::blocked(Finding::error(
          op->getLoc(), "this buffer has users other than loads and stores"));
    } else if (auto expansion = Expansion::plan(buffer, nest.root, parallel)) {
      expansion->apply(rewriter);
      return RuleResult::applied();
    } else {
      result = RuleResult::blocked(Finding::error(
          op->getLoc(), "no bound on this buffer's size is known beforehand"));
    }
  }
  return result;
}

} // namespace nform
