#ifndef NFORM_VERIFY_PROVE_PROVE_H
#define NFORM_VERIFY_PROVE_PROVE_H

#include "nform/Finding.h"
#include "nform/Options.h"
#include "verify/Hint.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

/// In an assumption, this joins a function to a limit on its sizes.
constexpr StringLiteral definedOnlyWhere = " is defined only where ";

constexpr StringLiteral argumentsDoNotOverlap =
    "memref arguments do not overlap";

namespace model {
struct Cut;
} // namespace model

/// The result of trying to prove two functions equal. A failed attempt shows
/// nothing: only a witness that replays refutes.
struct ProofAttempt {
  bool proved = false;
  /// Whether isl stopped it, as it does when the budget is spent.
  bool ranOut = false;
  /// Whether the model cannot express one of the functions.
  bool isUnsupported = false;
  /// Whether a proof would say nothing, or less than it seems to.
  bool isVacuous = false;
  /// Of a fragment: a bit for each of a few values, if it is defined where all
  /// its sizes have that value. All are set if it has no limits.
  unsigned coveredSizes = ~0U;
  /// What the proof takes for granted.
  std::vector<std::string> assumptions;
  /// Warnings about a proof, or the reason that there is none.
  std::vector<Finding> findings;
  /// What the user could do about that reason, if it is known.
  std::string advice;
  /// Inputs that may tell the functions apart, the most promising first.
  std::vector<Hint> hints;
};

/// The advice on an op of this name that has no model.
std::string adviceOnOp(StringRef name);

/// Searches for a witness, from what a proof has found so far.
using Refuter = function_ref<bool(ArrayRef<Hint>)>;

/// Tries to prove, for every size and from one model of each, that `after`
/// computes what `before` does. They are a fragment if `cut` is given.
/// It leaves the IR alone and owns its solvers, so calls can run side by side
/// if the MLIR context is thread-safe. It needs a deep stack. It throws only an
/// InputError, for a malformed assumption.
ProofAttempt proveAsOne(FunctionOpInterface before, FunctionOpInterface after,
                        const Options &options, const model::Cut *cut = nullptr,
                        Refuter isRefuted = nullptr);

} // namespace nform

#endif // NFORM_VERIFY_PROVE_PROVE_H
