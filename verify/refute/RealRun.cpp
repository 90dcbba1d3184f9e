#include "verify/refute/RealRun.h"

#include "verify/interp/Kernel.h"

#include <cfloat>

namespace nform::search {
using namespace interp;
using Interval = RealRun::Interval;
using Real = long double;

static constexpr Interval noValue{NAN, NAN};

[[noreturn]] static void giveUp(const char *why) {
  throw Stop{Stop::Unclear, nullptr, why};
}

static bool isPoint(Interval x) { return x.low == x.high; }

/// The hull of `at` the corners of its operands, widened by a relative `error`
/// unless they are single numbers on which it `isExact`.
template <typename Function>
static Interval enclose(Interval x, Interval y, Function at, bool isExact,
                        Real error = LDBL_EPSILON) {
  Interval hull{INFINITY, -INFINITY};
  for (Real a : {x.low, x.high})
    for (Real b : {y.low, y.high}) {
      Real value = at(a, b);
      if (std::isnan(value) && isPoint(x) && isPoint(y))
        return noValue;
      if (std::isnan(value) ||
          (std::isinf(value) && !std::isinf(a) && !std::isinf(b)))
        giveUp("a real value is too large, or near the edge of a domain");
      hull = {std::min(hull.low, value), std::max(hull.high, value)};
    }
  // An infinite operand gives an infinity or 0.
  if ((isExact && isPoint(x) && isPoint(y)) || std::isinf(hull.low) ||
      (std::isinf(x.low) && hull.low == 0))
    return hull;
  return {hull.low - std::abs(hull.low) * error - LDBL_MIN,
          hull.high + std::abs(hull.high) * error + LDBL_MIN};
}

static Interval plus(Interval x, Interval y) {
  Real sum = x.low + y.low;
  return enclose(x, y, std::plus(),
                 sum - x.low == y.low && sum - y.low == x.low);
}

static Interval times(Interval x, Interval y) {
  Real product = x.low * y.low;
  return enclose(
      x, y, std::multiplies(),
      x.low == 0 || y.low == 0 ||
          (std::isnormal(product) && std::fma(x.low, y.low, -product) == 0));
}

static Interval divided(Interval x, Interval y) {
  if (y.low == 0 && y.high == 0)
    return noValue;
  if (y.low <= 0 && y.high >= 0)
    giveUp("a divisor may be 0");
  Real quotient = x.low / y.low;
  return enclose(x, y, std::divides(),
                 x.low == 0 || (std::isnormal(quotient) &&
                                std::fma(quotient, y.low, -x.low) == 0));
}

/// A function that is monotonic, or nearly so over so short an interval.
static Interval apply(Interval x, Interval y,
                      function_ref<Real(Real, Real)> function, Real error) {
  constexpr Real longest = 0x1p-30;
  if (x.high - x.low > longest || y.high - y.low > longest)
    giveUp("a real value is not known closely");
  Interval value = enclose(x, y, function, /*isExact=*/false, error);
  Real bend = isPoint(x) ? 0 : (x.high - x.low) * (x.high - x.low);
  return {value.low - bend, value.high + bend};
}

static Interval transcendental(const Primitive::Function &function,
                               Interval x) {
  constexpr Real fineError = 16 * LDBL_EPSILON, coarseError = 16 * DBL_EPSILON;
  if (function.name.ends_with("exp"))
    return enclose(
        x, x, [](Real a, Real) { return std::exp(a); }, x.low == 0, fineError);
  bool isLogarithm = function.name.contains("log");
  if (x.high < function.lowest || x.low > function.highest ||
      (isLogarithm && x.high == function.lowest))
    return noValue;
  if (function.name.ends_with("log"))
    return enclose(
        x, x, [](Real a, Real) { return std::log(a); }, x.low == 1, fineError);
  Interval outer{std::nextafter(static_cast<double>(x.low), -INFINITY),
                 std::nextafter(static_cast<double>(x.high), INFINITY)};
  return apply(
      std::isinf(x.low) ? x : outer, {0, 0},
      [&](Real a, Real) { return function.onDouble(static_cast<double>(a)); },
      coarseError);
}

static Interval evaluate(const Primitive &op, ArrayRef<Interval> operands) {
  using enum Primitive::Kind;
  Interval x = operands[0], y = operands[operands.size() > 1];
  auto negated = [](Interval value) {
    return Interval{-value.high, -value.low};
  };
  auto greater = [](Interval a, Interval b) {
    return Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
  };
  auto root = [&] {
    Real value = std::sqrt(x.low);
    return x.high < 0 ? noValue
                      : enclose(
                            x, x, [](Real a, Real) { return std::sqrt(a); },
                            std::fma(value, value, -x.low) == 0);
  };
  switch (op.kind) {
  case AddF:
    return plus(x, y);
  case SubF:
    return plus(x, negated(y));
  case MulF:
    return times(x, y);
  case DivF:
    return divided(x, y);
  case Fma:
    return plus(times(x, y), operands[2]);
  case NegF:
    return negated(x);
  case AbsF:
    return greater(greater(x, negated(x)), {0, 0});
  case CopySign: {
    if (y.low <= 0 && y.high >= 0)
      giveUp("a sign is not known");
    Interval size = greater(greater(x, negated(x)), {0, 0});
    return y.low > 0 ? size : negated(size);
  }
  case MaximumF:
  case MaxNumF:
    return greater(x, y);
  case MinimumF:
  case MinNumF:
    return negated(greater(negated(x), negated(y)));
  case CastF:
  case SIToFP:
    return x;
  case Sqrt:
    return root();
  case Rsqrt:
    return x.high < 0 ? noValue : divided({1, 1}, root());
  case PowF:
  case FPowI:
    return apply(
        x, y, [](Real a, Real b) { return std::pow(a, b); }, 64 * LDBL_EPSILON);
  case Transcendental:
    return transcendental(*op.function, x);
  default:
    giveUp("an op has no meaning on real numbers");
  }
}

Interval RealRun::intervalOf(Type type, const Cell &cell) const {
  if (cell.tag)
    return intervals[cell.tag];
  Real value = isa<FloatType>(type) ? toDouble(type, cell.bits)
                                    : static_cast<Real>(cell.bits);
  return {value, value};
}

bool RealRun::mayBeEqual(Type type, const Cell &before,
                         const Cell &after) const {
  if (after.poison || !isa<FloatType>(type))
    return false;
  Interval a = intervalOf(type, before), b = intervalOf(type, after);
  auto shows = [&](const Cell &cell, Interval real) {
    return std::isfinite(toDouble(type, cell.bits)) == std::isfinite(real.low);
  };
  if (std::isnan(a.low) || !shows(before, a) || !shows(after, b))
    return true;
  if (!std::isfinite(a.low) || !std::isfinite(b.low))
    return a.low == b.low;
  constexpr int spareBits = 5;
  int precision = static_cast<int>(
      APFloat::semanticsPrecision(cast<FloatType>(type).getFloatSemantics()));
  Real slack = std::ldexp(std::max(std::abs(a.low), std::abs(b.low)),
                          std::min(spareBits - precision, -4));
  return a.low <= b.high + slack && b.low <= a.high + slack;
}

void RealRun::given(int, int64_t, Type type, Cell &cell) {
  if (isa<FloatType>(type) && !std::isfinite(toDouble(type, cell.bits)))
    giveUp("an input is not finite");
}

void RealRun::computed(const ScalarKernel &kernel, ArrayRef<Cell> operands,
                       Cell &result, Evaluated::Status, bool) {
  constexpr size_t maxIntervals = size_t{1} << 22;
  const Primitive &op = *kernel.primitive;
  if (op.kind == Primitive::Select && !result.poison)
    result.tag = operands[operands[0].bits ? 1 : 2].tag;
  bool takesFloats =
      llvm::any_of(kernel.operandTypes, llvm::IsaPred<FloatType>);
  if (op.kind == Primitive::Select ||
      (!takesFloats && op.kind != Primitive::SIToFP) ||
      llvm::any_of(operands, [](const Cell &cell) { return cell.poison; }))
    return;
  if (result.poison)
    giveUp("rounding may have made this poison");
  SmallVector<Interval, 3> x;
  for (auto [type, cell] : llvm::zip(kernel.operandTypes, operands))
    x.push_back(intervalOf(type, cell));
  bool lacksValue =
      llvm::any_of(x, [](Interval value) { return std::isnan(value.low); });
  if (op.kind == Primitive::CmpF) {
    double first = toDouble(kernel.operandTypes[0], operands[0].bits),
           second = toDouble(kernel.operandTypes[0], operands[1].bits);
    bool isWithItself = operands[0].tag && operands[0].tag == operands[1].tag;
    if (isWithItself && !lacksValue && first == second)
      return;
    if (lacksValue ||
        !(first < second   ? x[0].high < x[1].low
          : first > second ? x[0].low > x[1].high
                           : first == second && isPoint(x[0]) &&
                                 isPoint(x[1]) && x[0].low == x[1].low))
      giveUp("rounding decides a comparison");
    return;
  }
  Interval value = lacksValue ? noValue : evaluate(op, x);
  if (std::isnan(value.low) &&
      (watchesBefore || op.kind == Primitive::MaxNumF ||
       op.kind == Primitive::MinNumF))
    giveUp("BEFORE leaves the domain of a function");
  if (intervals.size() == maxIntervals)
    throw Stop{Stop::OverLimit, nullptr, "the run computes too many values"};
  result.tag = intervals.size();
  intervals.push_back(value);
}

} // namespace nform::search
