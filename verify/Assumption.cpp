#include "verify/Assumption.h"

#include "support/InputError.h"

#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {
namespace {

class AssumptionParser {
public:
  AssumptionParser(StringRef text, MLIRContext *context)
      : rest(text), context(context) {
    result.text = text.str();
  }

  Assumption parse() {
    // Constants fold as they are read, and the parser recurses.
    if (rest.size() > 1000)
      fail("at most 1000 characters");
    do
      comparisons();
    while (accept("and") || accept("&&"));
    if (!rest.trim().empty())
      fail("'and' or the end");
    return result;
  }

private:
  [[noreturn]] void fail(const Twine &expected) {
    throw InputError(
        {}, formatv("in --assume '{0}', column {1}: expected {2}", result.text,
                    result.text.size() - rest.size() + 1, expected));
  }

  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  void expect(StringRef token) {
    if (!accept(token))
      fail("'" + token + "'");
  }

  template <typename T>
  T number() {
    T value = 0;
    rest = rest.ltrim();
    if (rest.empty() || !llvm::isDigit(rest[0]) ||
        rest.consumeInteger(10, value))
      fail("a number that fits 64 bits, argN or dim(argN, D)");
    return value;
  }

  AffineExpr quantity(Assumption::Quantity named) {
    size_t position =
        llvm::find(result.quantities, named) - result.quantities.begin();
    if (position == result.quantities.size())
      result.quantities.push_back(named);
    return getAffineSymbolExpr(position, context);
  }

  AffineExpr atom() {
    if (accept("-"))
      return -atom();
    if (accept("(")) {
      AffineExpr inner = sum();
      expect(")");
      return inner;
    }
    if (accept("dim")) {
      expect("(");
      (void)accept("%");
      expect("arg");
      auto argument = number<unsigned>();
      expect(",");
      auto dimension = number<unsigned>();
      expect(")");
      return quantity({argument, dimension});
    }
    if (accept("arg") || accept("%arg"))
      return quantity({number<unsigned>(), std::nullopt});
    return getAffineConstantExpr(number<int64_t>(), context);
  }

  AffineExpr divisor() {
    auto value = dyn_cast<AffineConstantExpr>(atom());
    if (!value || value.getValue() < 1)
      fail("a constant divisor above 0");
    return value;
  }

  AffineExpr product() {
    AffineExpr left = atom();
    while (true) {
      if (accept("*")) {
        AffineExpr right = atom();
        if (!isa<AffineConstantExpr>(left) && !isa<AffineConstantExpr>(right))
          fail("a constant factor");
        left = left * right;
      } else if (accept("mod") || accept("%")) {
        left = left % divisor();
      } else if (accept("floordiv")) {
        left = left.floorDiv(divisor());
      } else if (accept("ceildiv")) {
        left = left.ceilDiv(divisor());
      } else {
        return left;
      }
    }
  }

  AffineExpr sum() {
    AffineExpr left = product();
    while (true) {
      if (accept("+"))
        left = left + product();
      else if (accept("-"))
        left = left - product();
      else
        return left;
    }
  }

  /// A chain, such as `0 <= arg0 < dim(arg1, 0)`.
  void comparisons() {
    using Constraint = Assumption::Constraint;
    AffineExpr left = sum();
    for (bool first = true;; first = false) {
      const StringRef signs[] = {"==", "!=", ">=", "<=", ">", "<"};
      const StringRef *sign =
          llvm::find_if(signs, [&](StringRef s) { return accept(s); });
      if (sign == std::end(signs)) {
        if (first)
          fail("a comparison");
        return;
      }
      AffineExpr right = sum();
      AffineExpr gap = sign->front() == '<' ? right - left : left - right;
      result.constraints.push_back({sign->size() == 1 ? gap - 1 : gap,
                                    *sign == "=="   ? Constraint::Zero
                                    : *sign == "!=" ? Constraint::NonZero
                                                    : Constraint::NonNegative});
      left = right;
    }
  }

  StringRef rest;
  MLIRContext *context;
  Assumption result;
};

} // namespace

Assumption Assumption::parse(StringRef text, MLIRContext *context) {
  return AssumptionParser(text, context).parse();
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
