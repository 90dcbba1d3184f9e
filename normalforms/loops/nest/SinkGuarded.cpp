// The steps that move code into a loop, under a condition.
#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Hoist.h"
#include "normalforms/loops/Inequalities.h"
#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/Poison.h"
#include "normalforms/loops/nest/Nest.h"

namespace nform {

static SmallVector<Operation *> opsOf(Block *block) {
  return llvm::to_vector(llvm::make_pointer_range(block->without_terminator()));
}

static void moveToEnd(RewriterBase &rewriter, ArrayRef<Operation *> ops,
                      Block *block) {
  for (Operation *op : ops)
    rewriter.moveOpBefore(op, block->getTerminator());
}

/// Why the strays of `level` cannot be moved into or past its only loop.
static std::optional<Finding> whyStraysStay(Block *level, const Nest &nest,
                                            Workspace &workspace) {
  Operation *holder = loopHoldersOf(level).front();
  Loop loop = Loop::of(holder);
  if (!loop || holder->getNumResults() || !loop.hasSignedRange() ||
      !canLegalize(holder))
    return Finding::error(holder->getLoc(),
                          "code can be sunk only into a "
                          "signed counted loop with no results");
  SmallVector<Operation *> strays = straysOf(level);
  for (Operation *op : strays) {
    if (llvm::all_of(op->getUsers(), [&](Operation *user) {
          Operation *at = level->findAncestorOpInBlock(*user);
          return llvm::is_contained(strays, at) &&
                 at->isBeforeInBlock(holder) == op->isBeforeInBlock(holder);
        }))
      continue;
    auto finding = Finding::error(
        op->getLoc(), "the inner loop needs this value before it starts");
    std::optional<Finding> why;
    if (isInvariant(op, nest.root) &&
        !canHoist(op, nest.root, workspace, &why)) {
      finding.addNote(why->position, why->message);
      llvm::append_range(finding.notes, why->notes);
    }
    return finding;
  }
  return std::nullopt;
}

/// Why the range of the loop in `level` cannot be computed where it was not.
static std::optional<Finding> whyRangeStays(Block *level, const Nest &nest) {
  Loop loop = Loop::of(loopHoldersOf(level).front());
  if (mayHavePoisonRange(loop, nest.root))
    return Finding::error(loop->getLoc(),
                          "these bounds may be uninitialized or poison where "
                          "they are not reached now");
  Operation *partial = nullptr;
  for (Operation *op : rangeArithmetic(level))
    if (!isSafeToSpeculate(op))
      partial = op;
  for (unsigned dim = 0; dim < loop.rank(); ++dim)
    if (!loop.range(dim).isTotal())
      partial = loop.op();
  if (!partial)
    return std::nullopt;
  return Finding::error(partial->getLoc(),
                        "this step or divisor may be invalid where it is not "
                        "reached now");
}

/// Whether the levels form one chain, with no loops side by side.
static bool isChain(const Nest &nest) {
  for (auto [index, level] : llvm::enumerate(nest.levels))
    if (loopHoldersOf(level).size() != 1 ||
        (index && level->getParentOp()->getBlock() != nest.levels[index - 1]))
      return false;
  return true;
}

/// Builds a branch with the condition of the one around `level`, and returns
/// its block on the same side.
static Block *repeatBranch(RewriterBase &rewriter, Block *level) {
  Operation *branch = rewriter.cloneWithoutRegions(*level->getParentOp());
  OpBuilder::InsertionGuard guard(rewriter);
  Block *block = nullptr;
  for (Region &region : branch->getRegions().take_front(
           level->getParent()->getRegionNumber() + 1)) {
    block = rewriter.createBlock(&region);
    rewriter.clone(*level->getTerminator());
  }
  return block;
}

/// if c { A; for { B }; C }  =>  if c { A }; for { if c { B } }; if c { C }
RuleResult sinkCondition(const Nest &nest, RewriterBase &rewriter,
                         Workspace &workspace) {
  auto levels = llvm::reverse(nest.levels);
  auto found = llvm::find_if(
      levels, [](Block *level) { return isBranch(level->getParentOp()); });
  if (found == levels.end() || !isChain(nest) ||
      (*found)->getParentOp()->getNumResults())
    return RuleResult::noMatch();
  Block *level = *found;
  if (auto why = whyStraysStay(level, nest, workspace))
    return RuleResult::blocked(*why);
  if (auto why = whyRangeStays(level, nest))
    return RuleResult::blocked(*why);

  Operation *branch = level->getParentOp();
  Loop loop = Loop::of(loopHoldersOf(level).front());
  auto after = llvm::filter_to_vector(
      opsOf(level), [&](Operation *op) { return loop->isBeforeInBlock(op); });
  dropPoisonFlags(rewriter, loop.rangeOperands(), nest.root.op());
  for (Operation *op : rangeArithmetic(level))
    rewriter.moveOpBefore(op, branch);
  rewriter.moveOpAfter(loop.op(), branch);
  SmallVector<Operation *> body = opsOf(loop.body());
  rewriter.setInsertionPoint(loop.body()->getTerminator());
  moveToEnd(rewriter, body, repeatBranch(rewriter, level));
  if (!after.empty()) {
    rewriter.setInsertionPointAfter(loop.op());
    moveToEnd(rewriter, after, repeatBranch(rewriter, level));
  }
  if (llvm::all_of(branch->getRegions(), [](Region &region) {
        return region.empty() || opsOf(&region.front()).empty();
      }))
    rewriter.eraseOp(branch);
  return RuleResult::applied();
}

namespace {

/// Holds where all of the expressions are at least 0.
using Conjunction = SmallVector<IndexExpr>;

/// A loop that is made to run at least once, and the tests on its variable.
struct HostLoop {
  enum class Growth {
    /// It always has an iteration.
    None,
    /// Its count is never negative, so it can simply run once more.
    OneMoreIteration,
    /// Its end becomes at least one past its start.
    AtLeastOneIteration,
  };

