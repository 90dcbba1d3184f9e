#include "normalforms/fold/Duplicates.h"

#include "normalforms/fold/Fold.h"
#include "rewrite/Scope.h"
#include "verify/scalar/Primitive.h"

#include "mlir/IR/RegionKindInterface.h"

namespace nform {
namespace {

bool operandsCommute(Operation *op) {
  return op->getNumOperands() == 2 && op->hasTrait<OpTrait::IsCommutative>() &&
         isCoveredScalarOp(op->getName());
}

bool isSameWithRegions(Operation *a, Operation *b) {
  IRMapping twins;
  return OperationEquivalence::isEquivalentTo(
      a, b,
      [&](Value x, Value y) { return success(twins.lookupOrDefault(x) == y); },
      [&](Value x, Value y) { twins.map(x, y); },
      OperationEquivalence::IgnoreLocations);
}

/// An op with its hash, which saves an iteration to memory for each probe.
struct HashedOp {
  Operation *op;
  unsigned hash = 0;
};

struct SameComputation {
  static HashedOp getEmptyKey() {
    return {DenseMapInfo<Operation *>::getEmptyKey()};
  }
  static HashedOp getTombstoneKey() {
    return {DenseMapInfo<Operation *>::getTombstoneKey()};
  }
  static unsigned getHashValue(HashedOp key) { return key.hash; }
  static bool isEqual(HashedOp a, HashedOp b) {
    return a.op == b.op ||
           (a.hash == b.hash && a.hash != 0 && areSame(a.op, b.op));
  }

  static HashedOp keyOf(Operation *op) {
    // A sum does not depend on the order of the operands.
    size_t operands = 0;
    for (Value operand : op->getOperands())
      operands += hash_value(operand);
    unsigned hash =
        llvm::hash_combine(op->getName(), op->getResult(0).getType(),
                           op->hashProperties(), operands);
    return {op, std::max(hash, 1U)};
  }
  static bool areSame(Operation *a, Operation *b) {
    if (a->getName() != b->getName())
      return false;
    if (a->getNumRegions() > 0)
      return isSameWithRegions(a, b);
    return (llvm::equal(a->getOperands(), b->getOperands()) ||
            (operandsCommute(a) && a->getOperand(0) == b->getOperand(1) &&
             a->getOperand(1) == b->getOperand(0))) &&
           a->getResultTypes() == b->getResultTypes() &&
           a->getRawDictionaryAttrs() == b->getRawDictionaryAttrs() &&
           a->getName().compareOpProperties(a->getPropertiesStorage(),
                                            b->getPropertiesStorage()) &&
           // It names a loop of the op around it.
           (!isa<linalg::IndexOp>(a) || a->getParentOp() == b->getParentOp());
  }
};

bool canRepeat(Operation *op) {
  // Two buffers of one tensor are two buffers, though `to_buffer` is pure.
  return op->getNumResults() > 0 && !isa<bufferization::ToBufferOp>(op) &&
         isMemoryEffectFree(op) && !isPinned(op) &&
         op->getName().getDialectNamespace() != "transform";
}

/// Visits the ops of a function so that each comes after those that dominate
/// it, and knows which of those are pure.
class AvailableOps {
public:
  /// Called first for each op. Returns what to look at in its place, or null.
  using Prepare = function_ref<Operation *(Operation *)>;
  /// Called for each op that repeats another. It may erase the former.
  using Repeat = function_ref<void(Operation *op, Operation *original)>;

  AvailableOps(Prepare prepare, Repeat repeat, size_t expected)
      : prepare(prepare), repeat(repeat), available(expected) {}

  void visitRegions(Operation *op) {
    for (Region &region : op->getRegions()) {
      if (region.empty() || !mayHaveSSADominance(region))
        continue;
      if (region.hasOneBlock())
        visitBlock(region.front(), {});
      else
        visitTree(dominance.getRootNode(&region));
    }
  }

