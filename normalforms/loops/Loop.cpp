#include "normalforms/loops/Loop.h"

#include "normalforms/loops/Intervals.h"
#include "normalforms/loops/Legalize.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

using affine::AffineForOp;
using affine::AffineParallelOp;

LoopRange LoopRange::expand(Operation *scope) const {
  return {expandBound(lower, Side::Lower, scope),
          expandBound(upper, Side::Upper, scope), step.expand(scope)};
}

LoopRange LoopRange::substitute(function_ref<IndexExpr(Value)> replace) const {
  LoopRange range{lower, upper, step.substitute(replace)};
  for (IndexExpr &expr : llvm::concat<IndexExpr>(range.lower, range.upper))
    expr = expr.substitute(replace);
  return range;
}

bool LoopRange::anyLeaf(function_ref<bool(Value)> test) const {
  auto has = [&](const IndexExpr &expr) { return expr.anyLeaf(test); };
  return llvm::any_of(lower, has) || llvm::any_of(upper, has) || has(step);
}

bool LoopRange::isTotal() const {
  auto total = [](const IndexExpr &expr) { return expr.isTotal(); };
  return llvm::all_of(lower, total) && llvm::all_of(upper, total) &&
         step.asConstant().value_or(0) > 0;
}

SmallVector<IndexExpr> LoopRange::constraintsOn(Value variable) const {
  SmallVector<IndexExpr> constraints;
  for (const IndexExpr &bound : lower)
    constraints.push_back(IndexExpr(variable) - bound);
  for (const IndexExpr &bound : upper)
    constraints.push_back(bound - variable - 1);
  return constraints;
}

Loop Loop::of(Operation *op) {
  bool isLoop = isa_and_present<AffineForOp, scf::ForOp, AffineParallelOp,
                                scf::ParallelOp, scf::ForallOp>(op);
  return Loop(isLoop ? op : nullptr);
}

Loop Loop::around(Operation *op) {
  for (op = op->getParentOp();
       op && !op->hasTrait<OpTrait::IsIsolatedFromAbove>();
       op = op->getParentOp())
    if (Loop loop = of(op))
      return loop;
  return {};
}

std::vector<std::string> Loop::opNames() {
  return {"affine.for", "scf.for", "affine.parallel", "scf.parallel",
          "scf.forall"};
}

bool Loop::isParallel() const { return !isa<AffineForOp, scf::ForOp>(loop); }

LoopDialect Loop::spelling() const {
  return isa<AffineForOp, AffineParallelOp>(loop) ? LoopDialect::Affine
                                                  : LoopDialect::Scf;
}

bool Loop::hasSignedRange() const {
  auto counted = dyn_cast<scf::ForOp>(loop);
  if (!counted)
    return true;
  Type type = inductionVar().getType();
  return !counted.getUnsignedCmp() &&
         (type.isIndex() || type.getIntOrFloatBitWidth() <= 64);
}

unsigned Loop::rank() const {
  if (auto forall = dyn_cast<scf::ForallOp>(loop))
    return forall.getRank();
  return isParallel() ? body()->getNumArguments() : 1;
}

LoopRange Loop::range(unsigned dim) const {
  if (auto op = dyn_cast<AffineForOp>(loop))
    return {IndexExpr::of(op.getLowerBoundMap(), op.getLowerBoundOperands()),
            IndexExpr::of(op.getUpperBoundMap(), op.getUpperBoundOperands()),
            op.getStepAsInt()};
  if (auto op = dyn_cast<AffineParallelOp>(loop))
    return {
        IndexExpr::of(op.getLowerBoundMap(dim), op.getLowerBoundsOperands()),
        IndexExpr::of(op.getUpperBoundMap(dim), op.getUpperBoundsOperands()),
        op.getSteps()[dim]};
  auto op = cast<LoopLikeOpInterface>(loop);
  return {{IndexExpr::of((*op.getLoopLowerBounds())[dim])},
          {IndexExpr::of((*op.getLoopUpperBounds())[dim])},
          IndexExpr::of((*op.getLoopSteps())[dim])};
}

