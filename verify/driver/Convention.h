#ifndef NFORM_VERIFY_DRIVER_CONVENTION_H
#define NFORM_VERIFY_DRIVER_CONVENTION_H

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "nform/LLVM.h"

namespace nform {

/// The type that stands for `type` in the LLVM dialect, as MLIR's "LLVM IR
/// Target" describes it. Null if there is none.
Type loweredType(Type type);
/// The address space of the pointers of a memref, if it is a number.
std::optional<unsigned> addressSpaceOf(BaseMemRefType type);

/// How a scalar lies in memory, from the start of the value that holds it.
struct Field {
  Type type;
  uint64_t byte;
  /// Of a lane that is no whole number of bytes: its place in its vector, which
  /// starts at `byte`, and the vector's length.
  unsigned lane = 0, lanes = 0;
};
/// How a value lies in memory on a 64-bit target that aligns each scalar and
/// each vector to its size.
struct MemoryLayout {
  /// Nothing if the type has no lowered type of a fixed size.
  static std::optional<MemoryLayout> of(Type type);
  /// Where member `i` of a struct starts.
  static uint64_t offsetIn(Type structure, unsigned i);
  /// The scalars of a type that has a layout, in their order.
  static SmallVector<Field> fieldsOf(Type type);

  uint64_t size, alignment;
};

/// Whether `after` is `before`, or a memref with the shape of that tensor.
bool isBufferizedType(Type before, Type after);

/// How a lowered function takes the arguments of the original.
enum class Convention {
  /// Both have the same types.
  Same,
  /// A memref is spread into the fields of its descriptor.
  Descriptors,
  /// A memref is a pointer to its first element.
  BarePointers,
};
/// Nothing if the signatures correspond in none of these ways.
std::optional<Convention> conventionOf(FunctionOpInterface before,
                                       FunctionOpInterface after);
/// The types of the arguments that stand for one of `type`.
SmallVector<Type> passedAs(Type type, Convention convention);
/// The type of the result, if there is one: several make a struct.
SmallVector<Type> packedResults(FunctionOpInterface function,
                                Convention convention);
/// Starts the name of a function that takes pointers to descriptors.
constexpr StringLiteral cInterfacePrefix = "_mlir_ciface_";
/// Whether `wrapper` has the signature of the C interface of `function`.
bool isCInterfaceOf(FunctionOpInterface wrapper, FunctionOpInterface function);

/// Whether `op` is an `llvm.return` that a conversion has left in a function of
/// other types. MLIR's verifier lets that pass.
bool returnsOtherTypes(Operation *op);

inline bool isLocal(LLVM::Linkage linkage) {
  return linkage == LLVM::Linkage::Private ||
         linkage == LLVM::Linkage::Internal;
}

/// The first attribute by which `after` promises what `before` does not, or is
/// called in another way. `before` is null if there is no such function.
std::optional<std::string> addedPromise(FunctionOpInterface before,
                                        FunctionOpInterface after);

/// Whether `after` is the `llvm.mlir.global` for the `memref.global` `before`,
/// or the `memref.global` for that `ml_program.global`.
bool isLoweredGlobal(Operation *before, Operation *after);

} // namespace nform

#endif // NFORM_VERIFY_DRIVER_CONVENTION_H
