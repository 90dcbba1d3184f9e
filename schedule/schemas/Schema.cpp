#include "schedule/schemas/Schema.h"

#include "rewrite/language/ExprParser.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {
using Node = Schema::Node;

namespace {
class SchemaParser {
public:
  explicit SchemaParser(Lexer &lexer) : lexer(lexer) {}

  Schema parse() {
    schema.position = lexer.position();
    schema.before = parseNest();
    lexer.expect("=>");
    isAfter = true;
    schema.after = parseNest();
    if (lexer.consume("with"))
      lexer.parseList([&] { parseFactor(); });
    if (lexer.consume("by"))
      schema.steps = lexer.parseString("transform ops");
    for (const auto &[slot, at] : newSymbols)
      if (!llvm::is_contained(
              llvm::map_range(schema.factors,
                              std::mem_fn(&Schema::Factor::slot)),
              slot))
        at.fail(
            "'" + schema.names[slot] +
            "' is no bound of the first nest, and has no range after 'with'");
    return std::move(schema);
  }

private:
  static constexpr size_t maxNodes = 32, maxDepth = 8;
  static constexpr int64_t maxCases = 4096;

  unsigned slotOf(StringRef name) {
    size_t slot = llvm::find(schema.names, name) - schema.names.begin();
    if (slot == schema.names.size())
      schema.names.push_back(name.str());
    return slot;
  }

  Expr parseOperand() {
    return parseExpr(lexer, [&](Lexer &) {
      Lexer at = lexer;
      unsigned slot = slotOf(lexer.parseIdentifier("a name"));
      if (llvm::is_contained(schema.variables, slot) &&
          !llvm::is_contained(inScope, slot))
        at.fail("no loop around this has the variable '" + schema.names[slot] +
                "'");
      if (!llvm::is_contained(schema.variables, slot) &&
          symbols.insert(slot).second && isAfter)
        newSymbols.emplace_back(slot, at);
      return slot;
    });
  }

  void parseFactor() {
    Lexer at = lexer;
    Schema::Factor factor{slotOf(lexer.parseIdentifier("a name"))};
    if (!symbols.erase(factor.slot))
      at.fail("the nests have no such symbol, or it has a range already");
    lexer.expect("from");
    factor.least = lexer.parseInteger();
    lexer.expect("to");
    factor.most = lexer.parseInteger();
    bool isRange = factor.least <= factor.most && factor.least >= -maxCases &&
                   factor.most <= maxCases;
    cases *= isRange ? factor.most - factor.least + 1 : 1;
    if (!isRange || cases > maxCases)
      at.fail(formatv(
          "the ranges must give from 1 to {0} cases, of numbers up to that",
          maxCases));
    schema.factors.push_back(factor);
  }

  Schema::Nest parseNest() {
    if (!lexer.consume("{"))
      return {parseNode()};
    Schema::Nest nest{parseNode()};
    while (!lexer.consume("}"))
      nest.push_back(parseNode());
    return nest;
  }

  Node parseLoop(Node::Kind kind) {
    Lexer at = lexer;
    Node loop{kind, slotOf(lexer.parseIdentifier("a variable"))};
    lexer.expect("=");
    loop.operands.push_back(parseOperand());
    lexer.expect("to");
    loop.operands.push_back(parseOperand());
    loop.operands.push_back(
        lexer.consume("step") ? parseOperand() : Expr{.integer = APInt(2, 1)});
    if (symbols.contains(loop.index) || llvm::is_contained(inScope, loop.index))
      at.fail("this name is taken");
    schema.variables.push_back(loop.index);
    inScope.push_back(loop.index);
    loop.body = parseNest();
    inScope.pop_back();
    return loop;
  }

  Node parseStatement() {
    Lexer at = lexer;
    std::pair<std::string, size_t> head{
        lexer.parseIdentifier("a loop, 'if' or a statement"), 0};
    Node statement{Node::Statement};
    lexer.expect("(");
    lexer.parseList([&] { statement.operands.push_back(parseOperand()); });
    lexer.expect(")");
    head.second = statement.operands.size();
    statement.index =
        llvm::find(schema.statements, head) - schema.statements.begin();
    if (statement.index < schema.statements.size())
      return statement;
    if (isAfter)
      at.fail("the first nest has no statement with this name and so many "
              "arguments");
    schema.statements.push_back(head);
    return statement;
  }

  Node parseNode() {
    if (++nodes > maxNodes || inScope.size() > maxDepth)
      lexer.fail(formatv("a schema has at most {0} parts, {1} loops deep",
                         maxNodes, maxDepth));
    for (auto [word, kind] : {std::pair("for", Node::For),
                              {"parallel", Node::Parallel},
                              {"unrolled", Node::Unrolled}})
      if (lexer.consume(word))
        return parseLoop(kind);
    if (!lexer.consume("if"))
      return parseStatement();
    return {Node::If, 0, {parseOperand()}, parseNest()};
  }

  Lexer &lexer;
  Schema schema;
  bool isAfter = false;
  size_t nodes = 0;
  int64_t cases = 1;
  SmallVector<unsigned> inScope;
  std::set<unsigned> symbols;
  std::vector<std::pair<unsigned, Lexer>> newSymbols;
};
} // namespace

Schema Schema::parse(Lexer &lexer) { return SchemaParser(lexer).parse(); }

void walk(const Schema::Nest &nest,
          function_ref<void(const Node &, ArrayRef<const Node *>)> visit) {
  SmallVector<const Node *> around;
  auto descend = [&](auto &self, const Schema::Nest &level) -> void {
    for (const Node &node : level) {
      visit(node, around);
      around.push_back(&node);
      self(self, node.body);
      around.pop_back();
    }
  };
  descend(descend, nest);
}

std::set<Schema::Depth> Schema::changesOfDepth() const {
  auto depthsIn = [](const Nest &nest) {
    std::vector<std::pair<unsigned, Depth>> depths;
    walk(nest, [&](const Node &node, ArrayRef<const Node *> around) {
      Depth depth;
      for (const Node *outer : around) {
        depth.first += outer->kind <= Node::Parallel;
        depth.second += outer->kind == Node::Parallel;
      }
      if (node.kind == Node::Statement)
        depths.emplace_back(node.index, depth);
    });
    return depths;
  };
  std::set<Depth> changes;
  for (auto [statement, old] : depthsIn(before))
    for (auto [copy, now] : depthsIn(after))
      if (statement == copy)
        changes.emplace(now.first - old.first, now.second - old.second);
  return changes;
}

} // namespace nform
