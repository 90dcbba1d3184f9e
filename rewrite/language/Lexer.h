#ifndef NFORM_REWRITE_LANGUAGE_LEXER_H
#define NFORM_REWRITE_LANGUAGE_LEXER_H

#include "nform/Finding.h"

#include <memory>

namespace nform {

/// A place in the text of a `.nf` file, and the means to read on from there. It
/// always stands on a token: blanks, line ends and `//` comments are skipped.
///
/// A copy is cheap and keeps the text alive, so it serves to look ahead, and to
/// report an error at a token that was read earlier. `parse...` and `expect`
/// throw an InputError with line, column and a caret.
class Lexer {
public:
  /// How deep brackets, terms and imports may nest.
  static constexpr unsigned maxNesting = 64;

  Lexer(std::string fileName, StringRef text);

  bool atEnd() const { return rest().empty(); }
  /// The first character of the next token, or 0 at the end.
  char peek() const { return atEnd() ? '\0' : rest().front(); }

  /// Whether `token` is next: punctuation, or a whole name.
  bool at(StringRef token) const;
  /// Reads `token` if it is next.
  bool consume(StringRef token);
  void expect(StringRef token);

  /// Letters, digits and `_`, with `.` and `-` between them: `perfect-nest`,
  /// `arith.addi`. `what` is for the error, as in "the name of a form".
  StringRef parseName(const Twine &what);
  /// The same without `-`, so that `c-1` is a difference.
  StringRef parseIdentifier(const Twine &what);
  /// Text in double quotes, on one line. `\"` and `\\` are the escapes.
  std::string parseString(const Twine &what);
  /// The text of a number with no sign: `12`, `0xff`, `1.5e-3`.
  StringRef parseNumber();
  /// A whole number, with an optional `-`.
  int64_t parseInteger();
  /// Calls `parseItem` for each of one or more items with commas between them.
  template <typename Callback>
  void parseList(Callback parseItem) {
    do
      parseItem();
    while (consume(","));
  }
  /// Reads up to the first `open`, and on past the `close` that matches it.
  /// Returns the text between the two.
  StringRef skipBrackets(char open, char close);

  /// Reads up to the next of the characters `stops` that is in no brackets.
  void skipUntil(StringRef stops);

  Position position() const;
  /// The text from here to `later`, with one space for each gap between tokens.
  std::string textUpTo(const Lexer &later) const;

  [[noreturn]] void fail(const Twine &message) const;
  /// Fails with "expected WHAT, found ...".
  [[noreturn]] void expected(const Twine &what) const;
  /// The same, and suggests the keyword that is nearest to what is there.
  [[noreturn]] void expectedOneOf(const Twine &what,
                                  ArrayRef<std::string> keywords) const;

  /// Of the language, as the file states it.
  int64_t version = 1;

private:
  struct Source;

  StringRef rest() const;
  /// Moves past `count` characters, and on to the next token.
  StringRef advance(size_t count);
  size_t wordLength(StringRef joiners) const;

  std::shared_ptr<const Source> source;
  size_t offset = 0;
};

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_LEXER_H
