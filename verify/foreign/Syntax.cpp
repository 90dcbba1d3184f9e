#include "verify/foreign/Syntax.h"

#include "support/Files.h"
#include "support/InputError.h"
#include "support/MlirText.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::foreign {

bool isGeneric(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  for (StringRef line : llvm::split(text, '\n')) {
    line = line.trim();
    if (!line.empty() && !line.starts_with("//") && line[0] != '#' &&
        line[0] != '!')
      return line[0] == '"';
  }
  return false;
}

/// Whether `<{` follows the operands and successors that `text` begins with.
static bool hasProperties(StringRef text) {
  text = text.split(')').second.ltrim();
  if (text.starts_with("["))
    text = text.split(']').second.ltrim();
  return text.consume_front("<") && text.ltrim().starts_with("{");
}

/// Calls `edit` for each string literal that is followed by `(`, and puts what
/// it gives in the place of the text between the quotes.
static std::string
editOpNames(StringRef text,
            function_ref<std::string(StringRef name, StringRef rest)> edit) {
  std::string result;
  while (!text.empty()) {
    size_t length = text.find_first_of("\"/", 1);
    if (text.starts_with("//"))
      length = text.find('\n');
    else if (text[0] == '"')
      length = lengthOfString(text);
    StringRef piece = text.take_front(length);
    text = text.substr(length);
    if (piece.size() > 2 && piece[0] == '"' && text.ltrim().starts_with("("))
      result += '"' + edit(piece.drop_front().drop_back(), text) + '"';
    else
      result += piece;
  }
  return result;
}

static std::string hideOps(StringRef text, MLIRContext &context) {
  return editOpNames(text, [&](StringRef name, StringRef rest) {
    StringRef dialect = name.split('.').first;
    bool hides = name != ModuleOp::getOperationName() &&
                 context.getOrLoadDialect(dialect) &&
                 (hasProperties(rest) ||
                  !RegisteredOperationName::lookup(name, &context));
    return ((hides ? prefix : "") + name).str();
  });
}

/// The last parameter of `memref<...>`, if it has several.
static StringRef lastParameterOf(const TextToken &memref) {
  StringRef body = memref.whole.drop_front(memref.word.size() + 1).drop_back();
  StringRef last;
  forEachToken(body, [&](const TextToken &token) {
    if (token.whole.end() == body.rtrim().end() &&
        body.take_front(token.whole.begin() - body.begin())
            .rtrim()
            .ends_with(","))
      last = token.whole;
    return false;
  });
  return last;
}

/// MLIR takes no attribute of an unknown dialect for a memory space.
static std::string quoteSpaces(StringRef text, MLIRContext &context) {
  llvm::StringMap<StringRef> aliases = aliasesIn(text);
  return replaceTokens(
      text, [&](const TextToken &token) -> std::optional<std::string> {
        if (token.isOfDialect() && !knowsDialect(context, token.dialect()))
          return token.whole.str();
        if (token.word != "memref" || token.whole == token.word)
          return std::nullopt;
        StringRef last = lastParameterOf(token);
        StringRef whole = aliases.lookup(last).empty() ? last : aliases[last];
        TextToken space{whole.split('<').first, whole};
        if (!whole.starts_with("#") || !space.isOfDialect() ||
            knowsDialect(context, space.dialect()))
          return std::nullopt;
        return formatv(
            "{0}{1}>",
            token.whole.take_front(last.begin() - token.whole.begin()),
            Attribute(StringAttr::get(&context, whole)));
      });
}

StringRef foreignSpaceOf(BaseMemRefType type) {
  auto text = dyn_cast_if_present<StringAttr>(type.getMemorySpace());
  return text && text.getValue().starts_with("#") ? text.getValue() : "";
}

static size_t offsetOf(const Position &at, StringRef text) {
  size_t offset = 0;
  for (unsigned line = 1; line < at.line && offset < text.size(); ++line)
    offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
  return offset + at.column - 1;
}

