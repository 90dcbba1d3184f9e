#include "support/Slices.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

llvm::SmallBitVector droppedDims(memref::SubViewOp slice) {
  ArrayRef<int64_t> sizes = slice.getStaticSizes();
  MemRefType result = slice.getType();
  llvm::SmallBitVector dropped(sizes.size());
  if (std::ssize(sizes) == result.getRank())
    return dropped;
  SmallVector<int64_t> strides =
      memref::SubViewOp::inferResultType(slice.getSourceType(),
                                         slice.getStaticOffsets(), sizes,
                                         slice.getStaticStrides())
          .getStridesAndOffset()
          .first;
  SmallVector<int64_t> kept = result.getStridesAndOffset().first;

  // Any choice that leaves the shape names the same elements. The strides only
  // say which of some neighbouring unit dimensions is meant.
  for (bool byStride : {true, false}) {
    int64_t next = result.getRank();
    for (size_t dim = sizes.size(); dim-- > 0;) {
      bool isKept =
          next > 0 && sizes[dim] == result.getDimSize(next - 1) &&
          (sizes[dim] != 1 || !byStride || strides[dim] == kept[next - 1]);
      dropped[dim] = !isKept;
      next -= isKept;
    }
    if (next == 0)
      break;
  }
  return dropped;
}

bool dropsSomeUnitDims(memref::SubViewOp slice) {
  int64_t dropped = slice.getSourceType().getRank() - slice.getType().getRank();
  return dropped > 0 && dropped < llvm::count(slice.getStaticSizes(), 1);
}

Value dynamicSizeOf(memref::SubViewOp slice, int64_t dim) {
  return slice.getSizes()[slice.getType().getDynamicDimIndex(dim)];
}

OpFoldResult mixedSizeOf(OpBuilder &builder, Location loc, Value shaped,
                         int64_t dim) {
  auto type = cast<ShapedType>(shaped.getType());
  if (!type.isDynamicDim(dim))
    return builder.getIndexAttr(type.getDimSize(dim));
  if (isa<TensorType>(type))
    return builder.createOrFold<tensor::DimOp>(loc, shaped, dim);
  if (auto slice = shaped.getDefiningOp<memref::SubViewOp>())
    return dynamicSizeOf(slice, dim);
  if (auto cast = shaped.getDefiningOp<memref::CastOp>();
      cast && isa<MemRefType>(cast.getSource().getType()))
    return getValueOrCreateConstantIndexOp(
        builder, loc, mixedSizeOf(builder, loc, cast.getSource(), dim));
  return builder.createOrFold<memref::DimOp>(loc, shaped, dim);
}

SmallVector<OpFoldResult> mixedSizesOf(OpBuilder &builder, Location loc,
                                       Value shaped) {
  return llvm::map_to_vector(
      llvm::seq(cast<ShapedType>(shaped.getType()).getRank()),
      [&](int64_t dim) { return mixedSizeOf(builder, loc, shaped, dim); });
}

HiddenSubviews::HiddenSubviews(RewriterBase &rewriter, Operation *op)
    : rewriter(rewriter) {
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value view = operand.get();
    while (auto cast = view.getDefiningOp<memref::CastOp>())
      view = cast.getSource();
    auto slice = view.getDefiningOp<memref::SubViewOp>();
    if (!slice || !dropsSomeUnitDims(slice))
      continue;
    covers.push_back(UnrealizedConversionCastOp::create(
        builder, op->getLoc(), operand.get().getType(), operand.get()));
    operand.set(covers.back()->getResult(0));
  }
}

HiddenSubviews::~HiddenSubviews() {
  OpBuilder::InsertionGuard guard(rewriter);
  for (Operation *cover : covers) {
    Value view = cover->getOperand(0);
    // A size that is left would crash whatever folds it later.
    for (Operation *user : llvm::to_vector(cover->getUsers())) {
      auto size = dyn_cast<memref::DimOp>(user);
      std::optional<int64_t> dim =
          size ? size.getConstantIndex() : std::nullopt;
      if (!dim)
        continue;
      Location loc = size.getLoc();
      rewriter.setInsertionPoint(size);
      rewriter.replaceOp(
          size, getValueOrCreateConstantIndexOp(
                    rewriter, loc, mixedSizeOf(rewriter, loc, view, *dim)));
    }
    rewriter.replaceOp(cover, view);
  }
}

} // namespace nform
