#include "rewrite/language/TermParser.h"

#include "rewrite/language/Variables.h"
#include "rewrite/term/Operators.h"
#include "support/InputError.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {

void checkDialectName(const Lexer &at, StringRef name, MLIRContext *context) {
  if (!context || context->getOrLoadDialect(name))
    return;
  std::vector<StringRef> known = context->getAvailableDialects();
  at.fail(
      "unknown dialect '" + name + "'" +
      suggestName(name, SmallVector<std::string>(known.begin(), known.end())));
}

void checkOpName(const Lexer &at, StringRef name, MLIRContext *context) {
  StringRef dialect = name.split('.').first;
  if (dialect == name)
    at.fail("expected an op, such as 'arith.addi', found '" + name + "'");
  checkDialectName(at, dialect, context);
  if (!context || context->isOperationRegistered(name))
    return;
  SmallVector<std::string> known;
  for (OperationName op : context->getRegisteredOperationsByDialect(dialect))
    known.push_back(op.getStringRef().str());
  at.fail("unknown op '" + name + "'" + suggestName(name, known));
}

/// The kind of a type that there is no context to parse.
static unsigned guessKinds(StringRef type) {
  if (type == "i1" || type == "index")
    return type == "i1" ? BoolKind : IndexKind;
  if (type.contains('<') || type.starts_with("!"))
    return AllKinds;
  return type.starts_with("i") ? WideKind : FloatKind;
}

static bool canSwapOperands(const RuleTerm &term) {
  if (!term.signature || term.operands.size() != 2)
    return false;
  return term.signature->commutative || !term.predicate.empty();
}

static std::vector<RuleTerm> variantsOf(const RuleTerm &term) {
  std::vector<RuleTerm> variants = {term};
  for (auto [position, operand] : llvm::enumerate(term.operands)) {
    std::vector<RuleTerm> earlier = std::exchange(variants, {});
    for (const RuleTerm &choice : variantsOf(operand))
      for (const RuleTerm &variant : earlier)
        variants.emplace_back(variant).operands[position] = choice;
  }
  if (canSwapOperands(term))
    for (size_t i = 0, count = variants.size(); i < count; ++i) {
      RuleTerm swapped = variants[i];
      std::swap(swapped.operands[0], swapped.operands[1]);
      swapped.predicate = mirrorPredicate(swapped.predicate);
      variants.push_back(std::move(swapped));
    }
  return variants;
}

namespace {

class TermParser {
public:
  /// `rule` is null, or `pattern` itself.
  TermParser(Lexer &lexer, MLIRContext *context, TermPattern &pattern,
             TermRule *rule)
      : lexer(lexer), context(context), pattern(pattern), rule(rule),
        typing(pattern), named(pattern, typing) {}

  void parse() {
    Lexer start = lexer;
    pattern.position = start.position();
    pattern.root = parseTerm();
    if (pattern.root.kind != RuleTerm::Op)
      start.fail("a pattern starts with an op, such as 'arith.addi'");
    if (rule) {
      lexer.expect("=>");
      named.inPattern = false;
      Lexer at = lexer;
      rule->result = parseResult();
      if (pattern.root.regions.empty() && rule->result.kind > RuleTerm::Op)
        at.fail("this can only replace an op whose regions the pattern names");
      if (pattern.root.regions.empty())
        typing.unify(pattern.root.typeClass, rule->result.typeClass, at);
      for (auto &[value, typeClass, where] : newConstants)
        typing.typeValue(*value, typeClass, where);
    }
    if (lexer.consume("if"))
      named.parseGuard(lexer);
    pattern.elementwise &= pattern.isTree;
    if (!pattern.isTree && shapedAnnotation)
      shapedAnnotation->fail("in this rule a type is that of the elements: "
                             "give sizes in a guard, as in 'shape(x) == [4]'");
    pattern.text = start.textUpTo(lexer);
    typing.finish(rule ? &rule->result : nullptr);
    if (rule)
      checkResultTypes();
    pattern.variants = variantsOf(pattern.root);
  }

private:
  /// Matching tries each order of these, so their number is bounded.
  static constexpr unsigned maxSwappable = 8;
  static constexpr unsigned maxTerms = 256;

  bool inResult() const { return !named.inPattern; }

