#ifndef NFORM_BACKENDS_CPU_VECTORIZABLE_H
#define NFORM_BACKENDS_CPU_VECTORIZABLE_H

namespace llvm {
class Function;
} // namespace llvm

namespace nform::backend {

/// Tells LLVM's vectorizer that no access in a loop for lanes depends on
/// another iteration. The lowering marks the loop; this marks the accesses.
void markLaneAccesses(llvm::Function &function);

/// Replaces `exp` and `tanh` on f32 by arithmetic, so that a loop with them can
/// be vectorized. The error is under 2 units in the last place, and special
/// values are exact.
void inlineTranscendentals(llvm::Function &function, bool hasFma);

} // namespace nform::backend

#endif // NFORM_BACKENDS_CPU_VECTORIZABLE_H
