#include "normalforms/loops/Access.h"
#include "normalforms/loops/Buffers.h"
#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Hoist.h"
#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/forms/Forms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

/// Whether `value` is an `index` variable, argument, or size of an argument.
static bool isPlainIndex(Value value) {
  if (auto size = value.getDefiningOp<memref::DimOp>())
    return size.getConstantIndex() && isa<BlockArgument>(size.getSource()) &&
           isa<FunctionOpInterface>(
               size.getSource().getParentBlock()->getParentOp());
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !value.getType().isIndex() ||
      !argument.getOwner()->isEntryBlock())
    return false;
  Operation *owner = argument.getOwner()->getParentOp();
  Loop loop = Loop::of(owner);
  return loop ? argument.getArgNumber() < loop.rank()
              : isa<FunctionOpInterface>(owner);
}

static bool arePlainlyAffine(ArrayRef<IndexExpr> exprs) {
  return llvm::all_of(exprs, [](const IndexExpr &expr) {
    IndexExpr expanded = expr.expand(nullptr);
    return llvm::all_of(expanded.terms(), [](const IndexExpr::Term &term) {
      return term.atom.value && isPlainIndex(term.atom.value);
    });
  });
}

/// Any other memref may be a view: the model takes what an op that it does not
/// know gives, such as `memref.realloc`, for one.
static bool isWholeBuffer(Value memref) {
  return isFunctionArgument(memref) ||
         isa_and_present<memref::AllocOp, memref::AllocaOp,
                         memref::GetGlobalOp>(memref.getDefiningOp());
}

/// Recognizes the common cases without building the polyhedral model.
static bool isPlainlyAffine(Operation *op) {
  if (ElementAccess access = ElementAccess::of(op))
    return isWholeBuffer(access.memref()) &&
           arePlainlyAffine(access.subscripts());
  if (Loop loop = Loop::of(op))
    return loop.hasSignedRange() &&
           llvm::all_of(llvm::seq(loop.rank()), [&](unsigned dim) {
             LoopRange range = loop.range(dim);
             return range.step.asConstant().value_or(0) > 0 &&
                    arePlainlyAffine(range.lower) &&
                    arePlainlyAffine(range.upper);
           });
  if (isBranch(op)) {
    auto conditions = conditionsOf(op);
    return conditions && arePlainlyAffine(*conditions);
  }
  // Other ops have no bound, condition or subscript, unless they take a shape.
  return op->hasTrait<OpTrait::IsIsolatedFromAbove>() ||
         isa<memref::DimOp, memref::DeallocOp>(op) ||
         (!op->getNumRegions() && op->getNumSuccessors() < 2 &&
          llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>));
}

static std::optional<Finding> findNonAffine(Operation *op,
                                            Workspace &workspace) {
  if (isPlainlyAffine(op))
    return std::nullopt;
  return workspace.get<FactsCache>().of(op).whyNotAffine(op);
}

/// The loaded and carried values from which a non-affine op's bounds, condition
/// or subscripts are computed. Empty for an affine op.
static SmallVector<Value> findOpaqueSources(Operation *op,
                                            Workspace &workspace) {
  SmallVector<Value> sources;
  if (!findNonAffine(op, workspace))
    return sources;
  ElementAccess access = ElementAccess::of(op);
  SetVector<Value> seen;
  seen.insert_range(Loop::of(op)
                        ? Loop::of(op).rangeOperands()
                        : SmallVector<Value>(op->getOperands().drop_front(
                              access && access.isStore())));
  for (size_t next = 0; next < seen.size(); ++next) {
    Value value = seen[next];
    Operation *source = value.getDefiningOp();
    if (source && !source->getNumRegions() && isMemoryEffectFree(source))
      seen.insert_range(source->getOperands());
    else if (value.getType().isIntOrIndex())
      sources.push_back(value);
  }
  return sources;
}