  /// `known` holds around the loop, and gains what holds inside.
  HostLoop(Loop loop, LoopRange small, SmallVector<IndexExpr> &known)
      : body(loop.body()), range(std::move(small)) {
    LoopRange whole = expandWhileSmall(range, nullptr);
    auto countIsAtLeast = [&](int64_t least) {
      return llvm::all_of(whole.upper, [&](const IndexExpr &upper) {
        return llvm::all_of(whole.lower, [&](const IndexExpr &lower) {
          return impliesNonNegative(known, upper - lower - least);
        });
      });
    };
    growth = countIsAtLeast(1) ? Growth::None
             : range.step == 1 && countIsAtLeast(0)
                 ? Growth::OneMoreIteration
                 : Growth::AtLeastOneIteration;
    IndexExpr variable = loop.inductionVar();
    for (const IndexExpr &lower : range.lower)
      isNotFirst.push_back(variable - lower - 1);
    for (const IndexExpr &upper : range.upper) {
      isOriginal.push_back(upper - variable - 1);
      isNotLast.push_back(
          isOriginal.back() -
          (growth == Growth::OneMoreIteration ? 0 : range.step));
    }
    if (growth == Growth::AtLeastOneIteration)
      whole.upper.clear();
    for (IndexExpr &upper : whole.upper)
      upper = upper + (growth == Growth::OneMoreIteration);
    llvm::append_range(known, whole.constraintsOn(loop.inductionVar()));
  }

  Loop loop() const { return Loop::of(body->getParentOp()); }

  void grow(RewriterBase &rewriter) const {
    LoopRange grown = range;
    if (growth == Growth::OneMoreIteration)
      for (IndexExpr &upper : grown.upper)
        upper = upper + 1;
    if (growth == Growth::AtLeastOneIteration) {
      rewriter.setInsertionPoint(loop().op());
      auto emit = [&](const Bound &bound, Side side) {
        return emitBound(rewriter, loop()->getLoc(), bound, side,
                         loop().spelling());
      };
      Bound ends = range.upper;
      if (ends.size() > 1)
        ends = {emit(ends, Side::Upper)};
      for (const IndexExpr &lower : range.lower)
        ends.push_back(lower + 1);
      grown.upper = {emit(ends, Side::Lower)};
    }
    setRanges(rewriter, loop(), grown);
  }

