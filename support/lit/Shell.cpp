#include "support/lit/Shell.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::lit {

/// Takes a word off the front of `text`. Nothing if there is none, or if a
/// quote in it is not closed.
static std::optional<std::string> consumeShellWord(StringRef &text) {
  std::string word;
  char quote = 0;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    char c = text[end];
    if (!quote && (llvm::isSpace(c) || StringRef("|&;<>").contains(c)))
      break;
    if (c == '\\' && end + 1 < text.size() &&
        (!quote ||
         (quote == '"' && StringRef("\"\\$").contains(text[end + 1]))))
      word += text[++end];
    else if (quote ? c == quote : c == '"' || c == '\'')
      quote = quote ? '\0' : c;
    else
      word += c;
  }
  text = text.drop_front(end);
  return quote || !end ? std::nullopt : std::optional(word);
}

static bool startsRedirection(StringRef text) {
  StringRef arrow = text.drop_while(llvm::isDigit);
  return arrow.starts_with("<") || arrow.starts_with(">") ||
         text.starts_with("&>");
}

/// False if the redirection at the front of `text` is malformed.
static bool consumeRedirection(StringRef &text, ShellCommand &command) {
  StringRef stream = text.take_while(llvm::isDigit);
  text = text.drop_front(stream.size());
  text.consume_front("&");
  bool reads = text.consume_front("<"),
       appends = !reads && text.consume_front(">>");
  if (!reads && !appends)
    text.consume_front(">");
  text.consume_front("&");
  text = text.ltrim();
  std::optional<std::string> file = consumeShellWord(text);
  if (!file)
    return false;
  if (reads && (stream.empty() || stream == "0")) {
    command.input = *file;
  } else if (!reads && (stream.empty() || stream == "1")) {
    command.output = *file;
    command.appends = appends;
  }
  return true;
}

std::optional<std::vector<ShellCommand>> parseShell(StringRef line) {
  std::vector<ShellCommand> commands(1);
  while (!(line = line.ltrim()).empty()) {
    ShellCommand &command = commands.back();
    if (startsRedirection(line)) {
      if (!consumeRedirection(line, command))
        return std::nullopt;
    } else if (StringRef("|&;").contains(line.front())) {
      if (command.words.empty())
        return std::nullopt;
      if (!line.consume_front("||") && !line.consume_front("&&")) {
        command.isPiped = line.front() == '|';
        line = line.drop_front();
      }
      commands.emplace_back();
    } else if (std::optional<std::string> word = consumeShellWord(line)) {
      command.words.push_back(std::move(*word));
    } else {
      return std::nullopt;
    }
  }
  if (commands.back().words.empty())
    commands.pop_back();
  if (!commands.empty() && commands.back().isPiped)
    return std::nullopt;
  return commands;
}

} // namespace nform::lit