SmallVector<Value> Loop::rangeOperands() const {
  auto parallel = dyn_cast<scf::ParallelOp>(loop);
  return loop->getOperands().drop_back(parallel ? parallel.getInitVals().size()
                                                : carried().size());
}

static void yieldAffine(OpBuilder &builder, Location loc, Value,
                        ValueRange carried) {
  affine::AffineYieldOp::create(builder, loc, carried);
}
static void yieldScf(OpBuilder &builder, Location loc, Value,
                     ValueRange carried) {
  scf::YieldOp::create(builder, loc, carried);
}

static bool fitsAffineLoop(const LoopRange &range) {
  return range.step.asConstant().value_or(0) > 0 &&
         AffineForm::accepts(range.lower) && AffineForm::accepts(range.upper);
}

Loop createLoop(OpBuilder &builder, Location loc, LoopDialect spelling,
                const LoopRange &range, ValueRange inits) {
  if (spelling == LoopDialect::Affine && fitsAffineLoop(range)) {
    AffineForm lower = AffineForm::emit(builder, loc, range.lower);
    AffineForm upper = AffineForm::emit(builder, loc, range.upper);
    return Loop::of(AffineForOp::create(
        builder, loc, lower.operands, lower.map, upper.operands, upper.map,
        *range.step.asConstant(), inits, yieldAffine));
  }
  Value lower = emitBound(builder, loc, range.lower, Side::Lower, spelling);
  Value upper = emitBound(builder, loc, range.upper, Side::Upper, spelling);
  Value step = emitIndex(builder, loc, range.step, spelling);
  return Loop::of(
      scf::ForOp::create(builder, loc, lower, upper, step, inits, yieldScf));
}

Loop createLoopLike(OpBuilder &builder, Loop model, ValueRange inits) {
  Operation *copy;
  if (auto op = dyn_cast<AffineForOp>(model.op())) {
    copy = AffineForOp::create(
        builder, op.getLoc(), op.getLowerBoundOperands(), op.getLowerBoundMap(),
        op.getUpperBoundOperands(), op.getUpperBoundMap(), op.getStepAsInt(),
        inits, yieldAffine);
  } else {
    auto counted = cast<scf::ForOp>(model.op());
    copy =
        scf::ForOp::create(builder, counted.getLoc(), counted.getLowerBound(),
                           counted.getUpperBound(), counted.getStep(), inits,
                           yieldScf, counted.getUnsignedCmp());
  }
  copy->setDiscardableAttrs(model->getDiscardableAttrDictionary());
  return Loop::of(copy);
}

static void setAffineRanges(OpBuilder &builder, Loop loop,
                            ArrayRef<LoopRange> ranges) {
  SmallVector<IndexExpr> lowers, uppers;
  SmallVector<int32_t> lowerGroups, upperGroups;
  SmallVector<int64_t> steps;
  for (const LoopRange &range : ranges) {
    llvm::append_range(lowers, range.lower);
    llvm::append_range(uppers, range.upper);
    lowerGroups.push_back(range.lower.size());
    upperGroups.push_back(range.upper.size());
    steps.push_back(*range.step.asConstant());
  }
  AffineForm lower = AffineForm::emit(builder, loop->getLoc(), lowers);
  AffineForm upper = AffineForm::emit(builder, loop->getLoc(), uppers);
  if (auto op = dyn_cast<AffineForOp>(loop.op())) {
    op.setLowerBound(lower.operands, lower.map);
    op.setUpperBound(upper.operands, upper.map);
    op.setStep(steps.front());
    return;
  }
  auto op = cast<AffineParallelOp>(loop.op());
  op.setLowerBoundsMap(lower.map);
  op.setUpperBoundsMap(upper.map);
  op.setLowerBoundsGroupsAttr(builder.getI32TensorAttr(lowerGroups));
  op.setUpperBoundsGroupsAttr(builder.getI32TensorAttr(upperGroups));
  op.setSteps(steps);
  llvm::append_range(lower.operands, upper.operands);
  op->setOperands(lower.operands);
}

