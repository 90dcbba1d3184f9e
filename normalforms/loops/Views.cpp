#include "normalforms/loops/Views.h"
#include "support/Slices.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Loop.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform {

Value viewedBy(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<memref::SubViewOp, memref::CastOp, memref::ExpandShapeOp,
                       memref::CollapseShapeOp, memref::TransposeOp,
                       memref::ReinterpretCastOp, memref::ViewOp,
                       memref::ReshapeOp, tensor::ExtractSliceOp,
                       tensor::CastOp, tensor::ExpandShapeOp,
                       tensor::CollapseShapeOp>(op))
    return {};
  // Nothing can be loaded from an unranked buffer, so its view is the base.
  Value source = op->getOperand(0);
  return cast<ShapedType>(source.getType()).hasRank() ? source : Value();
}

uint64_t countViews(Value value) {
  uint64_t count = 0;
  while ((value = viewedBy(value)))
    ++count;
  return count;
}

/// The op that puts the result of a write to a slice back where it came from.
static tensor::InsertSliceOp findWriteBack(vector::TransferWriteOp write) {
  auto slice = write.getBase().getDefiningOp<tensor::ExtractSliceOp>();
  if (!slice || !write->hasOneUse())
    return {};
  auto insert = dyn_cast<tensor::InsertSliceOp>(*write->user_begin());
  bool isInPlace = insert && insert.getDest() == slice.getSource() &&
                   insert.isSameAs(slice, isEqualConstantIntOrValue);
  return isInPlace ? insert : nullptr;
}

Value accessedBy(Operation *op) {
  if (ElementAccess access = ElementAccess::of(op))
    return access.memref();
  if (auto write = dyn_cast<vector::TransferWriteOp>(op))
    return !op->getNumResults() || findWriteBack(write) ? write.getBase()
                                                        : Value();
  return isa<vector::TransferReadOp, vector::MaskedLoadOp,
             vector::MaskedStoreOp, tensor::ExtractOp>(op)
             ? op->getOperand(0)
             : Value();
}

namespace {

using Subscripts = SmallVector<IndexExpr>;

/// How the elements of a view lie in what it views.
class ViewMap {
public:
  /// Nothing if no subscripts of the source name the same elements.
  static std::optional<ViewMap> of(Value view);

  /// The subscripts in the source. It may emit ops for the source's sizes.
  Subscripts apply(OpBuilder &builder, ArrayRef<IndexExpr> subscripts) const;

  Value source;
  /// For each dimension of the view, the one of the source along which it runs
  /// in unit steps, if there is one.
  SmallVector<std::optional<unsigned>> along;
  /// The size of each dimension, or null where it ends as the source's does.
  SmallVector<OpFoldResult> sizes;

private:
  explicit ViewMap(Operation *op) : source(op->getOperand(0)), op(op) {}
  void addDim(std::optional<unsigned> dim, OpFoldResult size = {}) {
    along.push_back(dim);
    sizes.push_back(size);
  }
  unsigned sourceRank() const {
    return cast<ShapedType>(source.getType()).getRank();
  }
  void splitInto(OpBuilder &builder, IndexExpr linear, ArrayRef<int64_t> dims,
                 Subscripts &result) const;

  Operation *op;
  llvm::SmallBitVector dropped;
  SmallVector<ReassociationIndices> groups;
  /// The sizes of an expanded view.
  SmallVector<OpFoldResult> shape;
};

} // namespace

std::optional<ViewMap> ViewMap::of(Value view) {
  Operation *op = view.getDefiningOp();
  ViewMap map(op);
  unsigned rank = cast<ShapedType>(view.getType()).getRank();
  bool known =
      TypeSwitch<Operation *, bool>(op)
          .Case<memref::SubViewOp, tensor::ExtractSliceOp>([&](auto slice) {
            map.dropped = droppedDims(slice);
            for (auto [dim, size, stride] : llvm::enumerate(
                     slice.getMixedSizes(), slice.getMixedStrides()))
              if (!map.dropped[dim])
                map.addDim(isOneInteger(stride) ? std::optional<unsigned>(dim)
                                                : std::nullopt,
                           size);
            return true;
          })
          .Case<memref::CastOp, tensor::CastOp>([&](auto) {
            for (unsigned dim = 0; dim < rank; ++dim)
              map.addDim(dim);
            return true;
          })
          .Case([&](memref::TransposeOp transpose) {
            for (unsigned dim = 0; dim < rank; ++dim)
              map.addDim(transpose.getPermutation().getDimPosition(dim));
            return true;
          })
          .Case<memref::ExpandShapeOp, tensor::ExpandShapeOp>([&](auto expand) {
            Builder builder(op);
            map.groups = expand.getReassociationIndices();
            map.shape = getMixedValues(expand.getStaticOutputShape(),
                                       expand.getOutputShape(), builder);
            for (auto [dim, group] : llvm::enumerate(map.groups))
              for (int64_t part : group)
                map.addDim(part == group.back() ? std::optional<unsigned>(dim)
                                                : std::nullopt,
                           group.size() > 1 ? map.shape[part] : OpFoldResult());
            return true;
          })
          .Case<memref::CollapseShapeOp, tensor::CollapseShapeOp>(
              [&](auto collapse) {
                map.groups = collapse.getReassociationIndices();
                for (const ReassociationIndices &group : map.groups)
                  map.addDim(group.size() == 1
                                 ? std::optional<unsigned>(group[0])
                                 : std::nullopt);
                return true;
              })
          .Case<memref::ReinterpretCastOp, memref::ReshapeOp>([&](auto) {
            // Offsets count from the start of the whole allocation.
            while (isa<memref::ReinterpretCastOp>(op) && viewedBy(map.source) &&
                   !map.source.getDefiningOp<memref::ViewOp>())
              map.source = viewedBy(map.source);
            return cast<MemRefType>(map.source.getType())
                       .getLayout()
                       .isIdentity() &&
                   !map.source
                        .getDefiningOp<memref::ExtractStridedMetadataOp>();
          })
          .Default(false);
  map.along.resize(rank);
  map.sizes.resize(rank);
  return known ? std::optional(map) : std::nullopt;
}

