#include "rewrite/language/Predicates.h"

#include "rewrite/language/TermParser.h"
#include "rewrite/term/Match.h"
#include "rewrite/term/RuleIndex.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SetVector.h"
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
  bool isPattern =
      llvm::any_of(ArrayRef<StringRef>{"(", "<", "{", ":", "if"},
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
         llvm::all_of(nestings, [&](const Nesting &nesting) {
           return nesting.holdsAt(op);
         });
}

std::vector<std::string> Site::roots() const {
  if (!pattern)
    return {};
  return pattern->roots();
}

Predicate Site::forbid() const {
  auto check = [*this](Operation *op,
                       Workspace &workspace) -> std::optional<Finding> {
    if (!selects(op, workspace))
      return std::nullopt;
    return Finding::error(op->getLoc(),
                          formatv("'{0}' is forbidden here, by 'forbid {1}'",
                                  op->getName(), text));
  };
  return {"", "forbid " + text, roots(), check,
          nestings.empty() ? pattern : nullptr};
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

Predicate allowOnly(OpSet ops) {
  auto check = [ops](Operation *op, Workspace &) -> std::optional<Finding> {
    if (isa<ModuleOp, FunctionOpInterface>(op) ||
        op->hasTrait<OpTrait::IsTerminator>() || ops.contains(op))
      return std::nullopt;
    return Finding::error(op->getLoc(),
                          formatv("'{0}' is not among the allowed ops: {1}",
                                  op->getName(), ops.text()));
  };
  return {"", "allow " + ops.text(), {}, check};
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