static void setScfRanges(OpBuilder &builder, Loop loop,
                         ArrayRef<LoopRange> ranges) {
  auto forall = dyn_cast<scf::ForallOp>(loop.op());
  SmallVector<Value> values[3];
  SmallVector<int64_t> constants[3];
  auto add = [&](unsigned part, const Bound &bound, Side side) {
    auto constant = bound.size() == 1 ? bound[0].asConstant() : std::nullopt;
    constants[part].push_back(constant.value_or(ShapedType::kDynamic));
    if (!forall || !constant)
      values[part].push_back(
          emitBound(builder, loop->getLoc(), bound, side, LoopDialect::Scf));
  };
  for (const LoopRange &range : ranges) {
    add(0, range.lower, Side::Lower);
    add(1, range.upper, Side::Upper);
    add(2, {range.step}, Side::Upper);
  }
  if (!forall) {
    auto all =
        llvm::to_vector(llvm::concat<Value>(values[0], values[1], values[2]));
    loop->setOperands(0, all.size(), all);
    return;
  }
  forall.getDynamicLowerBoundMutable().assign(values[0]);
  forall.getDynamicUpperBoundMutable().assign(values[1]);
  forall.getDynamicStepMutable().assign(values[2]);
  forall.setStaticLowerBound(constants[0]);
  forall.setStaticUpperBound(constants[1]);
  forall.setStaticStep(constants[2]);
}

/// Makes the counter an `index`, behind a cast to the type that it had.
static void widenCounter(RewriterBase &rewriter, Loop loop) {
  Value counter = loop.inductionVar();
  Type narrow = counter.getType();
  if (narrow.isIndex())
    return;
  counter.setType(rewriter.getIndexType());
  rewriter.setInsertionPointToStart(loop.body());
  Value cast = emitCast(rewriter, loop->getLoc(), counter, narrow);
  rewriter.replaceAllUsesExcept(counter, cast, cast.getDefiningOp());
  eraseDeadProducers(rewriter, cast);
}

Loop setRanges(RewriterBase &rewriter, Loop loop, ArrayRef<LoopRange> ranges) {
  if (loop.spelling() == LoopDialect::Affine &&
      !llvm::all_of(ranges, fitsAffineLoop))
    return lowerAffineLoop(rewriter, loop, ranges);
  rewriter.setInsertionPoint(loop.op());
  rewriter.modifyOpInPlace(loop.op(), [&] {
    if (loop.spelling() == LoopDialect::Affine)
      setAffineRanges(rewriter, loop, ranges);
    else
      setScfRanges(rewriter, loop, ranges);
  });
  if (!loop.isParallel())
    widenCounter(rewriter, loop);
  return loop;
}

/// Tests `expr >= 0`, with the negative terms moved to the right unless that
/// may make a side wrap.
static Value emitNonNegative(OpBuilder &builder, Location loc,
                             const IndexExpr &expr) {
  IndexExpr left;
  for (const auto &[atom, coefficient] : expr.terms())
    if (coefficient > 0)
      left = left + IndexExpr(atom) * coefficient;
  if (Intervals intervals;
      !intervals.of(left).fits() || !intervals.of(left - expr).fits())
    left = expr;
  Value lhs = emitIndex(builder, loc, left, LoopDialect::Scf);
  Value rhs = emitIndex(builder, loc, left - expr, LoopDialect::Scf);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::sge, lhs,
                               rhs);
}

Value emitCondition(OpBuilder &builder, Location loc,
                    ArrayRef<IndexExpr> conditions) {
  Value all;
  for (const IndexExpr &condition : conditions) {
    Value holds = emitNonNegative(builder, loc, condition);
    all = all ? arith::AndIOp::create(builder, loc, all, holds) : holds;
  }
  return all ? all : arith::ConstantIntOp::create(builder, loc, 1, 1);
}

