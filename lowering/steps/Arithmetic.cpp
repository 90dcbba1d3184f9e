// Scalar ops that LLVM has no exact instruction for. Upstream's expansions of
// them overflow or lose precision. Workaround(expand-math)
// Workaround(rounding-mode)

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace nform::steps {

using Comparison = arith::CmpIPredicate;

/// Corrects the truncated quotient by one. No step can overflow unless the
/// division does.
static Value divideRounding(BuilderAt &b, Value x, Value y, bool isSigned,
                            bool up) {
  Type type = x.getType();
  Value zero = b.integer(type, 0);
  Value quotient = isSigned ? arith::DivSIOp::create(b, x, y).getResult()
                            : arith::DivUIOp::create(b, x, y).getResult();
  Value adjust =
      b.compare(Comparison::ne, arith::MulIOp::create(b, quotient, y), x);
  if (isSigned)
    adjust = b.both(adjust, b.compare(up ? Comparison::sge : Comparison::slt,
                                      arith::XOrIOp::create(b, x, y), zero));
  Value moved =
      arith::AddIOp::create(b, quotient, b.integer(type, up ? 1 : -1));
  return arith::SelectOp::create(b, adjust, moved, quotient);
}

/// By squaring. A negative power is 0 unless the base is 1 or -1.
static Value integerPower(BuilderAt &b, Value base, Value exponent) {
  Type type = base.getType();
  Value zero = b.integer(type, 0), one = b.integer(type, 1);
  Value bits = b.index(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  Value first = b.index(0), step = b.index(1);
  auto loop =
      scf::ForOp::create(b, first, bits, step, ValueRange{one, base, exponent});
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    Value power = loop.getRegionIterArg(0), square = loop.getRegionIterArg(1),
          rest = loop.getRegionIterArg(2);
    Value isOdd = b.compare(Comparison::ne, b.both(rest, one), zero);
    Value factor = arith::SelectOp::create(b, isOdd, square, one);
    scf::YieldOp::create(b, ValueRange{arith::MulIOp::create(b, power, factor),
                                       arith::MulIOp::create(b, square, square),
                                       arith::ShRUIOp::create(b, rest, one)});
  }
  Value vanishes = b.compare(Comparison::slt, exponent, zero);
  for (int64_t unit : {1, -1})
    vanishes = b.both(vanishes,
                      b.compare(Comparison::ne, base, b.integer(type, unit)));
  return arith::SelectOp::create(b, vanishes, zero, loop.getResult(0));
}

/// Computes `compute` in a float type at least as wide as `working`.
static Value inWiderFloat(BuilderAt &b, Value x, FloatType working,
                          function_ref<Value(Value)> compute) {
  if (x.getType().getIntOrFloatBitWidth() >= working.getWidth())
    return compute(x);
  return arith::TruncFOp::create(b, x.getType(),
                                 compute(arith::ExtFOp::create(b, working, x)));
}

/// The exponent's parity decides the sign, and may not survive conversion. A
/// GPU may have no doubles, so there the exponent goes in two exact parts.
static Value floatPower(BuilderAt &b, Value base, Value exponent, bool forGpu) {
  constexpr unsigned digits = 24;
  Type integer = exponent.getType();
  Value one = b.integer(integer, 1);
  Value isOdd = b.compare(Comparison::eq, b.both(exponent, one), one);
  FloatType working = forGpu ? b.getF32Type() : b.getF64Type();
  return inWiderFloat(b, base, working, [&](Value x) -> Value {
    Value size = math::AbsFOp::create(b, x);
    auto raise = [&](Value n) -> Value {
      return math::PowFOp::create(b, size,
                                  arith::SIToFPOp::create(b, x.getType(), n));
    };
    Value power;
    if (x.getType().isF32() && integer.getIntOrFloatBitWidth() > digits + 1) {
      Value low =
          arith::RemSIOp::create(b, exponent, b.integer(integer, 1 << digits));
      power = arith::MulFOp::create(
          b, raise(low), raise(arith::SubIOp::create(b, exponent, low)));
    } else {
      power = raise(exponent);
    }
    return arith::SelectOp::create(
        b, isOdd, math::CopySignOp::create(b, power, x), power);
  });
}

static Value expandScalar(BuilderAt &b, Operation *op, ValueRange operands,
                          bool forGpu) {
  if (isa<math::IPowIOp>(op))
    return integerPower(b, operands[0], operands[1]);
  if (isa<math::FPowIOp>(op))
    return floatPower(b, operands[0], operands[1], forGpu);
  return inWiderFloat(b, operands[0], b.getF32Type(), [&](Value x) {
    StringRef suffix = x.getType().isF32()   ? "f"
                       : x.getType().isF64() ? ""
                                             : "l";
    func::CallOp call = b.callExternal(
        (op->getName().stripDialect() + suffix).str(), x.getType(), x);
    // So a proof knows it from a call that the program makes for its effects.
    call->setAttr("llvm.readnone", b.getUnitAttr());
    return call.getResult(0);
  });
}

static Value expandLanes(BuilderAt &b, Operation *op, bool forGpu) {
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type)
    return expandScalar(b, op, op->getOperands(), forGpu);
  Value result = op->getOperand(0);
  forEachPosition(type.getShape(), [&](ArrayRef<int64_t> position) {
    SmallVector<Value> lanes;
    for (Value operand : op->getOperands())
      lanes.push_back(vector::ExtractOp::create(b, operand, position));
    result = vector::InsertOp::create(b, expandScalar(b, op, lanes, forGpu),
                                      result, position);
  });
  return result;
}

