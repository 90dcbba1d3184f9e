#include "rewrite/language/Loader.h"

#include "rewrite/language/FormParser.h"
#include "rewrite/language/Pdl.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace nform {
namespace {

class Loader {
public:
  Loader(Registry &registry, MLIRContext *context)
      : parser(registry, context, [this](Lexer &at) { return import(at); }),
        registry(registry), context(context) {}

  void parse(Lexer lexer) {
    if (lexer.consume("version")) {
      Lexer at = lexer;
      int64_t version = lexer.parseInteger();
      if (version != 1 && version != 2)
        at.fail("this nform reads versions 1 and 2 of the language");
      lexer.version = version;
    }
    while (!lexer.atEnd()) {
      if (lexer.consume("import"))
        import(lexer);
      else if (!parser.parseForm(lexer) && !parser.parseRule(lexer))
        parseExtension(lexer);
    }
  }

  /// Returns the rules of a file of patterns.
  std::vector<const Rule *> load(const std::string &path) {
    auto [entry, isNew] = loaded.try_emplace(identify(path));
    if (!isNew)
      return entry->second;
    if (isPatternFile(path)) {
      for (Rule &rule : readPatternFile(path, *context))
        entry->second.push_back(parser.declare(std::move(rule)));
      return entry->second;
    }
    importers.push_back(path);
    parse(Lexer(path, readFile(path)->getBuffer()));
    importers.pop_back();
    return {};
  }

  FormParser parser;

private:
  static std::string identify(const std::string &path) {
    SmallString<128> real;
    return llvm::sys::fs::real_path(path, real) ? path : real.str().str();
  }

  std::vector<const Rule *> import(Lexer &lexer) {
    Lexer at = lexer;
    std::string path = lexer.parseString("the name of a file");
    if (importers.empty())
      at.fail("only a file can import another");
    if (!llvm::sys::path::is_absolute(path)) {
      SmallString<128> beside = llvm::sys::path::parent_path(importers.back());
      llvm::sys::path::append(beside, path);
      path = beside == "-" ? "./-" : beside.str();
    }
    // A device or a pipe could block, or never end.
    if (!llvm::sys::fs::is_regular_file(path))
      at.fail("there is no file '" + path + "'");
    auto first = llvm::find_if(importers, [&](const std::string &importer) {
      return identify(importer) == identify(path);
    });
    if (first != importers.end())
      at.fail("files import each other in a cycle: " +
              llvm::join(first, importers.end(), " -> ") + " -> " + path);
    if (importers.size() == Lexer::maxNesting)
      at.fail(formatv("imports nest deeper than {0}", Lexer::maxNesting));
    return load(path);
  }

  void parseExtension(Lexer &lexer) {
    std::vector<std::string> keywords = {"form", "rule", "import", "trusted"};
    for (auto &[keyword, declarations] : registry.extensions) {
      if (lexer.consume(keyword)) {
        declarations.push_back(lexer);
        lexer.skipBrackets('{', '}');
        return;
      }
      keywords.push_back(keyword);
    }
    lexer.expectedOneOf("a declaration", keywords);
  }

  Registry &registry;
  MLIRContext *context;
  /// The files that are being read, outermost first.
  std::vector<std::string> importers;
  std::map<std::string, std::vector<const Rule *>> loaded;
};

} // namespace

Declared loadTexts(ArrayRef<SourceText> texts, Registry &registry,
                   MLIRContext *context) {
  Loader loader(registry, context);
  for (const SourceText &source : texts)
    loader.parse(Lexer(source.name.str(), source.text));
  return loader.parser.finish();
}

Declared loadFiles(ArrayRef<std::string> paths, Registry &registry,
                   MLIRContext &context) {
  Loader loader(registry, &context);
  for (const std::string &path : paths)
    loader.load(path);
  return loader.parser.finish();
}

} // namespace nform
