#ifndef NFORM_VERIFY_LOCAL_OPKINDS_H
#define NFORM_VERIFY_LOCAL_OPKINDS_H

#include "nform/LLVM.h"

namespace nform::local {

/// How an op depends on its place. Each kind includes those before it.
enum class OpKind {
  /// Its results follow from its operands. It may be undefined on some.
  Pure,
  /// They follow from its operands and from memory.
  Read,
  /// It keeps its place among the others of this kind.
  Effect,
  /// It makes or frees a scoped buffer; see `isScopedBuffer`.
  Lifetime,
};
OpKind kindOf(Operation *op);

/// Whether `op` allocates a buffer that is only ever accessed, directly or
/// through views, and is not freed before its last access. Where its life
/// starts and ends then makes no difference.
bool isScopedBuffer(Operation *op);
/// The ops that use `buffer` or a view of it, but for views, sizes and frees.
SmallVector<Operation *> accessorsOf(Value buffer);
/// Whether `op` does nothing with its memrefs but read and write elements.
bool onlyAccesses(Operation *op);
bool isView(Operation *op);
Value baseOf(Value memref);

/// Whether it gives a counter or a size of an op around it.
bool asksItsPlace(Operation *op);
/// Whether `op` is defined on all operands.
bool isTotal(Operation *op);
/// Whether it says what a value is, at so little cost that each fragment which
/// uses the value takes a copy: a constant, index arithmetic, a size, a view.
bool isContext(Operation *op);
/// Whether `op`, or an op in it, has several permitted results. Which NaN it
/// gives counts only `withNaNs`.
bool hasChoice(Operation *op, bool withNaNs);
/// Whether `op`, or an op in it, may keep the code after it from running.
bool mayNotReturn(Operation *op);

/// Whether two ops are the same but for their operands, regions and locations.
bool haveSameShape(Operation *a, Operation *b);
llvm::hash_code hashShape(Operation *op);
/// The operands of `op`, and the values that its regions take from outside it.
void forEachInput(Operation *op, function_ref<void(Value)> visit);
/// Those of `ops` that are roots or depend on one through `ops`, in order. Each
/// op must stand after those that feed it.
SetVector<Operation *> forwardSlice(ArrayRef<Operation *> ops,
                                    function_ref<bool(Operation *)> isRoot);
size_t countOps(Operation *root);

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_OPKINDS_H
