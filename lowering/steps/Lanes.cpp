// Masked, indexed and packed accesses that LLVM has no instruction for.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"
#include "normalforms/loops/IndexExpr.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::steps {

template <typename Op>
constexpr bool isIndexedAccess = std::is_same_v<Op, vector::GatherOp> ||
                                 std::is_same_v<Op, vector::ScatterOp>;
template <typename Op>
constexpr bool isPackedAccess = std::is_same_v<Op, vector::ExpandLoadOp> ||
                                std::is_same_v<Op, vector::CompressStoreOp>;

/// Upstream takes every buffer for dense, or else leaves the op.
/// Workaround(masked-access-strides)
template <typename Op>
static bool hasInstruction(Op op, MemRefType buffer) {
  VectorType lanes = op.getMaskVectorType();
  return buffer.isLastDimUnitStride() &&
         (lanes.getRank() == 1 || std::is_same_v<Op, vector::GatherOp>) &&
         (isIndexedAccess<Op> || isWholeBytes(buffer.getElementType()));
}

/// MLIR's vectorizer lets the last subscript of a gather run on into other
/// rows.
static void carryIntoRows(BuilderAt &b, Value buffer,
                          MutableArrayRef<Value> subscripts) {
  for (size_t axis = subscripts.size() - 1; axis > 0; --axis) {
    Value size = b.sizeOf(buffer, axis);
    Value rows = arith::FloorDivSIOp::create(b, subscripts[axis], size);
    subscripts[axis] = arith::SubIOp::create(
        b, subscripts[axis], arith::MulIOp::create(b, rows, size));
    subscripts[axis - 1] = arith::AddIOp::create(b, subscripts[axis - 1], rows);
  }
}

/// The element of one lane, for which `start` is that of the first.
template <typename Op>
static SmallVector<Value> elementOfLane(BuilderAt &b, Op op,
                                        SmallVector<Value> start,
                                        ArrayRef<int64_t> lane) {
  if constexpr (isIndexedAccess<Op>) {
    Value offset = emitCast(b, b.getLoc(),
                            vector::ExtractOp::create(b, op.getIndices(), lane),
                            b.getIndexType());
    start.back() = arith::AddIOp::create(b, start.back(), offset);
    carryIntoRows(b, op.getBase(), start);
  } else if (!isPackedAccess<Op>) {
    for (auto [subscript, offset] :
         llvm::zip(llvm::reverse(start), llvm::reverse(lane)))
      subscript = arith::AddIOp::create(b, subscript, b.index(offset));
  }
  return start;
}

template <typename Op>
static void expandAccess(Op op) {
  constexpr bool reads = Op::template hasTrait<OpTrait::OneResult>();
  auto buffer = dyn_cast<MemRefType>(op.getBase().getType());
  VectorType lanes = op.getMaskVectorType();
  bool spansRows = !isIndexedAccess<Op> && !isPackedAccess<Op>;
  if (!buffer || buffer.getRank() < (spansRows ? lanes.getRank() : 1) ||
      lanes.isScalable() || hasInstruction(op, buffer))
    return;
  BuilderAt b(op);
  SmallVector<Value> start;
  if constexpr (isIndexedAccess<Op>)
    start = op.getOffsets();
  else
    start = op.getIndices();
  Value whole;
  if constexpr (reads)
    whole = op.getPassThru();
  else
    whole = op.getValueToStore();
  forEachPosition(lanes.getShape(), [&](ArrayRef<int64_t> lane) {
    Value isOn = vector::ExtractOp::create(b, op.getMask(), lane);
    Value value = vector::ExtractOp::create(b, whole, lane);
    value = b.when(isOn, reads ? value : Value(), [&]() -> Value {
      SmallVector<Value> element = elementOfLane(b, op, start, lane);
      if (reads)
        return memref::LoadOp::create(b, op.getBase(), element);
      memref::StoreOp::create(b, value, op.getBase(), element);
      return {};
    });
    if (reads)
      whole = vector::InsertOp::create(b, value, whole, lane);
    if (isPackedAccess<Op>)
      start.back() = arith::AddIOp::create(
          b, start.back(),
          arith::IndexCastUIOp::create(b, b.getIndexType(), isOn));
  });
  replaceOp(op, reads ? ValueRange(whole) : ValueRange());
}

LogicalResult expandLanes(ModuleOp module, const LoweringOptions &) {
  module.walk([](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<vector::GatherOp, vector::ScatterOp, vector::MaskedLoadOp,
              vector::MaskedStoreOp, vector::ExpandLoadOp,
              vector::CompressStoreOp>([](auto known) { expandAccess(known); });
  });
  return success();
}

} // namespace nform::steps
