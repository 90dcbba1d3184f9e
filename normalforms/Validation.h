#ifndef NFORM_NORMALFORMS_VALIDATION_H
#define NFORM_NORMALFORMS_VALIDATION_H

#include "nform/Budget.h"
#include "nform/LLVM.h"

namespace nform {

/// A rewrite that is validated counts only if it is proved within so many
/// solver steps. Each is some seconds of work.
constexpr uint64_t scalarProofSteps = 5'000'000,
                   functionProofSteps = 50'000'000;

/// What such a proof may spend. Which form the IR is in must depend neither on
/// the clock nor on `--budget`, so the steps are fixed.
Budget validationBudget(Budget given, uint64_t steps);

/// Ends the run as undecided if the time or the memory is spent, since a failed
/// proof then says nothing about `op`.
void stopIfExhausted(const Budget &budget, Operation *op);

/// Whether `op`, or a producer up to `depth` levels above it, works on an
/// `index` that is not the 64 bits wide that proofs of rewrites take it to be.
bool dependsOnIndexWidth(Operation *op, unsigned depth);

} // namespace nform

#endif // NFORM_NORMALFORMS_VALIDATION_H
