// TOSA 1.0, from the pseudocode of its specification.

#ifndef NFORM_VERIFY_SPELL_TOSA_H
#define NFORM_VERIFY_SPELL_TOSA_H

#include "verify/spell/Speller.h"

namespace nform::spell {

/// A sum that must not overflow: TOSA calls the result unpredictable otherwise.
Value exactSum(Speller &s, Value x, Value y, bool subtracts = false);
/// The greater or the less of two values, by the `nan_mode` of `op`.
Value extreme(Speller &s, Operation *op, bool isMaximum, Value x, Value y);
/// Saturates an integer to a narrower type.
Value clip(Speller &s, Value value, Type type, bool isUnsigned = false);
/// `apply_scale_32` and `apply_scale_16`, as 32 bits.
Value applyScale(Speller &s, Value value, Value multiplier, Value shift,
                 bool roundsTwice);
/// The only element of a tensor, such as a zero point.
Value onlyElement(Speller &s, Value tensor);
/// Whether that is the constant 0.
bool isZero(Value tensor);
/// The value of a `!tosa.shape`, if it is a constant.
std::optional<SmallVector<int64_t>> constantShape(Value shape);

} // namespace nform::spell

#endif // NFORM_VERIFY_SPELL_TOSA_H
