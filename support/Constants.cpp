#include "support/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"

namespace nform {

static DenseElementsAttr readResource(DenseResourceElementsAttr resource) {
  ShapedType type = resource.getType();
  ArrayRef<char> bytes = resource.getData();
  if (!resource.getRawHandle().getBlob())
    return {};
  // A resource has a byte for each boolean, and a dense constant a bit.
  if (type.getElementType().isInteger(1)) {
    if (std::cmp_not_equal(bytes.size(), type.getNumElements()))
      return {};
    return DenseElementsAttr::get(
        type, ArrayRef<bool>(llvm::map_to_vector(
                  bytes, [](char byte) { return byte != 0; })));
  }
  bool isSplat = false;
  if (!isa<IntegerType, IndexType, FloatType, ComplexType>(
          type.getElementType()) ||
      !DenseElementsAttr::isValidRawBuffer(type, bytes, isSplat) ||
      (isSplat && type.getNumElements() != 1))
    return {};
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

DenseElementsAttr denseElements(Attribute constant) {
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(constant))
    return readResource(resource);
  if (auto sparse = dyn_cast_if_present<SparseElementsAttr>(constant))
    return DenseElementsAttr::get(
        sparse.getType(), llvm::to_vector(sparse.getValues<Attribute>()));
  return dyn_cast_if_present<DenseElementsAttr>(constant);
}

std::optional<StringRef> elidedName(Attribute constant) {
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(constant);
  if (!resource || resource.getRawHandle().getBlob())
    return std::nullopt;
  return resource.getRawHandle().getKey();
}

bool hasElidedConstant(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return WalkResult(failure(elidedName(op->getAttr("value")) ||
                                  elidedName(op->getAttr("initial_value"))));
      })
      .wasInterrupted();
}

} // namespace nform
