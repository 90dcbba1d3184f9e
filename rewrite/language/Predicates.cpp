#include "rewrite/language/Predicates.h"

#include "rewrite/language/TermParser.h"
#include "rewrite/term/Match.h"
#include "rewrite/term/RuleIndex.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {

bool OpSet::isWildcardAt(Lexer lexer) {
  if (lexer.at("*") || lexer.at("loop"))
    return true;
  if (lexer.at("$"))
    return false;
  lexer.parseName("an op or a pattern");
  return lexer.at(".*");
}

void OpSet::parseMember(Lexer &lexer, MLIRContext *context) {
  Lexer at = lexer;
  std::string name = lexer.consume("*") ? "*" : lexer.parseName("an op").str();
  if (lexer.consume(".*")) {
    checkDialectName(at, name, context);
    name += ".*";
  } else if (name != "*" && name != "loop") {
    checkOpName(at, name, context);
  }
  members.push_back(name);
}

static bool namesOp(StringRef member, StringRef name) {
  return member.consume_back("*") ? name.starts_with(member) : name == member;
}

bool OpSet::canHoldOps(MLIRContext *context) const {
  return !context || llvm::any_of(members, [&](StringRef member) {
    return member == "loop" ||
           llvm::any_of(context->getRegisteredOperations(),
                        [&](OperationName op) {
                          return namesOp(member, op.getStringRef()) &&
                                 !op.hasTrait<OpTrait::ZeroRegions>();
                        });
  });
}

bool OpSet::contains(Operation *op) const {
  StringRef name = op->getName().getStringRef();
  return llvm::any_of(members, [&](StringRef member) {
    return member == "loop" ? isa<LoopLikeOpInterface>(op)
                            : namesOp(member, name);
  });
}

bool OpSet::containsAll(StringRef name) const {
  return llvm::any_of(members,
                      [&](StringRef member) { return namesOp(member, name); });
}

bool OpSet::mayContain(StringRef name) const {
  return containsAll(name) || llvm::any_of(members, [&](StringRef member) {
           if (member != "loop")
             return namesOp(name, member);
           return llvm::any_of(
               ArrayRef<StringRef>{"affine.for", "affine.parallel", "scf.for",
                                   "scf.forall", "scf.parallel", "scf.while"},
               [&](StringRef loop) { return namesOp(name, loop); });
         });
}

bool touchesTensors(Operation *op) {
  auto anyTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return anyTensor(function.getArgumentTypes()) ||
           anyTensor(function.getResultTypes());
  return anyTensor(op->getOperandTypes()) || anyTensor(op->getResultTypes());
}

std::string OpSet::text() const { return llvm::join(members, ", "); }

bool Site::Nesting::holdsAt(Operation *op) const {
  if (kind == Holding)
    return op
        ->walk([&](Operation *inner) {
          return inner != op && ops.contains(inner) ? WalkResult::interrupt()
                                                    : WalkResult::advance();
        })
        .wasInterrupted();
  int64_t around = 0;
  while ((op = op->getParentOp()))
    around += ops.contains(op);
  return (around >= count) == (kind == Inside);
}

std::optional<Site::Nesting> Site::Nesting::parse(Lexer &lexer,
                                                  MLIRContext *context) {
  Nesting nesting{Inside, 1};
  if (lexer.consume("outside"))
    nesting.kind = Outside;
  else if (lexer.consume("holding"))
    nesting.kind = Holding;
  else if (!lexer.consume("inside"))
    return std::nullopt;
  if (nesting.kind == Inside && llvm::isDigit(lexer.peek()))
    nesting.count = lexer.parseInteger();
  nesting.ops.parseMember(lexer, context);
  return nesting;
}

bool Site::continuesOps(Lexer lexer, MLIRContext *context) const {
  if (!lexer.consume(",") || lexer.at("$"))
    return false;
  // The name of a predicate, in a `require` clause.
  if (!OpSet::isWildcardAt(lexer) &&
      !Lexer(lexer).parseName("an op").contains('.'))
    return false;
  OpSet item;
  item.parseMember(lexer, context);
  bool isPattern = llvm::any_of(
      ArrayRef<StringRef>{"(", "<", "{", ":", "if", "except", "on"},
      [&](StringRef token) { return lexer.at(token); });
  if (isPattern ||
      (nestings.back().kind != Nesting::Holding && !item.canHoldOps(context)))
    return false;
  std::optional<Nesting> next = Nesting::parse(lexer, context);
  return !next || llvm::none_of(nestings, [&](const Nesting &own) {
    return own.kind == next->kind || own.ops == next->ops;
  });
}

Site Site::parse(Lexer &lexer, MLIRContext *context) {
  Lexer start = lexer;
  Site site;
  if (OpSet::isWildcardAt(lexer))
    site.ops.parseMember(lexer, context);
  else
    site.pattern = parsePattern(lexer, context);
  if (lexer.consume("except")) {
    lexer.expect("(");
    lexer.parseList([&] { site.exceptions.parseMember(lexer, context); });
    lexer.expect(")");
  }
  if (lexer.consume("on")) {
    lexer.expect("tensors");
    site.isOnTensors = true;
  }
  while (std::optional<Nesting> nesting = Nesting::parse(lexer, context)) {
    site.nestings.push_back(std::move(*nesting));
    while (site.continuesOps(lexer, context)) {
      lexer.expect(",");
      site.nestings.back().ops.parseMember(lexer, context);
    }
  }
  site.text = start.textUpTo(lexer);
  return site;
}

