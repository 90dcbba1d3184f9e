#include "verify/model/Algebra.h"
#include "verify/model/Carried.h"
#include "verify/semantics/Reduction.h"
#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

static void translateFor(Builder &b, scf::ForOp op) {
  Builder::Range range{b.scalar(op.getLowerBound()),
                       b.scalar(op.getUpperBound()), b.scalar(op.getStep()),
                       op.getUnsignedCmp()};
  b.bind(op.getResults(),
         translateLoop(b, range, *op.getBody(), op.getInitArgs()));
}

static void translateIf(Builder &b, scf::IfOp op) {
  b.bind(op.getResults(), b.branch(
                              b.scalar(op.getCondition()),
                              [&] { return b.translate(*op.thenBlock()); },
                              [&] {
                                return op.elseBlock()
                                           ? b.translate(*op.elseBlock())
                                           : Bindings();
                              }));
}

static Bindings translateCases(Builder &b, scf::IndexSwitchOp op,
                               unsigned first) {
  if (first == op.getNumCases())
    return b.translate(op.getDefaultBlock());
  return b.branch(
      b.compare(arith::CmpIPredicate::eq, b.scalar(op.getArg()),
                b.index(op.getCases()[first])),
      [&] { return b.translate(op.getCaseBlock(first)); },
      [&] { return translateCases(b, op, first + 1); });
}

static void enterParallelLoops(Builder &b, LoopLikeOpInterface op) {
  SmallVector<OpFoldResult> lowers = *op.getLoopLowerBounds(),
                            uppers = *op.getLoopUpperBounds(),
                            steps = *op.getLoopSteps();
  SmallVector<Builder::Range> ranges;
  for (auto [lower, upper, step] : llvm::zip(lowers, uppers, steps))
    ranges.push_back({b.scalar(lower), b.scalar(upper), b.scalar(step)});
  b.enterParallelLoops(ranges, *op.getLoopInductionVars());
}

/// The one commutative op that a reduction's region applies to its arguments.
static std::optional<ScalarOp> combinerIn(Region &region) {
  Block &block = region.front();
  Operation &op = block.front();
  if (block.getOperations().size() != 2 || op.getNumOperands() != 2 ||
      op.getNumResults() != 1 ||
      block.getTerminator()->getOperand(0) != op.getResult(0) ||
      !llvm::is_contained(op.getOperands(), block.getArgument(0)) ||
      !llvm::is_contained(op.getOperands(), block.getArgument(1)) ||
      !neutralElement(op.getName().getStringRef(), op.getResult(0).getType()))
    return std::nullopt;
  return ScalarOp::of(op.getResult(0));
}

static void translateParallel(Builder &b, scf::ParallelOp op) {
  auto reduce = cast<scf::ReduceOp>(op.getBody()->getTerminator());
  // Any other combiner runs in index order, which is one of BEFORE's choices.
  SmallVector<std::variant<ParallelReduction, Carried>> totals;
  for (auto [init, region] :
       llvm::zip(op.getInitVals(), reduce.getReductions())) {
    if (std::optional<ScalarOp> combiner = combinerIn(region))
      totals.emplace_back(ParallelReduction(b, *combiner, b.scalar(init)));
    else if (b.model.isOriginal())
      totals.emplace_back(Carried(b, b.get(init), init.getType(), false));
    else
      b.unsupported("a parallel reduction is not one commutative 'arith' op");
  }
  {
    Builder::Nest nest(b);
    enterParallelLoops(b, op);
    Bindings values = b.translate(*op.getBody());
    for (auto [total, value, region] :
         llvm::zip(totals, values, reduce.getReductions())) {
      if (auto *carried = std::get_if<Carried>(&total))
        carried->update(
            b.translate(region.front(), {carried->current(), value}).front());
      else
        std::get<ParallelReduction>(total).add(std::get<Shaped>(value).element);
    }
  }
  for (auto [result, total] : llvm::zip(op.getResults(), totals))
    std::visit([&, to = result](auto &sum) { b.bind(to, sum.result()); },
               total);
}