Operation *createGuard(OpBuilder &builder, Location loc, LoopDialect spelling,
                       ArrayRef<IndexExpr> conditions, bool withElse) {
  if (spelling == LoopDialect::Scf || conditions.empty() ||
      !AffineForm::accepts(conditions))
    return scf::IfOp::create(builder, loc,
                             emitCondition(builder, loc, conditions), withElse);
  auto [map, operands] = AffineForm::emit(builder, loc, conditions);
  auto set =
      IntegerSet::get(map.getNumDims(), map.getNumSymbols(), map.getResults(),
                      SmallVector<bool>(conditions.size(), false));
  return affine::AffineIfOp::create(builder, loc, set, operands, withElse);
}

uint64_t loopDepth(Operation *op) {
  uint64_t depth = 0;
  for (Loop loop = Loop::around(op); loop; loop = Loop::around(loop.op()))
    ++depth;
  return depth;
}

bool isAnyLoop(Operation *op) { return Loop::of(op) || isa<scf::WhileOp>(op); }

bool hasLoop(Operation *op) {
  if (!op->getNumRegions())
    return false;
  auto visit = [](Operation *inner) {
    return isAnyLoop(inner) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk<WalkOrder::PreOrder>(visit).wasInterrupted();
}

static bool isIntegerArithmetic(Operation *op) {
  return !op->getNumRegions() && isMemoryEffectFree(op) &&
         llvm::all_of(op->getResultTypes(),
                      [](Type type) { return type.isIntOrIndex(); });
}

SmallVector<Operation *> rangeArithmetic(Block *block) {
  SmallVector<Value> pending;
  block->walk([&](Operation *op) {
    if (Loop loop = Loop::of(op))
      llvm::append_range(pending, loop.rangeOperands());
  });
  // `scf.forall` prints constant bounds in line, which leaves their ops unused.
  for (Operation &op : *block) {
    if (hasLoop(&op))
      break;
    if (isa<arith::ConstantIndexOp>(op) && op.use_empty())
      pending.push_back(op.getResult(0));
  }
  SmallPtrSet<Operation *, 16> seen;
  SmallVector<Operation *> ops;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (!op || !block->findAncestorOpInBlock(*op) || !isIntegerArithmetic(op) ||
        !seen.insert(op).second)
      continue;
    llvm::append_range(pending, op->getOperands());
    if (op->getBlock() == block)
      ops.push_back(op);
  }
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return ops;
}

Loop onlyInnerLoop(Loop outer) {
  Block *body = outer.body();
  Loop inner = Loop::of(body->getTerminator()->getPrevNode());
  if (!inner || inner.op() == &body->front())
    return inner;
  size_t expected = rangeArithmetic(body).size() + 2;
  return llvm::hasNItems(*body, expected) ? inner : Loop();
}

void tidyBand(RewriterBase &rewriter, ArrayRef<Block *> bodies) {
  Block *innermost = bodies.back();
  for (Block *body : llvm::reverse(bodies.drop_back())) {
    SmallVector<Operation *> needed = rangeArithmetic(body);
    auto ops =
        llvm::to_vector(llvm::make_pointer_range(body->without_terminator()));
    for (Operation *op : llvm::reverse(ops)) {
      if (Loop::of(op))
        continue;
      if (op->use_empty())
        rewriter.eraseOp(op);
      else if (!llvm::is_contained(needed, op) &&
               llvm::all_of(op->getUsers(), [&](Operation *user) {
                 return innermost->findAncestorOpInBlock(*user);
               }))
        rewriter.moveOpBefore(op, &innermost->front());
    }
  }
}

SmallVector<Block *> bodiesOfBand(Loop loop) {
  for (Loop outer = Loop::of(loop->getParentOp());
       outer && onlyInnerLoop(outer).op() == loop.op();
       outer = Loop::of(outer->getParentOp()))
    loop = outer;
  return llvm::map_to_vector(bandOf(loop), [](Loop one) { return one.body(); });
}

SmallVector<Loop> bandOf(Loop outer) {
  SmallVector<Loop> band;
  for (Loop loop = outer; loop; loop = onlyInnerLoop(loop))
    band.push_back(loop);
  return band;
}

} // namespace nform
