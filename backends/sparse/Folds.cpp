#include "backends/sparse/Folds.h"

#include "lowering/steps/Building.h"
#include "schedule/ScheduleState.h"
#include "support/InputError.h"
#include "verify/Verify.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace nform::backend {

/// A function with the arithmetic of `block`. Each value that comes from
/// elsewhere is an argument, unless it is a constant.
static OwningOpRef<ModuleOp> outlineArithmetic(Block &block) {
  Location loc = block.getParentOp()->getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto b = ImplicitLocOpBuilder::atBlockEnd(loc, module->getBody());
  auto function = func::FuncOp::create(b, "body", b.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  b.setInsertionPointToStart(body);
  auto isArithmetic = [&](Operation *op) {
    return op->getBlock() == &block && op->hasTrait<OpTrait::Elementwise>();
  };
  IRMapping copies;
  SmallVector<Value> results;
  for (Operation &op : block) {
    if (!isArithmetic(&op))
      continue;
    for (Value operand : op.getOperands()) {
      if (copies.contains(operand))
        continue;
      if (matchPattern(operand, m_Constant()))
        b.clone(*operand.getDefiningOp(), copies);
      else
        copies.map(operand, body->addArgument(operand.getType(), loc));
    }
    Operation *copy = b.clone(op, copies);
    if (!llvm::all_of(op.getUsers(), isArithmetic))
      llvm::append_range(results, copy->getResults());
  }
  func::ReturnOp::create(b, results);
  function.setType(b.getFunctionType(body->getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  return module;
}

void checkFolds(linalg::LinalgOp kernel, const Options &options) {
  kernel->walk([&](Block *block) {
    OwningOpRef<ModuleOp> before = outlineArithmetic(*block),
                          after = before->clone();
    (void)applyPatternsGreedily(*after, FrozenRewritePatternSet());
    // Only the ops that are left matter, and not where the constants stand.
    auto countOps = [](ModuleOp module) {
      int64_t count = 0;
      module.walk([&](Operation *op) {
        count += !op->hasTrait<OpTrait::ConstantLike>();
      });
      return count;
    };
    if (countOps(*before) == countOps(*after))
      return;
    Verdict verdict = verifyModules(*before, *after, options);
    if (verdict.isProved())
      return;
    Finding problem = Finding::error(
        kernel.getLoc(), "upstream's sparsifier would fold this op's body in a "
                         "way that is not proved to keep its result");
    addReasons(problem, verdict.findings());
    throw InputError(problem);
  });
}

} // namespace nform::backend
