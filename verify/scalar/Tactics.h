#ifndef NFORM_VERIFY_SCALAR_TACTICS_H
#define NFORM_VERIFY_SCALAR_TACTICS_H

#include "verify/scalar/Terms.h"

/// The ways in which `decide` makes a claim easier.
namespace nform::scalar {

/// An equivalent term in which float ops that are the same operation have the
/// same spelling: `x * 2` and `x + x`, `x / 4` and `x * 0.25`, `-x * y` and
/// `-(x * y)`. Z3 takes seconds to see such things in the circuits.
z3::expr simplifyFloats(const z3::expr &term);

/// Whether the op's circuit is large: it rounds, multiplies or divides.
bool isCostly(const z3::expr &application);
/// A claim that implies `claim`, in which costly ops are uninterpreted.
z3::expr abstractCostlyOps(const z3::expr &claim);

/// A claim on bit-vectors, restated over the integers.
struct IntegerClaim {
  /// It implies the original. Bitwise ops and floats are left unknown.
  z3::expr claim;
  /// Each bit-vector variable, with the integer that stands for it.
  std::vector<std::pair<z3::expr, z3::expr>> variables;
};
IntegerClaim overIntegers(const z3::expr &claim);

/// Tries edge values for the variables of `claim`.
std::optional<z3::model> sampleCounterexample(const z3::expr &claim,
                                              unsigned trials);

} // namespace nform::scalar

#endif // NFORM_VERIFY_SCALAR_TACTICS_H
