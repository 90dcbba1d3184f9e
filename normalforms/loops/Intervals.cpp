#include "normalforms/loops/Intervals.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Loop.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform {

static constexpr Interval::Int noLimit = Interval::Int{1} << 100;

Interval::Interval(Int least, Int most)
    : least(std::clamp(least, -noLimit, noLimit)),
      most(std::clamp(most, this->least, noLimit)) {
  // A sum of two values that were cut short could seem to be small.
  if (magnitude() == noLimit)
    std::tie(this->least, this->most) = std::pair(-noLimit, noLimit);
}

Interval Interval::unlimited() { return {-noLimit, noLimit}; }

Interval Interval::ofWidth(unsigned bits) {
  if (bits == 0 || bits > 64)
    return unlimited();
  Int half = Int{1} << (bits - 1);
  return {-half, half - 1};
}

bool Interval::fits(unsigned bits) const {
  Interval all = ofWidth(std::min(bits, 64U));
  return least >= all.least && most <= all.most;
}

Interval Interval::operator+(const Interval &other) const {
  return {least + other.least, most + other.most};
}

Interval Interval::operator-(const Interval &other) const {
  return {least - other.most, most - other.least};
}

Interval Interval::operator*(const Interval &other) const {
  if (other.magnitude() && magnitude() > noLimit / other.magnitude())
    return unlimited();
  auto [low, high] = std::minmax({least * other.least, least * other.most,
                                  most * other.least, most * other.most});
  return {low, high};
}

Interval Interval::divided(const Interval &divisor) const {
  if (magnitude() == noLimit)
    return *this;
  Int small = std::max<Int>(divisor.least, 1),
      large = std::max(divisor.most, small);
  return {least < 0 ? -((-least + small - 1) / small) : least / large,
          most > 0 ? (most + small - 1) / small : most / large};
}

Interval Interval::mod(const Interval &divisor) const {
  return {0, least >= 0 ? std::min(most, divisor.most - 1) : divisor.most - 1};
}

Interval Interval::min(const Interval &other) const {
  return {std::min(least, other.least), std::min(most, other.most)};
}

Interval Interval::max(const Interval &other) const {
  return {std::max(least, other.least), std::max(most, other.most)};
}

Interval Interval::hull(const Interval &other) const {
  return {std::min(least, other.least), std::max(most, other.most)};
}

static unsigned bitsOfInteger(Value value) {
  return value.getType().isIndex() ? 64
                                   : value.getType().getIntOrFloatBitWidth();
}

/// The value of which `subscript` is a cast, or a shift by a small constant.
static Value withoutShift(Value subscript) {
  Operation *op = subscript.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(op) &&
      llvm::isInt<32>(
          getConstantIntValue(op->getOperand(1)).value_or(INT64_MAX)))
    subscript = op->getOperand(0);
  auto cast = subscript.getDefiningOp<arith::IndexCastOp>();
  return cast && bitsOfInteger(cast.getIn()) == 64 ? cast.getIn() : subscript;
}

bool isSubscriptedBy(Operation *op, Value counter) {
  ElementAccess access = ElementAccess::of(op);
  if (!access || access.isVector())
    return false;
  ValueRange operands = op->getOperands().drop_front(access.isStore() ? 2 : 1);
  if (access.spelling() == LoopDialect::Scf)
    return llvm::any_of(operands, [&](Value subscript) {
      return subscript == counter || withoutShift(subscript) == counter;
    });
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  return llvm::any_of(map.getResults(), [&](AffineExpr subscript) {
    if (auto sum = dyn_cast<AffineBinaryOpExpr>(subscript);
        sum && sum.getKind() == AffineExprKind::Add)
      if (auto shift = dyn_cast<AffineConstantExpr>(sum.getRHS());
          shift && llvm::isInt<32>(shift.getValue()))
        subscript = sum.getLHS();
    auto dim = dyn_cast<AffineDimExpr>(subscript);
    return dim && operands[dim.getPosition()] == counter;
  });
}

