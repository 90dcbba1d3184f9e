#include "normalforms/structured/Structured.h"
#include "support/Slices.h"

namespace nform {
namespace {

BitVector unitLoopsOf(linalg::LinalgOp op) {
  BitVector unit(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands())
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (auto loop = dyn_cast<AffineDimExpr>(expr); loop && size == 1)
        unit.set(loop.getPosition());
  return unit;
}

uint64_t countUnitDims(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return 0;
  uint64_t count = 0;
  for (OpOperand &operand : op->getOpOperands())
    count += llvm::count(structured.getShape(&operand), 1);
  return count;
}

/// Groups each unit dimension with the next other one, or else the last.
SmallVector<ReassociationIndices> groupUnitDims(ArrayRef<int64_t> shape) {
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices group;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    group.push_back(dim);
    if (size != 1)
      groups.push_back(std::exchange(group, {}));
  }
  if (!groups.empty())
    llvm::append_range(groups.back(), group);
  return groups;
}

Value withoutUnitDims(OpBuilder &builder, Location loc, Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type || isa<VectorType>(type) || !llvm::is_contained(type.getShape(), 1))
    return value;
  SmallVector<int64_t> shape(type.getShape());
  llvm::erase(shape, 1);
  if (auto buffer = dyn_cast<MemRefType>(type)) {
    SmallVector<OpFoldResult> sizes = mixedSizesOf(builder, loc, value),
                              zeros(sizes.size(), builder.getIndexAttr(0)),
                              ones(sizes.size(), builder.getIndexAttr(1));
    return memref::SubViewOp::create(
        builder, loc,
        memref::SubViewOp::inferRankReducedResultType(shape, buffer, zeros,
                                                      sizes, ones),
        value, zeros, sizes, ones);
  }
  if (value.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(builder, loc, shape, type.getElementType(),
                                   value.getDefiningOp()->getOperands());
  // Undoing the expansion of a producer's result keeps the two adjacent.
  if (auto expand = value.getDefiningOp<tensor::ExpandShapeOp>())
    if (expand.getSrcType().getShape() == ArrayRef(shape) &&
        expand.getReassociationIndices() == groupUnitDims(type.getShape()))
      return expand.getSrc();
  return tensor::CollapseShapeOp::create(builder, loc, value,
                                         groupUnitDims(type.getShape()));
}

/// A window `i + k` with a unit `k` becomes the plain subscript `i`. The sizes
/// under those must agree, whereas a window may leave the end of its operand
/// unused. This is a dimension that may have such an end.
struct LooseWindow {
  unsigned dim, loop;
};

/// The size of a dimension, where the type or the slice that made it tells.
std::optional<IndexExpr> knownExtent(Value value, unsigned dim) {
  if (int64_t size = cast<ShapedType>(value.getType()).getDimSize(dim);
      ShapedType::isStatic(size))
    return size;
  auto type = cast<ShapedType>(value.getType());
  auto slice = value.getDefiningOp<OffsetSizeAndStrideOpInterface>();
  if (!slice || isa<tensor::InsertSliceOp, memref::ReinterpretCastOp>(slice) ||
      slice.getSizes().size() != type.getNumDynamicDims())
    return std::nullopt;
  return IndexExpr(slice.getSizes()[type.getDynamicDimIndex(dim)])
      .expand(nullptr);
}

bool spansLoop(linalg::LinalgOp op, Value value, unsigned dim, unsigned loop) {
  SmallVector<std::pair<Value, unsigned>> sizers;
  op.mapIterationSpaceDimToAllOperandDims(loop, sizers);
  std::optional<IndexExpr> extent = knownExtent(value, dim);
  return extent && llvm::any_of(sizers, [&](auto sizer) {
           return knownExtent(sizer.first, sizer.second) == extent;
         });
}

SmallVector<LooseWindow> looseWindowsOf(linalg::LinalgOp op,
                                        OpOperand &operand) {
  BitVector unit = unitLoopsOf(op);
  SmallVector<AffineExpr> zeroed;
  for (unsigned loop = 0; loop < unit.size(); ++loop)
    zeroed.push_back(unit[loop] ? getAffineConstantExpr(0, op.getContext())
                                : getAffineDimExpr(loop, op.getContext()));
  SmallVector<LooseWindow> windows;
  for (auto [dim, expr, size] :
       llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults(),
                       op.getShape(&operand))) {
    auto loop = dyn_cast<AffineDimExpr>(expr.replaceDims(zeroed));
    if (loop && !isa<AffineDimExpr>(expr) && size != 1 &&
        !spansLoop(op, operand.get(), dim, loop.getPosition()))
      windows.push_back({static_cast<unsigned>(dim), loop.getPosition()});
  }
  return windows;
}

/// Whether the window's loop cannot be longer than its operand. It can where
/// another loop has no iterations, so that nothing is read.
bool isWithinOperand(linalg::LinalgOp op, OpOperand &operand,
                     LooseWindow window) {
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  int64_t range = std::exchange(ranges[window.loop], 1);
  return (ShapedType::isStatic(range) &&
          range <= op.getShape(&operand)[window.dim]) ||
         llvm::all_of(ranges, [](int64_t other) { return other > 0; });
}

