#ifndef NFORM_REWRITE_LANGUAGE_EXPRPARSER_H
#define NFORM_REWRITE_LANGUAGE_EXPRPARSER_H

#include "rewrite/language/Lexer.h"
#include "rewrite/term/Term.h"

namespace nform {

/// Reads a number, with its sign.
Expr parseLiteral(Lexer &lexer);

/// Reads arithmetic on the constants of `pattern`. It is not typed yet.
Expr parseExpr(Lexer &lexer, const TermPattern &pattern);

/// The slot of the variable that is next, which `pattern` must bind.
unsigned parseBoundVariable(Lexer &lexer, const TermPattern &pattern);

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_EXPRPARSER_H
