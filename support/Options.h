#ifndef NFORM_SUPPORT_OPTIONS_H
#define NFORM_SUPPORT_OPTIONS_H

#include "support/Budget.h"

#include <string>
#include <vector>

namespace nform {

/// Where the proof of a chain of steps ends on purpose: `--prove-until`.
enum class ProofEnd { None, Bufferized, Loops };

/// What the user grants and allows: the flags that all commands share.
struct Options {
  /// A multiply and an add may be fused or split.
  bool fma = false;
  /// Float sums and products may be reordered. Whoever sets it sets `fma` too.
  bool reassociate = false;
  /// The memref arguments of a public function may overlap.
  bool mayAlias = false;
  /// Facts about the arguments, as typed after `--assume`.
  std::vector<std::string> assumptions;
  ProofEnd proveUntil = ProofEnd::None;
  /// The user's rules are under test, so one that is wrong applies all the
  /// same. For the fuzzer and for certificates, which keep no result.
  bool testsRules = false;

  Budget budget;
  /// Threads to use, at least 1.
  unsigned jobs = 1;
};

} // namespace nform

#endif // NFORM_SUPPORT_OPTIONS_H
