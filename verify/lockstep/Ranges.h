#ifndef NFORM_VERIFY_LOCKSTEP_RANGES_H
#define NFORM_VERIFY_LOCKSTEP_RANGES_H

#include "verify/lockstep/Terms.h"
#include "llvm/IR/ConstantRange.h"

namespace nform::lockstep {

/// The values that integer terms can have, unless they are poison.
class Ranges {
public:
  /// `given` holds of the Symbols and the Applies that it has.
  explicit Ranges(const DenseMap<const Term *, llvm::ConstantRange> &given)
      : given(given) {}

  llvm::ConstantRange of(const Term *term);
  /// Whether `term` is a sum or a product that its flags never make poison.
  bool cannotWrap(const Term *term);
  /// Takes a counter to start at `first`, and to grow by `step` only while it
  /// is less than `limit`. False if that does not bound it.
  bool addCounter(const Term *counter, const Term *first, const Term *limit,
                  const Term *step);

private:
  llvm::ConstantRange compute(const Term *term);

  const DenseMap<const Term *, llvm::ConstantRange> &given;
  DenseMap<const Term *, llvm::ConstantRange> known;
};

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_RANGES_H