static RuleResult forwardStoredIndex(Operation *op, RewriterBase &rewriter,
                                     Workspace &workspace) {
  for (Value value : findOpaqueSources(op, workspace)) {
    ElementAccess load = ElementAccess::of(value.getDefiningOp());
    if (!load || !isCell(load.memref()))
      continue;
    if (Operation *store = findOnlyStoreSeenBy(load.op())) {
      Operation *scope = load->getParentOfType<FunctionOpInterface>();
      rewriter.replaceOp(load.op(), ElementAccess::of(store).value());
      if (scope)
        legalizeAffine(rewriter, scope);
      return RuleResult::applied();
    }
  }
  return RuleResult::noMatch();
}

static RuleResult hoistLoadedIndex(Operation *op, RewriterBase &rewriter,
                                   Workspace &workspace) {
  RuleResult result = RuleResult::noMatch();
  for (Value value : findOpaqueSources(op, workspace)) {
    Operation *load = value.getDefiningOp();
    Loop loop = load ? Loop::around(load) : Loop();
    if (!loop || !workspace.inScope(loop.op()))
      continue;
    // The arithmetic of its subscripts goes first.
    SetVector<Operation *> slice;
    slice.insert(load);
    for (size_t next = 0; next < slice.size(); ++next)
      for (Value operand : slice[next]->getOperands())
        if (operand.getDefiningOp() && loop.defines(operand))
          slice.insert(operand.getDefiningOp());
    SmallVector<Operation *> ops(llvm::reverse(slice));
    if (hoistFrom(rewriter, loop, ops, workspace))
      return RuleResult::applied();
    if (isInvariant(load, loop))
      canHoist(load, loop, workspace, &result.obstruction);
  }
  return result;
}

/// A local variable that only a loop's own body reads and writes becomes a
/// value that the loop carries, as the `k` of `a[k++]`.
static RuleResult carryStoredIndex(Operation *op, RewriterBase &rewriter,
                                   Workspace &workspace) {
  for (Value value : findOpaqueSources(op, workspace)) {
    ElementAccess load = ElementAccess::of(value.getDefiningOp());
    Loop loop = Loop::of(load ? load->getParentOp() : nullptr);
    if (!loop || loop.isParallel() || !workspace.inScope(loop.op()) ||
        !isCell(load.memref()) || loop.defines(load.memref()))
      continue;
    Value cell = load.memref();
    // Other iterations of a parallel loop must not see the new load and store.
    Loop outer = Loop::around(loop.op());
    while (outer && !outer.isParallel())
      outer = Loop::around(outer.op());
    if (outer && !outer.defines(cell))
      continue;
    auto users = llvm::filter_to_vector(cell.getUsers(), [&](Operation *user) {
      return loop->isAncestor(user);
    });
    if (!llvm::all_of(users,
                      [&](Operation *user) {
                        return user->getBlock() == loop.body() &&
                               ElementAccess::of(user);
                      }) ||
        llvm::none_of(users, [](Operation *user) {
          return ElementAccess::of(user).isStore();
        }))
      continue;
    llvm::sort(users, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });

    Location loc = value.getLoc();
    LoopDialect spelling = load.spelling();
    SmallVector<IndexExpr> zeros(load.subscripts().size());
    rewriter.setInsertionPoint(loop.op());
    Value first = createLoad(rewriter, loc, spelling, cell, zeros);
    auto carry = [&](OpBuilder &, Location, ArrayRef<BlockArgument> added) {
      Value current = added.front();
      for (Operation *user : users) {
        if (ElementAccess access = ElementAccess::of(user); access.isStore())
          current = access.value();
        else
          rewriter.replaceAllUsesWith(access.value(), current);
      }
      return SmallVector<Value>{current};
    };
    Operation *carrying =
        *cast<LoopLikeOpInterface>(loop.op()).replaceWithAdditionalYields(
            rewriter, first, false, carry);
    for (Operation *user : users)
      rewriter.eraseOp(user);
    rewriter.setInsertionPointAfter(carrying);
    createStore(rewriter, loc, spelling, carrying->getResults().back(), cell,
                zeros);
    return RuleResult::applied();
  }
  return RuleResult::noMatch();
}

