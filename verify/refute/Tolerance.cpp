#include "verify/refute/Tolerance.h"

#include "verify/interp/Kernel.h"

namespace nform::search {

using Flags = arith::FastMathFlags;

/// At 32 bytes each.
static constexpr size_t maxRanges = static_cast<size_t>(1) << 22;
/// How far off a math library may be, and an approximation under `afn`.
static constexpr double libraryUlps = 16, approximationError = 0x1p-8;

namespace {
/// The limits of a float type.
struct Format {
  explicit Format(Type type) {
    const auto &semantics = cast<FloatType>(type).getFloatSemantics();
    ulp = std::ldexp(
        1, 1 - static_cast<int>(APFloat::semanticsPrecision(semantics)));
    least = std::ldexp(1, APFloat::semanticsMinExponent(semantics));
    greatest = std::ldexp(1, APFloat::semanticsMaxExponent(semantics));
  }
  double ulp, least, greatest;
};
} // namespace

struct Tolerance::Application {
  const ScalarKernel &kernel;
  const Primitive &primitive;
  ArrayRef<Cell> operands;
  const Cell &result;
  Flags flags;
  bool isApproximate, reorders, fuses;
  SmallVector<Range, 3> ranges;

  bool has(Flags any) const { return bitEnumContainsAny(flags, any); }
  bool isOn(Primitive::Kind kind) const { return primitive.kind == kind; }
  bool hasExactOperands() const {
    return llvm::all_of(ranges, [](const Range &r) { return r.isExact; });
  }
};

static double reach(double low, double high) {
  return std::max(std::fabs(low), std::fabs(high));
}

Tolerance::Range Tolerance::rangeOf(Type type, const Cell &cell) const {
  if (cell.tag)
    return ranges[cell.tag];
  double value = isa<FloatType>(type) ? toDouble(type, cell.bits) : 0;
  return {value, value, 0, 1, Range::Plain, true};
}

uint32_t Tolerance::tagOf(Type type, Range range) {
  if (range.isExact && range.kind == Range::Plain)
    return 0;
  if (!range.isExact &&
      !(reach(range.low, range.high) <= Format(type).greatest))
    return anything;
  if (ranges.size() == maxRanges)
    throw Stop{Stop::OverLimit, nullptr, "too many values are approximate"};
  ranges.push_back(range);
  return ranges.size() - 1;
}

bool Tolerance::mayBeEqual(Type type, const Cell &before,
                           const Cell &after) const {
  if (before.tag == anything || after.tag == anything)
    return true;
  if (after.poison || !isa<FloatType>(type))
    return false;
  Range a = rangeOf(type, before), b = rangeOf(type, after);
  return !(a.isExact && b.isExact) && a.low <= b.high && b.low <= a.high;
}

void Tolerance::decides(const Cell &cell) {
  if (cell.tag == anything || !ranges[cell.tag].isExact)
    throw Stop{Stop::Unclear, nullptr, "rounding decides what runs"};
}

bool Tolerance::pinSharedCalls() {
  for (uint64_t call : calls[0])
    if (calls[1].contains(call))
      pinned.insert(call);
  ranges.resize(2);
  return !pinned.empty();
}

/// The range of the op's results at the ends of its operands' ranges, and at
/// zero if they hold it. Rounding is monotonic, and so is each op between those
/// points, apart from the ones that are turned away first.
std::optional<Tolerance::Range> Tolerance::sample(Application &op) {
  Type type = op.kernel.op.type;
  Range range = rangeOf(type, op.result);
  if (op.hasExactOperands())
    return range;
  if (op.isOn(Primitive::RemF) ||
      (op.isOn(Primitive::CmpF) && op.ranges[0].low <= op.ranges[1].high &&
       op.ranges[1].low <= op.ranges[0].high))
    return std::nullopt;
  bool mayTurn = op.isOn(Primitive::Transcendental) || op.isOn(Primitive::PowF);
  SmallVector<SmallVector<Cell, 5>, 3> points;
  Shape counts;
  for (auto [operand, operandType, of] :
       llvm::zip(op.operands, op.kernel.operandTypes, op.ranges)) {
    SmallVector<Cell, 5> &mine = points.emplace_back(1, Cell{operand.bits});
    if (!of.isExact) {
      if (mayTurn && of.high - of.low > 0.125)
        return std::nullopt;
      mine.push_back(
          {fromDouble(operandType, of.low, APFloat::rmTowardNegative)});
      mine.push_back(
          {fromDouble(operandType, of.high, APFloat::rmTowardPositive)});
      if (of.low <= 0 && of.high >= 0)
        mine.append(
            {{fromDouble(operandType, 0)}, {fromDouble(operandType, -0.0)}});
    }
    counts.push_back(static_cast<int64_t>(mine.size()));
  }
  bool isEnclosed = true;
  forEachPoint(counts, [&](ArrayRef<int64_t> at) {
    SmallVector<Cell, 3> operands;
    for (auto [mine, i] : llvm::zip(points, at))
      operands.push_back(mine[i]);
    Cell other;
    op.isApproximate |= op.kernel.apply(operands, other) != Evaluated::Exact;
    if (other.poison || op.result.poison) {
      isEnclosed &= other.poison && op.result.poison;
      return;
    }
    if (other.bits == op.result.bits)
      return;
    double value = isa<FloatType>(type) ? toDouble(type, other.bits) : NAN;
    if (std::isnan(value) || std::isnan(range.low)) {
      isEnclosed &= std::isnan(value) && std::isnan(range.low);
      return;
    }
    range = {std::min(range.low, value), std::max(range.high, value)};
  });
  return isEnclosed ? std::optional(range) : std::nullopt;
}

template <typename RangeT>
static void widen(RangeT &range, double by) {
  range.low = std::nextafter(range.low - by, -INFINITY);
  range.high = std::nextafter(range.high + by, INFINITY);
  range.isExact = false;
}

bool Tolerance::allowLibrary(Application &op, Range &range) {
  bool isLoose = op.has(Flags::afn);
  if (op.hasExactOperands() && !isLoose) {
    uint64_t call = op.kernel.fingerprint;
    for (const Cell &operand : op.operands)
      call = mix(call, operand.bits);
    if (pinned.contains(call))
      return true;
    calls[watchesBefore].insert(call);
  }
  Type type = op.kernel.op.type;
  if (range.isExact && (range.low == 0 || std::isinf(range.low))) {
    // Far beyond the type's range, every library underflows or overflows.
    SmallVector<Cell, 3> nearer(op.operands);
    Type first = op.kernel.operandTypes[0];
    nearer[0] = {fromDouble(first, toDouble(first, nearer[0].bits) * 0.75)};
    Cell other;
    op.kernel.apply(nearer, other);
    if (other.bits == op.result.bits)
      return true;
  }
  Format format(type);
  double error = libraryUlps * format.ulp + (isLoose ? approximationError : 0);
  widen(range,
        error * std::max(reach(range.low, range.high), isLoose ? 1.0 : 0) +
            format.least);
  return true;
}

static bool isWhole(double value) { return std::nearbyint(value) == value; }

/// In any order, a sum of n terms is off by less than n ulps of the sum of
/// their magnitudes. The parts' ranges already hold their own share of that.
bool Tolerance::allowSum(Application &op, Range &range) {
  SmallVector<Range, 3> parts = op.ranges;
  Format format(op.kernel.op.type);
  if (op.isOn(Primitive::Fma)) {
    const Range &a = parts[0], &b = parts[1];
    double product = a.low * b.low;
    double size = reach(a.low, a.high) * reach(b.low, b.high);
    if (!(size <= format.greatest))
      return false;
    Type type = op.kernel.op.type;
    bool isExact = a.isExact && b.isExact &&
                   std::fma(a.low, b.low, -product) == 0 &&
                   toDouble(type, fromDouble(type, product)) == product &&
                   (size >= format.least || a.low == 0 || b.low == 0);
    Range term{isExact ? product : -size,
               isExact ? product : size,
               size * format.ulp + format.least,
               1,
               isExact ? Range::Plain : Range::Unrounded,
               isExact};
    parts = {term, parts[2]};
  }
  double error = 0, magnitude[2];
  uint32_t terms[2];
  bool isWholeSum = true;
  for (auto [i, part] : llvm::enumerate(parts)) {
    if (part.kind == Range::Unrounded)
      error += part.magnitude;
    bool isSum = part.kind == Range::Sum;
    magnitude[i] = isSum                  ? part.magnitude
                   : std::isinf(part.low) ? 0
                                          : reach(part.low, part.high);
    terms[i] = isSum ? part.terms : 1;
    isWholeSum &= part.low == part.high && isWhole(part.low) && error == 0;
  }
  double total = magnitude[0] + magnitude[1];
  if (op.reorders) {
    if (total > format.greatest)
      return false;
    range.kind = Range::Sum;
    range.magnitude = total;
    range.terms = terms[0] + terms[1];
    // Whole numbers add up exactly for as long as they are small enough.
    bool mayRound = !isWholeSum || total * format.ulp > 1;
    for (int i = 0; i < 2 && mayRound; ++i)
      error += format.ulp * magnitude[i] *
               (terms[1 - i] + (parts[i].low == parts[i].high ? terms[i] : 0));
  }
  if (std::isinf(range.low) && range.isExact)
    return std::isinf(parts[0].low) || std::isinf(parts[1].low) || error == 0;
  if (error > 0)
    widen(range, error + format.ulp * reach(range.low, range.high));
  if (op.reorders && range.low == 0)
    range.isExact = false;
  return true;
}

bool Tolerance::allowProduct(Application &op, Range &range) {
  Format format(op.kernel.op.type);
  const Range &a = op.ranges[0], &b = op.ranges[1];
  double size = reach(range.low, range.high);
  bool isDivision = op.isOn(Primitive::DivF);
  bool hasZero = reach(a.low, a.high) == 0 || reach(b.low, b.high) == 0;
  if (!op.reorders && !isDivision) {
    if (std::isinf(a.low) || std::isinf(b.low) || hasZero)
      return true;
    if (!range.isExact || !op.hasExactOperands() || size < format.least ||
        std::fma(a.low, b.low, -range.low) != 0) {
      range.kind = Range::Unrounded;
      range.magnitude = size * format.ulp + format.least;
    }
    // A fused product does not overflow.
    return !std::isinf(size);
  }

  // Another order must neither overflow nor underflow.
  auto large = [](const Range &factor) {
    return factor.kind == Range::Product
               ? factor.magnitude
               : std::max(1.0, reach(factor.low, factor.high));
  };
  double magnitude = large(a) * large(b);
  if (isDivision)
    magnitude *= std::max(1.0, 1 / reach(b.low, b.high));
  if (!(magnitude <= format.greatest / 4) ||
      (!hasZero && size / magnitude < 4 * format.least))
    return false;
  bool isWholeProduct = !isDivision && a.low == a.high && b.low == b.high &&
                        isWhole(a.low) && isWhole(b.low) &&
                        magnitude * format.ulp <= 1;
  range.kind = Range::Product;
  range.magnitude = magnitude;
  range.terms = (a.kind == Range::Product ? a.terms : 1) +
                (b.kind == Range::Product ? b.terms : 1);
  if (!isWholeProduct && !hasZero)
    widen(range, size * format.ulp * range.terms);
  return true;
}

/// Nothing if the result may be anything.
std::optional<Tolerance::Range> Tolerance::enclose(Application &op) {
  using enum Primitive::Kind;
  Type type = op.kernel.op.type;
  bool ignoresZeroSign = op.has(Flags::nsz);
  for (auto [operandType, operand] :
       llvm::zip(op.kernel.operandTypes, op.operands)) {
    Range &range = op.ranges.emplace_back(rangeOf(operandType, operand));
    if (ignoresZeroSign && isa<FloatType>(operandType) && range.low == 0)
      range.isExact = false;
  }
  std::optional<Range> range = sample(op);
  if (!range || op.result.poison)
    return range;
  if (!isa<FloatType>(type))
    return op.isApproximate ? std::nullopt : range;
  if (std::isnan(range->low))
    return range;

  bool isEnclosed = true;
  switch (op.primitive.kind) {
  case NegF:
    std::tie(range->kind, range->magnitude, range->terms) =
        std::tie(op.ranges[0].kind, op.ranges[0].magnitude, op.ranges[0].terms);
    break;
  case AddF:
  case SubF:
  case Fma:
    isEnclosed = (!op.reorders && !op.fuses) || allowSum(op, *range);
    break;
  case MulF:
    isEnclosed = (!op.reorders && !op.fuses) || allowProduct(op, *range);
    break;
  case DivF:
    isEnclosed =
        !op.has(Flags::reassoc | Flags::arcp) || allowProduct(op, *range);
    break;
  case MaxNumF:
  case MinNumF:
    range->isExact &= !op.isApproximate || range->low != 0;
    break;
  case CastF:
    // Upstream takes `contract` on a cast as leave to skip its rounding.
    if (op.has(Flags::contract) && op.ranges[0].low != range->low)
      *range = {std::min(range->low, op.ranges[0].low),
                std::max(range->high, op.ranges[0].high)};
    isEnclosed = !op.isApproximate || op.primitive.fastMath != Flags::none;
    break;
  case Sqrt:
    isEnclosed =
        !op.has(Flags::afn | Flags::reassoc) || allowLibrary(op, *range);
    break;
  case Rsqrt:
  case PowF:
  case FPowI:
  case Atan2:
  case Transcendental:
    isEnclosed = !op.isApproximate || allowLibrary(op, *range);
    break;
  default:
    // Fast-math flags make every op approximate, but change none of these.
    isEnclosed = !op.isApproximate || op.primitive.fastMath != Flags::none;
  }
  if (ignoresZeroSign && range->low == 0)
    range->isExact = false;
  return isEnclosed ? range : std::nullopt;
}

void Tolerance::computed(const ScalarKernel &kernel, ArrayRef<Cell> operands,
                         Cell &result, Evaluated::Status status,
                         bool unordered) {
  const Primitive &primitive = *kernel.primitive;
  auto isVague = [](const Cell &cell) { return cell.tag == anything; };
  if (primitive.kind == Primitive::Select && !isVague(operands[0])) {
    result.tag = result.poison ? 0 : operands[operands[0].bits ? 1 : 2].tag;
    if (!operands[0].poison && isVague(operands[operands[0].bits ? 1 : 2]))
      result.tag = anything;
    return;
  }
  if (llvm::any_of(operands, isVague)) {
    if (primitive.isDivision())
      decides({0, anything});
    result.tag = anything;
    return;
  }
  if (primitive.isIntegerArith() ||
      llvm::any_of(operands, [](const Cell &cell) { return cell.poison; }))
    return;
  // Flags that AFTER alone has excuse nothing: what it computed here is one of
  // the results that they permit.
  beforeHasFlags |= watchesBefore && primitive.fastMath != Flags::none;
  Flags flags = beforeHasFlags ? primitive.fastMath : Flags::none;
  bool reorders = options.mayReassociate() ||
                  bitEnumContainsAny(flags, Flags::reassoc) ||
                  (unordered && watchesBefore);
  Application op{
      kernel,
      primitive,
      operands,
      result,
      flags,
      status == Evaluated::Approximate,
      reorders,
      options.mayFuse() || bitEnumContainsAny(flags, Flags::contract)};
  std::optional<Range> range = enclose(op);
  result.tag = range ? tagOf(kernel.op.type, *range) : anything;
}

} // namespace nform::search
