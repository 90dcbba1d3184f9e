#ifndef NFORM_VERIFY_REFUTE_REFUTE_H
#define NFORM_VERIFY_REFUTE_REFUTE_H

#include "nform/Options.h"
#include "verify/Hint.h"
#include "verify/refute/Witness.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

enum class Effort {
  /// A few small inputs, whatever the static sizes: worth trying before a
  /// proof. If the first hint has a focus, also a few long runs.
  Quick,
  /// Until a bound on the work, or the budget, ends: for after a failed proof.
  Thorough,
};

/// Searches for an input on which `before` is defined and `after` does not
/// compute the same. Finding none shows nothing. The search is deterministic
/// but for `options.budget`'s deadline.
///
/// It leaves the IR alone, so calls can run side by side if the MLIR context is
/// thread-safe. It throws only an InputError, for a malformed assumption.
std::optional<Witness> refute(FunctionOpInterface before,
                              FunctionOpInterface after, const Options &options,
                              ArrayRef<Hint> hints, Effort effort);

} // namespace nform

#endif // NFORM_VERIFY_REFUTE_REFUTE_H
