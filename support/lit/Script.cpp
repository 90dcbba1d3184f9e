#include "support/lit/Script.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::lit {
namespace {

enum class Keyword { Run, Define, End };

struct Directive {
  Keyword keyword;
  unsigned line;
  std::string text;
  /// Whether its last line ends in a backslash.
  bool isOpen = false;
};

class Substitutions {
public:
  /// False unless `definition` is `%{name} = value`.
  bool define(StringRef definition);
  /// Appends `text` to the line's command.
  void expand(StringRef text, ScriptLine &line, unsigned depth = 0);

private:
  llvm::StringMap<std::string> values{{"%{s:real}", "%s"}, {"%{/s:real}", "%s"},
                                      {"%{S:real}", "%S"}, {"%{/S:real}", "%S"},
                                      {"%{p:real}", "%S"}, {"%{/p:real}", "%S"},
                                      {"%{t:real}", "%t"}, {"%{/t:real}", "%t"},
                                      {"%{pathsep}", ":"}, {"%{fs-sep}", "/"}};
  /// Definitions that each use the last one twice grow exponentially.
  size_t bytesLeft = 1 << 24;
};

} // namespace

/// As in lit, the first keyword counts, wherever in the line it stands.
static std::optional<Directive> findDirective(StringRef content,
                                              unsigned line) {
  size_t run = content.find("RUN:"), define = content.find("DEFINE:");
  if (run == define)
    return content.rtrim().ends_with("END.")
               ? std::optional(Directive{Keyword::End, line})
               : std::nullopt;
  StringRef text =
      content.drop_front(std::min(run, define)).split(':').second.rtrim();
  bool isOpen = text.consume_back("\\");
  return Directive{run < define ? Keyword::Run : Keyword::Define, line,
                   text.str(), isOpen};
}

static std::vector<Directive> readDirectives(StringRef text) {
  std::vector<Directive> directives;
  unsigned line = 1;
  for (size_t end = 0; !text.empty(); text = text.substr(end).substr(1)) {
    // A carriage return alone ends a comment of MLIR, but counts as no line.
    end = text.find_first_of("\r\n");
    std::optional<Directive> next = findDirective(text.take_front(end), line);
    line += text.substr(end).starts_with("\n");
    if (!next)
      continue;
    if (directives.empty() || !directives.back().isOpen ||
        directives.back().keyword != next->keyword) {
      directives.push_back(std::move(*next));
      continue;
    }
    Directive &last = directives.back();
    if (last.keyword == Keyword::Run)
      last.text += next->text;
    else
      last.text =
          (StringRef(last.text).rtrim() + " " + StringRef(next->text).ltrim())
              .str();
    last.isOpen = next->isOpen;
  }
  return directives;
}

bool Substitutions::define(StringRef definition) {
  auto [name, value] = definition.split('=');
  name = name.trim();
  if (!definition.contains('=') || !name.starts_with("%{") ||
      !name.ends_with("}"))
    return false;
  values[name] = value.trim();
  return true;
}

void Substitutions::expand(StringRef text, ScriptLine &line, unsigned depth) {
  constexpr unsigned maxDepth = 64;
  auto complain = [&](const Twine &problem) {
    if (line.problem.empty())
      line.problem = problem.str();
  };
  if (text.size() >= bytesLeft)
    return complain("its substitutions do not end");
  bytesLeft -= text.size() + 1;
  while (!text.empty()) {
    size_t length = std::min(text.find('%', 1), text.size());
    if (text.starts_with("%%")) {
      length = 2;
    } else if (text.starts_with("%if ")) {
      complain("%if depends on lit's configuration");
    } else if (text.starts_with("%/s") || text.starts_with("%/S") ||
               text.starts_with("%/t") || text.starts_with("%/p") ||
               text.starts_with("%p/")) {
      text = text.drop_front(text[1] == '/' ? 2 : 1);
      line.command += {'%', text.front() == 'p' ? 'S' : text.front()};
      text = text.drop_front();
      continue;
    } else if (text.starts_with("%{") && text.contains('}')) {
      StringRef name = text.take_front(text.find('}') + 1);
      auto known = values.find(name);
      if (known == values.end()) {
        complain(name + " is not defined in this file");
      } else if (depth == maxDepth) {
        complain(name + " stands for itself");
      } else {
        expand(known->second, line, depth + 1);
        text = text.drop_front(name.size());
        continue;
      }
    }
    line.command += text.take_front(length);
    text = text.drop_front(length);
  }
}

/// As in lit, each replaces its text once over, in order.
static std::string substitute(std::string text,
                              const ConfigSubstitutions &configured) {
  constexpr size_t longest = 1 << 20;
  for (const auto &[name, value] : configured)
    if (text.size() < longest)
      text = llvm::join(llvm::to_vector(llvm::split(text, name)), value);
  return text;
}

std::vector<ScriptLine> readScript(StringRef text,
                                   const ConfigSubstitutions &configured) {
  std::vector<ScriptLine> script;
  if (!text.contains("RUN:"))
    return script;
  Substitutions substitutions;
  bool hasEnded = false;
  for (Directive &directive : readDirectives(text)) {
    size_t start =
        directive.keyword == Keyword::Define ? directive.text.find('=') + 1 : 0;
    directive.text = directive.text.substr(0, start) +
                     substitute(directive.text.substr(start), configured);
    ScriptLine line{directive.line};
    line.isPastEnd = hasEnded |= directive.keyword == Keyword::End;
    if (hasEnded) {
      if (directive.keyword == Keyword::Run)
        script.push_back(line);
      continue;
    }
    if (directive.isOpen)
      line.problem = "it ends in a backslash, and no line continues it";
    if (directive.keyword == Keyword::Run)
      substitutions.expand(directive.text, line);
    else if (!substitutions.define(directive.text))
      line.problem = "a definition is written '%{name} = value'";
    if (directive.keyword == Keyword::Run || !line.problem.empty())
      script.push_back(std::move(line));
  }
  return script;
}

} // namespace nform::lit