/// Records what an iteration reads of a shared output, to find its races.
static void recordSharedReads(Builder &b, BlockArgument shared, Array *cell) {
  for (OpOperand &use : shared.getUses()) {
    Operation *user = use.getOwner();
    // `checkedRead` has recorded the elements that a transfer reads.
    if (isa<tensor::DimOp>(user) ||
        (isa<vector::TransferReadOp>(user) && model::hasSemantics(user)) ||
        (isa<tensor::ParallelInsertSliceOp>(user) &&
         use.getOperandNumber() == 1))
      continue;
    Builder::Nest nest(b);
    Terms at(cell->sizes().size(), nullptr);
    if (auto extract = dyn_cast<tensor::ExtractSliceOp>(user);
        extract && user->getBlock() == shared.getOwner()) {
      Slice slice(b, extract, extract.getDroppedDims(), cell->sizes());
      at = slice.toWhole(b, b.enterLanes(slice.shape()));
    }
    b.record(Access::Read, cell, at);
  }
}

static void translateForall(Builder &b, scf::ForallOp op) {
  SmallVector<Array *> cells;
  for (auto [init, shared] :
       llvm::zip(op.getOutputs(), op.getRegionOutArgs())) {
    cells.push_back(
        b.allocate(Array::SharedCell, "a shared output", b.shaped(init)));
    b.bind(shared, b.get(init));
    b.sharedOutputs[shared] = cells.back();
  }
  {
    Builder::Nest nest(b);
    enterParallelLoops(b, op);
    bool runsBlocks =
        !b.model.isForFacts() && op.getMapping() &&
        llvm::any_of(*op.getMapping(), llvm::IsaPred<gpu::GPUBlockMappingAttr>);
    llvm::SaveAndRestore block(b.block, runsBlocks ? b.scope : b.block);
    b.translate(*op.getBody());
    for (auto [shared, cell] : llvm::zip(op.getRegionOutArgs(), cells))
      recordSharedReads(b, shared, cell);
    for (Operation &yielding : op.getTerminator().getYieldingOps()) {
      auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(yielding);
      if (!insert)
        b.unsupported("'" + yielding.getName().getStringRef() +
                      "' has no semantics");
      requireUnderstood(b, insert);
      Array *cell = cells[cast<BlockArgument>(insert.getDest()).getArgNumber() -
                          op.getRank()];
      Slice slice(b, insert, insert.getDroppedDims(), cell->sizes());
      Shaped part = b.shaped(insert.getSource());
      b.requireEqual(part.sizes, slice.shape(),
                     "a slice of another shape than its value");
      Builder::Nest lanes(b);
      Terms at = b.enterLanes(slice.shape());
      b.store(cell, slice.toWhole(b, at), b.read(part, at));
    }
  }
  for (auto [result, cell] : llvm::zip(op.getResults(), cells))
    b.bind(result, b.contents(cell));
}

void addScfSemantics(SemanticsTable &table) {
  table.add(translateFor);
  table.add(translateIf);
  table.add(translateParallel);
  table.add(translateForall);
  table.reads<scf::ForOp>({"unsignedCmp"});
  table.reads<scf::ForallOp>(
      {"staticLowerBound", "staticUpperBound", "staticStep", "mapping"});
  table.reads<tensor::ParallelInsertSliceOp>(
      {"static_offsets", "static_sizes", "static_strides"});
  table.reads<scf::IndexSwitchOp>({"cases"});
  table.hints<scf::ExecuteRegionOp>({"no_inline"});
  table.add<scf::IndexSwitchOp>([](Builder &b, scf::IndexSwitchOp op) {
    if (!op.getNumCases())
      b.requireDefined(b.scalar(op.getArg()));
    b.bind(op.getResults(), translateCases(b, op, 0));
  });
  table.add<scf::ExecuteRegionOp>([](Builder &b, scf::ExecuteRegionOp op) {
    b.bind(op.getResults(), translateRegion(b, op.getRegion(), {}));
  });
}

} // namespace nform::model
