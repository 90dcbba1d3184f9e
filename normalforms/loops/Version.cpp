#include "normalforms/loops/Version.h"

#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Legalize.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform {

/// 0 if the element may be padded, as then its size depends on the target.
static int64_t bytesPerElement(MemRefType type) {
  Type element = type.getElementType();
  int64_t count = 1;
  if (auto vector = dyn_cast<VectorType>(element)) {
    if (vector.isScalable() || vector.getElementTypeBitWidth() < 8)
      return 0;
    count = vector.getNumElements();
    element = vector.getElementType();
  } else if (auto complex = dyn_cast<ComplexType>(element)) {
    count = 2;
    element = complex.getElementType();
  }
  if (!element.isIntOrIndexOrFloat())
    return 0;
  int64_t bytes =
      count * (element.isIndex()
                   ? 8
                   : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8));
  return llvm::isPowerOf2_64(bytes) ? bytes : 0;
}

bool hasAddressRange(Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  return type && type.isStrided() && bytesPerElement(type);
}

/// The first address and the one past the last. For an empty memref they mean
/// nothing, and need not: it has no element to share.
static std::pair<Value, Value> emitAddressRange(OpBuilder &builder,
                                                Location loc, Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  auto layout = memref::ExtractStridedMetadataOp::create(builder, loc, memref);
  IndexExpr low = IndexExpr::of(layout.getConstifiedMixedOffset());
  IndexExpr high = low + 1;
  for (auto [size, stride] : llvm::zip(layout.getConstifiedMixedSizes(),
                                       layout.getConstifiedMixedStrides())) {
    IndexExpr reach = (IndexExpr::of(size) - 1) * IndexExpr::of(stride);
    if (type.getLayout().isIdentity() ||
        getConstantIntValue(stride).value_or(-1) >= 0) {
      high = high + reach;
      continue;
    }
    reach = emitIndex(builder, loc, reach, LoopDialect::Scf);
    low = low +
          emitBound(builder, loc, {reach, 0}, Side::Upper, LoopDialect::Scf);
    high = high +
           emitBound(builder, loc, {reach, 0}, Side::Lower, LoopDialect::Scf);
  }
  Value start =
      memref::ExtractAlignedPointerAsIndexOp::create(builder, loc, memref);
  auto address = [&](const IndexExpr &elements) {
    return emitIndex(builder, loc, elements * bytesPerElement(type) + start,
                     LoopDialect::Scf);
  };
  return {address(low), address(high)};
}

/// Two ranges overlap if each starts before the other ends: if both differences
/// have their sign bits set. Combining the bits gives analyses one opaque
/// condition, where comparisons would give them a case for each order.
static Value emitDisjointTest(OpBuilder &builder, Location loc,
                              ArrayRef<Value> memrefs) {
  auto gap = [&](auto a, auto b) -> Value {
    return arith::SubIOp::create(builder, loc, a.first, b.second);
  };
  SmallVector<std::pair<Value, Value>> ranges;
  Value signs;
  for (Value memref : memrefs) {
    auto range = emitAddressRange(builder, loc, memref);
    for (auto other : ranges) {
      Value above = gap(range, other);
      Value both =
          arith::AndIOp::create(builder, loc, above, gap(other, range));
      signs = signs ? arith::OrIOp::create(builder, loc, signs, both) : both;
    }
    ranges.push_back(range);
  }
  return emitCondition(builder, loc, IndexExpr(signs));
}

void versionOnOverlap(RewriterBase &rewriter, ArrayRef<Operation *> ops,
                      ArrayRef<Value> memrefs) {
  // What can stay outside does, and so remains a symbol for affine ops.
  Block *block = ops.front()->getBlock();
  SetVector<Operation *> moved;
  for (Operation *op : ops)
    if (!isSafeToSpeculate(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return moved.contains(operand.getDefiningOp());
        }))
      moved.insert(op);
  auto isOutside = [&](OpOperand &use) {
    return !moved.contains(block->findAncestorOpInBlock(*use.getOwner()));
  };
  SmallVector<Value> results;
  SmallVector<std::pair<OpOperand *, unsigned>> laterUses;
  for (Operation *op : moved)
    for (Value result : op->getResults()) {
      size_t before = laterUses.size();
      for (OpOperand &use :
           llvm::make_filter_range(result.getUses(), isOutside))
        laterUses.emplace_back(&use, results.size());
      if (laterUses.size() != before)
        results.push_back(result);
    }

  Location loc = moved.front()->getLoc();
  rewriter.setInsertionPointAfter(ops.back());
  auto branch =
      scf::IfOp::create(rewriter, loc, ValueRange(results).getTypes(),
                        emitDisjointTest(rewriter, loc, memrefs), true, true);
  for (auto [use, position] : laterUses)
    rewriter.modifyOpInPlace(use->getOwner(), [&, &at = *use, n = position] {
      at.set(branch.getResult(n));
    });

  rewriter.setInsertionPointToStart(branch.thenBlock());
  auto distinct = memref::DistinctObjectsOp::create(rewriter, loc, memrefs);
  IRMapping copies;
  copies.map(memrefs, distinct.getResults());
  for (Operation *op : moved)
    rewriter.clone(*op, copies);
  scf::YieldOp::create(
      rewriter, loc,
      llvm::map_to_vector(results, [&](Value v) { return copies.lookup(v); }));
  for (auto [original, copy] : llvm::zip(memrefs, distinct.getResults()))
    rewriter.replaceUsesWithIf(copy, original, [](OpOperand &use) {
      return isa<memref::DimOp>(use.getOwner());
    });

  rewriter.setInsertionPointToStart(branch.elseBlock());
  Operation *yield = scf::YieldOp::create(rewriter, loc, results);
  for (Operation *op : moved)
    rewriter.moveOpBefore(op, yield);
  legalizeAffine(rewriter, branch);
}

bool isOverlapTest(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch ||
      branch.thenBlock()->getOps<memref::DistinctObjectsOp>().empty())
    return false;
  SetVector<Operation *> slice;
  slice.insert(op);
  for (size_t next = 0; next < slice.size(); ++next)
    for (Value operand : slice[next]->getOperands())
      if (Operation *source = operand.getDefiningOp())
        slice.insert(source);
  return llvm::any_of(slice,
                      llvm::IsaPred<memref::ExtractAlignedPointerAsIndexOp>);
}

} // namespace nform
