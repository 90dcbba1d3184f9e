#include "backends/compile/Rest.h"

#include "schedule/nests/NestTransforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <set>

namespace nform::backend {

/// The loops and linalg ops that are in no loop.
static SmallVector<Operation *> outermostWork(ModuleOp module) {
  SmallVector<Operation *> work;
  for (auto function : module.getOps<func::FuncOp>())
    function->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<LoopLikeOpInterface, linalg::LinalgOp>(op))
        return WalkResult::advance();
      work.push_back(op);
      return WalkResult::skip();
    });
  return work;
}

/// The same for two nests that differ only in what they use from outside.
static size_t shapeOf(Operation *nest) {
  DenseMap<Value, size_t> numbers;
  llvm::hash_code hash(0);
  nest->walk<WalkOrder::PreOrder>([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(
                  op, [&](Value used) { return numbers.lookup(used); },
                  OperationEquivalence::ignoreHashValue,
                  OperationEquivalence::IgnoreLocations));
    SmallVector<Value> defined = op->getResults();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(defined, block.getArguments());
    for (Value value : defined)
      numbers.try_emplace(value, numbers.size() + 1);
  });
  return hash;
}

/// Whether a loop holds a linalg op too large to be a tile for the registers or
/// the first cache. Its author has then left that op's schedule open.
static bool holdsLargeOp(Operation *loop) {
  constexpr double largestTile = 1 << 18;
  return loop
      ->walk([&](linalg::LinalgOp op) {
        double iterations = 1;
        for (int64_t size : op.getStaticLoopRanges())
          iterations *=
              ShapedType::isDynamic(size) ? 1 : static_cast<double>(size);
        return iterations > largestTile ? WalkResult::interrupt()
                                        : WalkResult::advance();
      })
      .wasInterrupted();
}

bool setScheduledApart(ModuleOp original, ModuleOp scheduled) {
  // A GPU's ops and LLVM's are past what the default schedule takes.
  if (scheduled
          .walk([](Operation *op) {
            return llvm::is_contained({"gpu", "llvm", "omp"},
                                      op->getName().getDialectNamespace())
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          })
          .wasInterrupted())
    return false;
  std::set<size_t> given;
  for (Operation *op : outermostWork(original))
    given.insert(shapeOf(op));
  SmallVector<Operation *> done;
  bool isWorkLeft = false;
  for (Operation *op : outermostWork(scheduled))
    if (isa<linalg::LinalgOp>(op) || given.contains(shapeOf(op)) ||
        holdsLargeOp(op))
      isWorkLeft |= !isa<linalg::FillOp>(op);
    else
      done.push_back(op);
  for (Operation *op : isWorkLeft ? ArrayRef(done) : ArrayRef<Operation *>())
    op->setAttr(scheduledAttrName, UnitAttr::get(op->getContext()));
  return isWorkLeft;
}

} // namespace nform::backend
