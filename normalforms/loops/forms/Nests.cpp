#include "normalforms/loops/Access.h"
#include "normalforms/loops/Buffers.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Sequentialize.h"
#include "normalforms/loops/forms/Forms.h"
#include "normalforms/loops/nest/Nest.h"

namespace nform {

static std::optional<Finding> findImperfection(Operation *op, Workspace &) {
  Loop loop = Loop::of(op);
  if (!loop) {
    for (Region &region : op->getRegions())
      if (!loopHoldersOf(&region.front()).empty())
        return Finding::error(op->getLoc(),
                              "this loop holds a loop, and its own condition");
    return std::nullopt;
  }
  SmallVector<Operation *> holders = loopHoldersOf(loop.body());
  if (holders.empty())
    return std::nullopt;
  auto violation = [&](const Twine &what, Operation *other) {
    return Finding::error(op->getLoc(), "this loop holds " + what)
        .addNote(other->getLoc(),
                 "'" + other->getName().getStringRef() + "' is here");
  };
  if (holders.size() > 1)
    return violation("more than one loop", holders[1]);
  if (!isAnyLoop(holders.front()))
    return violation("a loop inside another op", holders.front());
  if (SmallVector<Operation *> strays = straysOf(loop.body()); !strays.empty())
    return violation("other ops besides a loop", strays.front());
  return std::nullopt;
}

static bool isParallelLoop(Operation *op) {
  return Loop::of(op) && Loop::of(op).isParallel();
}

/// Whether `op` is a parallel loop with a sequential one around it.
static bool isInnerParallelLoop(Operation *op, Workspace &workspace) {
  if (!isParallelLoop(op))
    return false;
  while ((op = op->getParentOp()) && workspace.inScope(op))
    if (isAnyLoop(op) && !isParallelLoop(op))
      return true;
  return false;
}

static bool isOutermostLoop(Operation *op, Workspace &workspace) {
  if (!Loop::of(op) || !workspace.inScope(op))
    return false;
  Loop outer = Loop::around(op);
  return !outer || !workspace.inScope(outer.op());
}

/// The last resort of `forall-nest`: guards need a sequential loop.
static RuleResult sequentializeInnermost(const Nest &nest,
                                         RewriterBase &rewriter, Workspace &) {
  for (Block *level : llvm::reverse(nest.levels))
    for (Operation *op : loopHoldersOf(level))
      if (isParallelLoop(op))
        return sequentialize(rewriter, Loop::of(op));
  return RuleResult::noMatch();
}

/// The size of the expression that computes `op` in the nest, as a tree, with
/// or without its index arithmetic.
static uint64_t treeSize(Operation *op, Loop nest, bool countsIndices,
                         DenseMap<Operation *, uint64_t> &sizes) {
  if (auto known = sizes.find(op); known != sizes.end())
    return known->second;
  uint64_t size = countsIndices || !isPure(op) || op->getNumRegions() ||
                  !op->getResult(0).getType().isIndex();
  for (Value value : valuesUsedBy(op))
    if (value.getDefiningOp() && nest.defines(value) && !isScratch(value))
      size = llvm::SaturatingAdd(
          size, treeSize(value.getDefiningOp(), nest, countsIndices, sizes));
  return sizes[op] = size;
}

/// Each step lowers one of these counts and raises only later ones. The parts
/// of a distributed nest have fewer statements, and no more of anything before.
static SmallVector<uint64_t> weigh(const Nest &nest) {
  uint64_t parallel = 0, results = 0, branches = 0, ops = 0;
  llvm::SmallDenseMap<Value, uint64_t> scratch;
  nest.root->walk([&](Operation *op) {
    parallel += isParallelLoop(op);
    results += hasLoop(op) ? op->getNumResults() : 0;
    if (Loop::of(op))
      for (Operation *at = op; at != nest.root.op(); at = at->getParentOp())
        branches += isBranch(at);
    ElementAccess access = ElementAccess::of(op);
    Value buffer = access                ? access.memref()
                   : op->getNumResults() ? op->getResult(0)
                                         : Value();
    if (buffer && nest.root.defines(buffer) && isScratch(buffer))
      scratch[buffer] = 2;
    else if (access && isCell(buffer))
      scratch[buffer] = 1;
  });
  // To expand a scratch buffer adds index arithmetic, so that counts later.
  std::array<uint64_t, 2> crossing{};
  std::array<DenseMap<Operation *, uint64_t>, 2> sizes;
  for (Block *level : nest.levels)
    for (Operation &op : level->without_terminator()) {
      ++ops;
      if (!hasLoop(&op) && !crossingUsesOf(&op).empty() &&
          !isScratch(op.getResult(0)))
        for (bool all : {false, true})
          crossing[all] = llvm::SaturatingAdd(
              crossing[all], treeSize(&op, nest.root, all, sizes[all]));
    }
  return {parallel,
          !nest.isPerfect(),
          results,
          branches,
          crossing[false],
          llvm::sum_of(llvm::make_second_range(scratch), uint64_t{0}),
          crossing[true],
          countStatements(nest.root.op()),
          ops};
}

/// Sorted from the heaviest nest down, the weights compare as multisets do: a
/// nest may be replaced by any number of lighter ones.
static SmallVector<uint64_t> weighNests(Operation *root, Workspace &workspace) {
  std::vector<SmallVector<uint64_t>> weights;
  root->walk([&](Operation *op) {
    if (isOutermostLoop(op, workspace))
      weights.push_back(weigh(Nest(Loop::of(op))));
  });
  llvm::sort(weights, std::greater<>());
  SmallVector<uint64_t> counts;
  for (const SmallVector<uint64_t> &weight : weights)
    llvm::append_range(counts, weight);
  return counts;
}

static void registerNestStep(Registry &registry, const char *name,
                             NestStep *step, const char *summary) {
  addLoopRule(registry, Rule{name, summary, Loop::opNames(),
                             [step](Operation *op, RewriterBase &rewriter,
                                    Workspace &workspace) {
                               if (!isOutermostLoop(op, workspace))
                                 return RuleResult::noMatch();
                               Nest nest(Loop::of(op));
                               return nest.isPerfect()
                                          ? RuleResult::noMatch()
                                          : step(nest, rewriter, workspace);
                             }});
}

void registerNests(Registry &registry) {
  std::vector<std::string> anyLoop = Loop::opNames(),
                           parallel = {"affine.parallel", "scf.parallel",
                                       "scf.forall"};
  anyLoop.emplace_back("scf.while");
  registry.add(Predicate{
      .name = "perfectly-nested",
      .summary = "A loop that holds a loop holds nothing else, bar the "
                 "index arithmetic of the inner bounds",
      .roots = anyLoop,
      .check = findImperfection,
      .sight = Predicate::Loops});
  registry.add(Predicate{
      .name = "parallel-loops-outside",
      .summary = "No sequential loop holds a parallel one",
      .roots = parallel,
      .check = [](Operation *op,
                  Workspace &workspace) -> std::optional<Finding> {
        if (!isInnerParallelLoop(op, workspace))
          return std::nullopt;
        return Finding::error(op->getLoc(),
                              "this parallel loop is inside a sequential one");
      },
      .sight = Predicate::Loops});
  addLoopRule(registry,
              Rule{"sequentialize", "Runs a parallel loop in index order",
                   parallel,
                   [](Operation *op, RewriterBase &rewriter, Workspace &) {
                     return sequentialize(rewriter, Loop::of(op));
                   }});
  addLoopRule(
      registry,
      Rule{"sequentialize-inner",
           "Runs a parallel loop inside a sequential one in index order",
           parallel,
           [](Operation *op, RewriterBase &rewriter, Workspace &workspace) {
             return isInnerParallelLoop(op, workspace)
                        ? sequentialize(rewriter, Loop::of(op))
                        : RuleResult::noMatch();
           }});

  registerNestStep(
      registry, "hoist-from-nest", hoistStrays,
      "Moves an invariant op from between loops to before the nest");
  registerNestStep(registry, "distribute-nest", distributeNest,
                   "Splits a nest between statements in different loops that "
                   "share no dependence cycle");
  registerNestStep(registry, "carry-in-memory", demoteResults,
                   "Keeps a loop's carried values in memory: where they are "
                   "stored in the end, or else in new cells");
  registerNestStep(registry, "sink-value", sinkValues,
                   "Recomputes a pure op, or a load that nothing overwrites, "
                   "where its value is used");
  registerNestStep(registry, "expand-scalar", expandScalars,
                   "Gives each trip its own copy of a scratch buffer, where "
                   "that breaks a dependence cycle");
  registerNestStep(registry, "spill-value", spillValues,
                   "Passes a value that cannot be recomputed through a cell");
  registerNestStep(registry, "hoist-scratch", hoistAllocations,
                   "Allocates a scratch buffer before the nest");
  registerNestStep(registry, "sink-condition", sinkCondition,
                   "Moves an 'if' from around an inner loop into its body");
  registerNestStep(registry, "sink-under-guard", sinkUnderGuard,
                   "Runs the code around an inner loop on its first and last "
                   "trips");
  registerNestStep(registry, "sequentialize-host", sequentializeInnermost,
                   "Runs an inner parallel loop in index order, so that code "
                   "can be sunk into it");
  registry.add(Measure{
      "nest-weights",
      "As a multiset over the nests: parallel loops, imperfection, carried "
      "values, branches around loops, values that cross a loop, scratch "
      "buffers, statements, and ops between loops",
      weighNests});
}

} // namespace nform
