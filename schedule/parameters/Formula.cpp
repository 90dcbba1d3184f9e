#include "schedule/parameters/Formula.h"

#include "rewrite/language/Lexer.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace nform {

// Division is Euclidean, as in SMT-LIB, with x / 0 = 0 and x mod 0 = x.

static int64_t truthOf(bool holds) { return holds; }
static z3::expr truthOf(const z3::expr &holds) {
  return z3::ite(holds, holds.ctx().int_val(1), holds.ctx().int_val(0));
}

static std::optional<int64_t> arithmetic(StringRef op, int64_t a, int64_t b) {
  if (op == "+")
    return llvm::checkedAdd(a, b);
  if (op == "-")
    return llvm::checkedSub(a, b);
  if (op == "*")
    return llvm::checkedMul(a, b);
  if (b == 0)
    return op == "/" ? 0 : a;
  if (a == INT64_MIN || b == INT64_MIN)
    return std::nullopt;
  if (op == "mod")
    return llvm::mod(a, std::abs(b));
  return llvm::divideFloorSigned(a, std::abs(b)) * (b < 0 ? -1 : 1);
}

static std::optional<z3::expr> arithmetic(StringRef op, const z3::expr &a,
                                          const z3::expr &b) {
  if (op == "+")
    return a + b;
  if (op == "-")
    return a - b;
  if (op == "*")
    return a * b;
  return op == "/" ? z3::ite(b == 0, b, a / b)
                   : z3::ite(b == 0, a, z3::mod(a, b));
}

/// Nothing on overflow.
template <typename T>
static std::optional<T> operate(StringRef op, const T &a, const T &b) {
  if (op == "or")
    return truthOf(a != 0 || b != 0);
  if (op == "and")
    return truthOf(a != 0 && b != 0);
  if (op == "==" || op == "!=")
    return op == "==" ? truthOf(a == b) : truthOf(a != b);
  if (op == "<" || op == "<=")
    return op == "<" ? truthOf(a < b) : truthOf(a <= b);
  if (op == ">" || op == ">=")
    return op == ">" ? truthOf(a > b) : truthOf(a >= b);
  if (op != "divides")
    return arithmetic(op, a, b);
  std::optional<T> remainder = arithmetic("mod", b, a);
  if (!remainder)
    return std::nullopt;
  return truthOf(*remainder == 0);
}

namespace {

/// Parses a formula and evaluates it at one position of its lists.
class FormulaReader {
public:
  FormulaReader(Lexer lexer, size_t lane,
                function_ref<Numbers(StringRef)> lookUp)
      : lexer(std::move(lexer)), lane(lane), lookUp(lookUp) {}

  std::optional<Number> read() {
    Number value = binary(0);
    if (!lexer.atEnd())
      lexer.expected("an operator");
    return known ? std::optional(value) : std::nullopt;
  }

  /// The length of the longest list that was named whole.
  size_t lanes = 1;

private:
  static constexpr unsigned comparisonLevel = 2;

  Number binary(unsigned level) {
    static const std::vector<std::vector<StringRef>> operators = {
        {"or"},
        {"and"},
        {"==", "!=", "<=", ">=", "<", ">", "divides"},
        {"+", "-"},
        {"*", "/", "mod"}};
    if (level == operators.size())
      return atom();
    if (level == comparisonLevel && lexer.consume("not"))
      return apply("==", nested([&] { return binary(level); }), int64_t{0});
    Number value = binary(level + 1);
    do {
      auto op = llvm::find_if(operators[level], [&](StringRef text) {
        return lexer.consume(text);
      });
      if (op == operators[level].end())
        break;
      value = apply(*op, value, binary(level + 1));
    } while (level != comparisonLevel);
    return value;
  }

  Number nested(function_ref<Number()> read) {
    if (++depth > Lexer::maxNesting)
      lexer.fail("nested too deeply");
    Number value = read();
    --depth;
    return value;
  }

  Number atom() {
    if (lexer.consume("-"))
      return apply("-", int64_t{0}, nested([&] { return atom(); }));
    if (lexer.consume("(")) {
      Number value = nested([&] { return binary(0); });
      lexer.expect(")");
      return value;
    }
    if (llvm::isDigit(lexer.peek()))
      return lexer.parseInteger();
    Numbers list =
        lookUp(lexer.peek() == '"'
                   ? lexer.parseString("a name")
                   : lexer.parseIdentifier("a name or a number").str());
    size_t index = list.size() == 1 ? 0 : lane;
    if (lexer.consume("[")) {
      index = lexer.parseInteger();
      lexer.expect("]");
    } else {
      lanes = std::max(lanes, list.size());
    }
    std::optional<Number> entry =
        index < list.size() ? list[index] : std::nullopt;
    known &= entry.has_value();
    return entry.value_or(int64_t{1});
  }

  Number apply(StringRef op, const Number &a, const Number &b) {
    const auto *symbolic = std::get_if<z3::expr>(a.index() ? &a : &b);
    if (!symbolic) {
      if (auto value = operate(op, std::get<0>(a), std::get<0>(b)))
        return *value;
      lexer.fail("the value does not fit in 64 bits");
    }
    auto lift = [&](const Number &number) {
      return number.index() ? std::get<1>(number)
                            : symbolic->ctx().int_val(std::get<0>(number));
    };
    return operate(op, lift(a), lift(b)).value_or(*symbolic);
  }

  Lexer lexer;
  size_t lane;
  function_ref<Numbers(StringRef)> lookUp;
  bool known = true;
  unsigned depth = 0;
};

} // namespace

SmallVector<Number> evaluateFormula(StringRef text, const Position &where,
                                    function_ref<Numbers(StringRef)> lookUp) {
  SmallVector<Number> values;
  try {
    Lexer start("", text);
    for (size_t lane = 0, lanes = 1; lane < lanes; ++lane) {
      FormulaReader reader(start, lane, lookUp);
      if (std::optional<Number> value = reader.read())
        values.push_back(*value);
      lanes = reader.lanes;
    }
  } catch (InputError &error) {
    error.finding.position = where;
    throw;
  }
  return values;
}

} // namespace nform
