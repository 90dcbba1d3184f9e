#ifndef NFORM_SUPPORT_MLIRTEXT_H
#define NFORM_SUPPORT_MLIRTEXT_H

#include "nform/Finding.h"

/// Edits of MLIR text, for what its parser would get wrong or refuse. Each
/// keeps the numbers of the lines.
namespace nform {

/// A type or an attribute in a text: a word, with its `<...>` if it has one.
struct TextToken {
  /// Whether it is like `#dialect.name` or `!dialect<...>`, and no alias.
  bool isOfDialect() const;
  StringRef dialect() const;

  StringRef word, whole;
};

/// Visits each token that begins with a letter, `#` or `!`, outside strings and
/// comments, and the tokens within it unless `visit` returns false.
void forEachToken(StringRef text, function_ref<bool(const TextToken &)> visit);

/// The same, and puts what `replace` gives in the place of the token.
std::string replaceTokens(
    StringRef text,
    function_ref<std::optional<std::string>(const TextToken &)> replace);

/// The definitions of the aliases that a text makes, as in `#map = ...`.
llvm::StringMap<StringRef> aliasesIn(StringRef text);

/// MLIR keeps the body of an attribute or a type of an unknown dialect as text.
/// With an alias in it, two that differ could be equal, and two that are equal
/// differ. So this spells those out. Throws an InputError at `file` if they
/// grow without bound.
std::string inlineAliasesInUnknown(StringRef text, MLIRContext &context,
                                   const Position &file);

/// Whether the context has this dialect, or can load it.
bool knowsDialect(MLIRContext &context, StringRef name);

/// The length of the string literal that `text` begins with.
size_t lengthOfString(StringRef text);

} // namespace nform

#endif // NFORM_SUPPORT_MLIRTEXT_H
