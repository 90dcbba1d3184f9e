#ifndef NFORM_VERIFY_INTERP_KERNEL_H
#define NFORM_VERIFY_INTERP_KERNEL_H

#include "verify/interp/Memory.h"

#include <cmath>

namespace nform::interp {

/// A scalar op, ready to run. `evaluate` says what it means; the most common
/// ops also have a short cut in machine arithmetic.
class ScalarKernel {
public:
  ScalarKernel(ScalarOp op, ArrayRef<Type> operandTypes);

  Evaluated::Status apply(ArrayRef<Cell> operands, Cell &result) const;

  /// False if the short cut does not apply. No operand may be poison.
  [[gnu::always_inline]] bool shortCut(int64_t a, int64_t b, int64_t c,
                                       int64_t &result) const;

  ScalarOp op;
  /// Nothing if the op has no semantics.
  std::optional<Primitive> primitive;
  SmallVector<Type, 3> operandTypes;
  bool commutes = false;
  /// The same for kernels that compute the same, on every machine.
  uint64_t fingerprint = 0;

private:
  enum class Domain : uint8_t { Other, Float32, Float64 };

  template <typename Float, typename Bits>
  [[gnu::always_inline]] bool floatShortCut(Bits a, Bits b, Bits c,
                                            int64_t &result) const;

  Domain domain = Domain::Other;
  /// Poison if there is no short cut.
  Primitive::Kind kind = Primitive::Poison;
  /// The bits of an int64_t that the result type lacks.
  unsigned spare = 0;
  /// For a comparison, whether it holds on less, equal and greater, by bit.
  unsigned outcomes = 0;
  /// Flipped in both operands, it turns an unsigned order into a signed one.
  int64_t bias = 0;
};

template <typename Float, typename Bits>
inline bool ScalarKernel::floatShortCut(Bits a, Bits b, Bits c,
                                        int64_t &result) const {
  Float x = __builtin_bit_cast(Float, a), y = __builtin_bit_cast(Float, b);
  Float z = 0;
  switch (kind) {
  case Primitive::AddF:
    z = x + y;
    break;
  case Primitive::SubF:
    z = x - y;
    break;
  case Primitive::MulF:
    z = x * y;
    break;
  case Primitive::DivF:
    z = x / y;
    break;
  case Primitive::Fma:
    z = std::fma(x, y, __builtin_bit_cast(Float, c));
    break;
  case Primitive::MinimumF:
  case Primitive::MaximumF:
    result = (x < y) == (kind == Primitive::MinimumF) ? a : b;
    return x < y || y < x;
  case Primitive::CmpF:
    result = -int64_t(outcomes >> ((x >= y) + (x > y)) & 1);
    return x == x && y == y; // NOLINT(misc-redundant-expression)
  default:
    return false;
  }
  result = __builtin_bit_cast(Bits, z);
  return true;
}

inline bool ScalarKernel::shortCut(int64_t a, int64_t b, int64_t c,
                                   int64_t &result) const {
  if (domain == Domain::Float32)
    return floatShortCut<float, int32_t>(a, b, c, result);
  if (domain == Domain::Float64)
    return floatShortCut<double, int64_t>(a, b, c, result);
  uint64_t x = a, y = b;
  switch (kind) {
  case Primitive::AddI:
    x += y;
    break;
  case Primitive::SubI:
    x -= y;
    break;
  case Primitive::MulI:
    x *= y;
    break;
  case Primitive::AndI:
    x &= y;
    break;
  case Primitive::OrI:
    x |= y;
    break;
  case Primitive::XOrI:
    x ^= y;
    break;
  case Primitive::MinS:
    x = a < b ? a : b;
    break;
  case Primitive::MaxS:
    x = a < b ? b : a;
    break;
  case Primitive::CastS:
    break;
  case Primitive::Select:
    x = a ? b : c;
    break;
  case Primitive::CmpI:
    a ^= bias;
    b ^= bias;
    x = outcomes >> ((a >= b) + (a > b));
    break;
  default:
    return false;
  }
  result = static_cast<int64_t>(x << spare) >> spare;
  return true;
}

} // namespace nform::interp

#endif // NFORM_VERIFY_INTERP_KERNEL_H
