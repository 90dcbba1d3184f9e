#include "support/lit/FileParts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace nform {

bool FilePart::isBlank() const {
  SmallVector<StringRef> lines;
  llvm::SplitString(text, lines, "\r\n");
  return llvm::all_of(lines, [](StringRef content) {
    content.consume_front("\xEF\xBB\xBF");
    return content.trim().empty() || content.ltrim().starts_with("//");
  });
}

/// In the text of an `expected-error-re`, only what is in `{{ }}` is a pattern.
static llvm::Regex patternOfExpectation(StringRef expected) {
  std::string pattern;
  while (!expected.empty()) {
    auto [plain, rest] = expected.split("{{");
    pattern += llvm::Regex::escape(plain);
    auto [inner, after] = rest.split("}}");
    if (!inner.empty())
      pattern += ("(" + inner + ")").str();
    expected = after;
  }
  return llvm::Regex(pattern);
}

bool FilePart::expects(const Finding &error) const {
  for (StringRef content : llvm::split(text, '\n')) {
    StringRef directive = content.split("expected-error").second;
    if (!directive.contains("{{"))
      continue;
    StringRef expected = directive.split("{{").second.rsplit("}}").first;
    if (directive.starts_with("-re")
            ? patternOfExpectation(expected).match(error.message)
            : StringRef(error.message).contains(expected))
      return true;
  }
  return llvm::any_of(error.notes,
                      [&](const Finding &note) { return expects(note); });
}

std::vector<FilePart> splitAtMarkers(StringRef text) {
  std::vector<FilePart> parts{{1, text}};
  unsigned line = 0;
  for (StringRef content : llvm::split(text, '\n')) {
    if (++line == 1 || content.trim() != "// -----")
      continue;
    StringRef &last = parts.back().text;
    StringRef rest = last.drop_front(content.data() - last.data());
    last = last.drop_back(rest.size());
    parts.push_back({line, rest});
  }
  return parts;
}

} // namespace nform
