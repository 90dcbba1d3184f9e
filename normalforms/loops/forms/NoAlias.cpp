#include "normalforms/loops/Legalize.h"
#include "normalforms/loops/Version.h"
#include "normalforms/loops/Views.h"
#include "normalforms/loops/forms/Forms.h"
#include "support/Alias.h"
#include "support/SymbolUses.h"
#include "verify/facts/Facts.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {
namespace {

/// The ops that access one memref value.
struct MemrefUsers {
  SmallVector<Operation *> ops;
  bool writes = false;
};
using AccessedMemrefs = llvm::MapVector<Value, MemrefUsers>;

/// The names that the ops of each module refer to. Rules here call nothing new.
struct ReferencedNames : Analysis, ReferencedSymbols {
  explicit ReferencedNames(const Options &) {}
  void invalidate(Operation *function) override { forget(function); }
};

struct PossibleOverlap {
  Value a, b;
  Finding witness;
};

} // namespace

static void collectAccesses(Operation *op, AccessedMemrefs &accessed) {
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op)) {
    SmallVector<MemoryEffects::EffectInstance, 2> effects;
    interface.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      Value value = effect.getValue();
      if (!value || !isa<BaseMemRefType>(value.getType()) ||
          !isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect()))
        continue;
      MemrefUsers &users = accessed[value];
      if (users.ops.empty() || users.ops.back() != op)
        users.ops.push_back(op);
      users.writes |= isa<MemoryEffects::Write>(effect.getEffect());
    }
  }
  for (Region &region : op->getRegions().drop_back(isOverlapTest(op)))
    for (Operation &inner : region.getOps())
      collectAccesses(&inner, accessed);
}

/// Whether `op` is a function, or an outermost op of the code in scope, and is
/// not in the fallback of an overlap test.
static bool isAliasScope(Operation *op, Workspace &workspace) {
  if (isa<FunctionOpInterface>(op))
    return true;
  if (op->hasTrait<OpTrait::IsIsolatedFromAbove>() || !op->getParentOp() ||
      workspace.inScope(op->getParentOp()))
    return false;
  for (; op->getParentOp(); op = op->getParentOp())
    if (op->getParentRegion()->getRegionNumber() == 1 &&
        isOverlapTest(op->getParentOp()))
      return false;
  return true;
}

static std::vector<PossibleOverlap> findOverlaps(Operation *scope,
                                                 Workspace &workspace,
                                                 AccessedMemrefs &accessed) {
  std::vector<PossibleOverlap> overlaps;
  if (!isAliasScope(scope, workspace))
    return overlaps;
  collectAccesses(scope, accessed);
  auto isReferenced = [&](FunctionOpInterface function) {
    return workspace.get<ReferencedNames>().mayInclude(function);
  };
  for (auto *a = accessed.begin(); a != accessed.end(); ++a)
    for (auto *b = std::next(a); b != accessed.end(); ++b) {
      if ((!a->second.writes && !b->second.writes) ||
          !mayShareMemory(a->first, b->first, workspace.options, isReferenced))
        continue;
      Facts &facts = workspace.get<FactsCache>().of(scope);
      if (auto witness = facts.mayOverlap(a->first, b->first))
        overlaps.push_back({a->first, b->first, std::move(*witness)});
    }
  return overlaps;
}

static std::optional<Finding> findAliases(Operation *op, Workspace &workspace) {
  AccessedMemrefs accessed;
  std::vector<PossibleOverlap> overlaps = findOverlaps(op, workspace, accessed);
  if (overlaps.empty())
    return std::nullopt;
  auto finding = Finding::error(
      op->getLoc(), "memrefs that are accessed here may overlap, and one of "
                    "them is written");
  for (PossibleOverlap &overlap : overlaps) {
    finding.notes.push_back(std::move(overlap.witness));
    for (Value memref : {overlap.a, overlap.b}) {
      const MemrefUsers &users = accessed[memref];
      finding.addNote(users.ops.front()->getLoc(),
                      memref == overlap.a ? "one is accessed here"
                                          : "the other is accessed here");
    }
  }
  return finding;
}

/// Makes two names for one buffer the same name.
static RuleResult mergeNames(Operation *op, RewriterBase &rewriter,
                             Workspace &workspace) {
  AccessedMemrefs accessed;
  RuleResult result = RuleResult::noMatch();
  for (const PossibleOverlap &overlap : findOverlaps(op, workspace, accessed)) {
    auto first = overlap.a.getDefiningOp<memref::GetGlobalOp>();
    auto second = overlap.b.getDefiningOp<memref::GetGlobalOp>();
    if (first && second && first.getName() == second.getName()) {
      Operation *start = &first->getParentOfType<FunctionOpInterface>()
                              .getFunctionBody()
                              .front()
                              .front();
      if (start != first)
        rewriter.moveOpBefore(first, start);
      rewriter.replaceOp(second, first);
      return RuleResult::applied();
    }
    for (Value memref : {overlap.a, overlap.b}) {
      if (!viewedBy(memref))
        continue;
      bool changed = false;
      for (Operation *user : accessed[memref].ops) {
        result = accessedBy(user) == memref
                     ? foldView(user, rewriter)
                     : RuleResult::blocked(Finding::error(
                           user->getLoc(), "this op takes a view as a whole"));
        changed |= result.changed;
      }
      if (changed)
        return RuleResult::applied();
    }
  }
  return result;
}

