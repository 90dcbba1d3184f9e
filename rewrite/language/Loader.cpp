#include "rewrite/language/Loader.h"

#include "support/Files.h"

namespace nform {
namespace {

class Loader {
public:
  explicit Loader(Registry &registry) : registry(registry) {}

  void parseFile(Lexer lexer) {
    lexer.expect("version");
    if (Lexer at = lexer; lexer.parseInteger() != 1)
      at.fail("this nform reads version 1 of the language");
    while (!lexer.atEnd()) {
      if (lexer.consume("form")) {
        parseForm(lexer);
        continue;
      }
      auto extension = llvm::find_if(registry.extensions, [&](auto &entry) {
        return lexer.consume(entry.first);
      });
      if (extension == registry.extensions.end())
        lexer.expected("a declaration");
      extension->second.push_back(lexer);
      lexer.skipBrackets('{', '}');
    }
  }

  Declared finish() {
    for (auto &resolve : references)
      resolve();
    return declared;
  }

private:
  template <typename T>
  void parseReferences(Lexer &lexer, const NameTable<T> &table,
                       std::vector<const T *> &into) {
    lexer.parseList([&] {
      Lexer at = lexer;
      StringRef name = lexer.parseName("a name");
      references.emplace_back([at, name, &table, &into] {
        if (!table.find(name))
          at.fail(table.unknown(name));
        into.push_back(table.find(name));
      });
    });
  }

  void parseForm(Lexer &lexer) {
    Position position = lexer.position();
    Form &form = registry.forms.add(
        {lexer.parseName("the name of a form").str()}, position);
    form.position = position;
    declared.forms.push_back(&form);
    if (lexer.consume("extends"))
      parseReferences(lexer, registry.forms, form.extends);
    lexer.expect("{");
    while (!lexer.consume("}")) {
      if (lexer.consume("summary"))
        form.summary = lexer.parseString("a summary");
      else if (lexer.consume("require"))
        parseReferences(lexer, registry.predicates, form.predicates);
      else if (lexer.consume("use"))
        parseReferences(lexer, registry.rules, form.rules);
      else if (lexer.consume("implies"))
        parseReferences(lexer, registry.forms, form.weaker);
      else if (lexer.consume("conflicts"))
        parseReferences(lexer, registry.forms, form.conflicts);
      else if (lexer.consume("obstruction"))
        form.obstructions.push_back({lexer.parseString("a reason")});
      else if (lexer.consume("measure"))
        form.measure = &registry.measures.get(
            lexer.parseName("the name of a measure"), position);
      else
        lexer.expected("a clause or '}'");
    }
  }

  Registry &registry;
  Declared declared;
  std::vector<std::function<void()>> references;
};

} // namespace

void loadTexts(ArrayRef<SourceText> texts, Registry &registry,
               MLIRContext *context) {
  Loader loader(registry);
  for (const SourceText &source : texts)
    loader.parseFile(Lexer(source.name.str(), source.text));
  loader.finish();
}

Declared loadFiles(ArrayRef<std::string> paths, Registry &registry,
                   MLIRContext &context) {
  Loader loader(registry);
  for (const std::string &path : paths)
    loader.parseFile(Lexer(path, readFile(path)->getBuffer()));
  return loader.finish();
}

} // namespace nform
