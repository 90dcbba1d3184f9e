#include "verify/facts/NestSlice.h"

#include "verify/local/OpKinds.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/xxhash.h"

namespace nform {

NestSlice::NestSlice(Operation *first, Operation *second)
    : nests{first, second} {
  // Dependences follow the order in which the nests are translated.
  if (first != second && second->isBeforeInBlock(first))
    std::swap(first, second);
  add(first);
  add(second);
}

void NestSlice::add(Operation *op) {
  if (ops.contains(op))
    return;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (structured && !llvm::is_contained(nests, op))
    llvm::for_each(structured.getDpsInits(), [&](Value init) { follow(init); });
  else
    local::forEachInput(op, [&](Value input) { follow(input); });
  // A size that is kept in a cell is the value that was stored there.
  if (isa<memref::LoadOp, affine::AffineLoadOp>(op) &&
      op->getOperand(0).getDefiningOp<memref::AllocaOp>())
    for (Operation *user : op->getOperand(0).getUsers())
      if (isa<memref::StoreOp, affine::AffineStoreOp>(user) &&
          user->getBlock() == op->getBlock() && user->isBeforeInBlock(op))
        follow(user->getOperand(0));
  ops.insert(op);
}

void NestSlice::follow(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op) {
    arguments.insert(cast<BlockArgument>(value));
    return;
  }
  // Of other data only the shape matters, and the type has that.
  auto shaped = dyn_cast<ShapedType>(value.getType());
  if (isa<BaseMemRefType>(value.getType()) ||
      (shaped && !shaped.hasStaticShape()) ||
      op->hasTrait<OpTrait::ConstantLike>() ||
      (getElementTypeOrSelf(value).isIntOrIndex() &&
       (!shaped || !op->getNumRegions())))
    add(op);
}

NestSlice::Digest NestSlice::digest() const {
  // The model holds pointers to ops and values, so those must be the same too.
  SmallVector<const void *, 256> words{
      nests[0]->getParentOp()->getAttrDictionary().getAsOpaquePointer()};
  auto addValues = [&](ValueRange values) {
    words.push_back(nullptr);
    for (Value value : values)
      llvm::append_values(words, value.getAsOpaquePointer(),
                          value.getType().getAsOpaquePointer());
  };
  for (Operation *root : ops)
    root->walk([&](Operation *op) {
      llvm::append_values(words, op, op->getBlock(), op->getParentOp(),
                          op->getName().getAsOpaquePointer(),
                          op->getLoc().getAsOpaquePointer(),
                          op->getAttrDictionary().getAsOpaquePointer());
      addValues(op->getOperands());
      addValues(op->getResults());
      for (Region &region : op->getRegions())
        for (Block &block : region) {
          words.push_back(&block);
          addValues(block.getArguments());
        }
    });
  llvm::XXH128_hash_t hash = llvm::xxh3_128bits(
      {reinterpret_cast<const uint8_t *>(words.data()), words.size_in_bytes()});
  return {hash.low64, hash.high64};
}

} // namespace nform
