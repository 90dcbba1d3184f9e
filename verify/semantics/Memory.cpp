#include "verify/semantics/Memory.h"

#include "verify/model/Layouts.h"
#include "verify/semantics/Alignment.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::model {

Terms laneIndices(Builder &b, const ViewRef &view, ArrayRef<Term *> indices,
                  ArrayRef<Term *> lanes) {
  Terms at(indices);
  at.resize(view->sizes.size(), b.index(0));
  // A vector of one lane may stand for the element of a memref of rank 0.
  if (lanes.size() > at.size() && lanes.size() != 1)
    b.unsupported("a vector has more dimensions than its memref");
  if (lanes.size() > at.size())
    b.requireInBounds(lanes, b.index(1));
  for (auto [i, lane] : llvm::zip(llvm::reverse(at), llvm::reverse(lanes)))
    i = b.add(i, lane);
  return at;
}

/// What the store that last wrote a scalar on the stack put there, if one store
/// always did. C front ends keep sizes and counters in such cells, and bounds
/// need them before the dataflow can be worked out.
static Value lastStoredValue(Operation *load, Value cell) {
  auto alloca = cell.getDefiningOp<memref::AllocaOp>();
  if (!alloca || !alloca.getType().hasStaticShape() ||
      alloca.getType().getNumElements() != 1 ||
      !alloca.getType().getElementType().isIntOrIndex())
    return nullptr;
  SmallVector<Operation *> stores;
  for (Operation *user : cell.getUsers()) {
    if (isa<memref::StoreOp, affine::AffineStoreOp>(user))
      stores.push_back(user);
    else if (!isa<memref::LoadOp, affine::AffineLoadOp>(user))
      return nullptr;
  }
  for (Operation *at = load;; at = at->getParentOp()) {
    Operation *latest = nullptr;
    bool storedInRegion = false;
    for (Operation *store : stores) {
      storedInRegion |= at->getParentOp()->isAncestor(store);
      Operation *sibling = at->getBlock()->findAncestorOpInBlock(*store);
      if (sibling && sibling->isBeforeInBlock(at) &&
          (!latest || latest->isBeforeInBlock(sibling)))
        latest = sibling;
    }
    if (latest)
      return llvm::is_contained(stores, latest) ? latest->getOperand(0)
                                                : Value();
    if (storedInRegion || at->getParentRegion() == alloca->getParentRegion())
      return nullptr;
  }
}

/// Whether a value of `type` is a vector of the memref's elements, and not one
/// element itself.
static bool spansElements(Builder &b, Value memref, Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || type == getElementTypeOrSelf(memref))
    return false;
  requireUnpackedLanes(b, memref, vector);
  return true;
}

void loadValue(Builder &b, Value result, Value memref,
               ArrayRef<Term *> indices) {
  ViewRef view = b.view(memref);
  auto vector = dyn_cast<VectorType>(result.getType());
  bool inLanes = spansElements(b, memref, result.getType());
  b.bind(result, b.generate(vector ? b.sizesOf(vector) : Terms(),
                            [&](ArrayRef<Term *> lanes) {
                              Terms at = laneIndices(b, view, indices, lanes);
                              return inLanes ? b.loadLane(view, at)
                                             : b.load(view, at);
                            }));
  if (Value stored = lastStoredValue(b.op, memref))
    b.bind(result, b.get(stored));
}

void storeValue(Builder &b, Value value, Value memref,
                ArrayRef<Term *> indices) {
  if (isa<BaseMemRefType>(value.getType()))
    b.unsupported("a memref is stored in memory");
  ViewRef view = b.view(memref);
  Shaped stored = b.shaped(value);
  bool inLanes = spansElements(b, memref, value.getType());
  Builder::Nest nest(b);
  Terms lanes = b.enterLanes(stored.sizes);
  Terms at = laneIndices(b, view, indices, lanes);
  if (inLanes)
    b.storeLane(view, at, b.read(stored, lanes));
  else
    b.store(view, at, b.read(stored, lanes));
}

void requireSeparateElements(Builder &b, MemRefType type) {
  if (overlapOf(type) != Overlap::None)
    b.unsupported("a buffer has a layout whose elements may overlap");
}

ViewRef newBuffer(Builder &b, Array::Kind kind, MemRefType type,
                  Shaped initial) {
  if (isa<BaseMemRefType>(type.getElementType()))
    b.unsupported("a memref is stored in memory");
  requireSeparateElements(b, type);
  std::string name =
      formatv("the buffer of line {0}", Position(b.op->getLoc()).line);
  Array *array = b.allocate(kind, name, std::move(initial));
  return b.viewOf(array, type);
}

ViewRef newBuffer(Builder &b, Array::Kind kind, MemRefType type, Terms sizes) {
  return newBuffer(
      b, kind, type,
      b.splat(b.undef(getElementTypeOrSelf(type.getElementType())), sizes));
}

void requireOutlivesFrame(Builder &b, ArrayRef<Binding> results,
                          size_t firstArray) {
  for (const Array &array : llvm::drop_begin(b.model.arrays, firstArray))
    for (const Binding &result : results)
      if (const auto *view = std::get_if<ViewRef>(&result))
        if (array.kind == Array::Stack &&
            llvm::is_contained((*view)->arrays(), &array))
          b.unsupported("stack memory outlives its frame");
}

void alignArray(Array *array, MemRefType type,
                std::optional<uint64_t> alignment) {
  if (type.getLayout().isIdentity() && !isa<VectorType>(type.getElementType()))
    array->alignment = alignment.value_or(1);
}

const Scope *workgroupScope(Builder &b, MemRefType type) {
  return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type) ? b.block
                                                               : nullptr;
}

} // namespace nform::model
