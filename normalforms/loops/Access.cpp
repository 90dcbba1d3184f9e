#include "normalforms/loops/Access.h"

#include "normalforms/loops/Loop.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform {

ElementAccess ElementAccess::of(Operation *op) {
  bool isAccess =
      isa_and_present<affine::AffineLoadOp, affine::AffineStoreOp,
                      memref::LoadOp, memref::StoreOp,
                      affine::AffineVectorLoadOp, affine::AffineVectorStoreOp,
                      vector::LoadOp, vector::StoreOp>(op);
  return ElementAccess(isAccess ? op : nullptr);
}

bool ElementAccess::isVector() const {
  return value().getType() != getElementTypeOrSelf(memref().getType());
}

LoopDialect ElementAccess::spelling() const {
  return isa<affine::AffineDialect>(access->getDialect()) ? LoopDialect::Affine
                                                          : LoopDialect::Scf;
}

SmallVector<IndexExpr> ElementAccess::subscripts() const {
  ValueRange indices = access->getOperands().drop_front(isStore() ? 2 : 1);
  if (spelling() == LoopDialect::Scf)
    return SmallVector<IndexExpr>(indices.begin(), indices.end());
  return IndexExpr::of(access->getAttrOfType<AffineMapAttr>("map").getValue(),
                       indices);
}

bool ElementAccess::isSamePlace(ElementAccess other) const {
  if (memref() != other.memref() ||
      value().getType() != other.value().getType())
    return false;
  return llvm::equal(subscripts(), other.subscripts(),
                     [](const IndexExpr &a, const IndexExpr &b) {
                       return a == b || a.expand(nullptr) == b.expand(nullptr);
                     });
}

/// Builds a store of `stored`, or else a load that gives a `type`.
static Operation *createAccess(OpBuilder &builder, Location loc,
                               LoopDialect spelling, Value stored, Type type,
                               Value memref, ArrayRef<IndexExpr> subscripts) {
  bool isVector = type != getElementTypeOrSelf(memref.getType());
  if (spelling == LoopDialect::Affine && AffineForm::accepts(subscripts)) {
    auto [map, indices] = AffineForm::emit(builder, loc, subscripts);
    if (stored && isVector)
      return affine::AffineVectorStoreOp::create(builder, loc, stored, memref,
                                                 map, indices);
    if (stored)
      return affine::AffineStoreOp::create(builder, loc, stored, memref, map,
                                           indices);
    if (isVector)
      return affine::AffineVectorLoadOp::create(
          builder, loc, cast<VectorType>(type), memref, map, indices);
    return affine::AffineLoadOp::create(builder, loc, memref, map, indices);
  }
  SmallVector<Value> indices;
  for (const IndexExpr &subscript : subscripts)
    indices.push_back(emitIndex(builder, loc, subscript, spelling));
  if (stored && isVector)
    return vector::StoreOp::create(builder, loc, stored, memref, indices);
  if (stored)
    return memref::StoreOp::create(builder, loc, stored, memref, indices);
  if (isVector)
    return vector::LoadOp::create(builder, loc, cast<VectorType>(type), memref,
                                  indices);
  return memref::LoadOp::create(builder, loc, memref, indices);
}

void ElementAccess::redirect(RewriterBase &rewriter, Value memref,
                             ArrayRef<IndexExpr> subscripts,
                             LoopDialect spelling) const {
  rewriter.setInsertionPoint(access);
  SmallVector<Value> old = access->getOperands();
  Operation *replacement = createAccess(rewriter, access->getLoc(), spelling,
                                        isStore() ? value() : Value(),
                                        value().getType(), memref, subscripts);
  replacement->setDiscardableAttrs(access->getDiscardableAttrDictionary());
  rewriter.replaceOp(access, replacement);
  eraseDeadProducers(rewriter, old);
}

Value createLoad(OpBuilder &builder, Location loc, LoopDialect spelling,
                 Value memref, ArrayRef<IndexExpr> subscripts) {
  return createAccess(builder, loc, spelling, {},
                      getElementTypeOrSelf(memref.getType()), memref,
                      subscripts)
      ->getResult(0);
}

Operation *createStore(OpBuilder &builder, Location loc, LoopDialect spelling,
                       Value value, Value memref,
                       ArrayRef<IndexExpr> subscripts) {
  return createAccess(builder, loc, spelling, value, value.getType(), memref,
                      subscripts);
}

} // namespace nform