/// The ops to version: in a function, from the first that accesses memory on.
static SmallVector<Operation *> opsToVersion(Operation *scope,
                                             const AccessedMemrefs &accessed) {
  if (!isa<FunctionOpInterface>(scope))
    return {scope};
  Block &body = scope->getRegion(0).front();
  Operation *first = body.getTerminator();
  for (const MemrefUsers &users : llvm::make_second_range(accessed))
    if (Operation *top = body.findAncestorOpInBlock(*users.ops.front());
        top->isBeforeInBlock(first))
      first = top;
  return llvm::to_vector(llvm::make_pointer_range(llvm::make_range(
      first->getIterator(), body.getTerminator()->getIterator())));
}

static bool isVersioned(Operation *op) {
  while (op && !isOverlapTest(op))
    op = op->getParentOp();
  return op;
}

static RuleResult versionOnAddresses(Operation *op, RewriterBase &rewriter,
                                     Workspace &workspace) {
  AccessedMemrefs accessed;
  std::vector<PossibleOverlap> overlaps = findOverlaps(op, workspace, accessed);
  if (overlaps.empty())
    return RuleResult::noMatch();
  auto refuse = [](Location where, const Twine &why) {
    return RuleResult::blocked(Finding::error(where, why));
  };
  if (isa<FunctionOpInterface>(op) && !op->getRegion(0).hasOneBlock())
    return refuse(op->getLoc(), "the function has unstructured branches");
  if (!canLegalize(op))
    return refuse(op->getLoc(), "an affine DMA op cannot be versioned");
  if (llvm::all_of(accessed, [](const auto &entry) {
        return llvm::all_of(entry.second.ops, isVersioned);
      }))
    return refuse(op->getLoc(), "the code has an overlap test already");

  SmallVector<Operation *> ops = opsToVersion(op, accessed);
  auto isInside = [&](Value value) {
    Operation *origin = value.getDefiningOp();
    origin = origin ? origin : value.getParentRegion()->getParentOp();
    return llvm::is_contained(
        ops, ops.front()->getBlock()->findAncestorOpInBlock(*origin));
  };
  SetVector<Value> tested;
  for (const PossibleOverlap &overlap : overlaps) {
    if (baseOfViews(overlap.a) == baseOfViews(overlap.b))
      return refuse(overlap.b.getLoc(), "both are views of one buffer");
    for (Value memref : {overlap.a, overlap.b}) {
      while (isInside(memref) && viewedBy(memref))
        memref = viewedBy(memref);
      if (isInside(memref) && !memref.getDefiningOp<memref::GetGlobalOp>())
        return refuse(memref.getLoc(),
                      "this memref is not known before the code runs");
      if (!hasAddressRange(memref))
        return refuse(memref.getLoc(),
                      "the addresses of this memref cannot be computed");
      tested.insert(memref);
    }
  }
  for (Value global : llvm::filter_to_vector(tested, isInside)) {
    llvm::erase(ops, global.getDefiningOp());
    rewriter.moveOpBefore(global.getDefiningOp(), ops.front());
  }
  versionOnOverlap(rewriter, ops, tested.getArrayRef());
  return RuleResult::applied();
}

static SmallVector<uint64_t> countNames(Operation *root, Workspace &) {
  AccessedMemrefs accessed;
  collectAccesses(root, accessed);
  uint64_t untested = 0, names = 0;
  for (const auto &[memref, users] : accessed) {
    untested += users.ops.size() - llvm::count_if(users.ops, isVersioned);
    names += countViews(memref) * users.ops.size();
  }
  root->walk([&](memref::GetGlobalOp) { ++names; });
  return {untested, names};
}

void registerNoAlias(Registry &registry) {
  registry.add(Predicate{
      .name = "memrefs-apart",
      .summary = "Distinct memref values that are accessed, one of them "
                 "written, do not overlap",
      .check = findAliases,
      .sight = Predicate::Names});
  addLoopRule(registry,
              Rule{"merge-names",
                   "Accesses the base of a view that may overlap another "
                   "memref, and each global by one name",
                   {},
                   mergeNames});
  addLoopRule(
      registry,
      Rule{"version-on-overlap",
           "Tests at run time that memrefs are apart, and keeps the old "
           "code as the fallback",
           {},
           versionOnAddresses});
  registry.add(Measure{"memref-names",
                       "The accesses outside an overlap test; then the views "
                       "under accesses and the names of globals",
                       countNames});
}

} // namespace nform
