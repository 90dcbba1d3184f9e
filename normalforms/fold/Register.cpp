#include "normalforms/Builtin.h"
#include "normalforms/fold/Control.h"
#include "normalforms/fold/Duplicates.h"
#include "normalforms/fold/Fold.h"
#include "normalforms/fold/Place.h"
#include "normalforms/fold/Rules.h"

namespace nform {
namespace {

/// The write to a tensor that nothing sees before `op` writes the same place.
Operation *overwrittenBy(Operation *op) {
  if (!isa<vector::TransferWriteOp, tensor::InsertSliceOp, tensor::InsertOp>(
          op) ||
      op->getNumResults() == 0 || isPinned(op))
    return nullptr;
  Place place = *Place::of(op);
  std::optional<Place> earlier = Place::of(place.base().getDefiningOp());
  return earlier && earlier->isWrite && place.base().hasOneUse() &&
                 place.isPlain() && place.isSameAs(*earlier)
             ? earlier->op
             : nullptr;
}

std::optional<Finding> checkFoldable(Operation *op, Workspace &workspace) {
  if (findProvedFold(op, workspace) ||
      (isa<scf::IfOp, scf::ForOp>(op) && isDecidedControl(op)))
    return aboutOp(op, "can be folded");
  return std::nullopt;
}

std::optional<Finding> checkDead(Operation *op, Workspace &) {
  if (isDead(op))
    return aboutOp(op, "is dead: it has no use and no effect");
  if (Operation *earlier = overwrittenBy(op))
    return aboutOp(earlier, "is dead: all that it writes is overwritten")
        .addNote(op->getLoc(), "by this op");
  if (isa<scf::ForOp>(op))
    if (BitVector idle = idleCarriedValues(op); idle.any())
      return aboutOp(
          op, formatv("carries value #{0}, which is dead or never changes",
                      idle.find_first()));
  return std::nullopt;
}

std::optional<Finding> checkDuplicate(Operation *op, Workspace &workspace) {
  if (Operation *original = workspace.get<Duplicates>().originalOf(op))
    return aboutOp(op, "repeats an earlier op")
        .addNote(original->getLoc(), "this op computes the same");
  return std::nullopt;
}

RuleResult foldOp(Operation *op, RewriterBase &rewriter, Workspace &workspace) {
  std::optional<Fold> fold = findProvedFold(op, workspace);
  if (fold)
    fold->apply(rewriter);
  return appliedIf(fold.has_value());
}

RuleResult eraseDeadOp(Operation *op, RewriterBase &rewriter, Workspace &) {
  if (!isDead(op))
    return RuleResult::noMatch();
  rewriter.eraseOp(op);
  return RuleResult::applied();
}

RuleResult eraseOverwritten(Operation *op, RewriterBase &rewriter,
                            Workspace &) {
  Operation *earlier = overwrittenBy(op);
  if (earlier)
    rewriter.replaceOp(earlier, Place::of(earlier)->base());
  return appliedIf(earlier);
}

RuleResult foldControl(Operation *op, RewriterBase &rewriter, Workspace &) {
  if (!isDecidedControl(op))
    return RuleResult::noMatch();
  inlineDecidedControl(rewriter, op);
  return RuleResult::applied();
}

RuleResult dropIdleCarried(Operation *op, RewriterBase &rewriter, Workspace &) {
  BitVector idle = idleCarriedValues(op);
  if (idle.any())
    dropCarriedValues(rewriter, op, idle);
  return appliedIf(idle.any());
}

bool keepsOperands(const Fold &fold) {
  return !fold.changed ||
         llvm::equal(fold.op->getOperands(), fold.changed.get()->getOperands());
}

/// A fold in place drops an operand or moves it up its chain of definitions,
/// which shrinks the expressions as trees. Or it shrinks an affine map, or
/// settles an attribute or the order of operands for good, and the former may
/// follow. The size of a tree can saturate, so the depths and the pending folds
/// count too.
SmallVector<uint64_t> measureFolds(Operation *root, Workspace &workspace) {
  struct Tree {
    uint64_t depth = 0, size = 1;
  };
  uint64_t computations = 0, constants = 0, carried = 0, depths = 0, sizes = 0,
           nodes = 0, unsettled = 0, unmoved = 0;
  DenseMap<Operation *, Tree> treeOf;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ++(op->hasTrait<OpTrait::ConstantLike>() ? constants : computations);
    carried += isa<scf::ForOp>(op) ? op->getNumResults() : 0;
    nodes += isa_and_present<affine::AffineDialect>(op->getDialect())
                 ? affineNodesIn(op)
                 : 0;
    Tree tree;
    for (Value operand : op->getOperands()) {
      Tree part = treeOf.lookup(operand.getDefiningOp());
      tree = {std::max(tree.depth, part.depth + 1),
              llvm::SaturatingAdd(tree.size, part.size)};
    }
    treeOf[op] = tree;
    depths += tree.depth;
    sizes = llvm::SaturatingAdd(sizes, tree.size);
  });
  for (Operation *op : llvm::make_first_range(treeOf))
    if (std::optional<Fold> fold = findProvedFold(op, workspace);
        fold && fold->isInPlace())
      ++(keepsOperands(*fold) ? unsettled : unmoved);
  return {computations, constants, carried,   depths,
          sizes,        nodes,     unsettled, unmoved};
}

} // namespace

void registerFoldForms(Registry &registry) {
  registry.add(Predicate{"no-foldable-op",
                         "No op has a fold that is proved right",
                         {},
                         checkFoldable});
  registry.add(Predicate{
      "no-dead-op",
      "Each op and each value that an scf.for carries has a use or an effect",
      {},
      checkDead});
  registry.add(Predicate{"no-repeated-op",
                         "No pure op repeats one that dominates it",
                         {},
                         checkDuplicate});
  registry.add(Rule{"erase-dead",
                    "Erases an op that has no use and no effect",
                    {},
                    eraseDeadOp});
  registry.add(
      Rule{"fold",
           "Applies the op's own folder, where the result is proved right",
           {},
           foldOp});
  registry.add(
      Rule{"erase-overwritten",
           "Erases a write to a tensor that the next write overwrites",
           {"vector.transfer_write", "tensor.insert_slice", "tensor.insert"},
           eraseOverwritten});
  registry.add(Rule{"fold-control",
                    "Replaces a branch on a constant, or a loop without trips, "
                    "by what it runs",
                    {"scf.if", "scf.for"},
                    foldControl});
  registry.add(Rule{"drop-idle-carried",
                    "Stops carrying a value that is dead or never changes",
                    {"scf.for"},
                    dropIdleCarried});
  registry.add(
      Rule{"merge-repeated",
           "Replaces pure ops by the dominating ops that they repeat",
           {},
           [](Operation *op, RewriterBase &rewriter, Workspace &workspace) {
             return appliedIf(workspace.get<Duplicates>().mergeFrom(
                 op, rewriter, workspace));
           }});
  registry.add(
      Measure{"op-count",
              "Ops other than constants; constants; carried values; "
              "the depth and the size of expressions; pending folds in place",
              measureFolds});
}

} // namespace nform
