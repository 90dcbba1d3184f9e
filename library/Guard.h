#ifndef NFORM_LIBRARY_GUARD_H
#define NFORM_LIBRARY_GUARD_H

#include "nform/Finding.h"

namespace nform {

/// Why a call of the library ended early.
struct Failure {
  /// `BadInput`, or `Unknown` for a limit or a fault of nform's own.
  Outcome outcome;
  Finding finding;
};

/// Runs `work` on a stack as deep as parsers and proofs need, and catches all
/// that it throws.
std::optional<Failure> guardCall(function_ref<void()> work);
/// The same, with the failure as a `FindingError`.
llvm::Error guardAsError(function_ref<void()> work);

} // namespace nform

#endif // NFORM_LIBRARY_GUARD_H