  RuleTerm parseTerm(unsigned depth = 0) {
    if (depth == Lexer::maxNesting)
      lexer.fail(formatv("terms nest deeper than {0}", Lexer::maxNesting));
    if (++terms > maxTerms)
      lexer.fail(formatv("a rule has at most {0} terms", maxTerms));
    unsigned number = terms;
    if (inResult())
      resultPlaces.push_back(lexer);
    Lexer at = lexer;
    RuleTerm term = parseBareTerm(depth);
    term.number = number;
    if (lexer.consume(":"))
      typing.unify(term.typeClass, parseAnnotation(), at);
    return term;
  }

  RuleTerm parseBareTerm(unsigned depth) {
    Lexer at = lexer, ahead = lexer;
    if (llvm::isDigit(lexer.peek()) || lexer.at("-"))
      lexer.fail("a constant is written with 'const', as in 'const 1'");
    if (lexer.at("$"))
      return parseOpVariable(depth);
    StringRef word = ahead.parseIdentifier("a term");
    if (word == "const") {
      lexer = ahead;
      return inResult() ? parseNewConstant() : parseConstantPattern();
    }
    if (const terms::Operator *known = terms::operatorNamed(word);
        known && StringRef("({<").contains(ahead.peek()))
      return parseOperator(*known, depth);
    if (word.contains('.') || ahead.at("("))
      return parseOp(depth);
    if (ahead.consume("...")) {
      lexer = ahead;
      return restNamed(word, at);
    }
    if (inResult()) {
      unsigned slot = parseBoundVariable(lexer, pattern);
      if (pattern.variables[slot].isAlias)
        at.fail("'" + word + "' names a term, for guards and sizes only");
      return variableAt(slot);
    }
    lexer = ahead;
    if (lexer.at("=>") || !lexer.consume("="))
      return bind(word, false, at);
    RuleTerm term = parseTerm(depth + 1);
    if (term.kind != RuleTerm::Op || term.alias || !term.regions.empty() ||
        findVariable(word))
      at.fail("'" + word + "' must be a new name, for an op with one result");
    term.alias = pattern.variables.size();
    pattern.variables.push_back(
        {.name = word.str(), .typeClass = term.typeClass, .isAlias = true});
    pattern.isTree = false;
    return term;
  }

  /// A term, a region in line, or `nothing`.
  RuleTerm parseResult() {
    Lexer at = lexer;
    RuleTerm result{RuleTerm::Nothing};
    if (Lexer ahead = lexer;
        lexer.at("$") &&
        named.is(RuleVariables::parseName(ahead), RuleVariables::Region)) {
      result = {.kind = RuleTerm::Inline,
                .name = RuleVariables::parseName(lexer)};
    } else if (findVariable("nothing") || !lexer.consume("nothing")) {
      return parseTerm();
    }
    result.typeClass = typing.fresh();
    resultPlaces.push_back(at);
    if (result.kind == RuleTerm::Inline)
      parseOperands(result, 0);
    return result;
  }

  std::optional<unsigned> findVariable(StringRef name) const {
    for (auto [slot, known] : llvm::enumerate(pattern.variables))
      if (known.name == name && name != "_")
        return slot;
    return std::nullopt;
  }

  RuleTerm restNamed(StringRef name, const Lexer &at) {
    std::optional<unsigned> slot = findVariable(name);
    if (!slot && !inResult()) {
      slot = pattern.variables.size();
      pattern.variables.push_back({name.str(), false, typing.fresh(), true});
    }
    if (!slot || !pattern.variables[*slot].isVariadic)
      at.fail("the pattern does not bind '" + name + "' to several values");
    if (!inResult() && !lexer.at(")"))
      at.fail("in a pattern, '" + name + "...' must be the last operand");
    pattern.isTree = false;
    return {RuleTerm::Rest, pattern.variables[*slot].typeClass, *slot};
  }

  /// Fails unless `op` has so many operands, and each is one value.
  static void checkArity(const RuleTerm &op, StringRef name, size_t arity,
                         const Lexer &at) {
    if (op.operands.size() != arity)
      at.fail(formatv("'{0}' takes {1} operands, not {2}", name, arity,
                      op.operands.size()));
    if (llvm::any_of(op.operands, [](const RuleTerm &operand) {
          return operand.kind == RuleTerm::Rest;
        }))
      at.fail("'" + name + "' takes a fixed number of operands");
  }

