#include "support/MlirText.h"

#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

static bool isIdentifierCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$';
}

size_t lengthOfString(StringRef text) {
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"' || text[i] == '\n')
      return i + 1;
    i += text[i] == '\\';
  }
  return text.size();
}

/// The length of the `<...>` that `text` begins with, or 0.
static size_t lengthOfBody(StringRef text) {
  int depth = 0;
  for (size_t i = 0; i < text.size() && text[0] == '<'; ++i) {
    StringRef rest = text.drop_front(i);
    if (text[i] == '"')
      i += lengthOfString(rest) - 1;
    else if (rest.starts_with("->") || rest.starts_with(">= ") ||
             rest.starts_with("<= "))
      ++i;
    else if (text[i] == '<')
      ++depth;
    else if (text[i] == '>' && --depth == 0)
      return i + 1;
  }
  return 0;
}

bool TextToken::isOfDialect() const {
  return (word[0] == '#' || word[0] == '!') &&
         (word.contains('.') || whole.size() > word.size());
}

StringRef TextToken::dialect() const {
  return word.drop_front().split('.').first;
}

void forEachToken(StringRef text, function_ref<bool(const TextToken &)> visit) {
  while (!text.empty()) {
    char c = text.front();
    size_t length = 1;
    if (c == '"') {
      length = lengthOfString(text);
    } else if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (c == '%' || c == '@' || c == '^' || c == '#' || c == '!' ||
               isIdentifierCharacter(c)) {
      length += text.drop_front().take_while(isIdentifierCharacter).size();
      if (c == '#' || c == '!' || llvm::isAlpha(c)) {
        size_t whole = length + lengthOfBody(text.drop_front(length));
        if (!visit({text.take_front(length), text.take_front(whole)}))
          length = whole;
      }
    }
    text = text.substr(length);
  }
}

std::string replaceTokens(
    StringRef text,
    function_ref<std::optional<std::string>(const TextToken &)> replace) {
  std::string result;
  const char *copied = text.begin();
  forEachToken(text, [&](const TextToken &token) {
    std::optional<std::string> other = replace(token);
    if (other) {
      result.append(copied, token.whole.begin()).append(*other);
      copied = token.whole.end();
    }
    return !other;
  });
  return result.append(copied, text.end());
}

llvm::StringMap<StringRef> aliasesIn(StringRef text) {
  llvm::StringMap<StringRef> aliases;
  int depth = 0;
  StringRef name, start;
  // A definition ends with the first line at whose end no bracket is open.
  while (!text.empty()) {
    if (name.empty()) {
      auto [line, others] = text.split('\n');
      auto [left, right] = line.ltrim().split('=');
      left = left.rtrim();
      bool defines = left.size() > 1 && (left[0] == '#' || left[0] == '!') &&
                     llvm::all_of(left.drop_front(), isIdentifierCharacter) &&
                     line.contains('=');
      name = defines ? left : "";
      start = text = defines ? text.substr(line.find('=') + 1).ltrim() : others;
      continue;
    }
    size_t length = text[0] == '"' ? lengthOfString(text)
                                   : std::max<size_t>(lengthOfBody(text), 1);
    depth +=
        StringRef("([{").contains(text[0]) - StringRef(")]}").contains(text[0]);
    text = text.drop_front(length);
    if (text.empty() ||
        (depth <= 0 && (text[0] == '\n' || text.starts_with("//")))) {
      aliases[std::exchange(name, "")] = start.drop_back(text.size()).rtrim();
      depth = 0;
    }
  }
  return aliases;
}

bool knowsDialect(MLIRContext &context, StringRef name) {
  return context.getLoadedDialect(name) ||
         context.getDialectRegistry().getDialectAllocator(name);
}

std::string inlineAliasesInUnknown(StringRef text, MLIRContext &context,
                                   const Position &file) {
  llvm::StringMap<StringRef> aliases = aliasesIn(text);
  if (aliases.empty())
    return text.str();
  constexpr unsigned deepest = 64;
  size_t bytesLeft = 64 * text.size() + (1 << 24);
  std::function<std::string(StringRef, unsigned)> spell = [&](StringRef body,
                                                              unsigned depth) {
    if (depth > deepest || body.size() > bytesLeft)
      throw InputError(file, "the aliases in an attribute or a type of an "
                             "unknown dialect grow without bound");
    bytesLeft -= body.size();
    return replaceTokens(
        body, [&](const TextToken &token) -> std::optional<std::string> {
          auto found = aliases.find(token.whole);
          if (found == aliases.end())
            return std::nullopt;
          std::string meaning = spell(found->second, depth + 1);
          llvm::replace(meaning, '\n', ' ');
          return meaning;
        });
  };
  return replaceTokens(
      text, [&](const TextToken &token) -> std::optional<std::string> {
        if (!token.isOfDialect() || knowsDialect(context, token.dialect()))
          return std::nullopt;
        return spell(token.whole, 0);
      });
}

} // namespace nform
