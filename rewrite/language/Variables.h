#ifndef NFORM_REWRITE_LANGUAGE_VARIABLES_H
#define NFORM_REWRITE_LANGUAGE_VARIABLES_H

#include "rewrite/language/ExprParser.h"
#include "rewrite/language/Typing.h"

namespace nform {

/// The variables of one rule that start with a `$`, and the expressions that
/// use them.
class RuleVariables {
public:
  enum Sort { Attribute, List, UnaryOp, BinaryOp, Region };

  RuleVariables(TermPattern &pattern, Typing &typing)
      : pattern(pattern), typing(typing) {}

  /// Reads `$name`.
  static std::string parseName(Lexer &lexer);
  /// Notes a mention of a variable. Only a pattern can bind one.
  void mention(const std::string &name, Sort sort, const Lexer &at);
  bool is(StringRef name, Sort sort) const;

  /// Reads a list of a tensor operator.
  Expr parseList(Lexer &lexer);
  /// Reads a guard, and gives its parts to the pattern.
  void parseGuard(Lexer &lexer);

  bool inPattern = true;

private:
  void addConjunct(Expr test, const Lexer &at);
  void checkList(const Expr &list, const Lexer &at);

  TermPattern &pattern;
  Typing &typing;
  llvm::StringMap<Sort> sorts;
};

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_VARIABLES_H
