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

static bool lacksData(Attribute constant) {
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(constant);
  bool isSplat = false;
  return dense && !dense.empty() && !dense.isSplat() &&
         !DenseElementsAttr::isValidRawBuffer(dense.getType(),
                                              dense.getRawData(), isSplat);
}

LogicalResult verifyMadeIr(Operation *root) {
  WalkResult walked = root->walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (hasImpossibleSize(type))
        return op->emitOpError("gives a type with an impossible size: ")
               << type;
    if (!op->hasTrait<OpTrait::ConstantLike>())
      return WalkResult::advance();
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (lacksData(attribute.getValue()))
        return op->emitOpError("has a constant with too few bytes of data");
    return WalkResult::advance();
  });
  return walked.wasInterrupted() ? failure() : mlir::verify(root);
}

std::optional<Finding> errorOf(MLIRContext *context,
                               function_ref<LogicalResult()> check) {
  std::optional<Finding> error;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &found) {
    if (!error)
      error = Finding::error(found.getLocation(), found.str());
  });
  if (succeeded(check()))
    return std::nullopt;
  return error.value_or(Finding::error({}, "MLIR's verifier fails"));
}

} // namespace nform