/// Tests the class of a float by comparisons.
static Value classify(BuilderAt &b, Operation *op) {
  using Order = arith::CmpFPredicate;
  Value x = op->getOperand(0);
  if (isa<math::IsNaNOp>(op))
    return arith::CmpFOp::create(b, Order::UNO, x, x);
  auto element = cast<FloatType>(getElementTypeOrSelf(x));
  Value size = math::AbsFOp::create(b, x);
  auto sizeIs = [&](Order order, const APFloat &bound) -> Value {
    TypedAttr constant = b.getFloatAttr(element, bound);
    if (auto vector = dyn_cast<VectorType>(x.getType()))
      constant = DenseElementsAttr::get(vector, constant);
    return arith::CmpFOp::create(b, order, size,
                                 arith::ConstantOp::create(b, constant));
  };
  const llvm::fltSemantics &format = element.getFloatSemantics();
  Value result = sizeIs(isa<math::IsInfOp>(op) ? Order::OGT : Order::OLE,
                        APFloat::getLargest(format));
  if (isa<math::IsNormalOp>(op))
    return b.both(result,
                  sizeIs(Order::OGE, APFloat::getSmallestNormalized(format)));
  return result;
}

/// Rounds to the nearest, and then steps to a neighbour where the mode asks for
/// it. LLVM takes a rounding mode as a promise, and does not set it.
static Value narrowRounding(BuilderAt &b, Value x, Type type,
                            arith::RoundingMode mode) {
  using Order = arith::CmpFPredicate;
  using enum arith::RoundingMode;
  Value nearest = arith::TruncFOp::create(b, type, x);
  if (mode == to_nearest_even)
    return nearest;
  Type integer =
      b.getIntegerType(getElementTypeOrSelf(type).getIntOrFloatBitWidth());
  if (auto vector = dyn_cast<VectorType>(type))
    integer = vector.clone(integer);
  Value bits = arith::BitcastOp::create(b, integer, nearest);
  auto stepped = [&](int64_t away) -> Value {
    return arith::BitcastOp::create(
        b, type, arith::AddIOp::create(b, bits, b.integer(integer, away)));
  };
  auto widened = [&](Value narrow) -> Value {
    return arith::ExtFOp::create(b, x.getType(), narrow);
  };
  auto holds = [&](Order order, Value left, Value right) -> Value {
    return arith::CmpFOp::create(b, order, left, right);
  };
  Value back = widened(nearest);
  if (mode == to_nearest_away) {
    Value next = stepped(1);
    Value isTie = holds(Order::OEQ, arith::SubFOp::create(b, x, back),
                        arith::SubFOp::create(b, widened(next), x));
    return arith::SelectOp::create(b, isTie, next, nearest);
  }
  Value isLarger = holds(Order::OGT, math::AbsFOp::create(b, back),
                         math::AbsFOp::create(b, x));
  Value isWrong =
      mode == toward_zero
          ? isLarger
          : holds(mode == downward ? Order::OGT : Order::OLT, back, x);
  Value neighbour =
      arith::SelectOp::create(b, isLarger, stepped(-1), stepped(1));
  return arith::SelectOp::create(b, isWrong, neighbour, nearest);
}