  /// The classes of the operands and of the result of the op `name`.
  std::pair<unsigned, unsigned> mentionOp(const std::string &name, size_t arity,
                                          const Lexer &at) {
    if (arity != 1 && arity != 2)
      at.fail("a variable stands for an op of one or two operands");
    named.mention(name,
                  arity == 1 ? RuleVariables::UnaryOp : RuleVariables::BinaryOp,
                  at);
    if (!opClasses.contains(name))
      opClasses[name] = {typing.fresh({ScalarKinds}),
                         typing.fresh({ScalarKinds})};
    return opClasses[name];
  }

  RuleTerm parseOpVariable(unsigned depth) {
    Lexer at = lexer;
    RuleTerm op{.kind = RuleTerm::Op, .name = RuleVariables::parseName(lexer)};
    parseOperands(op, depth);
    auto [from, to] = mentionOp(op.name, op.operands.size(), at);
    checkArity(op, op.name, op.operands.size(), at);
    op.typeClass = to;
    for (const RuleTerm &operand : op.operands)
      typing.unify(from, operand.typeClass, at);
    pattern.isTree = false;
    return op;
  }

  void parseCombiner(RuleTerm &op) {
    lexer.expect("<");
    Lexer at = lexer;
    if (lexer.at("$")) {
      op.combiner = RuleVariables::parseName(lexer);
      auto [from, to] = mentionOp(op.combiner, 2, at);
      typing.unify(from, to, at);
      typing.unify(op.typeClass, to, at);
    } else {
      op.combiner = lexer.parseIdentifier("an op, such as 'arith.addf'");
      if (!terms::ElementOp::isMovable(op.combiner, 2) ||
          !signatureOf(op.combiner)->commutative)
        at.fail("a reduction needs a commutative op, such as 'arith.addf'");
      typing.restrict(op.typeClass, signatureOf(op.combiner)->operandKinds, at);
    }
    lexer.expect(">");
  }

  RuleTerm parseOperator(const terms::Operator &known, unsigned depth) {
    Lexer at = lexer;
    lexer.parseIdentifier("an operator");
    RuleTerm op{.kind = RuleTerm::Op,
                .typeClass = typing.fresh(),
                .name = known.opName.str(),
                .tensorOperator = &known};
    pattern.isTree = false;
    if (known.kind == terms::Operator::Reduce)
      parseCombiner(op);
    // The lists may speak of the operands, so they are read after them.
    Lexer lists = lexer;
    if (!known.lists.empty()) {
      Lexer(lists).expect("{");
      lexer.skipBrackets('{', '}');
    }
    parseOperands(op, depth);
    if (!known.operands.ends_with("*") && !op.isOpen)
      checkArity(op, known.name, known.operands.size(), at);
    for (const RuleTerm &operand : op.operands)
      typing.unify(op.typeClass, operand.typeClass, at);
    if (known.lists.empty())
      return op;
    lists.expect("{");
    lists.parseList([&] { op.lists.push_back(named.parseList(lists)); });
    lists.expect("}");
    if (op.lists.size() != known.lists.size())
      at.fail(formatv("'{0}' takes {1} lists, not {2}", known.name,
                      known.lists.size(), op.lists.size()));
    return op;
  }

  void parseRegions(RuleTerm &op, unsigned depth) {
    StringRef dialect = StringRef(op.name).split('.').first;
    while (lexer.at("{")) {
      if (inResult() || depth || (dialect != "scf" && dialect != "affine"))
        lexer.fail("only the root of a pattern, of 'scf' or 'affine', can name "
                   "its regions");
      lexer.expect("{");
      Lexer at = lexer;
      std::string &name = op.regions.emplace_back();
      if (lexer.consume("_")) {
        name = "_";
      } else if (!lexer.at("}")) {
        name = RuleVariables::parseName(lexer);
        named.mention(name, RuleVariables::Region, at);
      }
      lexer.expect("}");
      pattern.isTree = false;
    }
  }

  RuleTerm variableAt(unsigned slot) {
    return {RuleTerm::Variable, pattern.variables[slot].typeClass, slot};
  }

  RuleTerm bind(StringRef name, bool isConstant, const Lexer &at) {
    auto &variables = pattern.variables;
    unsigned slot = findVariable(name).value_or(variables.size());
    if (slot == variables.size())
      variables.push_back(
          {name.str(), isConstant,
           typing.fresh({isConstant ? ScalarKinds : AllKinds})});
    if (variables[slot].isConstant != isConstant)
      at.fail("'" + name + "' is used both with 'const' and without");
    if (variables[slot].isVariadic || variables[slot].isAlias)
      at.fail("'" + name + "' is already a name for something else");
    RuleTerm term = variableAt(slot);
    term.kind = isConstant ? RuleTerm::Constant : RuleTerm::Variable;
    return term;
  }