static IndexExpr emitSize(OpBuilder &builder, Value shaped, int64_t dim) {
  auto type = cast<ShapedType>(shaped.getType());
  if (!type.isDynamicDim(dim))
    return type.getDimSize(dim);
  Location loc = shaped.getLoc();
  if (isa<MemRefType>(type))
    return memref::DimOp::create(builder, loc, shaped, dim).getResult();
  return tensor::DimOp::create(builder, loc, shaped, dim).getResult();
}

/// The access is in bounds, so no size is 0.
void ViewMap::splitInto(OpBuilder &builder, IndexExpr linear,
                        ArrayRef<int64_t> dims, Subscripts &result) const {
  for (int64_t dim : llvm::reverse(dims)) {
    if (dim == dims.front()) {
      result[dim] = linear;
      break;
    }
    IndexExpr size = emitSize(builder, source, dim);
    result[dim] = linear.mod(size);
    linear = linear.floorDiv(size);
  }
}

Subscripts ViewMap::apply(OpBuilder &builder,
                          ArrayRef<IndexExpr> subscripts) const {
  Subscripts result(sourceRank());
  auto allDims = llvm::to_vector(llvm::seq<int64_t>(sourceRank()));
  if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    IndexExpr linear = IndexExpr::of(cast.getMixedOffsets().front());
    for (auto [subscript, stride] :
         llvm::zip(subscripts, cast.getMixedStrides()))
      linear = linear + subscript * IndexExpr::of(stride);
    splitInto(builder, linear, allDims, result);
  } else if (isa<memref::ReshapeOp>(op)) {
    IndexExpr linear;
    for (auto [dim, subscript] : llvm::enumerate(subscripts))
      linear =
          dim ? linear * emitSize(builder, op->getResult(0), dim) + subscript
              : subscript;
    splitInto(builder, linear, allDims, result);
  } else if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op)) {
    const IndexExpr *next = subscripts.begin();
    for (auto [dim, offset, stride] :
         llvm::enumerate(slice.getMixedOffsets(), slice.getMixedStrides()))
      result[dim] = IndexExpr::of(offset) +
                    (dropped[dim] ? 0 : *next++ * IndexExpr::of(stride));
  } else if (isa<memref::ExpandShapeOp, tensor::ExpandShapeOp>(op)) {
    for (auto [linear, group] : llvm::zip(result, groups))
      for (int64_t part : group)
        linear = linear * IndexExpr::of(shape[part]) + subscripts[part];
  } else if (isa<memref::CollapseShapeOp, tensor::CollapseShapeOp>(op)) {
    for (auto [linear, group] : llvm::zip(subscripts, groups))
      splitInto(builder, linear, group, result);
  } else {
    for (auto [subscript, dim] : llvm::zip(subscripts, along))
      result[*dim] = subscript;
  }
  return result;
}

static RuleResult blockedAt(Operation *op, const Twine &why) {
  return RuleResult::blocked(Finding::error(op->getLoc(), why));
}

static constexpr const char *scatteredLanes =
    "the lanes of this vector are not neighbours in what the view views";

/// Whether the last `count` dimensions of the view are those of its source.
static bool keepsLastDims(const ViewMap &map, int64_t count) {
  auto type = cast<MemRefType>(map.source.getType());
  for (int64_t back = 1; back <= count; ++back)
    if (back > type.getRank() ||
        map.along.end()[-back] != type.getRank() - back)
      return false;
  return type.isLastDimUnitStride();
}

/// Sets the operands for the source and the subscripts, which follow it.
static void setPlace(RewriterBase &rewriter, Operation *op, Value view,
                     MutableOperandRange indices, const ViewMap &map) {
  OperandRange old = indices;
  SmallVector<Value> values;
  for (const IndexExpr &subscript :
       map.apply(rewriter, Subscripts(old.begin(), old.end())))
    values.push_back(
        emitIndex(rewriter, op->getLoc(), subscript, LoopDialect::Scf));
  rewriter.modifyOpInPlace(op, [&] {
    indices.assign(values);
    op->replaceUsesOfWith(view, map.source);
  });
}

