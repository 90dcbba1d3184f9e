#include "rewrite/language/Affine.h"

#include "rewrite/language/ExprParser.h"
#include "support/InputError.h"

namespace nform {

[[noreturn]] static void expected(const Twine &what) {
  throw InputError({}, "expected " + what);
}

AffineExpr toAffine(const Expr &expr,
                    function_ref<AffineExpr(unsigned)> valueOf,
                    MLIRContext *context) {
  if (expr.kind == Expr::Constant)
    return valueOf(expr.slot);
  if (expr.operands.empty()) {
    if (expr.kind != Expr::Integer || !expr.integer.isSignedIntN(64))
      expected("a whole number that fits 64 bits");
    return getAffineConstantExpr(expr.integer.getSExtValue(), context);
  }
  AffineExpr a = toAffine(expr.operands[0], valueOf, context);
  if (expr.kind == Expr::Negate)
    return -a;
  AffineExpr b = expr.operands.size() > 1
                     ? toAffine(expr.operands[1], valueOf, context)
                     : a;
  auto constant = dyn_cast<AffineConstantExpr>(b);
  if (expr.kind == Expr::Add || expr.kind == Expr::Subtract)
    return expr.kind == Expr::Add ? a + b : a - b;
  if (expr.kind == Expr::Multiply) {
    if (!constant && !isa<AffineConstantExpr>(a))
      expected("a constant factor");
    return a * b;
  }
  if (expr.kind < Expr::Remainder || expr.kind > Expr::CeilDivide)
    expected("+, -, *, mod, floordiv or ceildiv, not '" +
             spellingOf(expr.kind) + "'");
  if (!constant || constant.getValue() < 1)
    expected("a constant divisor above 0");
  return expr.kind == Expr::FloorDivide  ? a.floorDiv(b)
         : expr.kind == Expr::CeilDivide ? a.ceilDiv(b)
                                         : a % b;
}

} // namespace nform
