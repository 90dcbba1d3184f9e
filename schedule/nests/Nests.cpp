// Finding nests, telling their buffers apart, and copying their statements.

#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/Overlap.h"
#include "schedule/nests/Scop.h"
#include "support/Alias.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

bool hasHiddenConflict(const Scop &a, const Scop &b, ScopSpace &space) {
  auto writtenIn = [](const Scop &scop) {
    DenseMap<Value, bool> written;
    for (const ScopStatement &statement : scop.statements)
      for (const ScopAccess &each : statement.accesses)
        written[each.access.memref()] |= each.access.isStore();
    return written;
  };
  DenseMap<Value, bool> theirs = writtenIn(b);
  for (auto [x, writesX] : writtenIn(a))
    for (auto [y, writesY] : theirs)
      if ((writesX || writesY) &&
          (x == y ? mayOverlapItself(x)
                  : mayShareMemory(
                        x, y, space.options, [&](FunctionOpInterface function) {
                          return !function->getParentOp() ||
                                 space.referenced.mayInclude(function);
                        })))
        return true;
  return false;
}

bool isTooDeep(Operation *nest) {
  // A grouped convolution in three dimensions has 10 loops.
  constexpr unsigned most = 12;
  return nest
      ->walk([](Operation *op) {
        unsigned depth = 0;
        for (Loop loop = Loop::of(op); loop; loop = Loop::around(loop.op()))
          ++depth;
        return depth > most ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

void visitNests(Operation *root, function_ref<bool(Loop)> visit) {
  SmallVector<Loop> nests;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == root)
      return WalkResult::advance();
    if (op->hasAttr(scheduledAttrName) || op->hasAttr("mapping") ||
        isa<gpu::LaunchOp>(op))
      return WalkResult::skip();
    if (!Loop::of(op))
      return WalkResult::advance();
    if (!isTooDeep(op))
      nests.push_back(Loop::of(op));
    return WalkResult::skip();
  });
  for (Loop nest : nests)
    if (!visit(nest))
      visitNests(nest.op(), visit);
}

bool isForThreads(Operation *op) {
  return Loop::of(op) && Loop::of(op).isParallel() &&
         !op->hasAttr(lanesAttrName) && !op->hasAttr(serialAttrName);
}

bool isInParallelLoop(Operation *op) {
  Loop loop = Loop::around(op);
  return loop && (isForThreads(loop.op()) || isInParallelLoop(loop.op()));
}

StatementCopier::StatementCopier(OpBuilder &builder, Loop nest,
                                 ArrayRef<Value> counters,
                                 ArrayRef<Value> values)
    : builder(builder), nest(nest) {
  for (auto [counter, value] : llvm::zip(counters, values))
    if (value)
      copies.map(counter,
                 emitCast(builder, counter.getLoc(), value, counter.getType()));
}

Value StatementCopier::valueOf(Value original) {
  if (nest.defines(original) && !copies.contains(original))
    copy(original.getDefiningOp());
  return copies.lookupOrDefault(original);
}

/// Copies a loop or branch without results as an scf op, as the affine dialect
/// would not accept the new counters. Gives false for any other op.
bool StatementCopier::copyControl(Operation *op) {
  Loop loop = Loop::of(op);
  bool isPlainLoop = loop && !loop.isParallel() && loop.hasSignedRange();
  if (op->getNumResults() || (!isBranch(op) && !isPlainLoop))
    return false;
  // What is computed again in a region would not be there for later ops.
  for (Value used : valuesUsedBy(op))
    (void)valueOf(used);
  Location loc = op->getLoc();
  auto renamed = [&](Value leaf) { return IndexExpr(valueOf(leaf)); };
  Operation *made = nullptr;
  if (loop) {
    made = createLoop(builder, loc, LoopDialect::Scf,
                      loop.range().substitute(renamed))
               .op();
  } else if (isa<affine::AffineIfOp>(op)) {
    SmallVector<IndexExpr> rows = *conditionsOf(op);
    for (IndexExpr &row : rows)
      row = row.substitute(renamed);
    made = createGuard(builder, loc, LoopDialect::Scf, rows,
                       !op->getRegion(1).empty());
  } else {
    made = scf::IfOp::create(builder, loc, valueOf(op->getOperand(0)),
                             !op->getRegion(1).empty());
  }
  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] : llvm::zip(op->getRegions(), made->getRegions())) {
    if (from.empty())
      continue;
    builder.setInsertionPointToStart(&to.front());
    if (loop)
      copies.map(loop.inductionVar(), emitCast(builder, loc, to.getArgument(0),
                                               loop.inductionVar().getType()));
    for (Operation &inner : from.front().without_terminator())
      copy(&inner);
  }
  return true;
}

void StatementCopier::copy(Operation *op) {
  ElementAccess access = ElementAccess::of(op);
  if (copyControl(op))
    return;
  if (!access) {
    for (Value used : valuesUsedBy(op))
      (void)valueOf(used);
    builder.clone(*op, copies);
    return;
  }
  auto subscripts =
      llvm::map_to_vector(access.subscripts(), [&](const IndexExpr &at) {
        return at.expand(nest.op()).substitute(
            [&](Value leaf) { return IndexExpr(valueOf(leaf)); });
      });
  Value memref = valueOf(access.memref());
  if (access.isStore())
    createStore(builder, op->getLoc(), LoopDialect::Scf,
                valueOf(access.value()), memref, subscripts);
  else
    copies.map(access.value(),
               createLoad(builder, op->getLoc(), LoopDialect::Scf, memref,
                          subscripts));
}

} // namespace nform
