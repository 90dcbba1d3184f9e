#include "normalforms/Validation.h"

#include "rewrite/Driver.h"
#include "support/IndexWidth.h"

namespace nform {

Budget validationBudget(Budget given, uint64_t steps) {
  given.steps = steps;
  return given;
}

void stopIfExhausted(const Budget &budget, Operation *op) {
  if (budget.exhausted())
    throw Stopped(
        StopReason::OutOfBudget,
        Finding::error(op->getLoc(),
                       "out of time or memory while proving a rewrite"));
}

static bool worksOnIndex(Operation *op, unsigned depth) {
  auto isIndex = [](Value value) {
    return getElementTypeOrSelf(value).isIndex();
  };
  return llvm::any_of(op->getResults(), isIndex) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           Operation *producer = depth ? operand.getDefiningOp() : nullptr;
           return isIndex(operand) ||
                  (producer && worksOnIndex(producer, depth - 1));
         });
}

bool dependsOnIndexWidth(Operation *op, unsigned depth) {
  return !hasStandardIndex(op) && worksOnIndex(op, depth);
}

} // namespace nform
