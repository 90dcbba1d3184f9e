// The forms that a schema keeps.

#include "schedule/schemas/Proofs.h"

#include "rewrite/Engine.h"
#include "rewrite/language/Predicates.h"
#include "schedule/schemas/Instance.h"
#include "support/Files.h"

namespace nform::certify {
using Node = Schema::Node;

static size_t countOf(const Schema::Nest &nest, Node::Kind kind) {
  size_t count = 0;
  walk(nest, [&](const Node &node, auto) { count += node.kind == kind; });
  return count;
}

/// The ops of a statement stay as they are, but for their index operands. The
/// new ops are loops, branches and index arithmetic.
static bool selectsNoMore(const Schema &schema, const Site &site) {
  SmallVector<StringRef> made = {
      "affine.for",   "affine.if", "affine.apply", "affine.min", "affine.max",
      "affine.yield", "scf.for",   "scf.if",       "scf.yield",  "arith.*"};
  if (countOf(schema.after, Node::Parallel))
    made.append({"affine.parallel", "scf.parallel", "scf.reduce", "scf.forall",
                 "scf.forall.in_parallel"});
  if (site.seesOperands() ||
      (!site.isOnTensors &&
       llvm::any_of(made, [&](StringRef name) { return site.maySee(name); })))
    return false;
  bool keepsDepth =
      schema.changesOfDepth() == std::set<Schema::Depth>{{0, 0}} &&
      !countOf(schema.before, Node::If) && !countOf(schema.after, Node::If);
  // A loop may change its dialect, so only `loop` names it on both sides.
  return llvm::all_of(site.nestings, [&](const Site::Nesting &nesting) {
    return nesting.kind == Site::Nesting::Holding ||
           (keepsDepth && nesting.ops.text() == "loop") ||
           llvm::none_of(made, [&](StringRef name) {
             return nesting.ops.mayContain(name);
           });
  });
}

static bool cannotTell(const Schema &schema, const Predicate &predicate) {
  if (!predicate.sites.empty())
    return llvm::all_of(predicate.sites, [&](auto &site) {
      return selectsNoMore(schema, *site);
    });
  // A copy of a view is another name for its memory.
  if (predicate.sight == Predicate::Names)
    return !countOf(schema.after, Node::Unrolled) &&
           schema.statements.size() == 1 &&
           countOf(schema.after, Node::Statement) == 1;
  return predicate.sight == Predicate::OneOp;
}

/// The instances that a predicate on loops can tell apart: in or around a loop
/// of each kind, or none, and with lower bounds that are 0 or not.
static std::vector<SchemaInstance> variantsOf(const Schema &schema) {
  std::vector<SchemaInstance> variants;
  constexpr std::array kinds{SchemaInstance::None, SchemaInstance::Sequential,
                             SchemaInstance::Parallel};
  for (SchemaInstance instance : SchemaInstance::allOf(schema))
    for (bool startsAtZero : {false, true}) {
      walk(schema.before, [&](const Node &node, auto) {
        if (startsAtZero && node.kind <= Node::Parallel &&
            node.operands[0].kind == Expr::Constant)
          instance.values.emplace(node.operands[0].slot, 0);
      });
      for (auto around : kinds)
        for (auto within : kinds)
          variants.push_back({&schema, instance.values, around, within});
    }
  return variants;
}

Judgement provePreserved(const Schema &schema, const Form &form,
                         const Options &options, MLIRContext &context) {
  Judgement verdict(Judgement::Proved,
                    "for the applications that fit a schema");
  std::vector<const Predicate *> open = form.allPredicates();
  llvm::erase_if(open, [&](const Predicate *predicate) {
    return cannotTell(schema, *predicate);
  });
  if (open.empty())
    return verdict;
  for (const SchemaInstance &instance : variantsOf(schema)) {
    std::array<OwningOpRef<ModuleOp>, 2> modules;
    auto checkNest = [&](size_t side) {
      instance.append(side ? schema.after : schema.before,
                      *(modules[side] = instance.makeModule(context)));
      Workspace workspace(options);
      return check(*modules[side], form, workspace, /*limit=*/1);
    };
    if (checkNest(0).outcome == Outcome::Refuted)
      continue;
    CheckResult after = checkNest(1);
    if (after.outcome == Outcome::Refuted)
      return Judgement::refuted(
          Finding::error(schema.position,
                         instance.describe() + "this schema leaves '" +
                             form.name + "': " + after.findings.front().message)
              .addNote(
                  schema.position,
                  "AFTER is " +
                      StringRef(printOp(functionOf(*modules[1]))).rtrim()));
    if (after.outcome != Outcome::Passed)
      return Judgement::undecided(schema.position, "the budget ran out");
  }
  for (const Predicate *predicate : open)
    if (predicate->sight != Predicate::Loops)
      return Judgement::undecided(schema.position,
                                  "'" + predicate->name +
                                      "' depends on the statements");
  return verdict;
}

} // namespace nform::certify
