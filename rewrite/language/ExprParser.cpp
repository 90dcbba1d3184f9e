#include "rewrite/language/ExprParser.h"

#include "rewrite/term/Facts.h"
#include "rewrite/term/Lists.h"
#include "support/InputError.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {

bool atNamedFloat(const Lexer &lexer) {
  // `at` would take `inf-c` for one name.
  return lexer.version > 1 && llvm::isAlpha(lexer.peek()) &&
         llvm::is_contained({StringRef("inf"), StringRef("nan")},
                            Lexer(lexer).parseIdentifier(""));
}

Expr parseLiteral(Lexer &lexer) {
  constexpr size_t maxDigits = 80;
  Lexer start = lexer;
  bool isNegative = lexer.consume("-");
  if (atNamedFloat(lexer))
    return {.kind = Expr::Real,
            .real = (isNegative ? "-" : "") + lexer.parseIdentifier("").str()};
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
    if (variable.name == name && variable.isVariadic)
      at.fail("'" + name + "' stands for several values: write '" + name +
              "...'");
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

constexpr unsigned comparisonPrecedence = 3;

/// A token stands before those that it starts with. Unlike in C, the bitwise
/// operators bind more tightly than comparisons.
constexpr BinaryOperator binaryOperators[] = {
    {"||", 1, Expr::Or},
    {"or", 1, Expr::Or},
    {"&&", 2, Expr::And},
    {"and", 2, Expr::And},
    {"<<", 7, Expr::ShiftLeft},
    {">>", 7, Expr::ShiftRight},
    {"==", 3, Expr::Equal},
    {"!=", 3, Expr::Equal, false, true},
    {"<=", 3, Expr::LessEqual},
    {">=", 3, Expr::LessEqual, true},
    {"<", 3, Expr::Less},
    {">", 3, Expr::Less, true},
    {"|", 4, Expr::BitOr},
    {"^", 5, Expr::BitXor},
    {"&", 6, Expr::BitAnd},
    {"+", 8, Expr::Add},
    {"-", 8, Expr::Subtract},
    {"*", 9, Expr::Multiply},
    {"/", 9, Expr::Divide},
    {"%", 9, Expr::Remainder},
    {"mod", 9, Expr::Modulo},
    {"divides", 3, Expr::Modulo, true},
    {"floordiv", 9, Expr::FloorDivide},
    {"ceildiv", 9, Expr::CeilDivide},
};

constexpr std::pair<StringRef, Expr::Kind> exprFunctions[] = {
    {"unsigned", Expr::Unsigned}, {"width", Expr::Width},
    {"smin", Expr::SignedMin},    {"smax", Expr::SignedMax},
    {"umax", Expr::UnsignedMax},  {"abs", Expr::Abs},
    {"log2", Expr::Log2},         {"is_pow2", Expr::IsPow2},
    {"min", Expr::Min},           {"max", Expr::Max},
};

size_t countParts(const Expr &expr) {
  size_t count = expr.operands.empty();
  for (const Expr &operand : expr.operands)
    count += countParts(operand);
  return count;
}

class ExprParser {
public:
  /// Only a rule has a `pattern`, and the functions of a variable's type.
  ExprParser(Lexer &lexer, NameParser parseName, size_t maxParts,
             const TermPattern *pattern = nullptr, bool hasLists = false)
      : lexer(lexer), parseName(parseName), maxParts(maxParts),
        pattern(pattern), hasLists(hasLists) {}

  Expr parse(unsigned minPrecedence = 0) {
    Expr left = parseUnary();
    // In a chain such as `0 <= i < n`, what the last comparison ended in.
    std::optional<Expr> link;
    while (true) {
      const BinaryOperator *next =
          llvm::find_if(binaryOperators, [&](const BinaryOperator &candidate) {
            return lexer.at(candidate.token);
          });
      if (next == std::end(binaryOperators) || next->precedence < minPrecedence)
        return left;
      lexer.expect(next->token);
      Expr right = parse(next->precedence + 1);
      bool compares = next->precedence == comparisonPrecedence;
      if (compares && link) {
        addParts(countParts(*link));
        left = {Expr::And, {std::move(left), combine(*next, *link, right)}};
      } else {
        left = combine(*next, std::move(left), right);
      }
      link = compares ? std::optional(std::move(right)) : std::nullopt;
    }
  }

private:
  static Expr combine(const BinaryOperator &op, Expr left, Expr right) {
    if (op.swapsOperands)
      std::swap(left, right);
    Expr result{op.kind, {std::move(left), std::move(right)}};
    bool divides = op.kind == Expr::Modulo && op.swapsOperands;
    return op.isNegated || divides ? Expr{Expr::Not, {std::move(result)}}
                                   : result;
  }

  /// This bounds the depth of the tree too, and the width of its integers.
  void addParts(size_t count) {
    parts += count;
    if (parts > maxParts)
      lexer.fail(formatv("an expression has at most {0} parts", maxParts));
  }

  Expr parseUnary() {
    addParts(1);
    if (lexer.consume("-"))
      return {Expr::Negate, {parseUnary()}};
    if (lexer.consume("~"))
      return {Expr::Complement, {parseUnary()}};
    if (lexer.consume("!"))
      return {Expr::Not, {parseUnary()}};
    if (lexer.consume("not"))
      return {Expr::Not, {parse(comparisonPrecedence)}};
    if (lexer.consume("(")) {
      Expr inner = parse();
      lexer.expect(")");
      return inner;
    }
    if (llvm::isDigit(lexer.peek()) || atNamedFloat(lexer))
      return parseLiteral(lexer);
    if (std::optional<Expr> list = hasLists ? parseListPart() : std::nullopt)
      return *list;
    if (Lexer ahead = lexer; llvm::isAlpha(lexer.peek()) &&
                             ahead.parseIdentifier("") != "dim" &&
                             ahead.at("("))
      return parseCall();
    return {.kind = Expr::Constant, .slot = parseName(lexer)};
  }

  /// A variable, a list in brackets, or a call of a fact or of a function on
  /// lists.
  std::optional<Expr> parseListPart() {
    if (lexer.consume("$"))
      return Expr{.kind = Expr::List,
                  .name = "$" + lexer.parseIdentifier("a name").str()};
    Expr call{.kind = Expr::Call};
    if (lexer.consume("[")) {
      call.name = terms::joinFunction;
      if (!lexer.at("]"))
        lexer.parseList([&] { call.operands.push_back(parse()); });
      lexer.expect("]");
      return call;
    }
    auto open = [&](StringRef name) {
      Lexer ahead = lexer;
      if (!ahead.consume(name) || !ahead.consume("("))
        return false;
      lexer = ahead;
      call.name = name;
      return true;
    };
    auto close = [&](unsigned arity, function_ref<Expr()> parseOperand) {
      for (unsigned i = 0; i < arity; ++i) {
        if (i)
          lexer.expect(",");
        call.operands.push_back(parseOperand());
      }
      lexer.expect(")");
      return call;
    };
    for (const terms::Fact &fact : terms::allFacts())
      if (open(fact.name))
        return close(fact.arity, [&] {
          return Expr{.kind = Expr::Constant,
                      .slot = parseBoundVariable(lexer, *pattern)};
        });
    for (auto [name, arity] : terms::listFunctions())
      if (open(name)) {
        if (!arity)
          call.slot = parseBoundVariable(lexer, *pattern);
        return close(arity, [&] { return parse(); });
      }
    return std::nullopt;
  }

  Expr::Kind parseFunctionName() {
    Lexer at = lexer;
    StringRef name = lexer.parseIdentifier("a function");
    SmallVector<std::string> names;
    for (auto [known, kind] : exprFunctions) {
      if (known == name && (pattern || kind >= Expr::Negate))
        return kind;
      names.push_back(known.str());
    }
    if (hasLists) {
      for (const terms::ListFunction &function : terms::listFunctions())
        names.push_back(function.name.str());
      for (const terms::Fact &fact : terms::allFacts())
        names.push_back(fact.name.str());
    }
    at.fail("unknown function '" + name + "'" + suggestName(name, names));
  }

  Expr parseCall() {
    Expr call{parseFunctionName()};
    lexer.expect("(");
    if (call.kind == Expr::Unsigned)
      call.slot = parseName(lexer);
    else if (call.kind < Expr::Negate)
      call.slot = parseBoundVariable(lexer, *pattern);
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
  NameParser parseName;
  size_t maxParts, parts = 0;
  const TermPattern *pattern;
  bool hasLists;
};

} // namespace

StringRef spellingOf(Expr::Kind kind) {
  for (const BinaryOperator &op : binaryOperators)
    if (op.kind == kind)
      return op.token;
  for (auto [name, known] : exprFunctions)
    if (known == kind)
      return name;
  return kind == Expr::Not ? "not" : kind == Expr::Real ? "." : "~";
}

Expr parseExpr(Lexer &lexer, NameParser parseName) {
  constexpr size_t maxParts = 500;
  return ExprParser(lexer, parseName, maxParts).parse();
}

Expr parseWholeExpr(StringRef text, NameParser parseName) {
  Lexer lexer("", text);
  Expr expr = parseExpr(lexer, parseName);
  if (!lexer.atEnd())
    lexer.expected("an operator");
  return expr;
}

Expr parseExpr(Lexer &lexer, const TermPattern &pattern, ExprUse use) {
  auto parseConstant = [&](Lexer &) {
    Lexer at = lexer;
    Lexer(at).parseIdentifier("a constant");
    unsigned slot = parseBoundVariable(lexer, pattern);
    if (use != ExprUse::List && !pattern.variables[slot].isConstant)
      at.fail(formatv("'{0}' is not a constant: write 'const {0}' in the "
                      "pattern",
                      pattern.variables[slot].name));
    return slot;
  };
  return ExprParser(lexer, parseConstant, Lexer::maxNesting, &pattern,
                    use != ExprUse::Constant)
      .parse();
}

} // namespace nform