  Block *body;
  LoopRange range;
  Growth growth;
  Conjunction isOriginal, isNotFirst, isNotLast;
};

} // namespace

/// Puts `ops` at the insertion point, to run where none of `tests` holds.
static void runUnless(RewriterBase &rewriter, ArrayRef<Operation *> ops,
                      ArrayRef<Conjunction> tests, LoopDialect spelling) {
  if (ops.empty())
    return;
  Block *block = nullptr;
  auto open = [&](ArrayRef<IndexExpr> conditions, bool inElse) {
    Operation *guard = createGuard(rewriter, ops.front()->getLoc(), spelling,
                                   conditions, inElse);
    block = &guard->getRegion(inElse).front();
    rewriter.setInsertionPointToStart(block);
  };
  Conjunction opposites;
  for (const Conjunction &test : tests)
    if (test.size() == 1)
      opposites.push_back(test.front() * -1 - 1);
    else
      open(test, true);
  if (!opposites.empty())
    open(opposites, false);
  moveToEnd(rewriter, ops, block);
}

/// What stood before a loop runs on its first iteration, and what stood after
/// on its last. A loop that may have no iterations gets one, on which its body
/// is skipped.
RuleResult sinkUnderGuard(const Nest &nest, RewriterBase &rewriter,
                          Workspace &workspace) {
  if (!isChain(nest) || llvm::any_of(nest.levels, [](Block *level) {
        return isBranch(level->getParentOp());
      }))
    return RuleResult::noMatch();
  ArrayRef<Block *> levels = ArrayRef(nest.levels).drop_while([](Block *level) {
    return straysOf(level).empty();
  });
  if (levels.empty())
    return RuleResult::noMatch();

  SmallVector<IndexExpr> known;
  for (Loop outer = Loop::of(levels.front()->getParentOp()); outer;
       outer = Loop::around(outer.op()))
    for (unsigned dim = 0; outer.hasSignedRange() && dim < outer.rank(); ++dim)
      if (Intervals intervals;
          auto small = clampRange(outer.range(dim).expand(nullptr), outer, dim,
                                  intervals))
        llvm::append_range(known,
                           small->constraintsOn(outer.inductionVar(dim)));
  std::vector<HostLoop> hosts;
  size_t firstGrown = levels.size();
  for (auto [index, level] : llvm::enumerate(levels)) {
    if (auto why = whyStraysStay(level, nest, workspace))
      return RuleResult::blocked(*why);
    if (auto why =
            firstGrown < index ? whyRangeStays(level, nest) : std::nullopt)
      return RuleResult::blocked(*why);
    Loop loop = Loop::of(loopHoldersOf(level).front());
    if (loop.isParallel())
      return RuleResult::blocked(Finding::error(
          loop->getLoc(), "a parallel loop has no first or last trip"));
    Intervals intervals;
    std::optional<LoopRange> small =
        clampRange(loop.range().expand(nest.root.op()), loop, 0, intervals);
    if (!small)
      return RuleResult::blocked(Finding::error(
          loop->getLoc(),
          "no code can be sunk into this loop: " + unlimitedCounter));
    if (hosts.emplace_back(loop, *small, known).growth !=
        HostLoop::Growth::None)
      firstGrown = std::min(firstGrown, index);
  }
  for (const HostLoop &host :
       llvm::drop_begin(hosts, std::min(firstGrown + 1, hosts.size())))
    dropPoisonFlags(rewriter, host.range, host.loop(), nest.root);

  // The ranges change last, as that may respell the ops that are moved here.
  Block *innermost = hosts.back().body;
  LoopDialect spelling = hosts.back().loop().spelling();
  SmallVector<Conjunction, 2> isNotFirst, isNotLast;
  for (auto [level, host] : llvm::reverse(llvm::zip(levels, hosts))) {
    if (host.growth != HostLoop::Growth::None) {
      SmallVector<Operation *> body = opsOf(innermost);
      rewriter.setInsertionPoint(innermost->getTerminator());
      Operation *guard = createGuard(rewriter, host.loop()->getLoc(), spelling,
                                     host.isOriginal);
      moveToEnd(rewriter, body, &guard->getRegion(0).front());
    }
    isNotFirst.push_back(host.isNotFirst);
    isNotLast.push_back(host.isNotLast);
    SmallVector<Operation *> before, after;
    for (Operation *op : straysOf(level))
      (op->isBeforeInBlock(host.loop().op()) ? before : after).push_back(op);
    rewriter.setInsertionPointToStart(innermost);
    runUnless(rewriter, before, isNotFirst, spelling);
    rewriter.setInsertionPoint(innermost->getTerminator());
    runUnless(rewriter, after, isNotLast, spelling);
  }
  SmallVector<Value> unneeded;
  for (const HostLoop &host : ArrayRef(hosts).drop_front(firstGrown)) {
    llvm::append_range(unneeded, host.loop().rangeOperands());
    host.grow(rewriter);
  }
  eraseDeadProducers(rewriter, unneeded);
  // An outer level may hold what only the old bounds were made of.
  SmallVector<Block *> band(ArrayRef(nest.levels).drop_back(levels.size() - 1));
  for (const HostLoop &host : hosts)
    band.push_back(host.loop().body());
  tidyBand(rewriter, band);
  return RuleResult::applied();
}

} // namespace nform
