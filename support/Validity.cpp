#include "support/Validity.h"

#include "mlir/IR/Verifier.h"

namespace nform {

static bool hasImpossibleSize(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return llvm::any_of(vector.getShape(),
                        [](int64_t size) { return size < 1; });
  return isa<RankedTensorType, MemRefType>(type) &&
         llvm::any_of(cast<ShapedType>(type).getShape(), [](int64_t size) {
           return size < 0 && ShapedType::isStatic(size);
         });
}

LogicalResult verifyMadeIr(Operation *root) {
  WalkResult walked = root->walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (hasImpossibleSize(type))
        return op->emitOpError("gives a type with an impossible size: ")
               << type;
    return WalkResult::advance();
  });
  return walked.wasInterrupted() ? failure() : mlir::verify(root);
}

} // namespace nform
