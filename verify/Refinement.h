#ifndef NFORM_VERIFY_REFINEMENT_H
#define NFORM_VERIFY_REFINEMENT_H

#include "verify/prove/Prove.h"

namespace nform {

/// Tries to prove that `after` refines `before`: by alignment, by fragments, or
/// as one. Every proof of a function comes this way. It leaves the IR alone,
/// needs a deep stack, and throws only an InputError, for a malformed
/// assumption.
///
/// `isRefuted` is called before each tactic that may cost more than a short
/// search for a witness, with what is known of where to look. If it returns
/// true the attempt ends.
ProofAttempt prove(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options, Refuter isRefuted = nullptr);

} // namespace nform

#endif // NFORM_VERIFY_REFINEMENT_H