bool Site::selects(Operation *op, Workspace &workspace) const {
  return (pattern ? matches(*pattern, op, workspace) : ops.contains(op)) &&
         !exceptions.contains(op) && (!isOnTensors || touchesTensors(op)) &&
         !(sparesStructure && (isa<ModuleOp, FunctionOpInterface>(op) ||
                               op->hasTrait<OpTrait::IsTerminator>())) &&
         llvm::all_of(nestings, [&](const Nesting &nesting) {
           return nesting.holdsAt(op);
         });
}

std::vector<std::string> Site::roots() const {
  if (!pattern)
    return {};
  return pattern->roots();
}

bool Site::maySee(StringRef name) const {
  bool maySelect =
      pattern
          ? llvm::any_of(roots(),
                         [&](StringRef root) { return namesOp(name, root); })
          : ops.mayContain(name);
  return (maySelect && !exceptions.containsAll(name)) ||
         llvm::any_of(nestings, [&](const Nesting &nesting) {
           return nesting.kind == Nesting::Holding &&
                  nesting.ops.mayContain(name);
         });
}

bool Site::selectsAll(StringRef name) const {
  return !pattern && !isOnTensors && ops.containsAll(name) &&
         !exceptions.mayContain(name) &&
         llvm::none_of(nestings, [](const Nesting &nesting) {
           return nesting.kind == Nesting::Holding;
         });
}

bool Site::seesOperands() const {
  if (!pattern)
    return false;
  llvm::SmallSet<unsigned, 4> slots;
  return !pattern->facts.empty() || !pattern->conditions.empty() ||
         !pattern->root.lists.empty() || !pattern->root.regions.empty() ||
         llvm::any_of(pattern->root.operands, [&](const RuleTerm &operand) {
           return operand.kind != RuleTerm::Variable ||
                  !slots.insert(operand.slot).second;
         });
}

Site Site::allBut(OpSet ops) {
  Site site;
  Lexer all("", "*");
  site.ops.parseMember(all, nullptr);
  site.text = ops.text();
  site.exceptions = std::move(ops);
  site.sparesStructure = true;
  return site;
}

Predicate Site::forbid(ArrayRef<Site> sites, StringRef message) {
  Predicate predicate;
  SmallVector<StringRef> texts;
  for (const Site &site : sites) {
    predicate.sites.push_back(std::make_shared<Site>(site));
    texts.push_back(site.text);
    llvm::append_range(predicate.roots, site.roots());
  }
  if (llvm::any_of(sites, [](const Site &site) { return !site.pattern; }))
    predicate.roots.clear();
  const Site &first = sites.front();
  predicate.summary =
      (first.sparesStructure ? "allow " : "forbid ") + llvm::join(texts, ", ");
  if (sites.size() == 1 && first.nestings.empty() && !first.isOnTensors &&
      first.exceptions == OpSet())
    predicate.forbidden = first.pattern;
  std::string text =
      !message.empty() ? message.str()
      : first.sparesStructure
          ? "$op is not among the allowed ops: " + first.text
          : "$op is forbidden here, by '" + predicate.summary + "'";
  predicate.check = [sites = predicate.sites,
                     text](Operation *op,
                           Workspace &workspace) -> std::optional<Finding> {
    if (llvm::none_of(sites,
                      [&](auto &site) { return site->selects(op, workspace); }))
      return std::nullopt;
    auto [head, tail] = StringRef(text).split("$op");
    return Finding::error(
        op->getLoc(),
        head == text
            ? text
            : (head + "'" + op->getName().getStringRef() + "'" + tail).str());
  };
  return predicate;
}

Predicate Site::narrow(const Predicate &predicate) const {
  auto check = [*this,
                &predicate](Operation *op,
                            Workspace &workspace) -> std::optional<Finding> {
    if (!looksAt(predicate, op) || !selects(op, workspace))
      return std::nullopt;
    return predicate.check(op, workspace);
  };
  return {"", "require " + predicate.name + " at " + text, roots(), check};
}

Predicate noRuleApplies(ArrayRef<const Rule *> rules) {
  auto index = std::make_shared<RuleIndex>();
  std::set<std::string> roots;
  bool anywhere = false;
  for (const Rule *rule : rules) {
    index->add(rule);
    roots.insert(rule->roots.begin(), rule->roots.end());
    anywhere |= rule->roots.empty();
  }
  if (anywhere)
    roots.clear();
  auto check = [index](Operation *op,
                       Workspace &workspace) -> std::optional<Finding> {
    SmallVector<const Rule *> candidates;
    index->lookup(index->startFor(op->getName()), op, candidates);
    for (const Rule *rule : candidates)
      if (rule->wouldApply(op, workspace))
        return Finding::error(op->getLoc(), "rule '" + rule->name +
                                                "' applies: " + rule->summary);
    return std::nullopt;
  };
  return {.summary = "None of the form's own rules applies",
          .roots = {roots.begin(), roots.end()},
          .check = check,
          .isIrreducibility = true};
}

} // namespace nform
