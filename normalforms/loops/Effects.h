#ifndef NFORM_NORMALFORMS_LOOPS_EFFECTS_H
#define NFORM_NORMALFORMS_LOOPS_EFFECTS_H

#include "nform/LLVM.h"

/// What can be told about moving an op from the op alone.
namespace nform {

/// What an op and the ops in it do besides giving results, mildest first.
enum class Effect {
  None,
  Reads,
  /// It writes, allocates or frees memory that it names.
  Writes,
  /// It may do anything, as a call may.
  Unknown,
};

Effect effectOf(Operation *op);

/// Whether `op` has no effect and is defined on all operands. Upstream's answer
/// is too generous: it includes some divisions, slices and casts.
/// Workaround(speculation)
bool isSafeToSpeculate(Operation *op);

/// The operands of `op`, and the values that its regions take from outside it.
SmallVector<Value> valuesUsedBy(Operation *op);

bool isFunctionArgument(Value value);

/// Whether `op` is an `scf.if` or an `affine.if`.
bool isBranch(Operation *op);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_EFFECTS_H
