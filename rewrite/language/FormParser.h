#ifndef NFORM_REWRITE_LANGUAGE_FORMPARSER_H
#define NFORM_REWRITE_LANGUAGE_FORMPARSER_H

#include "rewrite/language/Loader.h"
#include "rewrite/language/Predicates.h"

namespace nform {

/// Reads the `form` and `rule` declarations of files that are loaded together.
/// A name may be used before it is declared, so finish() looks the names up.
class FormParser {
public:
  /// Reads the name of a file of PDL patterns, and returns its rules.
  using PatternReader = std::function<std::vector<const Rule *>(Lexer &)>;

  FormParser(Registry &registry, MLIRContext *context,
             PatternReader readPatterns)
      : registry(registry), context(context),
        readPatterns(std::move(readPatterns)) {}

  /// Each reads a declaration of its kind, if one is next.
  const Rule *parseRule(Lexer &lexer);
  bool parseForm(Lexer &lexer);

  /// Adds a rule. It is validated at each use, unless it is trusted.
  const Rule *declare(Rule rule);

  Declared finish();

private:
  /// A form, and what is left to do for it, in the order of its clauses.
  struct Draft {
    Form &form;
    Lexer name;
    std::vector<std::function<void()>> references, predicates;
    OpSet allowed;
  };

  void parseClause(Lexer &lexer, Draft &draft);
  void parseForbid(Lexer &lexer, Draft &draft);
  void parseRequire(Lexer &lexer, Draft &draft);
  void parseUse(Lexer &lexer, Draft &draft);
  const Rule *parseFamilyMember(Lexer &lexer, const RuleFamily &family);
  template <typename T>
  void parseReference(Lexer &lexer, Draft &draft, const NameTable<T> &table,
                      std::function<void(const T *)> use);
  void parseForms(Lexer &lexer, Draft &draft, std::vector<const Form *> &into);

  std::vector<const Predicate *> predicatesNamed(StringRef name,
                                                 const Lexer &at);
  void addPredicate(Form &form, Predicate predicate, StringRef suffix = "");
  void requireIrreducible(Form &form, const Lexer &at);
  unsigned heightOf(const Form &form, SmallVectorImpl<const Form *> &path);

  Registry &registry;
  MLIRContext *context;
  PatternReader readPatterns;
  Declared declared;
  std::deque<Draft> drafts;
  /// The forms whose predicates are not all known yet.
  DenseMap<const Form *, const Draft *> unfinished;
  DenseMap<const Form *, unsigned> heights;
};

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_FORMPARSER_H
