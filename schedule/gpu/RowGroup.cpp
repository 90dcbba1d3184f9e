#include "schedule/gpu/RowGroup.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rewrite/Scope.h"

namespace nform::kernels {

bool followsLoops(linalg::LinalgOp op, OpOperand &operand, unsigned count) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  return !op.isScalar(&operand) && count <= map.getNumDims() &&
         map == AffineMap::getMultiDimIdentityMap(map.getNumDims(),
                                                  op.getContext())
                    .getSliceMap(0, count);
}

/// Whether `op` has the parallel loops of `rank` rows, then at most one more,
/// and writes one element for each of its parallel points.
static bool worksByRows(linalg::LinalgOp op, unsigned rank) {
  SmallVector<utils::IteratorType> loops = op.getIteratorTypesArray();
  return loops.size() - rank <= 1 &&
         !llvm::is_contained(ArrayRef(loops).take_front(rank),
                             utils::IteratorType::reduction) &&
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
           return followsLoops(op, output, op.getNumParallelLoops());
         });
}

namespace {

/// A name for a size: a dimension of a buffer, or a constant if that is null.
using SizeName = std::pair<Value, int64_t>;

class GroupGrower {
public:
  GroupGrower(linalg::LinalgOp anchor, Facts &facts)
      : group{{}, anchor}, facts(facts), names(anchor.getNumLoops()) {}

  /// Adds `op` if it fits.
  bool add(linalg::LinalgOp op);

  RowGroup group;

private:
  bool mayShareWith(linalg::LinalgOp op, linalg::LinalgOp member);

  Facts &facts;
  /// For each loop, sizes that must equal it.
  SmallVector<DenseSet<SizeName>> names;
};

} // namespace

static void addSizeNames(Value buffer, int64_t dim, DenseSet<SizeName> &names) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.isDynamicDim(dim)) {
    names.insert({nullptr, type.getDimSize(dim)});
    return;
  }
  names.insert({buffer, dim});
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  if (!alloc)
    return;
  Value size = alloc.getDynamicSizes()[type.getDynamicDimIndex(dim)];
  names.insert({size, -1});
  if (auto source = size.getDefiningOp<memref::DimOp>();
      source && source.getConstantIndex() &&
      isa<MemRefType>(source.getSource().getType()))
    addSizeNames(source.getSource(), *source.getConstantIndex(), names);
}

bool GroupGrower::mayShareWith(linalg::LinalgOp op, linalg::LinalgOp member) {
  for (OpOperand &ours : op->getOpOperands())
    for (OpOperand &theirs : member->getOpOperands()) {
      if (op.isScalar(&ours) || member.isScalar(&theirs) ||
          (op.isDpsInput(&ours) && member.isDpsInput(&theirs)))
        continue;
      unsigned rank = op.getRank(&ours);
      if (ours.get() == theirs.get()
              ? !followsLoops(op, ours, rank) ||
                    !followsLoops(member, theirs, rank)
              : facts.mayOverlap(ours.get(), theirs.get()).has_value())
        return false;
    }
  return true;
}

bool GroupGrower::add(linalg::LinalgOp op) {
  if (!worksByRows(op, group.rowLoops()) || isContraction(op, facts) ||
      !hasSeparateOperands(op, facts) ||
      !llvm::all_of(group.ops, [&](linalg::LinalgOp member) {
        return mayShareWith(op, member);
      }))
    return false;
  SmallVector<DenseSet<SizeName>> own(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands())
    for (auto [dim, result] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(result))
        addSizeNames(operand.get(), dim, own[loop.getPosition()]);
  for (auto [ours, known] : llvm::zip(own, names))
    if (!known.empty() && llvm::none_of(ours, [&](const SizeName &name) {
          return known.contains(name);
        }))
      return false;
  for (auto [ours, known] : llvm::zip(own, names))
    known.insert_range(ours);
  group.ops.push_back(op);
  return true;
}

/// A block for each of many short rows would leave most of its threads idle.
static bool deservesBlocks(linalg::LinalgOp reduction) {
  constexpr int64_t fewRows = 1024;
  SmallVector<int64_t> sizes = reduction.getStaticLoopRanges();
  int64_t columns = sizes.pop_back_val();
  return ShapedType::isDynamic(columns) || columns >= warpSize ||
         (columns > 0 && ShapedType::isStaticShape(sizes) &&
          ShapedType::getNumElements(sizes) <= fewRows);
}

std::vector<RowGroup> findRowGroups(ArrayRef<linalg::LinalgOp> ops,
                                    FactsCache &facts) {
  DenseSet<Operation *> free(llvm::from_range, ops);
  std::vector<RowGroup> groups;
  for (linalg::LinalgOp anchor : ops) {
    if (!free.contains(anchor) || anchor.getNumReductionLoops() != 1 ||
        !deservesBlocks(anchor))
      continue;
    GroupGrower grower(anchor, facts.of(enclosingFunction(anchor)));
    if (!grower.add(anchor))
      continue;
    for (bool forward : {false, true}) {
      Operation *next = anchor;
      while ((next = forward ? next->getNextNode() : next->getPrevNode()))
        if (!isa<memref::AllocOp, memref::DeallocOp>(next) &&
            !isMemoryEffectFree(next) &&
            !(free.contains(next) && grower.add(cast<linalg::LinalgOp>(next))))
          break;
    }
    RowGroup &group = groups.emplace_back(std::move(grower.group));
    llvm::sort(group.ops, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });
    for (Operation *member : group.ops)
      free.erase(member);
  }
  return groups;
}

} // namespace nform::kernels
