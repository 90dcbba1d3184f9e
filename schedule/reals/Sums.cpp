// What the rewrites for real numbers look for, and build with.

#include "schedule/reals/RealTransforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace nform {

linalg::LinalgOp plainProducer(Value value) {
  auto op = value.getDefiningOp<linalg::LinalgOp>();
  bool isPlain = op && op.hasPureTensorSemantics() && !op.hasDynamicShape() &&
                 op->getNumResults() == 1 && isMemoryEffectFree(op) &&
                 op.hasOnlyProjectedPermutations() &&
                 !llvm::is_contained(op.getStaticLoopRanges(), 0);
  return isPlain ? op : nullptr;
}

Operation *lastOf(linalg::LinalgOp op) {
  return op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
}

bool isFilledWith(Value tensor, function_ref<bool(const APFloat &)> test) {
  if (linalg::LinalgOp fill = plainProducer(tensor);
      fill && !fill.getNumReductionLoops()) {
    tensor = fill.getBlock()->getTerminator()->getOperand(0);
    if (auto argument = dyn_cast<BlockArgument>(tensor);
        argument && argument.getOwner() == fill.getBlock())
      tensor = fill.getMatchingOpOperand(argument)->get();
  }
  APFloat number(0.0);
  return matchPattern(tensor, m_ConstantFloat(&number)) && test(number);
}

static Value unwidened(Value value) {
  auto cast = value.getDefiningOp<arith::ExtFOp>();
  return cast ? cast.getIn() : value;
}

bool isSumOfProducts(Operation *candidate) {
  linalg::LinalgOp op = candidate->getNumResults() == 1
                            ? plainProducer(candidate->getResult(0))
                            : nullptr;
  if (!op || !op.getNumReductionLoops() ||
      !isFilledWith(op.getDpsInits()[0], std::mem_fn(&APFloat::isZero)))
    return false;
  Block *body = op.getBlock();
  Value total = body->getArguments().back();
  auto sum =
      body->getTerminator()->getOperand(0).getDefiningOp<arith::AddFOp>();
  if (!sum || !llvm::is_contained(sum->getOperands(), total))
    return false;
  Value term = unwidened(sum.getLhs() == total ? sum.getRhs() : sum.getLhs());
  SmallVector<Value> factors{term};
  if (auto product = term.getDefiningOp<arith::MulFOp>())
    factors = llvm::map_to_vector(product->getOperands(), unwidened);
  auto inputs = body->getArguments().drop_back();
  return std::is_permutation(factors.begin(), factors.end(), inputs.begin(),
                             inputs.end());
}

bool isKept(linalg::LinalgOp op, AffineExpr loop) {
  return op.getIndexingMapsArray().back().getResultPosition(loop) ||
         op.getStaticLoopRanges()[cast<AffineDimExpr>(loop).getPosition()] == 1;
}

Value mapElements(OpBuilder &b, Value like, ValueRange inputs,
                  ArrayRef<AffineMap> maps,
                  function_ref<Value(OpBuilder &, ValueRange)> body) {
  auto type = cast<RankedTensorType>(like.getType());
  Location loc = like.getLoc();
  auto all = llvm::to_vector(maps);
  all.push_back(b.getMultiDimIdentityMap(type.getRank()));
  Value empty = tensor::EmptyOp::create(b, loc, type, ValueRange());
  return linalg::GenericOp::create(
             b, loc, type, inputs, empty, all,
             SmallVector<utils::IteratorType>(type.getRank(),
                                              utils::IteratorType::parallel),
             [&](OpBuilder &inner, Location, ValueRange elements) {
               linalg::YieldOp::create(inner, loc,
                                       body(inner, elements.drop_back()));
             })
      .getResult(0);
}

void eraseIfDead(RewriterBase &rewriter, Operation *op) {
  SetVector<Operation *> pending;
  pending.insert(op);
  while (!pending.empty()) {
    Operation *next = pending.pop_back_val();
    if (!isOpTriviallyDead(next))
      continue;
    for (Value operand : next->getOperands())
      if (Operation *source = operand.getDefiningOp())
        pending.insert(source);
    rewriter.eraseOp(next);
  }
}

} // namespace nform
