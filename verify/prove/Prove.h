#ifndef NFORM_VERIFY_PROVE_PROVE_H
#define NFORM_VERIFY_PROVE_PROVE_H

#include "nform/Finding.h"
#include "nform/Options.h"
#include "verify/Hint.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

/// In an assumption, this joins a function to a limit on its sizes.
constexpr StringLiteral definedOnlyWhere = " is defined only where ";

/// The result of trying to prove two functions equal. A failed attempt shows
/// nothing: only a witness that replays refutes.
struct ProofAttempt {
  bool proved = false;
  /// Whether isl stopped it, as it does when the budget is spent.
  bool ranOut = false;
  /// What the proof takes for granted.
  std::vector<std::string> assumptions;
  /// Warnings about a proof, or the reason that there is none.
  std::vector<Finding> findings;
  /// Inputs that may tell the functions apart, the most promising first.
  std::vector<Hint> hints;
};

/// Tries to prove, for every size, that `after` computes what `before` does.
/// It leaves the IR alone and owns its solvers, so calls can run side by side
/// if the MLIR context is thread-safe. It needs a deep stack. It throws only an
/// InputError, for a malformed assumption.
ProofAttempt prove(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options);

} // namespace nform

#endif // NFORM_VERIFY_PROVE_PROVE_H