/// The constant that `next` adds to `value`, or 0.
static int64_t incrementOf(Value next, Value value) {
  Operation *op = next.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return 0;
  IndexExpr lhs = op->getOperand(0), rhs = op->getOperand(1);
  IndexExpr sum = isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
  return (sum - value).asConstant().value_or(0);
}

/// A value that grows by c on each iteration is its first value plus c times
/// the iteration number. Truncating that wraps as the additions did.
static RuleResult closeRecurrence(Operation *op, RewriterBase &rewriter,
                                  Workspace &workspace) {
  for (Value value : findOpaqueSources(op, workspace)) {
    Loop loop = Loop::of(value.getParentBlock()->getParentOp());
    if (!loop || loop.isParallel() || !loop.hasSignedRange() ||
        !llvm::is_contained(loop.carried(), value) ||
        !workspace.inScope(loop.op()) ||
        (!value.getType().isIndex() &&
         value.getType().getIntOrFloatBitWidth() > 64))
      continue;
    unsigned position = cast<BlockArgument>(value).getArgNumber() - 1;
    int64_t increment = incrementOf(loop.yielded()[position], value);
    // With a long step, the distance from the start may wrap.
    Intervals intervals;
    if (!increment || (!isSmall(intervals.of(loop.inductionVar())) &&
                       !(intervals.of(loop.range().step) * maxExtent).fits()))
      continue;
    Location loc = value.getLoc();
    LoopRange range = loop.range();
    rewriter.setInsertionPointToStart(loop.body());
    IndexExpr first = range.lower.front();
    if (range.lower.size() > 1)
      first =
          emitBound(rewriter, loc, range.lower, Side::Lower, loop.spelling());
    IndexExpr iteration =
        (IndexExpr(loop.inductionVar()) - first).floorDiv(range.step);
    IndexExpr sum = iteration * increment + loop.inits()[position];
    // A product in an affine map is lowered with `nsw`.
    bool mayWrap = !(Interval(increment) * maxExtent).fits();
    Value closed = emitIndex(rewriter, loc, sum,
                             mayWrap ? LoopDialect::Scf : loop.spelling());
    rewriter.replaceAllUsesWith(
        value, emitCast(rewriter, loc, closed, value.getType()));
    return RuleResult::applied();
  }
  return RuleResult::noMatch();
}

/// while (i < n) { ...; i += c }  =>  for i to n step c, if `i += c` cannot
/// wrap. The counter is carried as well, for its value after the loop.
static RuleResult countWhileLoop(Operation *op, RewriterBase &rewriter,
                                 Workspace &) {
  auto loop = cast<scf::WhileOp>(op);
  scf::ConditionOp condition = loop.getConditionOp();
  auto compare = condition.getCondition().getDefiningOp<arith::CmpIOp>();
  auto counter =
      dyn_cast_if_present<BlockArgument>(compare ? compare.getLhs() : Value());
  if (!counter || counter.getOwner() != loop.getBeforeBody() ||
      compare.getPredicate() != arith::CmpIPredicate::slt ||
      !llvm::hasNItems(*loop.getBeforeBody(), 2) ||
      compare->getBlock() != loop.getBeforeBody() ||
      compare.getRhs().getParentBlock() == loop.getBeforeBody() ||
      !llvm::equal(condition.getArgs(), loop.getBeforeArguments()))
    return RuleResult::noMatch();
  unsigned position = counter.getArgNumber();
  Value next = loop.getYieldOp().getOperand(position);
  int64_t step = incrementOf(next, loop.getAfterArguments()[position]);
  if (step < 1)
    return RuleResult::noMatch();
  Intervals intervals;
  Interval last = (intervals.of(compare.getRhs()) - 1)
                      .min(intervals.of(loop.getInits()[position]) +
                           Interval(step) * maxExtent);
  Type type = next.getType();
  if (step > 1 &&
      !Interval(0, last.most + step)
           .fits(type.isIndex() ? 64 : type.getIntOrFloatBitWidth()) &&
      !next.getDefiningOp<arith::ArithIntegerOverflowFlagsInterface>()
           .hasNoSignedWrap())
    return RuleResult::blocked(
        Finding::error(next.getLoc(), "the counter may wrap around its bound"));

  Value stride = arith::ConstantOp::create(
      rewriter, op->getLoc(), rewriter.getIntegerAttr(next.getType(), step));
  auto counted = scf::ForOp::create(
      rewriter, op->getLoc(), loop.getInits()[position], compare.getRhs(),
      stride, loop.getInits(), [](OpBuilder &, Location, Value, ValueRange) {});
  SmallVector<Value> arguments(counted.getRegionIterArgs());
  arguments[position] = counted.getInductionVar();
  rewriter.mergeBlocks(loop.getAfterBody(), counted.getBody(), arguments);
  rewriter.replaceOp(op, counted);
  return RuleResult::applied();
}

