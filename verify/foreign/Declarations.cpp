#include "verify/foreign/Declarations.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

std::string declaredAt(const Twine &what, const Position &position) {
  return formatv("{0} ({1}:{2})", what.str(), position.file, position.line);
}

DictionaryAttr OpDeclaration::adapt(DictionaryAttr attributes) const {
  Builder builder(attributes.getContext());
  NamedAttrList kept;
  for (NamedAttribute attribute : attributes) {
    StringRef key = attribute.getName();
    if (auto found = ignored.find(key); found != ignored.end()) {
      StringRef pattern = found->second;
      std::string text = formatv("{0}", attribute.getValue());
      if (pattern.consume_back("...") ? StringRef(text).starts_with(pattern)
                                      : text == pattern)
        continue;
    }
    auto width = widths.find(key);
    if (auto number = dyn_cast<IntegerAttr>(attribute.getValue());
        number && width != widths.end() &&
        number.getValue().isSignedIntN(width->second))
      attribute.setValue(
          builder.getIntegerAttr(builder.getIntegerType(width->second),
                                 number.getValue().sextOrTrunc(width->second)));
    kept.push_back(attribute);
  }
  return kept.getDictionary(builder.getContext());
}

std::string OpDeclaration::assumptionOnAttributes() const {
  SmallVector<std::string> changes;
  for (const auto &[key, value] : ignored)
    changes.push_back("without " + key + (value == "..." ? "" : " = " + value));
  for (const auto &[key, width] : widths)
    changes.push_back(formatv("with {0} as an i{1}", key, width));
  return declaredAt("'" + name + "' means the same " +
                        llvm::join(changes, " and "),
                    position);
}

std::string OpDeclaration::assumption() const {
  std::string what;
  switch (kind) {
  case Plain:
    return assumptionOnAttributes();
  case Effects:
    what = reads.empty() && writes.empty()
               ? "is pure"
               : "touches only the buffers that are declared";
    break;
  case Means:
    what = "means what is declared";
    break;
  case Source:
    what = "gives an input of the function";
    if (!keys.empty())
      what += ", one for each " + llvm::join(keys, " and ");
    break;
  case GridIndex:
    what = "gives the place of a run in a grid of parallel runs";
    break;
  case GridSize:
    what = "gives the size of a grid of parallel runs";
    break;
  case Grid:
    what = "states the size of a grid of parallel runs";
    break;
  case Metadata:
    what = "is no part of the program";
  }
  return declaredAt("'" + name + "' " + what, position);
}

static ValueGroup parseGroup(Lexer &lexer) {
  lexer.expect("%");
  std::string name = lexer.parseIdentifier("the name of a value").str();
  return {name, lexer.consume("...")};
}

static std::vector<ValueGroup> parseOperands(Lexer &lexer) {
  std::vector<ValueGroup> groups;
  if (!lexer.consume("(") || lexer.consume(")"))
    return groups;
  lexer.parseList([&] {
    Lexer at = lexer;
    ValueGroup group = parseGroup(lexer);
    if (llvm::is_contained(
            llvm::map_range(groups, std::mem_fn(&ValueGroup::name)),
            group.name))
      at.fail("two operands have this name");
    groups.push_back(std::move(group));
  });
  lexer.expect(")");
  return groups;
}

static OpTemplate parseTemplate(Lexer &lexer) {
  if (!lexer.at("{"))
    lexer.expected("'{'");
  Position position = lexer.position();
  return {lexer.skipBrackets('{', '}').str(), position};
}

namespace {
class OpDeclarationParser {
public:
  explicit OpDeclarationParser(Lexer &lexer) : lexer(lexer) {}
  OpDeclaration parse();

private:
  void parseClause();
  void parseGrid();
  void setKind(OpDeclaration::Kind kind, const Lexer &at);
  std::string parseOperand();
  std::string parseAttribute() {
    return lexer.parseIdentifier("the name of an attribute").str();
  }

  Lexer &lexer;
  OpDeclaration op;
};
} // namespace

std::string OpDeclarationParser::parseOperand() {
  Lexer at = lexer;
  std::string name = parseGroup(lexer).name;
  if (llvm::none_of(op.operands,
                    [&](const ValueGroup &one) { return one.name == name; }))
    at.fail("'" + op.name + "' is declared with no operand of this name");
  return name;
}

void OpDeclarationParser::setKind(OpDeclaration::Kind kind, const Lexer &at) {
  if (op.kind != OpDeclaration::Plain &&
      (op.kind != kind || kind != OpDeclaration::Effects))
    at.fail("an earlier clause already says what '" + op.name + "' does");
  op.kind = kind;
}

void OpDeclarationParser::parseGrid() {
  Lexer at = lexer;
  if (lexer.consume("sets")) {
    setKind(OpDeclaration::Grid, at);
    op.keys = {parseAttribute()};
    if (lexer.consume(","))
      op.sizes = parseOperand();
    return;
  }
  bool isIndex = lexer.consume("index");
  if (!isIndex && !lexer.consume("size"))
    lexer.expectedOneOf("'index', 'size' or 'sets'", {"index", "size", "sets"});
  setKind(isIndex ? OpDeclaration::GridIndex : OpDeclaration::GridSize, at);
  lexer.expect("by");
  op.keys = {parseAttribute()};
}

