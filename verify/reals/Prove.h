#ifndef NFORM_VERIFY_REALS_PROVE_H
#define NFORM_VERIFY_REALS_PROVE_H

#include "verify/prove/Obligations.h"

namespace nform::prover {

constexpr StringLiteral aboutReals =
    "floats are real numbers, so this says nothing of rounding; inputs are "
    "finite, and keep BEFORE within the domain of each function";

/// Which of the outputs are shown to be equal as real numbers, on the finite
/// inputs on which BEFORE stays within the domain of each function. Adds a hint
/// for each other.
std::vector<bool> equalAsReals(Walk &walk, ArrayRef<OutputClaim> outputs);

} // namespace nform::prover

#endif // NFORM_VERIFY_REALS_PROVE_H
