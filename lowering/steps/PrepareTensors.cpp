// Rewrites the tensor code that upstream's One-Shot Bufferize would get wrong,
// or handle poorly.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

namespace nform::steps {

static bool writesEveryElement(linalg::LinalgOp op, OpOperand &output) {
  AffineMap map = op.getMatchingIndexingMap(&output);
  if (!map.isProjectedPermutation())
    return false;
  for (auto [loop, size] : llvm::enumerate(op.getStaticLoopRanges()))
    if (!map.isFunctionOfDim(loop) && size <= 0)
      return false;
  return true;
}

/// Upstream takes an output that the body does not use for overwritten, and so
/// loses what a diagonal or a loop with no iterations leaves alone. A
/// placeholder use, a cast to nothing, makes it keep the old contents.
/// Workaround(bufferize-unwritten-elements)
static void keepUnwrittenElements(ModuleOp module) {
  for (linalg::LinalgOp op : collect<linalg::LinalgOp>(module))
    for (OpOperand &output : op.getDpsInitsMutable())
      if (!op.payloadUsesValueFromOperand(&output) &&
          !writesEveryElement(op, output) &&
          output.getOperandNumber() < op.getBlock()->getNumArguments()) {
        BuilderAt b(&op.getBlock()->front());
        UnrealizedConversionCastOp::create(
            b, TypeRange(), op.getMatchingBlockArgument(&output));
      }
}

/// It does the same to a tensor that a vector of its size is written to from
/// index 0, whatever the mask and the permutation. It does not see through a
/// sum. Workaround(bufferize-unwritten-lanes)
static void keepUnwrittenLanes(ModuleOp module) {
  for (auto write : collect<vector::TransferWriteOp>(module))
    if (write.getResult() && !write.getIndices().empty() &&
        (write.getMask() || !write.getPermutationMap().isIdentity())) {
      BuilderAt b(write);
      OpOperand &first = write.getIndicesMutable()[0];
      if (isZeroInteger(first.get()))
        first.set(arith::AddIOp::create(b, first.get(), first.get()));
    }
}

/// Upstream would copy the source to a slice that may start past the end, which
/// its own verifier rejects even where the slice is empty.
/// Workaround(bufferize-pad-of-nothing)
static void generatePadsOfNothing(ModuleOp module) {
  for (tensor::PadOp pad : collect<tensor::PadOp>(module)) {
    bool isEmpty = llvm::is_contained(pad.getSourceType().getShape(), 0);
    for (auto [low, size] :
         llvm::zip(pad.getMixedLowPad(), pad.getResultType().getShape()))
      isEmpty |= getConstantIntValue(low) == size;
    if (!isEmpty)
      continue;
    BuilderAt b(pad);
    ReifiedRankedShapedTypeDims shapes;
    if (failed(reifyResultShapes(b, pad, shapes)))
      continue;
    SmallVector<Value> sizes;
    for (auto [dim, size] : llvm::enumerate(shapes.front()))
      if (pad.getResultType().isDynamicDim(dim))
        sizes.push_back(getValueOrCreateConstantIndexOp(b, b.getLoc(), size));
    auto whole = tensor::GenerateOp::create(b, pad.getResultType(), sizes);
    whole.getBody().takeBody(pad.getRegion());
    replaceOp(pad, whole.getResult());
  }
}

/// Upstream's analysis does not see that a switch gives back the tensors that
/// it yields, and so writes to them in place. It does see that of an `scf.if`.
/// Workaround(bufferize-switch)
static void branchInPlaceOfSwitch(ModuleOp module) {
  for (scf::IndexSwitchOp choice : collect<scf::IndexSwitchOp>(module)) {
    TypeRange types = choice.getResultTypes();
    if (llvm::none_of(types, llvm::IsaPred<TensorType>))
      continue;
    BuilderAt b(choice);
    if (choice.getCases().empty()) {
      auto only = scf::ExecuteRegionOp::create(b, types);
      only.getRegion().takeBody(choice.getDefaultRegion());
      replaceOp(choice, only.getResults());
      continue;
    }
    scf::IfOp first, last;
    for (auto [label, region] :
         llvm::zip(choice.getCases(), choice.getCaseRegions())) {
      if (last)
        b.createBlock(&last.getElseRegion());
      Value isChosen =
          b.compare(arith::CmpIPredicate::eq, choice.getArg(), b.index(label));
      last = scf::IfOp::create(b, types, isChosen, /*addThenBlock=*/false,
                               /*addElseBlock=*/false);
      last.getThenRegion().takeBody(region);
      if (first)
        scf::YieldOp::create(b, last.getResults());
      else
        first = last;
    }
    last.getElseRegion().takeBody(choice.getDefaultRegion());
    replaceOp(choice, first.getResults());
  }
}

/// Where a slice drops only some of its dimensions of size 1, their strides can
/// make upstream give it a type that its verifier rejects. They mean nothing.
/// Workaround(bufferize-unit-strides)
static void resetIdleStrides(ModuleOp module) {
  auto reset = [](auto slice) {
    SmallVector<OpFoldResult> strides = slice.getMixedStrides();
    for (auto [size, stride] : llvm::zip(slice.getStaticSizes(), strides))
      if (size == 1)
        stride = Builder(slice).getIndexAttr(1);
    auto [fixed, dynamic] = decomposeMixedValues(strides);
    slice.setStaticStrides(fixed);
    slice.getStridesMutable().assign(dynamic);
  };
  module.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp,
              tensor::ParallelInsertSliceOp>(reset);
  });
}

