#include "schedule/parameters/Formula.h"

#include "rewrite/language/ExprParser.h"
#include "support/InputError.h"

#include "llvm/ADT/DynamicAPInt.h"

namespace nform {
using llvm::DynamicAPInt;

static DynamicAPInt ite(bool holds, const DynamicAPInt &a,
                        const DynamicAPInt &b) {
  return holds ? a : b;
}

/// Division is Euclidean, as in SMT-LIB. `b` is not 0.
static z3::expr quotient(const z3::expr &a, const z3::expr &b) { return a / b; }
static DynamicAPInt quotient(const DynamicAPInt &a, const DynamicAPInt &b) {
  return b < 0 ? ceilDiv(a, b) : floorDiv(a, b);
}
static z3::expr modulo(const z3::expr &a, const z3::expr &b) {
  return z3::mod(a, b);
}
static DynamicAPInt modulo(const DynamicAPInt &a, const DynamicAPInt &b) {
  return mod(a, abs(b));
}

/// On whole numbers or on Z3's, with x / 0 = 0 and x mod 0 = x.
template <typename T>
static T operate(Expr::Kind kind, const T &a, const T &b, const T &zero) {
  auto truth = [&](const auto &holds) { return ite(holds, zero + 1, zero); };
  auto divide = [&](const T &x, const T &y) {
    return ite(y == 0, zero, quotient(x, ite(y == 0, zero + 1, y)));
  };
  switch (kind) {
  case Expr::Negate:
    return -a;
  case Expr::Not:
    return truth(a == 0);
  case Expr::Abs:
    return ite(a < 0, -a, a);
  case Expr::Add:
    return a + b;
  case Expr::Subtract:
    return a - b;
  case Expr::Multiply:
    return a * b;
  case Expr::Divide:
    return divide(a, b);
  case Expr::Modulo:
    return ite(b == 0, a, modulo(a, ite(b == 0, zero + 1, b)));
  case Expr::FloorDivide:
    return ite(b < 0, divide(-a, -b), divide(a, b));
  case Expr::CeilDivide:
    return -operate(Expr::FloorDivide, -a, b, zero);
  case Expr::Min:
    return ite(a < b, a, b);
  case Expr::Max:
    return ite(a < b, b, a);
  case Expr::Less:
    return truth(a < b);
  case Expr::LessEqual:
    return truth(a <= b);
  case Expr::Equal:
    return truth(a == b);
  case Expr::And:
    return truth(a != 0 && b != 0);
  case Expr::Or:
    return truth(a != 0 || b != 0);
  default:
    throw InputError({}, "'" + spellingOf(kind) + "' has no meaning here");
  }
}

static Number valueOf(const Expr &expr, ArrayRef<Number> names) {
  if (expr.kind == Expr::Constant)
    return names[expr.slot];
  Number a = int64_t{0}, b = a;
  if (!expr.operands.empty())
    a = valueOf(expr.operands[0], names);
  if (expr.operands.size() > 1)
    b = valueOf(expr.operands[1], names);
  if (const auto *symbolic = std::get_if<z3::expr>(a.index() ? &a : &b)) {
    auto lift = [&](const Number &number) {
      return number.index() ? std::get<1>(number)
                            : symbolic->ctx().int_val(std::get<0>(number));
    };
    return operate(expr.kind, lift(a), lift(b), lift(int64_t{0}));
  }
  DynamicAPInt value =
      expr.kind == Expr::Integer
          ? DynamicAPInt(expr.integer.sext(expr.integer.getBitWidth() + 64))
          : operate(expr.kind, DynamicAPInt(std::get<0>(a)),
                    DynamicAPInt(std::get<0>(b)), DynamicAPInt());
  if (value < INT64_MIN || value > INT64_MAX)
    throw InputError({}, "the value does not fit in 64 bits");
  return static_cast<int64_t>(value);
}

SmallVector<Number> evaluateFormula(StringRef text, const Position &where,
                                    function_ref<Numbers(StringRef)> lookUp) {
  // A list of one entry stands for every position.
  SmallVector<Numbers> lists;
  size_t lanes = 1;
  auto parseName = [&](Lexer &lexer) {
    Numbers list =
        lookUp(lexer.peek() == '"'
                   ? lexer.parseString("a name")
                   : lexer.parseIdentifier("a name or a number").str());
    if (lexer.consume("[")) {
      size_t index = lexer.parseInteger();
      lexer.expect("]");
      list = Numbers{index < list.size() ? list[index] : std::nullopt};
    }
    lanes = std::max(lanes, list.size());
    lists.push_back(std::move(list));
    return lists.size() - 1;
  };
  try {
    Expr formula = parseWholeExpr(text, parseName);
    SmallVector<Number> values;
    for (size_t lane = 0; lane < lanes; ++lane) {
      SmallVector<Number> names;
      for (const Numbers &list : lists)
        if (size_t at = list.size() == 1 ? 0 : lane;
            at < list.size() && list[at])
          names.push_back(*list[at]);
      if (names.size() == lists.size())
        values.push_back(valueOf(formula, names));
    }
    return values;
  } catch (InputError &error) {
    error.finding.position = where;
    throw;
  }
}

} // namespace nform
