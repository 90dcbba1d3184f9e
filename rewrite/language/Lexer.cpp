#include "rewrite/language/Lexer.h"

#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

struct Lexer::Source {
  std::string name;
  std::string text;
  std::vector<size_t> lineStarts;
};

static bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

Lexer::Lexer(std::string fileName, StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  std::vector<size_t> lineStarts = {0};
  for (auto [index, c] : llvm::enumerate(text))
    if (c == '\n')
      lineStarts.push_back(index + 1);
  source = std::make_shared<Source>(std::move(fileName), text.str(),
                                    std::move(lineStarts));
  advance(0);
}

StringRef Lexer::rest() const {
  return StringRef(source->text).drop_front(offset);
}

StringRef Lexer::advance(size_t count) {
  StringRef token = rest().take_front(count);
  StringRef after = rest().substr(count).ltrim();
  while (after.starts_with("//"))
    after = after.split('\n').second.ltrim();
  offset = source->text.size() - after.size();
  return token;
}

size_t Lexer::wordLength(StringRef joiners) const {
  StringRef text = rest();
  size_t length = 0;
  while (length < text.size()) {
    bool joins = length && joiners.contains(text[length]) &&
                 length + 1 < text.size() && isWordCharacter(text[length + 1]);
    if (!joins && !isWordCharacter(text[length]))
      break;
    ++length;
  }
  return length;
}

bool Lexer::at(StringRef token) const {
  return rest().starts_with(token) &&
         (!isWordCharacter(token.back()) || wordLength(".-") == token.size());
}

bool Lexer::consume(StringRef token) {
  if (!at(token))
    return false;
  advance(token.size());
  return true;
}

void Lexer::expect(StringRef token) {
  if (!consume(token))
    expected("'" + token + "'");
}

StringRef Lexer::parseName(const Twine &what) {
  if (!isWordCharacter(peek()))
    expected(what);
  return advance(wordLength(".-"));
}

StringRef Lexer::parseIdentifier(const Twine &what) {
  if (!isWordCharacter(peek()) || llvm::isDigit(peek()))
    expected(what);
  return advance(wordLength("."));
}

/// The length of what is left of a string after its first quote; 0 if it does
/// not end on its line.
static size_t stringLength(StringRef text) {
  for (size_t i = 0; i < text.size() && text[i] != '\n'; ++i) {
    if (text[i] == '"')
      return i + 1;
    i += text[i] == '\\' && !text.substr(i + 1).starts_with("\n");
  }
  return 0;
}

std::string Lexer::parseString(const Twine &what) {
  if (peek() != '"')
    expected(what + " in double quotes");
  size_t length = stringLength(rest().drop_front());
  if (!length)
    fail("this string does not end on its line");
  std::string value;
  StringRef text = advance(length + 1).drop_front().drop_back();
  for (; !text.empty(); text = text.drop_front()) {
    if (text.starts_with("\\\"") || text.starts_with("\\\\"))
      text = text.drop_front();
    value += text.front();
  }
  return value;
}

StringRef Lexer::parseNumber() {
  if (!llvm::isDigit(peek()))
    expected("a number");
  StringRef text = rest();
  size_t length = wordLength(".");
  StringRef after = text.substr(length);
  bool hasExponentSign = !text.starts_with_insensitive("0x") &&
                         llvm::toLower(text[length - 1]) == 'e' &&
                         (after.starts_with("-") || after.starts_with("+"));
  if (hasExponentSign)
    length += 1 + after.drop_front().take_while(llvm::isDigit).size();
  return advance(length);
}

int64_t Lexer::parseInteger() {
  Lexer start = *this;
  std::string text = consume("-") ? "-" : "";
  text += parseNumber();
  int64_t value = 0;
  if (!llvm::to_integer(text, value, 10))
    start.fail("expected a whole number that fits in 64 bits");
  return value;
}

StringRef Lexer::skipBrackets(char open, char close) {
  SmallVector<Lexer> opened;
  while (!atEnd()) {
    char c = peek();
    if (c == '"') {
      parseString("a string");
      continue;
    }
    if (c == open) {
      if (opened.size() == maxNesting)
        fail(formatv("brackets nest deeper than {0}", maxNesting));
      opened.push_back(*this);
    } else if (c == close) {
      if (opened.empty())
        break;
      size_t begin = opened.pop_back_val().offset + 1;
      if (opened.empty()) {
        StringRef inside = StringRef(source->text).slice(begin, offset);
        advance(1);
        return inside;
      }
    }
    // An arrow is not a closing angle bracket.
    advance(at("->") ? 2 : 1);
  }
  if (opened.empty())
    expected("'" + Twine(open) + "'");
  opened.back().fail("this '" + Twine(open) + "' is never closed");
}

void Lexer::skipUntil(StringRef stops) {
  while (!atEnd() && !stops.contains(peek())) {
    size_t bracket = StringRef("([{<").find(peek());
    if (bracket != StringRef::npos)
      skipBrackets(peek(), ")]}>"[bracket]);
    else if (peek() == '"')
      parseString("a string");
    else
      advance(1);
  }
}

Position Lexer::position() const {
  auto next = llvm::upper_bound(source->lineStarts, offset);
  return Position(source->name, next - source->lineStarts.begin(),
                  offset - *std::prev(next) + 1);
}

std::string Lexer::textUpTo(const Lexer &later) const {
  std::string text;
  for (Lexer reader = *this; reader.offset < later.offset;) {
    size_t length = 1;
    if (reader.peek() == '"')
      length += stringLength(reader.rest().drop_front());
    size_t next = reader.offset + length;
    text += reader.advance(length);
    if (reader.offset > next && reader.offset < later.offset)
      text += ' ';
  }
  return text;
}

void Lexer::fail(const Twine &message) const {
  constexpr size_t margin = 100;
  Position where = position();
  size_t before = std::min<size_t>(where.column - 1, margin);
  std::string line = StringRef(source->text)
                         .substr(offset - before, before + margin)
                         .split('\n')
                         .first.rtrim()
                         .str();
  // One blank for a tab or any other odd byte keeps the caret in its column.
  llvm::replace_copy_if(line, line.begin(), std::not_fn(llvm::isPrint), ' ');
  throw InputError(where, message + "\n" + line + "\n" +
                              std::string(before, ' ') + "^");
}

void Lexer::expected(const Twine &what) const { expectedOneOf(what, {}); }

void Lexer::expectedOneOf(const Twine &what,
                          ArrayRef<std::string> keywords) const {
  StringRef word = rest().take_front(std::min<size_t>(wordLength(".-"), 40));
  std::string found = "the end of the file";
  if (llvm::isPrint(peek()))
    found = ("'" + (word.empty() ? rest().take_front() : word) + "'").str();
  else if (!atEnd())
    found = "the byte 0x" + llvm::toHex(rest().take_front());
  fail("expected " + what + ", found " + found + suggestName(word, keywords));
}

} // namespace nform
