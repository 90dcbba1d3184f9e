#ifndef NFORM_OPTIONS_H
#define NFORM_OPTIONS_H

#include "nform/Budget.h"

#include <memory>
#include <string>
#include <vector>

namespace nform {
struct Declarations;

/// Where the proof of a chain of steps ends on purpose: `--prove-until`.
enum class ProofEnd { None, Bufferized, Loops };

/// How float results may change. Each mode allows what those before it do.
enum class FloatMode {
  Exact,
  /// A multiply and an add may be fused or split: `--fma`.
  Contract,
  /// Sums and products may be reordered: `--reassociate`.
  Reassociate,
  /// Floats are real numbers: `--reals`.
  Reals,
};

/// The mode that the flags `--fma`, `--reassociate` and `--reals` ask for.
inline FloatMode floatModeOf(bool fma, bool reassociate, bool reals = false) {
  return reals         ? FloatMode::Reals
         : reassociate ? FloatMode::Reassociate
         : fma         ? FloatMode::Contract
                       : FloatMode::Exact;
}

/// What the user grants and allows: the flags that all commands share.
struct Options {
  FloatMode floats = FloatMode::Exact;
  /// The memref arguments of a public function may overlap.
  bool mayAlias = false;
  /// Facts about the arguments, as typed after `--assume`.
  std::vector<std::string> assumptions;
  ProofEnd proveUntil = ProofEnd::None;
  /// What the loaded `.nf` files say of another compiler's ops, or null.
  std::shared_ptr<const Declarations> declarations;
  /// The user's rules are under test, so one that is wrong applies all the
  /// same. For the fuzzer and for certificates, which keep no result.
  bool testsRules = false;

  /// A file to which each proof appends its tactics, relations and queries.
  std::string proofTrace;
  /// A folder in which the proofs of fragments are kept, for this build alone.
  std::string proofCache;

  /// For each call of a `Session`. It sets the deadline of `budget`.
  std::optional<std::chrono::duration<double>> timeout;
  Budget budget;
  /// Threads or child processes to use, at least 1.
  unsigned jobs = 1;
  /// Whether proofs run in child processes, so that a solver that crashes or
  /// overruns a limit gives `unknown`.
  bool isolate = true;

  /// The options for a call that starts now, in a process that holds other
  /// things too: with a deadline, and the memory limit counted from here.
  Options startingNow() const;

  bool mayFuse() const { return floats >= FloatMode::Contract; }
  bool mayReassociate() const { return floats >= FloatMode::Reassociate; }
  bool usesReals() const { return floats == FloatMode::Reals; }
};

} // namespace nform

#endif // NFORM_OPTIONS_H