/// The tensor of which `tensor` is a slice or another shape.
static Value wholeOf(Value tensor) {
  while (isa_and_present<tensor::ExtractSliceOp, tensor::CastOp,
                         tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// Upstream lets all iterations of a parallel loop overwrite one tensor from
/// outside it in place, if none reads what that held. Each needs its own.
/// Workaround(bufferize-parallel-overwrite)
static void privatizeOverwritten(ModuleOp module) {
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  for (auto op : collect<DestinationStyleOpInterface>(module)) {
    if (!isa<linalg::LinalgOp, tensor::InsertSliceOp, vector::TransferWriteOp>(
            *op))
      continue;
    Operation *loop = op->getParentOp();
    while (loop &&
           !isa<scf::ForallOp, scf::ParallelOp, affine::AffineParallelOp>(loop))
      loop = loop->getParentOp();
    for (OpOperand &output : op.getDpsInitsMutable()) {
      auto type = dyn_cast<RankedTensorType>(output.get().getType());
      if (!loop || !type || state.bufferizesToMemoryRead(output) ||
          loop->getRegion(0).isAncestor(
              wholeOf(output.get()).getParentRegion()))
        continue;
      BuilderAt b(op);
      output.set(bufferization::AllocTensorOp::create(
          b, type,
          tensor::createDynamicDimValues(b, b.getLoc(), output.get())));
    }
  }
}

/// To copy a result, upstream takes its sizes from the op's loops, which need
/// not span it. Behind a cast it asks the buffer.
/// Workaround(bufferize-unspanned-size)
static void hideUnspannedSizes(ModuleOp module) {
  for (linalg::LinalgOp op : collect<linalg::LinalgOp>(module))
    for (OpResult result : op->getResults())
      if (!cast<ShapedType>(result.getType()).hasStaticShape() &&
          !op.getIndexingMapMatchingResult(result).isProjectedPermutation()) {
        BuilderAt b(op->getNextNode());
        auto same = tensor::CastOp::create(b, result.getType(), result);
        result.replaceAllUsesExcept(same, same);
      }
}

/// Upstream takes what a loop yields for a buffer of its own, to be written
/// later, unless it comes from outside the loop. A constant is none.
/// Workaround(bufferize-constant-in-loop)
static void hoistTensorConstants(ModuleOp module) {
  for (arith::ConstantOp constant : collect<arith::ConstantOp>(module)) {
    if (!isa<TensorType>(constant.getType()))
      continue;
    Operation *outermost = nullptr;
    for (Operation *op = constant->getParentOp();
         op && !op->hasTrait<OpTrait::IsIsolatedFromAbove>();
         op = op->getParentOp())
      if (isa<scf::ForOp, scf::WhileOp>(op))
        outermost = op;
    if (outermost)
      constant->moveBefore(outermost);
  }
}

/// Whether `value` is `first` after some updates, and so can have its buffer.
static bool isUpdateOf(Value value, Value first) {
  auto result = dyn_cast<OpResult>(value);
  if (value == first || !result)
    return value == first;
  unsigned number = result.getResultNumber();
  Operation *op = result.getOwner();
  if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
    return isUpdateOf(update.getTiedOpOperand(result)->get(), first);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return isUpdateOf(branch.thenYield().getOperand(number), first) &&
           isUpdateOf(branch.elseYield().getOperand(number), first);
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    return number < loop.getInits().size() &&
           isUpdateOf(loop.getInits()[number], first);
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
             op) &&
         isUpdateOf(op->getOperand(0), first);
}

/// Whether the old value is used after the new one is made, so that the two
/// cannot share a buffer.
static bool isUsedAfter(Value old, Value next) {
  Operation *maker = next.getDefiningOp();
  return maker && llvm::any_of(old.getUsers(), [&](Operation *user) {
           user = maker->getBlock()->findAncestorOpInBlock(*user);
           return user && maker->isBeforeInBlock(user);
         });
}

/// Upstream carries a new buffer for a tensor that each iteration makes anew.
/// Writing it over the old one lets the loop keep one buffer, which dependence
/// analysis and proofs can follow.
static void carryInPlace(ModuleOp module) {
  for (scf::ForOp loop : collect<scf::ForOp>(module)) {
    Operation *yield = loop.getBody()->getTerminator();
    BuilderAt b(yield);
    SmallVector<std::pair<Value, OpOperand *>> remade;
    for (auto [carried, next] :
         llvm::zip(loop.getRegionIterArgs(), yield->getOpOperands())) {
      auto type = dyn_cast<RankedTensorType>(carried.getType());
      if (!type || !type.hasStaticShape() ||
          (isUpdateOf(next.get(), carried) &&
           !isUsedAfter(carried, next.get())))
        continue;
      remade.emplace_back(carried, &next);
      // Tensors that change places are all read before any is overwritten.
      Value value = next.get();
      if (llvm::any_of(loop.getRegionIterArgs(),
                       [&](Value other) { return isUpdateOf(value, other); }))
        next.set(bufferization::AllocTensorOp::create(b, type, ValueRange(),
                                                      next.get()));
    }
    for (auto [carried, next] : remade) {
      auto type = cast<RankedTensorType>(carried.getType());
      next->set(tensor::InsertSliceOp::create(
          b, next->get(), carried,
          SmallVector<OpFoldResult>(type.getRank(), b.getIndexAttr(0)),
          tensor::getMixedSizes(b, loop.getLoc(), carried),
          SmallVector<OpFoldResult>(type.getRank(), b.getIndexAttr(1))));
    }
  }
}

void prepareToBufferize(ModuleOp module) {
  carryInPlace(module);
  hoistTensorConstants(module);
  keepUnwrittenElements(module);
  generatePadsOfNothing(module);
  branchInPlaceOfSwitch(module);
  resetIdleStrides(module);
  hideUnspannedSizes(module);
  // Upstream cannot copy the destination of a write that is inside a mask.
  // Workaround(bufferize-masked-write)
  absorbTransferMasks(module);
  keepUnwrittenLanes(module);
  privatizeOverwritten(module);
}

} // namespace nform::steps