void OpDeclarationParser::parseClause() {
  Lexer at = lexer;
  auto requireSource = [&] {
    if (op.kind < OpDeclaration::Source || op.kind > OpDeclaration::GridSize)
      at.fail("this clause must follow 'source' or 'grid'");
  };
  if (lexer.consume("pure")) {
    setKind(OpDeclaration::Effects, at);
  } else if (lexer.at("reads") || lexer.at("writes")) {
    setKind(OpDeclaration::Effects, at);
    auto &groups = lexer.parseName("") == "reads" ? op.reads : op.writes;
    lexer.parseList([&] { groups.push_back(parseOperand()); });
  } else if (lexer.consume("means")) {
    setKind(OpDeclaration::Means, at);
    op.isForEach = lexer.consume("each");
    op.body = parseTemplate(lexer);
  } else if (lexer.consume("source")) {
    setKind(OpDeclaration::Source, at);
    if (lexer.consume("by"))
      lexer.parseList([&] { op.keys.push_back(parseAttribute()); });
  } else if (lexer.consume("grid")) {
    parseGrid();
  } else if (lexer.consume("metadata")) {
    setKind(OpDeclaration::Metadata, at);
  } else if (lexer.consume("sizes")) {
    requireSource();
    op.sizes = parseOperand();
  } else if (lexer.consume("aligned")) {
    requireSource();
    op.alignment = parseAttribute();
    if (lexer.consume("plus"))
      op.offset = parseOperand();
  } else if (lexer.consume("lowered")) {
    requireSource();
    op.lowered = parseTemplate(lexer);
  } else if (lexer.consume("ignore")) {
    std::string &value = op.ignored[parseAttribute()];
    value = lexer.consume("=") ? lexer.parseString("the value of the attribute")
                               : "...";
  } else if (lexer.consume("retype")) {
    unsigned &width = op.widths[parseAttribute()];
    lexer.expect(":");
    at = lexer;
    StringRef type = lexer.parseIdentifier("an integer type");
    if (!type.consume_front("i") || !llvm::to_integer(type, width, 10) ||
        !width || width > 64)
      at.fail("expected an integer type of at most 64 bits");
  } else {
    lexer.expectedOneOf("a clause", {"pure", "reads", "writes", "means",
                                     "source", "grid", "metadata", "sizes",
                                     "aligned", "lowered", "ignore", "retype"});
  }
}

OpDeclaration OpDeclarationParser::parse() {
  Lexer start = lexer;
  op.position = lexer.position();
  op.name = lexer.parseIdentifier("the name of an op");
  if (!StringRef(op.name).contains('.'))
    start.fail("the name of an op begins with that of its dialect");
  op.operands = parseOperands(lexer);
  if (lexer.consume("->"))
    lexer.parseList([&] { op.results.push_back(parseGroup(lexer)); });
  lexer.expect("{");
  do
    parseClause();
  while (!lexer.consume("}"));
  if (op.isForEach && (op.operands.size() != 1 || op.results.size() != 1))
    start.fail("'means each' takes one operand and one result");
  if (op.lowered && op.results.size() != 1)
    start.fail("'lowered' needs the name of the result, as in '-> %value'");
  return op;
}

/// `NAME { clause }`.
static void parseNamed(Lexer lexer, StringRef clause,
                       NameTable<Declarations::Named> &table) {
  Position position = lexer.position();
  (void)lexer.consume("#");
  table.add({lexer.parseName("a name").str(), position}, position);
  for (StringRef token : {StringRef("{"), clause, StringRef("}")})
    lexer.expect(token);
}

static AbiDeclaration parseAbi(Lexer lexer) {
  AbiDeclaration abi;
  abi.position = lexer.position();
  abi.name = lexer.parseName("the name of the ABI");
  abi.arguments = parseOperands(lexer);
  lexer.expect("{");
  if (lexer.consume("returns"))
    abi.status = lexer.parseInteger();
  lexer.expect("}");
  return abi;
}

static constexpr std::array<StringRef, 4> declarationKeywords{"op", "space",
                                                              "pass", "abi"};

void Declarations::reserveKeywords(Registry &registry) {
  for (StringRef keyword : declarationKeywords)
    registry.extensions.try_emplace(keyword.str());
}

std::shared_ptr<const Declarations> Declarations::of(const Registry &registry) {
  auto texts = [&](StringRef keyword) -> ArrayRef<Lexer> {
    auto found = registry.extensions.find(keyword);
    return found == registry.extensions.end() ? ArrayRef<Lexer>()
                                              : ArrayRef(found->second);
  };
  if (llvm::all_of(declarationKeywords,
                   [&](StringRef keyword) { return texts(keyword).empty(); }))
    return nullptr;
  auto all = std::make_shared<Declarations>();
  for (StringRef keyword : declarationKeywords)
    for (const Lexer &start : texts(keyword)) {
      Lexer end = start;
      end.skipBrackets('{', '}');
      all->texts.push_back(declaredAt(start.textUpTo(end), start.position()));
    }
  for (Lexer lexer : texts("op")) {
    Position position = lexer.position();
    all->ops.add(OpDeclarationParser(lexer).parse(), position);
  }
  for (const Lexer &lexer : texts("space"))
    parseNamed(lexer, "ordinary", all->spaces);
  for (const Lexer &lexer : texts("pass"))
    parseNamed(lexer, "approximates", all->approximations);
  for (const Lexer &lexer : texts("abi")) {
    if (all->abi)
      lexer.fail("only one ABI can be declared");
    all->abi = parseAbi(lexer);
  }
  return all;
}

} // namespace nform