Interval Intervals::of(AffineExpr expr, AffineMap map, ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return of(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return of(operands[map.getNumDims() + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Interval lhs = of(binary.getLHS(), map, operands);
  Interval rhs = of(binary.getRHS(), map, operands);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return (lhs + rhs).wrapped();
  case AffineExprKind::Mul:
    return (lhs * rhs).wrapped();
  case AffineExprKind::Mod:
    return lhs.mod(rhs);
  default:
    return lhs.divided(rhs);
  }
}

Interval Intervals::of(AffineMap map, ValueRange operands, Side side) {
  Interval bound = side == Side::Lower ? INT64_MIN : INT64_MAX;
  for (AffineExpr result : map.getResults()) {
    Interval next = of(result, map, operands);
    bound = side == Side::Lower ? bound.max(next) : bound.min(next);
  }
  return bound;
}

Interval Intervals::ofCounter(BlockArgument counter) {
  Operation *op = counter.getOwner()->getParentOp();
  unsigned dim = counter.getArgNumber();
  Interval lower = 0, upper = 0, step = 1;
  if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    lower =
        of(loop.getLowerBoundMap(), loop.getLowerBoundOperands(), Side::Lower);
    upper =
        of(loop.getUpperBoundMap(), loop.getUpperBoundOperands(), Side::Upper);
    step = loop.getStepAsInt();
  } else if (auto loop = dyn_cast<affine::AffineParallelOp>(op)) {
    lower = of(loop.getLowerBoundMap(dim), loop.getLowerBoundsOperands(),
               Side::Lower);
    upper = of(loop.getUpperBoundMap(dim), loop.getUpperBoundsOperands(),
               Side::Upper);
    step = loop.getSteps()[dim];
  } else {
    LoopRange range = Loop::of(op).range(dim);
    lower = of(range.lower.front());
    upper = of(range.upper.front());
    step = of(range.step);
  }
  Interval::Int span = (step * maxExtent).magnitude();
  Interval values(std::max(lower.least, upper.least - span),
                  std::min(upper.most - 1, lower.most + span));
  if (values.magnitude() > subscriptValues().most &&
      llvm::any_of(*counter.getOwner(), [&](Operation &inner) {
        return isSubscriptedBy(&inner, counter);
      }))
    return values.max(subscriptValues().least).min(subscriptValues().most);
  return values;
}

/// Flags are not read: a transform may drop them.
Interval Intervals::ofResult(Operation *op, unsigned bits) {
  auto operand = [&](unsigned i) { return of(op->getOperand(i)); };
  auto amount = [&]() -> std::optional<int64_t> {
    int64_t shift = getConstantIntValue(op->getOperand(1)).value_or(-1);
    return shift >= 0 && shift < std::min(bits, 63U)
               ? std::optional(int64_t{1} << shift)
               : std::nullopt;
  };
  auto ofMap = [&](Side side) {
    return of(op->getAttrOfType<AffineMapAttr>("map").getValue(),
              op->getOperands(), side);
  };
  Interval any = Interval::ofWidth(bits);
  return TypeSwitch<Operation *, Interval>(op)
      .Case<ShapedDimOpInterface, linalg::IndexOp>(
          [](auto) { return Interval(0, maxExtent); })
      .Case<arith::AddIOp, index::AddOp>(
          [&](auto) { return operand(0) + operand(1); })
      .Case<arith::SubIOp, index::SubOp>(
          [&](auto) { return operand(0) - operand(1); })
      .Case<arith::MulIOp, index::MulOp>(
          [&](auto) { return operand(0) * operand(1); })
      .Case<arith::MinSIOp, index::MinSOp>(
          [&](auto) { return operand(0).min(operand(1)); })
      .Case<arith::MaxSIOp, index::MaxSOp>(
          [&](auto) { return operand(0).max(operand(1)); })
      .Case<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp>([&](auto) {
        Interval::Int most = operand(0).magnitude();
        return operand(1).least >= 0 ? operand(0).divided(operand(1))
                                     : Interval(-most, most);
      })
      .Case<arith::DivUIOp, arith::CeilDivUIOp>([&](auto) {
        return operand(0).least >= 0 && operand(1).least >= 0
                   ? operand(0).divided(operand(1))
                   : any;
      })
      .Case([&](arith::RemSIOp) {
        Interval::Int most = operand(1).magnitude() - 1;
        return Interval(operand(0).least < 0 ? -most : 0, most);
      })
      .Case<arith::RemUIOp, arith::AndIOp>([&](auto) {
        return operand(1).least >= 0 ? Interval(0, operand(1).most) : any;
      })
      .Case([&](arith::ShLIOp) {
        return amount() ? operand(0) * *amount() : any;
      })
      .Case([&](arith::ShRSIOp) {
        return amount() ? operand(0).divided(*amount()) : any;
      })
      .Case([&](arith::ShRUIOp) {
        if (!amount())
          return any;
        return (operand(0).least >= 0 ? operand(0)
                                      : Interval(0, 2 * any.most + 1))
            .divided(*amount());
      })
      .Case([&](arith::SelectOp) { return operand(1).hull(operand(2)); })
      .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp,
            index::CastSOp>([&](auto) { return operand(0); })
      .Case<arith::IndexCastUIOp, arith::ExtUIOp, index::CastUOp>([&](auto) {
        Interval all = Interval::ofWidth(bitsOfInteger(op->getOperand(0)));
        return operand(0).least >= 0 ? operand(0)
                                     : Interval(0, 2 * all.most + 1);
      })
      .Case<affine::AffineApplyOp, affine::AffineMinOp>(
          [&](auto) { return ofMap(Side::Upper); })
      .Case([&](affine::AffineMaxOp) { return ofMap(Side::Lower); })
      .Default(any);
}

Interval Intervals::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  unsigned bits = bitsOfInteger(value);
  Interval values = Interval::ofWidth(bits);
  constexpr unsigned deepest = 100;
  if (bits > 64 || depth == deepest)
    return values;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (std::optional<int64_t> constant = IndexExpr(value).asConstant()) {
    values = *constant;
  } else if (Operation *op = value.getDefiningOp()) {
    values = ofResult(op, bits).wrapped(bits);
  } else {
    auto argument = cast<BlockArgument>(value);
    Operation *owner = argument.getOwner()->getParentOp();
    if (Loop loop = Loop::of(owner);
        loop && loop.hasSignedRange() && argument.getArgNumber() < loop.rank())
      values = ofCounter(argument);
    else if (isa_and_present<gpu::LaunchOp>(owner) &&
             argument.getOwner()->isEntryBlock())
      values = {0, maxExtent};
  }
  assume(value, values);
  return values;
}

