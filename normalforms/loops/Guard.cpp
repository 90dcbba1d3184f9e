#include "normalforms/loops/Guard.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

void putUnderGuard(RewriterBase &rewriter, Operation *op, Spelling spelling,
                   ArrayRef<IndexExpr> conditions, ValueRange otherwise) {
  Location loc = op->getLoc();
  rewriter.setInsertionPoint(op);
  if (op->getNumResults() == 0) {
    Operation *guard = createGuard(rewriter, loc, spelling, conditions);
    rewriter.moveOpBefore(op, guard->getRegion(0).front().getTerminator());
    return;
  }
  loc.getContext()->getOrLoadDialect<scf::SCFDialect>();
  auto yielding = [&](ValueRange values) {
    return [=](OpBuilder &builder, Location at) {
      scf::YieldOp::create(builder, at, values);
    };
  };
  auto guard =
      scf::IfOp::create(rewriter, loc, emitCondition(rewriter, loc, conditions),
                        yielding(op->getResults()), yielding(otherwise));
  rewriter.replaceOpUsesWithIf(op, guard.getResults(), [&](OpOperand &use) {
    return use.getOwner() != guard.thenYield();
  });
  rewriter.moveOpBefore(op, guard.thenYield());
}

} // namespace nform