  size_t visited = 0;

private:
  void visitTree(DominanceInfoNode *node) {
    visitBlock(*node->getBlock(),
               SmallVector<DominanceInfoNode *>(node->children()));
  }

  void visitBlock(Block &block, ArrayRef<DominanceInfoNode *> dominated) {
    size_t outer = added.size();
    for (Operation &op : llvm::make_early_inc_range(block))
      visitOp(&op);
    for (DominanceInfoNode *node : dominated)
      visitTree(node);
    if (!block.getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>() ||
        !block.isEntryBlock() || block.getParentOp()->getNumRegions() > 1)
      while (added.size() > outer)
        available.erase(added.pop_back_val());
  }

  void visitOp(Operation *op) {
    ++visited;
    if (!op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      visitRegions(op);
    op = prepare(op);
    if (!op || !canRepeat(op))
      return;
    auto [entry, isNew] = available.insert(SameComputation::keyOf(op));
    if (isNew)
      added.push_back(*entry);
    else
      repeat(op, entry->op);
  }

  Prepare prepare;
  Repeat repeat;
  DominanceInfo dominance;
  DenseSet<HashedOp, SameComputation> available;
  SmallVector<HashedOp> added;
};

/// Growing a large table costs more than counting ahead.
size_t lengthOfBody(Operation *function) {
  return function->getNumRegions() == 0 || function->getRegion(0).empty()
             ? 0
             : function->getRegion(0).front().getOperations().size();
}

} // namespace

Operation *Duplicates::originalOf(Operation *op) {
  if (op->hasTrait<OpTrait::IsIsolatedFromAbove>() || !op->getParentOp())
    return nullptr;
  Operation *holder = enclosingFunction(op);
  if (holder != function) {
    originals.clear();
    auto keep = [](Operation *same) { return same; };
    auto record = [&](Operation *copy, Operation *original) {
      originals[copy] = original;
    };
    AvailableOps ops(keep, record, lengthOfBody(holder));
    ops.visitRegions(holder);
    function = holder;
    opCount = ops.visited;
  }
  // A violation must be mended by the next sweep, however few ops that visits.
  callsToNextPass = 0;
  return originals.lookup(op);
}

bool Duplicates::mergeFrom(Operation *op, RewriterBase &rewriter,
                           Workspace &workspace) {
  if (!function && callsToNextPass > 0) {
    --callsToNextPass;
    return false;
  }
  // A search first lets the trace name a repeated op, but takes a second pass.
  constexpr size_t mostOpsToSearch = 1000;
  if (op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    return false;
  if ((function || opCount <= mostOpsToSearch) && !originalOf(op)) {
    callsToNextPass = opCount / 2;
    return false;
  }
  Operation *holder = enclosingFunction(op);
  bool merged = false;
  originals.clear();
  DenseSet<Operation *> touched;
  auto touchUsers = [&](Operation *replaced) {
    touched.insert(replaced->user_begin(), replaced->user_end());
  };
  auto foldTouched = [&](Operation *user) -> Operation * {
    if (!touched.erase(user) || !workspace.inScope(user))
      return user;
    std::optional<Fold> fold = findProvedFold(user, workspace);
    if (!fold || fold->isInPlace())
      return user;
    touchUsers(user);
    Operation *previous = user->getPrevNode(), *next = user->getNextNode();
    fold->apply(rewriter);
    return next && next->getPrevNode() != previous ? next->getPrevNode()
                                                   : nullptr;
  };
  auto merge = [&](Operation *copy, Operation *original) {
    if (!workspace.inScope(copy)) {
      originals[copy] = original;
      return;
    }
    merged = true;
    touchUsers(copy);
    rewriter.replaceOp(copy, original->getResults());
  };
  AvailableOps ops(foldTouched, merge, opCount);
  ops.visitRegions(holder);
  function = holder;
  opCount = ops.visited;
  callsToNextPass = opCount / 2;
  return merged;
}

} // namespace nform
