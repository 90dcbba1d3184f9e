#include "lowering/steps/Strides.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace nform::steps {

/// A dynamic stride is a negative number too.
static bool hasNegativeOrDynamicStride(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || memref.getLayout().isIdentity() || !memref.isStrided())
    return isa<UnrankedMemRefType>(type);
  return llvm::any_of(memref.getStridesAndOffset().first,
                      [](int64_t stride) { return stride < 0; });
}

bool mayHaveNegativeStride(ModuleOp module) {
  auto visit = [](Operation *op) {
    bool may = false;
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      may = llvm::any_of(function.getArgumentTypes(),
                         hasNegativeOrDynamicStride) ||
            llvm::any_of(function.getResultTypes(), hasNegativeOrDynamicStride);
    else if (isa<OffsetSizeAndStrideOpInterface>(op))
      may = llvm::any_of(op->getResultTypes(), hasNegativeOrDynamicStride);
    return may ? WalkResult::interrupt() : WalkResult::advance();
  };
  return module.walk(visit).wasInterrupted();
}

void allowUnsignedWrap(ModuleOp module) {
  module.walk([](Operation *op) {
    if (auto address = dyn_cast<LLVM::GEPOp>(op))
      address.setNoWrapFlags(
          bitEnumClear(address.getNoWrapFlags(), LLVM::GEPNoWrapFlags::nuw));
    else if (auto flagged = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op))
      flagged.setOverflowFlags(bitEnumClear(flagged.getOverflowFlags(),
                                            LLVM::IntegerOverflowFlags::nuw));
  });
}

} // namespace nform::steps
