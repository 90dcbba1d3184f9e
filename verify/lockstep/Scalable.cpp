#include "verify/lockstep/Scalable.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Verifier.h"

namespace nform::lockstep {

static bool isScalable(Type type) {
  return type
      .walk([](VectorType vector) {
        return vector.isScalable() ? WalkResult::interrupt()
                                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool usesScale(Operation *op) {
  auto test = [](Type type) { return isScalable(type); };
  return isa<vector::VectorScaleOp, LLVM::vscale>(op) ||
         llvm::any_of(op->getOperandTypes(), test) ||
         llvm::any_of(op->getResultTypes(), test);
}

bool isScalable(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return usesScale(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Brings the attributes that count lanes up to date. The types come after.
static LogicalResult rescale(Operation *op, int64_t vscale,
                             AttrTypeReplacer &types) {
  OpBuilder builder(op);
  auto becomes = [&](TypedAttr value) {
    op->replaceAllUsesWith(
        arith::ConstantOp::create(builder, op->getLoc(), value));
    op->erase();
    return success();
  };
  if (isa<vector::VectorScaleOp, LLVM::vscale>(op))
    return becomes(builder.getIntegerAttr(op->getResult(0).getType(), vscale));
  auto result = op->getNumResults()
                    ? dyn_cast<VectorType>(op->getResult(0).getType())
                    : nullptr;
  auto fixed = result ? cast<VectorType>(types.replace(result)) : nullptr;
  if (isa<LLVM::StepVectorOp>(op)) {
    SmallVector<Attribute> lanes;
    for (int64_t lane = 0; lane < fixed.getNumElements(); ++lane)
      lanes.push_back(builder.getIntegerAttr(fixed.getElementType(), lane));
    return becomes(DenseElementsAttr::get(fixed, lanes));
  }
  if (auto splat = op->getAttrOfType<SplatElementsAttr>("value"))
    op->setAttr("value", splat.resizeSplat(
                             cast<ShapedType>(types.replace(splat.getType()))));
  if (auto shuffle = dyn_cast<LLVM::ShuffleVectorOp>(op))
    shuffle.setMask(
        SmallVector<int32_t>(fixed.getNumElements(), shuffle.getMask()[0]));
  if (auto mask = dyn_cast<vector::ConstantMaskOp>(op)) {
    SmallVector<int64_t> sizes(mask.getMaskDimSizes());
    for (auto [size, scales] : llvm::zip(sizes, result.getScalableDims()))
      size *= scales ? vscale : 1;
    mask.setMaskDimSizes(sizes);
  }
  return failure(
      isa<vector::ExtractStridedSliceOp, vector::InsertStridedSliceOp,
          vector::ShuffleOp, LLVM::vector_extract, LLVM::vector_insert>(op));
}

LogicalResult fixScale(Operation *root, int64_t vscale) {
  AttrTypeReplacer types;
  types.addReplacement([&](VectorType vector) {
    SmallVector<int64_t> shape(vector.getShape());
    for (auto [size, scales] : llvm::zip(shape, vector.getScalableDims()))
      size *= scales ? vscale : 1;
    return VectorType::get(shape, vector.getElementType());
  });
  if (root->walk([&](Operation *op) {
            return WalkResult(usesScale(op) ? rescale(op, vscale, types)
                                            : success());
          })
          .wasInterrupted())
    return failure();
  types.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                     /*replaceLocs=*/false,
                                     /*replaceTypes=*/true);
  ScopedDiagnosticHandler quiet(root->getContext(), [](Diagnostic &) {});
  return mlir::verify(root);
}

} // namespace nform::lockstep