Interval Intervals::of(const IndexExpr &expr) {
  using Kind = IndexExpr::Atom::Kind;
  auto ofAtom = [&](const IndexExpr::Atom &atom) {
    if (atom.value)
      return of(atom.value);
    Interval lhs = of(atom.operands->first), rhs = of(atom.operands->second);
    if (atom.kind == Kind::Product)
      return lhs * rhs;
    if (atom.kind == Kind::Clamp)
      return lhs.wrapped().max(Interval(0) - rhs).min(rhs);
    // To wrap does not change the low bits.
    bool takesLowBits =
        atom.kind == Kind::Mod &&
        llvm::isPowerOf2_64(atom.operands->second.asConstant().value_or(0));
    if (!rhs.fits() || (!lhs.fits() && !takesLowBits))
      return Interval::unlimited();
    return atom.kind == Kind::Mod ? lhs.mod(rhs) : lhs.divided(rhs);
  };
  Interval sum = expr.constantTerm();
  for (const auto &[atom, coefficient] : expr.terms())
    sum = sum + ofAtom(atom) * coefficient;
  return sum;
}

void Intervals::assume(Value value, const Interval &interval) {
  known.insert_or_assign(value, interval);
}

std::optional<int64_t> constantDistance(const IndexExpr &from,
                                        const IndexExpr &to) {
  std::optional<int64_t> distance = (to - from).asConstant();
  if (distance.value_or(0) == 0 ||
      (Intervals().of(from).wrapped() + *distance).fits())
    return distance;
  return std::nullopt;
}

} // namespace nform
