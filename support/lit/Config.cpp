#include "support/lit/Config.h"

#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>

namespace nform::lit {

/// Takes adjacent literals off `text`. Nothing if one has an escape.
static std::optional<std::string> consumeLiteral(StringRef &text) {
  std::optional<std::string> value;
  for (text = text.ltrim(); text.starts_with("\"") || text.starts_with("'");
       text = text.ltrim()) {
    auto [inside, rest] = text.drop_front().split(text.front());
    if (inside.contains('\\') || inside.contains('\n'))
      return std::nullopt;
    value = value.value_or("") + inside.str();
    text = rest;
  }
  return value;
}

static void readConfig(StringRef text, ConfigSubstitutions &found) {
  // One that is indented may depend on a condition.
  constexpr StringLiteral call = "\nconfig.substitutions.append(";
  while (!(text = text.split(call).second.ltrim()).empty()) {
    if (!text.consume_front("("))
      continue;
    std::optional<std::string> name = consumeLiteral(text);
    std::optional<std::string> value =
        name && text.consume_front(",") ? consumeLiteral(text) : std::nullopt;
    if (value && !name->empty() && text.ltrim(", \r\n").starts_with(")"))
      found.emplace_back(*name, *value);
  }
}

ConfigSubstitutions substitutionsAround(StringRef test) {
  ConfigSubstitutions found;
  std::error_code error;
  auto folder = std::filesystem::absolute(test.str(), error).lexically_normal();
  for (bool isRoot = false; !isRoot && folder.has_relative_path();) {
    folder = folder.parent_path();
    for (StringRef name :
         {"lit.local.cfg", "lit.local.cfg.py", "lit.cfg", "lit.cfg.py"})
      if (auto path = folder / name.str();
          std::filesystem::is_regular_file(path, error))
        if (auto file = llvm::MemoryBuffer::getFile(path.string())) {
          readConfig("\n" + (*file)->getBuffer().str(), found);
          isRoot |= !name.contains("local");
        }
  }
  return found;
}

} // namespace nform::lit