  RuleTerm parseConstantPattern() {
    Lexer at = lexer;
    if (!llvm::isDigit(lexer.peek()) && !lexer.at("-") && !atNamedFloat(lexer))
      return bind(lexer.parseIdentifier("a name or a number"), true, at);
    auto value = std::make_shared<Expr>(parseLiteral(lexer));
    TypeKinds kinds = value->kind == Expr::Real ? FloatKind : IntegerKinds;
    return {RuleTerm::Constant, typing.fresh({kinds}), 0, value};
  }

  RuleTerm parseNewConstant() {
    Lexer at = lexer;
    auto value =
        std::make_shared<Expr>(parseExpr(lexer, pattern, ExprUse::Constant));
    // Such a constant may be an integer or a float, so it cannot be converted.
    if (value->kind == Expr::Constant &&
        typing.describe(variableAt(value->slot).typeClass).kinds == ScalarKinds)
      return variableAt(value->slot);
    RuleTerm term{RuleTerm::Constant, typing.fresh(), 0, value};
    newConstants.emplace_back(value, term.typeClass, at);
    return term;
  }

  RuleTerm parseOp(unsigned depth) {
    Lexer at = lexer;
    RuleTerm op{.kind = RuleTerm::Op,
                .typeClass = typing.fresh(),
                .name = lexer.parseIdentifier("an op").str()};
    if (!StringRef(op.name).contains('.'))
      at.fail("expected an op, such as 'arith.addi', found '" + op.name + "'" +
              suggestName(op.name,
                          llvm::map_to_vector(terms::allOperators(),
                                              [](const terms::Operator &known) {
                                                return known.name.str();
                                              })));
    checkOpName(at, op.name, context);
    if (rule && op.name == "arith.constant")
      at.fail("a constant is written with 'const', as in 'const 1'");
    op.signature = signatureOf(op.name);
    if (lexer.consume("<")) {
      lexer.parseList([&] { parseModifier(op); });
      lexer.expect(">");
    }
    if (lexer.consume("{")) {
      lexer.parseList([&] { op.attributes.push_back(parseAttribute()); });
      lexer.expect("}");
    }
    parseOperands(op, depth);
    parseRegions(op, depth);
    pattern.elementwise &= op.signature && op.attributes.empty();
    if (op.signature)
      applySignature(op, at);
    if (!inResult() && canSwapOperands(op) && ++swappable > maxSwappable)
      at.fail(formatv("a pattern has at most {0} commutative ops and "
                      "comparisons",
                      maxSwappable));
    return op;
  }

  void parseOperands(RuleTerm &op, unsigned depth) {
    op.isOpen = !rule && !lexer.at("(");
    if (op.isOpen)
      return;
    lexer.expect("(");
    if (!lexer.at(")"))
      do {
        op.isOpen = !rule && lexer.consume("...");
        if (!op.isOpen)
          op.operands.push_back(parseTerm(depth + 1));
      } while (!op.isOpen && lexer.consume(","));
    lexer.expect(")");
  }

  void applySignature(RuleTerm &op, const Lexer &at) {
    const Signature &signature = *op.signature;
    while (op.isOpen && op.operands.size() < signature.arity)
      op.operands.push_back(bind("_", false, at));
    op.isOpen = false;
    checkArity(op, op.name, signature.arity, at);
    if (rule && op.predicate.empty() && !signature.predicates.empty())
      at.fail(formatv("'{0}' needs a predicate, as in '{0}<{1}>'", op.name,
                      signature.predicates[1]));
    typing.typeOp(op, at);
  }

  /// A predicate or a flag.
  void parseModifier(RuleTerm &op) {
    Lexer at = lexer;
    StringRef name = lexer.parseIdentifier("a predicate or a flag");
    if (!op.signature)
      at.fail("write the attributes of '" + op.name + "' as {name = value}");
    ArrayRef<StringRef> predicates = op.signature->predicates;
    const StringRef *predicate = llvm::find(predicates, name);
    if (predicate != predicates.end() && op.predicate.empty()) {
      op.predicate = *predicate;
    } else if (parseFlag(name) & op.signature->flags) {
      op.flags |= parseFlag(name);
    } else {
      SmallVector<StringRef> choices = flagNames(op.signature->flags);
      if (op.predicate.empty())
        llvm::append_range(choices, predicates);
      at.fail(formatv("'{0}' cannot have '{1}' here; it can have: {2}", op.name,
                      name,
                      choices.empty() ? "nothing" : llvm::join(choices, ", ")));
    }
  }

