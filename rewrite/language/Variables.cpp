#include "rewrite/language/Variables.h"

#include "rewrite/term/Facts.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

std::string RuleVariables::parseName(Lexer &lexer) {
  lexer.expect("$");
  return "$" + lexer.parseIdentifier("a name").str();
}

void RuleVariables::mention(const std::string &name, Sort sort,
                            const Lexer &at) {
  static constexpr StringRef nouns[] = {"an attribute", "a list",
                                        "an op of one operand",
                                        "an op of two operands", "a region"};
  auto [known, isNew] = sorts.try_emplace(name, sort);
  if (isNew && !inPattern)
    at.fail("the variable '" + name + "' is not bound by the pattern");
  if (known->second != sort)
    at.fail("'" + name + "' is " + nouns[known->second] + ", not " +
            nouns[sort]);
  if (!isNew && inPattern && sort == Region)
    at.fail("'" + name + "' names two regions");
}

bool RuleVariables::is(StringRef name, Sort sort) const {
  auto known = sorts.find(name);
  return known != sorts.end() && known->second == sort;
}

void RuleVariables::checkList(const Expr &list, const Lexer &at) {
  if (list.kind == Expr::List) {
    if (inPattern && !sorts.contains(list.name))
      at.fail("'" + list.name +
              "' is not bound yet: operands come before their op's lists");
    mention(list.name, List, at);
  } else if (list.kind == Expr::Constant) {
    typing.restrict(pattern.variables[list.slot].typeClass, IndexKind, at);
  } else if (list.kind == Expr::Integer && !list.integer.isSignedIntN(64)) {
    at.fail("an entry of a list must fit in 64 bits");
  } else if (list.kind == Expr::Call && terms::factNamed(list.name)) {
    at.fail("'" + list.name +
            "' can only be joined to the rest of a guard by 'and' or 'and "
            "not'");
  } else if (list.kind < Expr::Min &&
             !llvm::is_contained({Expr::Integer, Expr::Negate, Expr::Not,
                                  Expr::Add, Expr::Subtract, Expr::Multiply},
                                 list.kind)) {
    at.fail("lists have only + - *, min, max and comparisons, not '" +
            spellingOf(list.kind) + "'");
  }
  for (const Expr &operand : list.operands)
    checkList(operand, at);
}

Expr RuleVariables::parseList(Lexer &lexer) {
  Lexer at = lexer;
  Expr list =
      inPattern && lexer.consume("_")
          ? Expr{.kind = Expr::List, .name = "_" + llvm::utostr(sorts.size())}
          : parseExpr(lexer, pattern, ExprUse::List);
  if (list.kind == Expr::List)
    mention(list.name, List, at);
  checkList(list, at);
  return list;
}

void RuleVariables::addConjunct(Expr test, const Lexer &at) {
  const Expr &call = test.kind == Expr::Not ? test.operands[0] : test;
  if (!test.has([](const Expr &part) { return part.kind >= Expr::List; })) {
    typing.typeInteger(test, at);
    pattern.guard = pattern.guard ? Expr{Expr::And, {*pattern.guard, test}}
                                  : std::move(test);
  } else if (test.kind == Expr::And) {
    for (Expr &part : test.operands)
      addConjunct(std::move(part), at);
  } else if (const terms::Fact *fact = terms::factNamed(call.name)) {
    pattern.facts.push_back(
        {fact,
         llvm::map_to_vector<2>(call.operands,
                                [](const Expr &value) { return value.slot; }),
         test.kind == Expr::Not});
  } else {
    checkList(test, at);
    pattern.conditions.push_back(std::move(test));
    pattern.isTree = false;
  }
}

void RuleVariables::parseGuard(Lexer &lexer) {
  inPattern = false;
  Lexer at = lexer;
  addConjunct(parseExpr(lexer, pattern, ExprUse::Guard), at);
}

} // namespace nform