/// Lanes past the end of a view may still be within its source, so a transfer
/// that relied on that end gets a mask.
template <typename Transfer>
static RuleResult foldIntoTransfer(RewriterBase &rewriter, Transfer transfer,
                                   const ViewMap &map) {
  AffineMap permutation = transfer.getPermutationMap();
  SmallVector<AffineExpr> results;
  std::map<unsigned, unsigned> laneDims;
  bool needsMask = false;
  for (auto [lane, expr] : llvm::enumerate(permutation.getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (dim && !map.along[dim.getPosition()])
      return blockedAt(transfer, scatteredLanes);
    results.push_back(
        dim ? rewriter.getAffineDimExpr(*map.along[dim.getPosition()]) : expr);
    if (!dim)
      continue;
    laneDims[dim.getPosition()] = lane;
    needsMask |= !transfer.isDimInBounds(lane) && map.sizes[dim.getPosition()];
  }
  bool keepsOrder = llvm::is_sorted(llvm::map_to_vector(
      laneDims, [&](auto entry) { return *map.along[entry.first]; }));
  bool isMasked = isa<vector::MaskOp>(transfer->getParentOp());
  if ((needsMask || transfer.getMask() || isMasked) &&
      (!keepsOrder || (needsMask && isMasked) ||
       isa<VectorType>(transfer.getShapedType().getElementType())))
    return blockedAt(transfer, "the mask of this transfer does not carry over");

  Location loc = transfer.getLoc();
  if (isMasked)
    rewriter.setInsertionPoint(transfer->getParentOp());
  if (needsMask) {
    SmallVector<Value> counts;
    for (auto [dim, lane] : laneDims) {
      IndexExpr size = map.sizes[dim]
                           ? IndexExpr::of(map.sizes[dim])
                           : emitSize(rewriter, map.source, *map.along[dim]);
      counts.push_back(emitIndex(
          rewriter, loc, size - transfer.getIndices()[dim], LoopDialect::Scf));
    }
    Value mask = vector::CreateMaskOp::create(
        rewriter, loc,
        vector::inferTransferOpMaskType(transfer.getVectorType(), permutation),
        counts);
    if (transfer.getMask())
      mask = arith::AndIOp::create(rewriter, loc, mask, transfer.getMask());
    transfer.getMaskMutable().assign(mask);
  }
  unsigned rank = cast<ShapedType>(map.source.getType()).getRank();
  transfer.setPermutationMap(
      AffineMap::get(rank, 0, results, rewriter.getContext()));
  setPlace(rewriter, transfer, transfer.getBase(), transfer.getIndicesMutable(),
           map);
  return RuleResult::applied();
}

static RuleResult foldIntoWrite(RewriterBase &rewriter,
                                vector::TransferWriteOp write,
                                const ViewMap &map) {
  tensor::InsertSliceOp writeBack =
      write->getNumResults() ? findWriteBack(write) : nullptr;
  RuleResult result = foldIntoTransfer(rewriter, write, map);
  if (result.changed && writeBack) {
    write->getResult(0).setType(map.source.getType());
    rewriter.replaceOp(writeBack, write->getResult(0));
  }
  return result;
}

RuleResult foldView(Operation *op, RewriterBase &rewriter) {
  Value view = accessedBy(op);
  std::optional<ViewMap> map = ViewMap::of(view);
  if (!map)
    return blockedAt(view.getDefiningOp(),
                     "no subscripts of its source name this view's elements");
  rewriter.setInsertionPoint(op);
  if (ElementAccess access = ElementAccess::of(op)) {
    if (access.isVector() &&
        !keepsLastDims(*map,
                       cast<VectorType>(access.value().getType()).getRank()))
      return blockedAt(op, scatteredLanes);
    access.redirect(rewriter, map->source,
                    map->apply(rewriter, access.subscripts()),
                    access.spelling());
    return RuleResult::applied();
  }
  RuleResult result =
      TypeSwitch<Operation *, RuleResult>(op)
          .Case([&](vector::TransferReadOp read) {
            return foldIntoTransfer(rewriter, read, *map);
          })
          .Case([&](vector::TransferWriteOp write) {
            return foldIntoWrite(rewriter, write, *map);
          })
          .Case<vector::MaskedLoadOp, vector::MaskedStoreOp>([&](auto masked) {
            if (!keepsLastDims(*map, masked.getVectorType().getRank()))
              return blockedAt(op, scatteredLanes);
            setPlace(rewriter, op, view, masked.getIndicesMutable(), *map);
            return RuleResult::applied();
          })
          .Case([&](tensor::ExtractOp extract) {
            setPlace(rewriter, op, view, extract.getIndicesMutable(), *map);
            return RuleResult::applied();
          });
  if (result.changed)
    eraseDeadProducers(rewriter, view);
  return result;
}

} // namespace nform
