#ifndef NFORM_REWRITE_TERM_ARITHMETIC_H
#define NFORM_REWRITE_TERM_ARITHMETIC_H

#include "rewrite/term/Term.h"

#include "llvm/ADT/APFloat.h"

namespace nform {

/// The value of a Real in a float type, rounded to nearest.
inline APFloat realValue(const Expr &literal, Type type) {
  APFloat value(cast<FloatType>(type).getFloatSemantics());
  llvm::cantFail(
      value.convertFromString(literal.real, APFloat::rmNearestTiesToEven));
  return value;
}

/// The meaning of an Expr. The matcher runs it on numbers, and the certifier on
/// solver terms, so that what is proved is what runs.
///
/// An exact integer is a signed bit-vector that grows so as not to overflow.
/// `Domain` has the types `Int`, `Real` and `Bool`, with the operators of C++,
/// and the functions that are called below.
template <typename Domain>
class Arithmetic {
  using Int = Domain::Int;
  using Real = Domain::Real;
  using Bool = Domain::Bool;

public:
  /// The largest amount by which an exact integer can be shifted.
  static constexpr unsigned maxShift = 64;

  explicit Arithmetic(Domain &domain)
      : defined(domain.truth(true)), domain(domain) {}

  /// Whether the constant `bits` is `literal`, read as signed or as unsigned.
  Bool isLiteral(const Int &bits, const APInt &literal) {
    unsigned width = domain.width(bits);
    if (!literal.isSignedIntN(width + literal.isNonNegative()))
      return domain.truth(false);
    return bits == domain.integer(literal.sextOrTrunc(width));
  }

  Bool test(const Expr &e) {
    if (e.floatSlot) {
      Type type = domain.typeOf(*e.floatSlot);
      return domain.compare(e.kind, real(e.operands[0], type),
                            real(e.operands[1], type));
    }
    switch (e.kind) {
    case Expr::Not:
      return !test(e.operands[0]);
    case Expr::And:
    case Expr::Or: {
      Bool left = test(e.operands[0]);
      Bool earlier = std::exchange(defined, domain.truth(true));
      Bool right = test(e.operands[1]);
      // The right side need not be defined where the left one decides.
      defined = earlier && (defined || (e.kind == Expr::Or ? left : !left));
      return e.kind == Expr::Or ? left || right : left && right;
    }
    case Expr::Less:
    case Expr::LessEqual:
    case Expr::Equal: {
      auto [a, b] = aligned(exact(e.operands[0]), exact(e.operands[1]));
      if (e.kind == Expr::Equal)
        return a == b;
      return e.kind == Expr::Less ? domain.less(a, b) : !domain.less(b, a);
    }
    case Expr::IsPow2: {
      Int a = exact(e.operands[0]);
      return domain.less(like(a, 0), a) && (a & (a - like(a, 1))) == like(a, 0);
    }
    default: {
      Int a = exact(e);
      return !(a == like(a, 0));
    }
    }
  }

  /// The low `width` bits of the exact value. Where only the low bits of the
  /// operands matter, no more are computed, which solvers find far easier.
  Int wrapped(const Expr &e, unsigned width) {
    if (!isRing(e.kind))
      return domain.resize(exact(e), width);
    Int a = wrapped(e.operands[0], width);
    return ring(e.kind, a,
                e.operands.size() == 2 ? wrapped(e.operands[1], width) : a);
  }

  Real real(const Expr &e, Type type) {
    if (e.kind == Expr::Real)
      return domain.real(realValue(e, type), type);
    if (e.kind == Expr::Constant)
      return domain.realOf(e.slot);
    Real a = real(e.operands[0], type);
    if (e.kind == Expr::Negate)
      return -a;
    Real b = real(e.operands[1], type);
    if (e.kind == Expr::Add || e.kind == Expr::Subtract)
      return e.kind == Expr::Add ? a + b : a - b;
    return e.kind == Expr::Multiply ? a * b : a / b;
  }

  /// False if something evaluated so far divides by zero, shifts by an amount
  /// out of range, or takes the logarithm of a number below 1.
  Bool defined;

private:
  static bool isRing(Expr::Kind kind) {
    return llvm::is_contained({Expr::Negate, Expr::Complement, Expr::Add,
                               Expr::Subtract, Expr::Multiply, Expr::BitAnd,
                               Expr::BitOr, Expr::BitXor},
                              kind);
  }

