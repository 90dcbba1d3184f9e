#include "rewrite/language/ExprParser.h"

#include "support/InputError.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {

Expr parseLiteral(Lexer &lexer) {
  constexpr size_t maxDigits = 80;
  Lexer start = lexer;
  bool isNegative = lexer.consume("-");
  StringRef text = lexer.parseNumber();
  if (text.size() > maxDigits)
    start.fail(formatv("a number has at most {0} digits", maxDigits));

  StringRef digits = text;
  unsigned radix = digits.consume_front_insensitive("0x") ? 16 : 10;
  if (APInt value; !digits.getAsInteger(radix, value)) {
    value = value.zext(value.getBitWidth() + 1);
    if (isNegative)
      value.negate();
    return {.integer = value.trunc(value.getSignificantBits())};
  }
  APFloat value(APFloat::IEEEdouble());
  if (radix == 16 ||
      llvm::errorToBool(
          value.convertFromString(text, APFloat::rmNearestTiesToEven)
              .takeError()))
    start.fail("'" + text + "' is not a number");
  return {.kind = Expr::Real, .real = (isNegative ? "-" : "") + text.str()};
}

unsigned parseBoundVariable(Lexer &lexer, const TermPattern &pattern) {
  Lexer at = lexer;
  StringRef name = lexer.parseIdentifier("a variable");
  if (name == "_")
    at.fail(
        "'_' stands for nothing here: give the value a name in the pattern");
  SmallVector<std::string> names;
  for (auto [slot, variable] : llvm::enumerate(pattern.variables)) {
    if (variable.name == name)
      return slot;
    names.push_back(variable.name);
  }
  at.fail("the variable '" + name + "' is not bound by the pattern" +
          suggestName(name, names));
}

namespace {

struct BinaryOperator {
  StringRef token;
  unsigned precedence;
  Expr::Kind kind;
  bool swapsOperands = false;
  bool isNegated = false;
};

/// A token stands before those that it starts with. Unlike in C, the bitwise
/// operators bind more tightly than comparisons.
constexpr BinaryOperator binaryOperators[] = {
    {"||", 1, Expr::Or},        {"&&", 2, Expr::And},
    {"<<", 7, Expr::ShiftLeft}, {">>", 7, Expr::ShiftRight},
    {"==", 3, Expr::Equal},     {"!=", 3, Expr::Equal, false, true},
    {"<=", 3, Expr::LessEqual}, {">=", 3, Expr::LessEqual, true},
    {"<", 3, Expr::Less},       {">", 3, Expr::Less, true},
    {"|", 4, Expr::BitOr},      {"^", 5, Expr::BitXor},
    {"&", 6, Expr::BitAnd},     {"+", 8, Expr::Add},
    {"-", 8, Expr::Subtract},   {"*", 9, Expr::Multiply},
    {"/", 9, Expr::Divide},     {"%", 9, Expr::Remainder},
};

constexpr std::pair<StringRef, Expr::Kind> exprFunctions[] = {
    {"unsigned", Expr::Unsigned}, {"width", Expr::Width},
    {"smin", Expr::SignedMin},    {"smax", Expr::SignedMax},
    {"umax", Expr::UnsignedMax},  {"abs", Expr::Abs},
    {"log2", Expr::Log2},         {"is_pow2", Expr::IsPow2},
    {"min", Expr::Min},           {"max", Expr::Max},
};

class ExprParser {
public:
  ExprParser(Lexer &lexer, const TermPattern &pattern)
      : lexer(lexer), pattern(pattern) {}

  Expr parse(unsigned minPrecedence = 0) {
    Expr left = parseUnary();
    bool compared = false;
    while (true) {
      const BinaryOperator *next =
          llvm::find_if(binaryOperators, [&](const BinaryOperator &candidate) {
            return lexer.at(candidate.token);
          });
      if (next == std::end(binaryOperators) || next->precedence < minPrecedence)
        return left;
      bool compares = next->kind >= Expr::Less && next->kind <= Expr::Equal;
      if (std::exchange(compared, compares) && compares)
        lexer.fail("comparisons do not chain: join them with &&");
      lexer.expect(next->token);
      Expr right = parse(next->precedence + 1);
      if (next->swapsOperands)
        std::swap(left, right);
      left = {next->kind, {std::move(left), std::move(right)}};
      if (next->isNegated)
        left = {Expr::Not, {std::move(left)}};
    }
  }

private:
  Expr parseUnary() {
    // This bounds the depth of the tree too, and the width of its integers.
    if (++parts > Lexer::maxNesting)
      lexer.fail(
          formatv("an expression has at most {0} parts", Lexer::maxNesting));
    if (lexer.consume("-"))
      return {Expr::Negate, {parseUnary()}};
    if (lexer.consume("~"))
      return {Expr::Complement, {parseUnary()}};
    if (lexer.consume("!"))
      return {Expr::Not, {parseUnary()}};
    if (lexer.consume("(")) {
      Expr inner = parse();
      lexer.expect(")");
      return inner;
    }
    if (llvm::isDigit(lexer.peek()))
      return parseLiteral(lexer);
    Lexer ahead = lexer;
    ahead.parseIdentifier("a constant");
    if (ahead.at("("))
      return parseCall();
    return {.kind = Expr::Constant, .slot = parseConstant()};
  }

  unsigned parseConstant() {
    Lexer at = lexer;
    unsigned slot = parseBoundVariable(lexer, pattern);
    const TermPattern::Variable &variable = pattern.variables[slot];
    if (!variable.isConstant)
      at.fail(formatv("'{0}' is not a constant: write 'const {0}' in the "
                      "pattern",
                      variable.name));
    return slot;
  }

  Expr::Kind parseFunctionName() {
    Lexer at = lexer;
    StringRef name = lexer.parseIdentifier("a function");
    SmallVector<std::string> names;
    for (auto [known, kind] : exprFunctions) {
      if (known == name)
        return kind;
      names.push_back(known.str());
    }
    at.fail("unknown function '" + name + "'" + suggestName(name, names));
  }

  Expr parseCall() {
    Expr call{parseFunctionName()};
    lexer.expect("(");
    if (call.kind == Expr::Unsigned)
      call.slot = parseConstant();
    else if (call.kind < Expr::Negate)
      call.slot = parseBoundVariable(lexer, pattern);
    else
      call.operands.push_back(parse());
    if (call.kind >= Expr::Add) {
      lexer.expect(",");
      call.operands.push_back(parse());
    }
    lexer.expect(")");
    return call;
  }

  Lexer &lexer;
  const TermPattern &pattern;
  unsigned parts = 0;
};

} // namespace

Expr parseExpr(Lexer &lexer, const TermPattern &pattern) {
  return ExprParser(lexer, pattern).parse();
}

} // namespace nform