/// The attributes and types that may be at fault for an error at `offset`, the
/// innermost first.
static SmallVector<StringRef> suspectsAt(size_t offset, StringRef text,
                                         MLIRContext &context) {
  // An error may stand at the end of the token before the one at fault.
  const char *at = text.substr(offset).begin(),
             *next = text.substr(offset).ltrim(' ').begin();
  SmallVector<StringRef> suspects;
  forEachToken(text, [&](const TextToken &token) {
    if (next < token.whole.begin() || at > token.whole.end())
      return false;
    if (token.isOfDialect() ? knowsDialect(context, token.dialect())
                            : llvm::isAlpha(token.word[0]))
      suspects.insert(suspects.begin(), token.whole);
    return true;
  });
  return suspects;
}

static std::string hidden(StringRef token) {
  char sigil = token[0] == '#' ? '#' : '!';
  return (Twine(sigil) + prefix + token.ltrim("#!")).str();
}

static void shiftLines(ModuleOp module, const Position &start) {
  auto shifted = [&](Location loc) -> Location {
    auto at = dyn_cast<FileLineColLoc>(loc);
    if (!at || at.getFilename() != start.file)
      return loc;
    return FileLineColLoc::get(at.getFilename(), at.getLine() + start.line - 1,
                               at.getColumn());
  };
  module->walk([&](Operation *op) {
    op->setLoc(shifted(op->getLoc()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(shifted(argument.getLoc()));
  });
}

OwningOpRef<ModuleOp> parseLeniently(StringRef original, const Position &start,
                                     MLIRContext &context) {
  original.consume_front("\xEF\xBB\xBF");
  Finding error;
  OwningOpRef<ModuleOp> module;
  auto parses = [&](StringRef text) {
    try {
      module = parseUnverified(
          llvm::MemoryBuffer::getMemBufferCopy(text, start.file), context);
    } catch (const InputError &problem) {
      error = problem.finding;
    }
    return static_cast<bool>(module);
  };
  // The parser then spells out no alias, and its columns are those of `text`.
  auto prepared = [&](StringRef text) {
    return quoteSpaces(inlineAliasesInUnknown(text, context, start), context);
  };
  std::string text = prepared(hideOps(original, context));
  constexpr unsigned mostHidden = 100;
  for (unsigned round = 0; !parses(text); ++round) {
    Finding first = error;
    size_t offset = offsetOf(first.position, text);
    std::optional<std::string> better;
    for (StringRef suspect : suspectsAt(offset, text, context)) {
      std::string next = prepared(replaceTokens(
          text, [&](const TextToken &token) -> std::optional<std::string> {
            return token.whole == suspect ? std::optional(hidden(suspect))
                                          : std::nullopt;
          }));
      size_t end = suspect.begin() - text.data() + hidden(suspect).size();
      // A value that is never defined is missed only at the end.
      if (parses(next) || offsetOf(error.position, next) > end + 1 ||
          error.position.line < first.position.line) {
        better = std::move(next);
        break;
      }
    }
    if (!better || round == mostHidden) {
      first.position.line += std::max(start.line, 1U) - 1;
      throw InputError(first.position, first.message);
    }
    text = std::move(*better);
    module = nullptr;
  }
  if (start.line > 1)
    shiftLines(*module, start);
  return module;
}

std::string restoreNames(StringRef text) {
  std::string named = editOpNames(text, [](StringRef name, StringRef) {
    name.consume_front(prefix);
    return name.str();
  });
  return replaceTokens(
      named, [](const TextToken &token) -> std::optional<std::string> {
        StringRef rest = token.whole.drop_front();
        if (token.isOfDialect() && rest.consume_front(prefix)) {
          bool isBuiltin = !rest.split('<').first.contains('.');
          return (token.whole.take_front(!isBuiltin) + rest).str();
        }
        auto [front, space] = token.whole.split(", \"#");
        if (token.word != "memref" || !space.consume_back("\">"))
          return std::nullopt;
        std::string plain = front.str() + ", #";
        // MLIR prints a quote as `\22`.
        for (; !space.empty(); space = space.drop_front())
          plain += space.starts_with("\\22")
                       ? (space = space.drop_front(2), '"')
                       : space[0];
        return plain + ">";
      });
}

} // namespace nform::foreign
