#ifndef NFORM_REWRITE_LANGUAGE_TERMPARSER_H
#define NFORM_REWRITE_LANGUAGE_TERMPARSER_H

#include "rewrite/language/Lexer.h"
#include "rewrite/term/Term.h"

/// Given a context, these check the ops, attributes and types that they read.
namespace nform {

/// Reads `PATTERN [if GUARD]`. An op may leave out its operands, end them with
/// `...`, and leave out its predicate.
std::shared_ptr<const TermPattern> parsePattern(Lexer &lexer,
                                                MLIRContext *context);

/// Reads `PATTERN => RESULT [if GUARD]`.
std::shared_ptr<const TermRule> parseEquation(Lexer &lexer,
                                              MLIRContext *context);

/// Fails at `at` unless the context knows the dialect of the op, and the op.
void checkOpName(const Lexer &at, StringRef name, MLIRContext *context);
void checkDialectName(const Lexer &at, StringRef name, MLIRContext *context);

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_TERMPARSER_H
