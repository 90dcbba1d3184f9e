#ifndef NFORM_VERIFY_LOCAL_ALIGN_H
#define NFORM_VERIFY_LOCAL_ALIGN_H

#include "verify/prove/Prove.h"

namespace nform::local {

/// What alignment may do about the code that differs.
enum class Tactics {
  /// Nothing: AFTER must be BEFORE but for where values are computed, how
  /// often,
  /// and code whose results nothing needs.
  Identity,
  /// It cuts that code out as fragments, and proves those.
  Fragments,
  /// Even one that is most of the function. That serves only to test them.
  AnyFragments,
};

/// Tries to prove that `after` refines `before` by running them in lockstep.
/// That costs a pass over both, and the proofs of what differs.
ProofAttempt align(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options, Tactics tactics);

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_ALIGN_H
