#ifndef NFORM_REWRITE_LANGUAGE_EXPRPARSER_H
#define NFORM_REWRITE_LANGUAGE_EXPRPARSER_H

#include "rewrite/language/Lexer.h"
#include "rewrite/term/Term.h"

namespace nform {

/// Whether `inf` or `nan` is next, in a version in which those are numbers.
bool atNamedFloat(const Lexer &lexer);
/// Reads a number, with its sign.
Expr parseLiteral(Lexer &lexer);

/// Reads a name that stands for a number, and returns the slot for it.
using NameParser = function_ref<unsigned(Lexer &)>;

/// Reads an expression whose names are `Expr::Constant`s.
Expr parseExpr(Lexer &lexer, NameParser parseName);
/// Reads all of `text` as one.
Expr parseWholeExpr(StringRef text, NameParser parseName);

/// The operator or function as it is written, for an error.
StringRef spellingOf(Expr::Kind kind);

enum class ExprUse {
  /// Arithmetic on the constants of a pattern.
  Constant,
  /// Also on its lists, and facts.
  Guard,
  /// Arithmetic on its lists, and on its values of type `index`.
  List,
};

/// Reads an expression, which is not typed yet.
Expr parseExpr(Lexer &lexer, const TermPattern &pattern, ExprUse use);

/// The slot of the variable that is next, which `pattern` must bind.
unsigned parseBoundVariable(Lexer &lexer, const TermPattern &pattern);

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_EXPRPARSER_H