/// For the elementwise ops that upstream converts only in one dimension.
/// Workaround(extended-arithmetic)
static void splitIntoRows(Operation *op) {
  auto type = dyn_cast<VectorType>(op->getOperand(0).getType());
  if (!type || type.getRank() < 2)
    return;
  BuilderAt b(op);
  SmallVector<Value> results;
  for (Type result : op->getResultTypes())
    results.push_back(arith::ConstantOp::create(b, b.getZeroAttr(result)));
  forEachPosition(type.getShape().drop_back(), [&](ArrayRef<int64_t> position) {
    IRMapping rows;
    for (Value operand : op->getOperands())
      rows.map(operand,
               vector::ExtractOp::create(b, operand, position).getResult());
    for (auto [row, whole] :
         llvm::zip(b.clone(*op, rows)->getResults(), results)) {
      row.setType(
          VectorType::get(type.getShape().back(), getElementTypeOrSelf(whole)));
      whole = vector::InsertOp::create(b, row, whole, position);
    }
  });
  replaceOp(op, results);
}

LogicalResult expandArithmetic(ModuleOp module,
                               const LoweringOptions &options) {
  // LLVM's code generator can crash on the intrinsic for both, on vectors.
  // Workaround(vector-sincos)
  for (math::SincosOp both : collect<math::SincosOp>(module)) {
    BuilderAt b(both);
    replaceOp(both,
              {math::SinOp::create(b, both.getOperand(), both.getFastmath()),
               math::CosOp::create(b, both.getOperand(), both.getFastmath())});
  }
  // Upstream converts it neither on indices nor on vectors of a rank but 1.
  for (arith::AddUIExtendedOp add : collect<arith::AddUIExtendedOp>(module)) {
    BuilderAt b(add);
    Value sum = arith::AddIOp::create(b, add.getLhs(), add.getRhs());
    replaceOp(add, {sum, b.compare(Comparison::ult, sum, add.getLhs())});
  }
  for (Operation *op : collect<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp,
                               math::IsNormalOp>(module)) {
    BuilderAt b(op);
    replaceOp(op, classify(b, op));
  }
  for (Operation *op :
       collect<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
               index::CeilDivSOp, index::CeilDivUOp, index::FloorDivSOp>(
           module)) {
    BuilderAt b(op);
    replaceOp(
        op, divideRounding(b, op->getOperand(0), op->getOperand(1),
                           !isa<arith::CeilDivUIOp, index::CeilDivUOp>(op),
                           !isa<arith::FloorDivSIOp, index::FloorDivSOp>(op)));
  }
  for (arith::TruncFOp narrow : collect<arith::TruncFOp>(module))
    if (std::optional<arith::RoundingMode> mode = narrow.getRoundingmode()) {
      BuilderAt b(narrow);
      replaceOp(narrow,
                narrowRounding(b, narrow.getIn(), narrow.getType(), *mode));
    }
  for (math::ClampFOp clamp : collect<math::ClampFOp>(module)) {
    BuilderAt b(clamp);
    // As MLIR 22 defines it, the first limit is the upper one.
    Value capped =
        arith::MinimumFOp::create(b, clamp.getValue(), clamp.getMin());
    replaceOp(clamp,
              arith::MaximumFOp::create(b, capped, clamp.getMax()).getResult());
  }
  for (Operation *op :
       collect<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp,
               math::ErfOp, math::ErfcOp, math::ExpM1Op, math::Log1pOp,
               math::FPowIOp, math::IPowIOp>(module)) {
    BuilderAt b(op);
    replaceOp(op, expandLanes(b, op, options.forGpu));
  }
  expandHalfConversions(module);
  if (!options.forGpu)
    expandHalfFma(module);
  llvm::for_each(collect<math::AbsIOp, math::CountLeadingZerosOp,
                         math::CountTrailingZerosOp, arith::MulSIExtendedOp,
                         arith::MulUIExtendedOp>(module),
                 splitIntoRows);
  return success();
}

} // namespace nform::steps
