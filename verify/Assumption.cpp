#include "verify/Assumption.h"

#include "rewrite/language/Affine.h"
#include "rewrite/language/ExprParser.h"
#include "support/InputError.h"

#include "llvm/ADT/DynamicAPInt.h"

namespace nform {

[[noreturn]] static void failOnFact(const Twine &expected) {
  throw InputError({}, "expected " + expected);
}

/// `argN` or `dim(argN, D)`.
static Assumption::Quantity parseQuantity(Lexer &lexer) {
  Assumption::Quantity named{};
  bool isSize = lexer.consume("dim");
  if (isSize)
    lexer.expect("(");
  (void)lexer.consume("%");
  constexpr StringLiteral what = "a number, argN or dim(argN, D)";
  Lexer at = lexer;
  if (StringRef name = lexer.parseIdentifier(what);
      !name.consume_front("arg") || name.getAsInteger(10, named.argument))
    at.expected(what);
  if (isSize) {
    lexer.expect(",");
    if (at = lexer;
        lexer.parseNumber().getAsInteger(10, named.dimension.emplace()))
      at.expected("the number of a dimension");
    lexer.expect(")");
  }
  return named;
}

static AffineExpr overSymbols(const Expr &expr, MLIRContext *context) {
  return toAffine(
      expr, [&](unsigned slot) { return getAffineSymbolExpr(slot, context); },
      context);
}

static void addConstraints(const Expr &expr, bool holds, Assumption &fact,
                           MLIRContext *context) {
  using enum Assumption::Constraint::Relation;
  if (expr.kind == Expr::Not)
    return addConstraints(expr.operands[0], !holds, fact, context);
  if (expr.kind == (holds ? Expr::And : Expr::Or)) {
    for (const Expr &part : expr.operands)
      addConstraints(part, holds, fact, context);
    return;
  }
  if (expr.kind == Expr::Modulo && !holds)
    return fact.constraints.push_back({overSymbols(expr, context), Zero});
  if (expr.kind < Expr::Less || expr.kind > Expr::Equal)
    failOnFact("comparisons, joined by 'and'");
  AffineExpr a = overSymbols(expr.operands[0], context),
             b = overSymbols(expr.operands[1], context);
  if (expr.kind == Expr::Equal)
    return fact.constraints.push_back({a - b, holds ? Zero : NonZero});
  bool isStrict = (expr.kind == Expr::Less) == holds;
  fact.constraints.push_back(
      {(holds ? b - a : a - b) - (isStrict ? 1 : 0), NonNegative});
}

Assumption Assumption::parse(StringRef text, MLIRContext *context) {
  Assumption fact{text.str()};
  auto parseName = [&](Lexer &lexer) {
    Quantity named = parseQuantity(lexer);
    if (!llvm::is_contained(fact.quantities, named))
      fact.quantities.push_back(named);
    return llvm::find(fact.quantities, named) - fact.quantities.begin();
  };
  try {
    // It would start a comment, and the rest would go unread.
    if (text.contains("//"))
      failOnFact("'floordiv', not '//'");
    addConstraints(parseWholeExpr(text, parseName), true, fact, context);
  } catch (const InputError &error) {
    throw InputError({}, "in --assume '" + text + "': " + error.what());
  }
  return fact;
}

bool Assumption::appliesTo(TypeRange arguments) const {
  return llvm::all_of(quantities, [&](const Quantity &quantity) {
    if (quantity.argument >= arguments.size())
      return false;
    Type type = arguments[quantity.argument];
    if (!quantity.dimension)
      return type.isIntOrIndex();
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && shaped.hasRank() && *quantity.dimension < shaped.getRank();
  });
}

static llvm::DynamicAPInt valueOf(AffineExpr expr, ArrayRef<int64_t> values) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return llvm::DynamicAPInt(constant.getValue());
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return llvm::DynamicAPInt(values[symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  llvm::DynamicAPInt x = valueOf(binary.getLHS(), values),
                     y = valueOf(binary.getRHS(), values);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return x + y;
  case AffineExprKind::Mul:
    return x * y;
  case AffineExprKind::Mod:
    return mod(x, y);
  case AffineExprKind::FloorDiv:
    return floorDiv(x, y);
  default:
    return ceilDiv(x, y);
  }
}

bool Assumption::holds(ArrayRef<int64_t> values) const {
  return llvm::all_of(constraints, [&](const Constraint &constraint) {
    llvm::DynamicAPInt value = valueOf(constraint.expression, values);
    if (constraint.relation == Constraint::NonNegative)
      return value >= 0;
    return (value == 0) == (constraint.relation == Constraint::Zero);
  });
}

} // namespace nform
