#include "schedule/loops/Structured.h"

namespace nform {

static bool isSumOfDimensions(AffineExpr subscript) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(subscript);
  if (!binary)
    return isa<AffineDimExpr>(subscript) || subscript == 0;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return isSumOfDimensions(binary.getLHS()) &&
         (binary.getKind() == AffineExprKind::Add
              ? isSumOfDimensions(binary.getRHS())
              : binary.getKind() == AffineExprKind::Mul && factor &&
                    factor.getValue() > 0);
}

bool hasTileableSubscripts(linalg::LinalgOp op) {
  return llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
    return llvm::all_of(map.getResults(), isSumOfDimensions);
  });
}

Operation *findUpdateWithoutInput(linalg::LinalgOp op) {
  if (!op.getNumReductionLoops())
    return nullptr;
  DenseSet<Value> fed;
  auto isFed = [&](Operation *inner) {
    return llvm::any_of(inner->getOperands(),
                        [&](Value value) { return fed.contains(value); });
  };
  for (OpOperand *input : op.getDpsInputOperands())
    if (!op.isScalar(input))
      fed.insert(op.getMatchingBlockArgument(input));
  for (Operation &inner : *op.getBlock())
    if (isFed(&inner))
      fed.insert_range(inner.getResults());
  for (BlockArgument total : op.getRegionOutputArgs())
    for (Operation *update : total.getUsers())
      if (!isFed(update))
        return update;
  return nullptr;
}

} // namespace nform