/// Computes both sides of a branch on data, and selects the results.
static RuleResult selectBranchResults(Operation *op, RewriterBase &rewriter,
                                      Workspace &workspace) {
  if (!findNonAffine(op, workspace))
    return RuleResult::noMatch();
  SmallVector<Operation *> ops;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps()) {
      if (isa<scf::YieldOp>(inner))
        continue;
      if (!isSafeToSpeculate(&inner))
        return RuleResult::blocked(Finding::error(
            inner.getLoc(), "this op may run only if its branch is taken"));
      ops.push_back(&inner);
    }
  auto branch = cast<scf::IfOp>(op);
  for (Operation *inner : ops)
    rewriter.moveOpBefore(inner, op);
  SmallVector<Value> results;
  for (unsigned position = 0; position < op->getNumResults(); ++position)
    results.push_back(
        arith::SelectOp::create(rewriter, op->getLoc(), branch.getCondition(),
                                branch.thenYield().getOperand(position),
                                branch.elseYield().getOperand(position)));
  rewriter.replaceOp(op, results);
  return RuleResult::applied();
}

static SmallVector<uint64_t> countOpaqueValues(Operation *root, Workspace &) {
  uint64_t whiles = 0, branches = 0, carried = 0, loads = 0, depths = 0;
  root->walk([&](Operation *op) {
    whiles += isa<scf::WhileOp>(op);
    branches += isBranch(op);
    if (Loop loop = Loop::of(op))
      carried += llvm::count_if(loop.carried(),
                                [](Value value) { return !value.use_empty(); });
    if (ElementAccess access = ElementAccess::of(op);
        access && !access.isStore())
      loads += 1 + loopDepth(op);
    depths += loopDepth(op);
  });
  return {whiles, branches, loads, carried, depths};
}

void registerAffine(Registry &registry) {
  registry.add(
      Predicate{.name = "quasi-affine",
                .summary = "Bounds, conditions and subscripts are quasi-affine",
                .check = findNonAffine,
                .sight = Predicate::Loops});
  addLoopRule(registry, Rule{"while-to-for",
                             "Makes a counted 'while' loop a 'for' loop",
                             {"scf.while"},
                             countWhileLoop});
  addLoopRule(registry,
              Rule{"forward-stored-index",
                   "Uses the integer that was stored in a local variable, "
                   "instead of loading it",
                   {},
                   forwardStoredIndex});
  addLoopRule(
      registry,
      Rule{"carry-stored-index",
           "Has a loop carry an integer that it kept in a local variable",
           {},
           carryStoredIndex});
  addLoopRule(registry,
              Rule{"close-recurrence",
                   "Computes a carried counter from the induction variable",
                   {},
                   closeRecurrence});
  addLoopRule(registry,
              Rule{"hoist-loaded-index",
                   "Loads an invariant bound or offset before the loops, where "
                   "it is a symbol",
                   {},
                   hoistLoadedIndex});
  addLoopRule(registry, Rule{"branch-to-select",
                             "Computes both sides of a harmless branch on data",
                             {"scf.if"},
                             selectBranchResults});
  registry.add(Measure{
      "opaque-values",
      "The 'while' loops; then the branches, the loads by their loop depths, "
      "the carried values in use, and the loop depths of all ops",
      countOpaqueValues});
}

} // namespace nform
