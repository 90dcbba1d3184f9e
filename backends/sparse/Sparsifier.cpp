#include "backends/sparse/Sparsifier.h"

#include "lowering/steps/Building.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/SparseTensor/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"

namespace nform::backend {

bool isSparse(Type type) {
  return sparse_tensor::getSparseTensorEncoding(type) != nullptr;
}

/// Whether `op` makes a sparse tensor with arrays of its own.
static bool makesSparseTensor(Operation *op) {
  if (op->getNumResults() != 1 || !isSparse(op->getResult(0).getType()))
    return false;
  if (auto kernel = dyn_cast<linalg::LinalgOp>(op))
    return isa_and_nonnull<tensor::EmptyOp, bufferization::AllocTensorOp>(
        kernel.getDpsInits().front().getDefiningOp());
  return isa<sparse_tensor::ConvertOp>(op) &&
         !isSparse(op->getOperand(0).getType());
}

/// The sparsifier leaves it to the program to free a sparse intermediate.
static void freeIntermediates(ModuleOp module) {
  auto onlyReads = [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto kernel = dyn_cast<linalg::LinalgOp>(user))
      return kernel.isDpsInput(&use);
    return user->getNumResults() == 1 &&
           (user->getResult(0).getType().isIndex() ||
            (isa<sparse_tensor::ConvertOp>(user) &&
             !isSparse(user->getResult(0).getType()))) &&
           !user->getNumRegions();
  };
  module.walk([&](Operation *op) {
    if (!makesSparseTensor(op) || !op->getParentRegion()->hasOneBlock() ||
        !llvm::all_of(op->getUses(), onlyReads))
      return;
    steps::BuilderAt b(op->getBlock()->getTerminator());
    bufferization::DeallocTensorOp::create(b, op->getResult(0));
  });
}

LogicalResult runSparsifier(ModuleOp module) {
  module.getContext()->getOrLoadDialect<bufferization::BufferizationDialect>();
  freeIntermediates(module);
  // Upstream's pass for this would fold all that it passes.
  IRRewriter rewriter(module.getContext());
  for (linalg::LinalgOp op : steps::collect<linalg::LinalgOp>(module))
    if (!isa<linalg::GenericOp>(op)) {
      rewriter.setInsertionPoint(op);
      (void)linalg::generalizeNamedOp(rewriter, op);
    }
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(createSparsificationAndBufferizationPass(
      getBufferizationOptionsForSparsification(/*analysisOnly=*/false),
      SparsificationOptions(SparseParallelizationStrategy::kNone,
                            /*enableRT=*/false),
      /*createSparseDeallocs=*/true, /*enableRuntimeLibrary=*/false,
      /*enableBufferInitialization=*/false, /*vectorLength=*/0,
      /*enableVLAVectorization=*/false, /*enableSIMDIndex32=*/false,
      /*enableGPULibgen=*/false, SparseEmitStrategy::kFunctional,
      SparseParallelizationStrategy::kNone));
  passes.addPass(createStorageSpecifierToLLVMPass());
  return passes.run(module);
}

} // namespace nform::backend
