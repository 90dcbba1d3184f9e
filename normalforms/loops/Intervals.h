#ifndef NFORM_NORMALFORMS_LOOPS_INTERVALS_H
#define NFORM_NORMALFORMS_LOOPS_INTERVALS_H

#include "normalforms/loops/IndexExpr.h"

namespace nform {

/// The integers from `least` to `most`. Arithmetic on them is exact, up to a
/// size far beyond any `index`, which stands for no limit.
struct Interval {
  using Int = __int128;

  Interval(Int least, Int most);
  Interval(int64_t value) : Interval(value, value) {}
  static Interval unlimited();
  /// The signed values of this many bits.
  static Interval ofWidth(unsigned bits);

  /// The greatest absolute value.
  Int magnitude() const { return std::max(most, -least); }
  bool fits(unsigned bits = 64) const;
  /// The signed values that these wrap to.
  Interval wrapped(unsigned bits = 64) const {
    return fits(bits) ? *this : ofWidth(bits);
  }

  Interval operator+(const Interval &other) const;
  Interval operator-(const Interval &other) const;
  Interval operator*(const Interval &other) const;
  /// Only the positive values of a divisor count. Rounds either way.
  Interval divided(const Interval &divisor) const;
  Interval mod(const Interval &divisor) const;
  Interval min(const Interval &other) const;
  Interval max(const Interval &other) const;
  Interval hull(const Interval &other) const;

  Int least, most;
};

/// The most elements along a dimension, and the most iterations of a loop, in a
/// run that a machine can finish. Transforms rely on no other limit.
constexpr int64_t maxExtent = int64_t{1} << 48;

/// The values that integers can have, whatever a function's arguments are. It
/// reads the IR when first asked about a value, so it must not outlive an edit
/// of the arithmetic or the ranges that it has seen.
class Intervals {
public:
  /// The signed value.
  Interval of(Value value);
  /// The value over the integers. Where that fits in 64 bits, it is also what
  /// the expression computes. Unlimited if a dividend may wrap.
  Interval of(const IndexExpr &expr);

  void assume(Value value, const Interval &interval);

private:
  Interval ofResult(Operation *op, unsigned bits);
  Interval ofCounter(BlockArgument counter);
  Interval of(AffineExpr expr, AffineMap map, ValueRange operands);
  Interval of(AffineMap map, ValueRange operands, Side side);

  llvm::SmallDenseMap<Value, Interval, 8> known;
  unsigned depth = 0;
};

/// Whether `op` is a load or a store with a subscript that is `counter` plus a
/// small constant. Where it runs, `counter` is within `subscriptValues()`.
bool isSubscriptedBy(Operation *op, Value counter);
inline Interval subscriptValues() {
  return {static_cast<Interval::Int>(-2) * maxExtent,
          static_cast<Interval::Int>(2) * maxExtent};
}

/// `to - from`, if that is a constant and neither wraps around.
std::optional<int64_t> constantDistance(const IndexExpr &from,
                                        const IndexExpr &to);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_INTERVALS_H
