#ifndef NFORM_REWRITE_LANGUAGE_TYPING_H
#define NFORM_REWRITE_LANGUAGE_TYPING_H

#include "rewrite/language/Lexer.h"
#include "rewrite/term/Term.h"

namespace nform {

/// Works out which terms of one rule have the same type, and what kind of type.
/// Each function fails at `at` if that contradicts what is known.
class Typing {
public:
  explicit Typing(TermPattern &pattern) : pattern(pattern) {}

  unsigned fresh(TypeClass wanted = {});
  void unify(unsigned a, unsigned b, const Lexer &at);
  void restrict(unsigned typeClass, unsigned kinds, const Lexer &at) {
    unify(typeClass, fresh({kinds}), at);
  }
  /// Applies the signature of `op`.
  void typeOp(const RuleTerm &op, const Lexer &at);
  /// Makes `expr` a value of the class. It is a float if the class or one of
  /// its leaves is, so call this once all ops are typed.
  void typeValue(Expr &expr, unsigned typeClass, const Lexer &at);
  /// Makes `expr` an integer or a test.
  void typeInteger(Expr &expr, const Lexer &at);

  const TypeClass &describe(unsigned typeClass) {
    return classes[find(typeClass)];
  }
  /// Gives each class one number, in the pattern and in `result`, if any.
  void finish(RuleTerm *result);

private:
  unsigned find(unsigned typeClass);
  unsigned classOf(const Expr &leaf) {
    return pattern.variables[leaf.slot].typeClass;
  }
  const Expr *findFloat(const Expr &expr, bool constantsOnly);
  void typeReal(const Expr &expr, unsigned typeClass, const Lexer &at);

  TermPattern &pattern;
  std::vector<TypeClass> classes;
  std::vector<unsigned> parents;
};

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_TYPING_H
