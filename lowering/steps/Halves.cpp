// Results of type f16 and bf16 that must be rounded once. LLVM and C compilers
// round them to f32 first, and then again. An f32 that is rounded to odd, which
// is odd unless it is exact, rounds to the same half as the exact value does.
// Workaround(llvm-double-rounding)

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace nform::steps {

using Comparison = arith::CmpIPredicate;
using Order = arith::CmpFPredicate;

static bool givesHalves(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  return element.isF16() || element.isBF16();
}

/// `element`, or a vector of it in the shape of `like`.
static Type shapedAs(Value like, Type element) {
  auto vector = dyn_cast<VectorType>(like.getType());
  return vector ? vector.clone(element) : element;
}

/// Rounds to odd, given the nearest f32 and the sign of what that lacks.
static Value roundToOdd(BuilderAt &b, Value nearest, Value error) {
  Type word = shapedAs(nearest, b.getI32Type());
  Value bits = arith::BitcastOp::create(b, word, nearest),
        one = b.integer(word, 1), zero = b.real(error.getType(), 0);
  Value isTooLarge = b.compare(
      Comparison::ne, arith::CmpFOp::create(b, Order::OLT, error, zero),
      b.compare(Comparison::slt, bits, b.integer(word, 0)));
  Value truncated = arith::SelectOp::create(
      b, isTooLarge, arith::SubIOp::create(b, bits, one), bits);
  Value odd = arith::BitcastOp::create(b, nearest.getType(),
                                       arith::OrIOp::create(b, truncated, one));
  return arith::SelectOp::create(
      b, arith::CmpFOp::create(b, Order::ONE, error, zero), odd, nearest);
}

static Value narrowToOdd(BuilderAt &b, Value wide) {
  Value nearest =
      arith::TruncFOp::create(b, shapedAs(wide, b.getF32Type()), wide);
  return roundToOdd(
      b, nearest,
      arith::SubFOp::create(b, wide,
                            arith::ExtFOp::create(b, wide.getType(), nearest)));
}

/// The bits that an f32 has no room for go into the last one that it has.
static Value convertToOdd(BuilderAt &b, Value integer, bool isSigned) {
  constexpr unsigned digits = 24;
  Type type = integer.getType(), single = shapedAs(integer, b.getF32Type());
  if (getElementTypeOrSelf(type).getIntOrFloatBitWidth() <= digits)
    return isSigned ? Value(arith::SIToFPOp::create(b, single, integer))
                    : arith::UIToFPOp::create(b, single, integer);
  Value zero = b.integer(type, 0), all = b.integer(type, -1), size = integer,
        isNegative;
  if (isSigned) {
    isNegative = b.compare(Comparison::slt, integer, zero);
    size = arith::SelectOp::create(
        b, isNegative, arith::SubIOp::create(b, zero, integer), integer);
  }
  Value unused = math::CountLeadingZerosOp::create(
      b, arith::OrIOp::create(b, size, b.integer(type, 1)));
  Value lost = arith::ShRUIOp::create(b, arith::ShRUIOp::create(b, all, unused),
                                      b.integer(type, digits));
  Value carry = arith::AddIOp::create(b, b.both(size, lost), lost);
  Value result =
      arith::UIToFPOp::create(b, single,
                              b.both(arith::OrIOp::create(b, size, carry),
                                     arith::XOrIOp::create(b, lost, all)));
  return isSigned ? arith::SelectOp::create(
                        b, isNegative, arith::NegFOp::create(b, result), result)
                  : result;
}

/// A product of halves is exact in f32, so Knuth's two-sum gives the error. For
/// the sake of bf16 it is scaled away from the nearer end of the range.
static Value fmaToOdd(BuilderAt &b, ValueRange halves) {
  Type single = shapedAs(halves.front(), b.getF32Type());
  SmallVector<Value> x = llvm::map_to_vector(halves, [&](Value half) -> Value {
    return arith::ExtFOp::create(b, single, half);
  });
  Value nearest = math::FmaOp::create(b, x[0], x[1], x[2]);
  Value isTiny = arith::CmpFOp::create(
      b, Order::OLT, math::AbsFOp::create(b, nearest), b.real(single, 0x1p-60));
  Value scale = arith::SelectOp::create(b, isTiny, b.real(single, 2),
                                        b.real(single, 0.5));
  auto scaled = [&](Value value) -> Value {
    return arith::MulFOp::create(b, value, scale);
  };
  auto minus = [&](Value left, Value right) -> Value {
    return arith::SubFOp::create(b, left, right);
  };
  Value product = arith::MulFOp::create(b, scaled(x[0]), scaled(x[1]));
  Value addend = scaled(scaled(x[2]));
  Value sum = arith::AddFOp::create(b, product, addend);
  Value added = minus(sum, product);
  Value lost = arith::AddFOp::create(b, minus(product, minus(sum, added)),
                                     minus(addend, added));
  return roundToOdd(
      b, nearest,
      arith::AddFOp::create(b, minus(sum, scaled(scaled(nearest))), lost));
}

static void replaceByRounded(BuilderAt &b, Operation *op, Value single) {
  replaceOp(op, arith::TruncFOp::create(b, op->getResult(0).getType(), single)
                    .getResult());
}

void expandHalfConversions(ModuleOp module) {
  for (Operation *op :
       collect<arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(module)) {
    Value x = op->getOperand(0);
    BuilderAt b(op);
    if (!givesHalves(op) || getElementTypeOrSelf(x).isF32())
      continue;
    replaceByRounded(b, op,
                     isa<arith::TruncFOp>(op)
                         ? narrowToOdd(b, x)
                         : convertToOdd(b, x, isa<arith::SIToFPOp>(op)));
  }
}

void expandHalfFma(ModuleOp module) {
  for (Operation *op : collect<math::FmaOp, vector::FMAOp>(module))
    if (BuilderAt b(op); givesHalves(op))
      replaceByRounded(b, op, fmaToOdd(b, op->getOperands()));
}

} // namespace nform::steps
