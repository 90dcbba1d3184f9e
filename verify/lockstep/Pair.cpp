#include "verify/lockstep/Pair.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

namespace nform::lockstep {

bool ProgramPair::hasDescriptor(Type type) {
  auto memref = dyn_cast<BaseMemRefType>(type);
  return memref && MemoryLayout::of(memref.getElementType()) &&
         (!memref.hasRank() || cast<MemRefType>(type).isStrided());
}

ArrayRef<Type> ProgramPair::partsOf(Type type) {
  if (auto found = parts.find(type); found != parts.end())
    return found->second;
  SmallVector<Type> found;
  auto repeat = [&](Type member, uint64_t count) {
    constexpr uint64_t mostParts = 1 << 18;
    ArrayRef<Type> each = partsOf(member);
    if (count > mostParts || count * each.size() > mostParts)
      throw OutOfStep{nullptr, formatv("{0} has too many elements", type)};
    for (uint64_t i = 0; i < count; ++i)
      llvm::append_range(found, each);
  };
  auto vector = dyn_cast<VectorType>(type);
  auto structure = dyn_cast<LLVM::LLVMStructType>(type);
  if (type.isIntOrIndex()) {
    found.push_back(loweredType(type));
  } else if (vector && !vector.isScalable()) {
    repeat(vector.getElementType(), vector.getNumElements());
  } else if (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    repeat(array.getElementType(), array.getNumElements());
  } else if (auto complex = dyn_cast<ComplexType>(type)) {
    repeat(complex.getElementType(), 2);
  } else if (structure && !structure.isOpaque()) {
    for (Type member : structure.getBody())
      repeat(member, 1);
  } else if (!hasDescriptor(type)) {
    found.push_back(type);
  } else if (auto memref = dyn_cast<MemRefType>(type)) {
    // A memory space that is no number has pointers of its own.
    std::optional<unsigned> space = addressSpaceOf(memref);
    found.append(
        2, space ? Type(LLVM::LLVMPointerType::get(terms.context, *space))
                 : UnrankedMemRefType::get(terms.i1, memref.getMemorySpace()));
    found.append(1 + 2 * memref.getRank(), terms.i64);
  } else {
    found = {terms.i64, LLVM::LLVMPointerType::get(terms.context)};
  }
  return parts[type] = ArrayRef(found).copy(storage);
}

unsigned ProgramPair::shapeOf(Operation *op) {
  auto &bucket = shapes[local::hashShape(op) >> 1];
  for (auto [known, number] : bucket)
    if (local::haveSameShape(known, op))
      return number;
  return bucket.emplace_back(op, ++shapeCount).second;
}

} // namespace nform::lockstep