  static Int ring(Expr::Kind kind, const Int &a, const Int &b) {
    switch (kind) {
    case Expr::Negate:
      return -a;
    case Expr::Complement:
      return ~a;
    case Expr::Add:
      return a + b;
    case Expr::Subtract:
      return a - b;
    case Expr::Multiply:
      return a * b;
    case Expr::BitAnd:
      return a & b;
    default:
      return kind == Expr::BitOr ? a | b : a ^ b;
    }
  }

  Int number(unsigned width, uint64_t value) {
    return domain.integer(APInt(64, value).zextOrTrunc(width));
  }
  Int like(const Int &a, uint64_t value) {
    return number(domain.width(a), value);
  }
  std::pair<Int, Int> aligned(const Int &a, const Int &b, unsigned extra = 0) {
    unsigned width = std::max(domain.width(a), domain.width(b)) + extra;
    return {domain.resize(a, width), domain.resize(b, width)};
  }

  Int leaf(const Expr &e) {
    if (e.kind == Expr::Integer)
      return domain.integer(e.integer);
    if (e.kind == Expr::Constant)
      return domain.integerOf(e.slot);
    if (e.kind == Expr::Unsigned)
      return domain.withZeroOnTop(domain.integerOf(e.slot));
    unsigned width = bitWidth(domain.typeOf(e.slot));
    if (e.kind == Expr::Width)
      return number(llvm::Log2_32(width) + 2, width);
    if (e.kind == Expr::UnsignedMax)
      return domain.integer(APInt::getSignedMaxValue(width + 1));
    return domain.integer(e.kind == Expr::SignedMin
                              ? APInt::getSignedMinValue(width)
                              : APInt::getSignedMaxValue(width));
  }

  Int log2(const Int &a) {
    defined = defined && domain.less(like(a, 0), a);
    unsigned width = domain.width(a);
    Int result = like(a, 0);
    for (unsigned bit = 1; bit + 1 < width; ++bit)
      result = domain.select(
          domain.less(a, domain.integer(APInt::getOneBitSet(width, bit))),
          result, like(a, bit));
    return result;
  }

  Int shift(Expr::Kind kind, const Int &value, const Int &by) {
    auto [amount, limit] = aligned(by, number(8, maxShift));
    defined = defined && !domain.less(amount, like(amount, 0)) &&
              !domain.less(limit, amount);
    unsigned width =
        domain.width(value) + (kind == Expr::ShiftLeft ? maxShift : 8);
    return domain.shift(kind, domain.resize(value, width),
                        domain.resize(amount, width));
  }

  Int exact(const Expr &e) {
    if (e.operands.empty())
      return leaf(e);
    if (e.kind == Expr::Not || e.kind == Expr::IsPow2 || e.kind >= Expr::Less)
      return domain.select(test(e), number(2, 1), number(2, 0));
    Int first = exact(e.operands[0]);
    if (e.kind == Expr::Log2)
      return log2(first);
    Int second = e.operands.size() == 2 ? exact(e.operands[1]) : first;
    if (e.kind == Expr::ShiftLeft || e.kind == Expr::ShiftRight)
      return shift(e.kind, first, second);

    unsigned growth = e.kind == Expr::Multiply
                          ? std::min(domain.width(first), domain.width(second))
                          : 1;
    auto [a, b] = aligned(first, second, growth);
    if (isRing(e.kind))
      return ring(e.kind, a, b);
    if (e.kind == Expr::Abs)
      return domain.select(domain.less(a, like(a, 0)), -a, a);
    if (e.kind == Expr::Min || e.kind == Expr::Max)
      return domain.select(
          e.kind == Expr::Min ? domain.less(a, b) : domain.less(b, a), a, b);
    defined = defined && !(b == like(b, 0));
    if (e.kind == Expr::Divide || e.kind == Expr::Remainder)
      return domain.divide(e.kind, a, b);
    Int zero = like(a, 0), one = like(a, 1),
        rest = domain.divide(Expr::Remainder, a, b);
    Bool restIsNegative = domain.less(rest, zero),
         bIsNegative = domain.less(b, zero);
    if (e.kind == Expr::Modulo)
      return rest + domain.select(restIsNegative,
                                  domain.select(bIsNegative, -b, b), zero);
    // The sign of the fraction that `Divide` drops.
    Int dropped = domain.select(bIsNegative, -rest, rest);
    return domain.divide(Expr::Divide, a, b) +
           (e.kind == Expr::FloorDivide
                ? domain.select(domain.less(dropped, zero), -one, zero)
                : domain.select(domain.less(zero, dropped), one, zero));
  }

  Domain &domain;
};

} // namespace nform

#endif // NFORM_REWRITE_TERM_ARITHMETIC_H