Value trimmedWindows(OpBuilder &builder, linalg::LinalgOp op,
                     OpOperand &operand) {
  Value value = operand.get();
  SmallVector<LooseWindow> windows = looseWindowsOf(op, operand);
  if (windows.empty())
    return value;
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes = mixedSizesOf(builder, loc, value);
  for (LooseWindow window : windows) {
    // Upstream's lookup skips each operand that has any other kind of
    // subscript.
    for (OpOperand &sizer : op->getOpOperands())
      if (std::optional<unsigned> dim =
              op.getMatchingIndexingMap(&sizer).getResultPosition(
                  builder.getAffineDimExpr(window.loop))) {
        sizes[window.dim] = mixedSizeOf(builder, loc, sizer.get(), *dim);
        break;
      }
  }
  SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0)),
      ones(sizes.size(), builder.getIndexAttr(1));
  if (isa<MemRefType>(value.getType()))
    return memref::SubViewOp::create(builder, loc, value, zeros, sizes, ones);
  return tensor::ExtractSliceOp::create(builder, loc, value, zeros, sizes,
                                        ones);
}

void renumberIndexOps(RewriterBase &rewriter, linalg::GenericOp generic,
                      ArrayRef<AffineExpr> loops) {
  generic.walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() != generic)
      return;
    rewriter.setInsertionPoint(index);
    if (auto loop = dyn_cast<AffineDimExpr>(loops[index.getDim()]))
      rewriter.modifyOpInPlace(index,
                               [&] { index.setDim(loop.getPosition()); });
    else
      rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(index, 0);
  });
}

/// In bounds, the only subscript of a unit dimension is 0.
void dropUnitDims(RewriterBase &rewriter, linalg::LinalgOp op) {
  MLIRContext *context = op.getContext();
  context->loadDialect<tensor::TensorDialect, memref::MemRefDialect>();
  BitVector unit = unitLoopsOf(op);
  SmallVector<AffineExpr> loops;
  SmallVector<utils::IteratorType> iterators;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray())) {
    loops.push_back(unit[loop] ? getAffineConstantExpr(0, context)
                               : getAffineDimExpr(iterators.size(), context));
    if (!unit[loop])
      iterators.push_back(iterator);
  }
  SmallVector<Value> operands, old(op->getOperands());
  SmallVector<AffineMap> maps;
  for (OpOperand &operand : op->getOpOperands()) {
    SmallVector<AffineExpr> subscripts;
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (size != 1)
        subscripts.push_back(expr.replaceDims(loops));
    maps.push_back(AffineMap::get(iterators.size(), 0, subscripts, context));
    operands.push_back(withoutUnitDims(rewriter, op.getLoc(),
                                       trimmedWindows(rewriter, op, operand)));
  }
  ArrayRef<Value> all = operands;
  linalg::GenericOp lean =
      createGenericLike(rewriter, op, all.take_front(op.getNumDpsInputs()),
                        all.take_back(op.getNumDpsInits()), maps, iterators);
  SmallVector<Value> results(lean.getResults());
  for (auto [result, type] : llvm::zip(results, op->getResultTypes()))
    if (result.getType() != type)
      result = tensor::ExpandShapeOp::create(
          rewriter, op.getLoc(), type, result,
          groupUnitDims(cast<ShapedType>(type).getShape()));
  renumberIndexOps(rewriter, lean, loops);
  rewriter.replaceOp(op, results);
  eraseDeadProducers(rewriter, old);
}

/// Why the unit dimensions cannot be taken off the op.
std::optional<Finding> whyUnitDimsStay(linalg::LinalgOp op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Type type = operand.get().getType();
    auto tensor = dyn_cast<RankedTensorType>(type);
    auto buffer = dyn_cast<MemRefType>(type);
    if (llvm::is_contained(op.getShape(&operand), 1) &&
        ((tensor && tensor.getEncoding()) || (buffer && !buffer.isStrided())))
      return aboutOp(
          op, formatv("has an operand of type {0}, which cannot be reshaped",
                      type));
    for (LooseWindow window : looseWindowsOf(op, operand))
      if (op.isDpsInit(&operand) || !isWithinOperand(op, operand, window))
        return aboutOp(op,
                       formatv("has a window in dimension {0} of operand #{1} "
                               "that need not match the size of its loop",
                               window.dim, operand.getOperandNumber()));
  }
  return std::nullopt;
}

std::optional<Repair> findUnitDims(Operation *op, Workspace &) {
  if (countUnitDims(op) == 0)
    return std::nullopt;
  auto structured = cast<linalg::LinalgOp>(op);
  return Repair{
      aboutOp(op, "has an operand with a dimension of size 1"),
      [=](RewriterBase &rewriter) { dropUnitDims(rewriter, structured); },
      whyUnitDimsStay(structured)};
}

} // namespace

void registerUnitDims(Registry &registry) {
  addRepair(registry,
            {"no-unit-dim",
             "No operand of a linalg op has a dimension of static size 1",
             "drop-unit-dims",
             "Takes the dimensions and loops of size 1 off a linalg op"},
            {}, findUnitDims);
  addCount(registry, "unit-dim-count",
           "Dimensions of size 1 in the operands of linalg ops", countUnitDims);
}

} // namespace nform
