#include "normalforms/loops/Guard.h"

#include "normalforms/loops/Clamp.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

static void putUnderCondition(RewriterBase &rewriter, Operation *op,
                              Value condition, ValueRange otherwise) {
  Location loc = op->getLoc();
  loc.getContext()->getOrLoadDialect<scf::SCFDialect>();
  auto yielding = [&](ValueRange values) {
    return [=](OpBuilder &builder, Location at) {
      scf::YieldOp::create(builder, at, values);
    };
  };
  auto guard = scf::IfOp::create(
      rewriter, loc, condition, yielding(op->getResults()),
      op->getNumResults()
          ? function_ref<void(OpBuilder &, Location)>(yielding(otherwise))
          : nullptr);
  rewriter.replaceOpUsesWithIf(op, guard.getResults(), [&](OpOperand &use) {
    return use.getOwner() != guard.thenYield();
  });
  rewriter.moveOpBefore(op, guard.thenYield());
}

void putUnderGuard(RewriterBase &rewriter, Operation *op, LoopDialect spelling,
                   ArrayRef<IndexExpr> conditions, ValueRange otherwise) {
  Location loc = op->getLoc();
  rewriter.setInsertionPoint(op);
  if (op->getNumResults())
    return putUnderCondition(
        rewriter, op, emitCondition(rewriter, loc, conditions), otherwise);
  Operation *guard = createGuard(rewriter, loc, spelling, conditions);
  rewriter.moveOpBefore(op, guard->getRegion(0).front().getTerminator());
}

void guardAgainstZeroTrip(RewriterBase &rewriter, Loop loop) {
  LoopRange range = loop.range();
  if (Intervals intervals; isSmall(range, intervals)) {
    SmallVector<IndexExpr> conditions;
    for (const IndexExpr &lower : range.lower)
      for (const IndexExpr &upper : range.upper)
        conditions.push_back(upper - lower - 1);
    return putUnderGuard(rewriter, loop.op(), loop.spelling(), conditions,
                         loop.inits());
  }
  Location loc = loop->getLoc();
  rewriter.setInsertionPoint(loop.op());
  Value lower =
      emitBound(rewriter, loc, range.lower, Side::Lower, loop.spelling());
  Value upper =
      emitBound(rewriter, loc, range.upper, Side::Upper, loop.spelling());
  putUnderCondition(rewriter, loop.op(),
                    arith::CmpIOp::create(
                        rewriter, loc, arith::CmpIPredicate::slt, lower, upper),
                    loop.inits());
}

} // namespace nform
