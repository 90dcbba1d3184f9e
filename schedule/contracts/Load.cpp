#include "schedule/contracts/Load.h"

#include "rewrite/language/Loader.h"
#include "schedule/schemas/Schema.h"
#include "support/InputError.h"

namespace nform {

static constexpr SourceText builtinContractFiles[] = {
#include "schedule/Contracts.inc"
};

namespace {
/// Reads one `contract KIND NAME, ... { CLAUSE ... }`, from after the keyword.
class ContractParser {
public:
  ContractParser(Lexer lexer, const Registry &registry)
      : lexer(std::move(lexer)), registry(registry) {}

  /// A contract for each name.
  std::vector<Contract> parse();

private:
  void parseClause();
  void parseFormClauses(std::vector<FormClause> &into, bool preferred);
  void parsePreserved();
  void parseStage();
  void parseSkip();
  void parseIntroduction(bool usual);
  ResultShape parseResult();
  Extent parseExtent();
  unsigned parseIndex();
  std::string parseOp();
  std::vector<std::string> parseOps();
  std::vector<std::string> parseForms();

  Lexer lexer;
  const Registry &registry;
  Contract contract;
};
} // namespace

std::vector<Contract> ContractParser::parse() {
  contract.position = lexer.position();
  if (lexer.consume("pass"))
    contract.kind = Contract::Kind::Pass;
  else if (lexer.consume("sequence"))
    contract.kind = Contract::Kind::Sequence;
  else if (!lexer.consume("op"))
    lexer.expected("'op', 'pass' or 'sequence'");
  std::vector<std::string> names;
  lexer.parseList([&] {
    lexer.consume("@");
    Lexer at = lexer;
    names.push_back(lexer.peek() == '"' ? lexer.parseString("a name")
                                        : lexer.parseName("a name").str());
    if (contract.kind == Contract::Kind::Op &&
        !StringRef(names.back()).starts_with("transform."))
      at.fail("an op goes by its full name, which starts with 'transform.'");
  });
  lexer.expect("{");
  while (!lexer.consume("}"))
    parseClause();
  for (Introduction &introduction : contract.introductions)
    if (introduction.causes.empty())
      introduction.causes = contract.removed;

  std::vector<Contract> contracts(names.size(), contract);
  for (auto [one, name] : llvm::zip(contracts, names))
    one.name = name;
  return contracts;
}

void ContractParser::parseClause() {
  if (lexer.consume("summary")) {
    contract.summary = lexer.parseString("a summary");
  } else if (bool preferred = lexer.consume("prefers");
             preferred || lexer.consume("requires")) {
    parseFormClauses(contract.required, preferred);
  } else if (lexer.consume("establishes")) {
    parseFormClauses(contract.established, false);
  } else if (lexer.consume("preserves")) {
    parsePreserved();
  } else if (lexer.consume("enables")) {
    contract.isEnabler = true;
    llvm::append_range(contract.approached, parseForms());
  } else if (lexer.consume("changes")) {
    contract.changes = parseExtent();
  } else if (lexer.consume("removes")) {
    llvm::append_range(contract.removed, parseOps());
    if (lexer.consume("except"))
      llvm::append_range(contract.kept, parseOps());
  } else if (lexer.consume("skips")) {
    parseSkip();
  } else if (lexer.consume("introduces")) {
    parseIntroduction(true);
  } else if (lexer.consume("may")) {
    lexer.expect("introduce");
    parseIntroduction(false);
  } else if (lexer.consume("works")) {
    lexer.expect("on");
    llvm::append_range(contract.subjects, parseOps());
  } else if (lexer.at("stage")) {
    parseStage();
  } else if (lexer.consume("waits")) {
    lexer.expect("for");
    llvm::append_range(contract.awaited, parseOps());
  } else if (lexer.consume("consumes")) {
    lexer.parseList([&] { contract.consumed.push_back(parseIndex()); });
  } else if (lexer.consume("returns")) {
    lexer.parseList([&] { contract.results.push_back(parseResult()); });
  } else if (lexer.consume("condition")) {
    Condition &condition = contract.conditions.emplace_back();
    condition.position = lexer.position();
    condition.text = lexer.parseString("a condition");
    if (lexer.consume("else"))
      condition.reason = lexer.parseString("a reason");
  } else if (lexer.consume("schema")) {
    contract.schemas.push_back(std::make_shared<Schema>(Schema::parse(lexer)));
  } else if (lexer.consume("use")) {
    lexer.parseList([&] {
      Lexer at = lexer;
      StringRef name = lexer.parseName("the name of a rule");
      if (!registry.rules.find(name))
        at.fail(registry.rules.unknown(name));
      contract.rules.push_back(name.str());
    });
  } else {
    lexer.expected("a clause of a contract, or '}'");
  }
}

void ContractParser::parseFormClauses(std::vector<FormClause> &into,
                                      bool preferred) {
  std::vector<std::string> forms = parseForms();
  FormClause clause;
  clause.preferred = preferred;
  if (lexer.consume("of")) {
    clause.onResult = &into == &contract.established && lexer.consume("result");
    if (!clause.onResult)
      lexer.expect("operand");
    clause.handle = parseIndex();
  }
  if (lexer.consume("in"))
    clause.extent = parseExtent();
  if (lexer.consume("with"))
    clause.onlyWith = lexer.parseName("the name of an attribute or option");
  for (std::string &form : forms) {
    clause.form = std::move(form);
    into.push_back(clause);
  }
}

void ContractParser::parsePreserved() {
  if (lexer.consume("all"))
    contract.preservesAll = true;
  else
    llvm::append_range(contract.preserved, parseForms());
}

void ContractParser::parseStage() {
  if (contract.kind != Contract::Kind::Pass)
    lexer.fail("only a pass can have a stage of the lowering");
  lexer.expect("stage");
  if (!lexer.at("bufferized") && !lexer.at("loops") && !lexer.at("llvm"))
    lexer.expected("'bufferized', 'loops' or 'llvm'");
  contract.stage = lexer.parseName("a stage");
}

void ContractParser::parseSkip() {
  Skip &skip = contract.skipped.emplace_back(parseOps());
  if (!lexer.consume("on"))
    return;
  if (lexer.consume("tensors"))
    skip.on = Skip::Tensors;
  else if (lexer.consume("nd-vectors"))
    skip.on = Skip::NdVectors;
  else
    lexer.expected("'tensors' or 'nd-vectors'");
}

void ContractParser::parseIntroduction(bool usual) {
  Introduction introduction{parseOps(), {}, usual};
  if (lexer.consume("for"))
    introduction.causes = parseOps();
  for (const std::string &op : introduction.ops)
    if (!llvm::is_contained(contract.introduced, op))
      contract.introduced.push_back(op);
  contract.introductions.push_back(std::move(introduction));
}

ResultShape ContractParser::parseResult() {
  ResultShape shape;
  if (lexer.at("target") || lexer.at("any"))
    shape.op = lexer.parseName("a name");
  else
    shape.op = parseOp();
  if (lexer.consume("around"))
    shape.around = parseIndex();
  else if (lexer.consume("inside"))
    shape.inside = parseIndex();
  return shape;
}

Extent ContractParser::parseExtent() {
  if (lexer.consume("nest"))
    return Extent::Nest;
  if (lexer.consume("function"))
    return Extent::Function;
  if (!lexer.consume("target"))
    lexer.expected("'target', 'nest' or 'function'");
  return Extent::Target;
}

unsigned ContractParser::parseIndex() {
  Lexer at = lexer;
  int64_t index = lexer.parseInteger();
  if (index < 0 || index > 255)
    at.fail("a position must be from 0 to 255");
  return index;
}

std::string ContractParser::parseOp() {
  if (lexer.consume("*"))
    return "*";
  Lexer at = lexer;
  std::string name = lexer.parseName("the name of an op").str();
  if (lexer.consume(".*"))
    return name + ".*";
  if (!StringRef(name).contains('.'))
    at.fail("expected an op such as 'scf.for', or a dialect such as 'scf.*'");
  return name;
}

std::vector<std::string> ContractParser::parseOps() {
  std::vector<std::string> ops;
  lexer.parseList([&] { ops.push_back(parseOp()); });
  return ops;
}

std::vector<std::string> ContractParser::parseForms() {
  std::vector<std::string> forms;
  lexer.parseList([&] {
    Lexer at = lexer;
    StringRef name = lexer.parseName("the name of a form");
    if (!registry.forms.find(name))
      at.fail(registry.forms.unknown(name));
    forms.push_back(name.str());
  });
  return forms;
}

/// The contracts of `declaring`, whose names are those of `registry`.
static std::vector<Contract> parseDeclared(const Registry &declaring,
                                           const Registry &registry) {
  std::vector<Contract> contracts;
  auto found = declaring.extensions.find("contract");
  if (found == declaring.extensions.end())
    return contracts;
  std::map<std::pair<Contract::Kind, std::string>, Position> seen;
  for (const Lexer &lexer : found->second)
    for (Contract &contract : ContractParser(lexer, registry).parse()) {
      auto [first, isNew] =
          seen.try_emplace({contract.kind, contract.name}, contract.position);
      if (!isNew)
        throw InputError(
            Finding::error(contract.position,
                           "'" + contract.name + "' has a contract already")
                .addNote(first->second, "it is declared here"));
      contracts.push_back(std::move(contract));
    }
  return contracts;
}

std::vector<Contract> parseContracts(ArrayRef<SourceText> texts,
                                     const Registry &registry) {
  Registry declaring;
  declaring.extensions.try_emplace("contract");
  loadTexts(texts, declaring);
  return parseDeclared(declaring, registry);
}

ContractTable loadContracts(const Registry &registry) {
  ContractTable table;
  for (Contract &contract : parseContracts(builtinContractFiles, registry))
    table.add(std::move(contract));
  for (Contract &contract : parseDeclared(registry, registry))
    table.add(std::move(contract));
  return table;
}

bool isBuiltin(const Contract &contract) {
  return contract.position.file.empty() ||
         llvm::any_of(builtinContractFiles, [&](const SourceText &file) {
           return file.name == contract.position.file;
         });
}

} // namespace nform