  /// Has MLIR check the text from `start` to here, and returns it.
  template <typename Parse>
  std::string checkedText(const Lexer &start, Parse parse) {
    std::string text = start.textUpTo(lexer), problem = "it is empty";
    if (!context)
      return text;
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
      problem = diagnostic.str();
      return success();
    });
    if (text.empty() || !parse(text))
      start.fail("MLIR cannot read this: " + problem);
    return text;
  }

  RuleTerm::Attribute parseAttribute() {
    std::string name = lexer.parseIdentifier("the name of an attribute").str();
    if (!lexer.consume("="))
      return {name, "unit"};
    Lexer start = lexer;
    if (!lexer.at("$")) {
      lexer.skipUntil(",}");
      return {name, checkedText(start, [&](StringRef text) {
                return mlir::parseAttribute(text, context);
              })};
    }
    std::string variable = RuleVariables::parseName(lexer);
    named.mention(variable, RuleVariables::Attribute, start);
    return {name, variable};
  }

  /// Returns the class that the annotation stands for.
  unsigned parseAnnotation() {
    Lexer start = lexer;
    bool isDialectType = lexer.consume("!");
    StringRef word = lexer.parseIdentifier("a type");
    if (word == "int" || word == "float")
      return typing.fresh({word == "int" ? IntegerKinds : FloatKind});
    if (llvm::isUpper(word.front()) && !isDialectType)
      return typeVariables.try_emplace(word, typing.fresh()).first->second;
    if (lexer.at("<"))
      lexer.skipBrackets('<', '>');

    Type type;
    std::string text = checkedText(start, [&](StringRef spelled) {
      return type = parseType(spelled, context);
    });
    unsigned kinds =
        type ? kindOf(getElementTypeOrSelf(type)) : guessKinds(text);
    pattern.elementwise &= text == word && kinds != OtherKind;
    if (llvm::is_contained<ArrayRef<StringRef>>({"tensor", "vector", "memref"},
                                                word))
      shapedAnnotation = start;
    return typing.fresh({kinds, text});
  }

  /// Each new constant needs a type, and so does each new elementwise op.
  void checkResultTypes() {
    SmallVector<bool> isKnown;
    for (const TypeClass &type : pattern.classes)
      isKnown.push_back(!type.onlyType().empty());
    pattern.root.walk([&](const RuleTerm &term) {
      isKnown[term.typeClass] =
          isKnown[term.typeClass] || term.kind != RuleTerm::Rest;
    });
    const Lexer *place = resultPlaces.data();
    std::optional<Lexer> untyped;
    rule->result.walk([&](const RuleTerm &term) {
      bool isCast = term.signature && term.signature->resultKinds;
      bool isInferred = term.kind > RuleTerm::Op ||
                        (term.kind == RuleTerm::Op && !pattern.elementwise &&
                         (pattern.isTree || !isCast));
      if (!isKnown[term.typeClass] && !isInferred && !untyped)
        untyped = *place;
      ++place;
    });
    if (untyped)
      untyped->fail("the type of this term is not known: add one, as in "
                    "': i32', or name one of the pattern, as in ': T'");
  }

  Lexer &lexer;
  MLIRContext *context;
  TermPattern &pattern;
  TermRule *rule;
  Typing typing;
  RuleVariables named;
  unsigned terms = 0, swappable = 0;
  llvm::StringMap<unsigned> typeVariables;
  llvm::StringMap<std::pair<unsigned, unsigned>> opClasses;
  std::optional<Lexer> shapedAnnotation;
  /// Where each term of the result starts, in the order of Term::walk.
  std::vector<Lexer> resultPlaces;
  std::vector<std::tuple<std::shared_ptr<Expr>, unsigned, Lexer>> newConstants;
};

} // namespace

std::shared_ptr<const TermPattern> parsePattern(Lexer &lexer,
                                                MLIRContext *context) {
  auto pattern = std::make_shared<TermPattern>();
  TermParser(lexer, context, *pattern, nullptr).parse();
  return pattern;
}

std::shared_ptr<const TermRule> parseEquation(Lexer &lexer,
                                              MLIRContext *context) {
  auto rule = std::make_shared<TermRule>();
  TermParser(lexer, context, *rule, rule.get()).parse();
  return rule;
}

} // namespace nform
