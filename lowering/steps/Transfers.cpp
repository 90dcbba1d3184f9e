// Vector transfers to loads and stores of one row or one element.

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::steps {
namespace {

/// A block of memory seen as a vector whose dimensions are in memory's order.
class TransferWindow {
public:
  TransferWindow(BuilderAt &b, Value buffer, ValueRange start, Value mask)
      : b(b), buffer(buffer), start(start), mask(mask) {}

  /// Adds a dimension of the vector, which runs along `axis` of the buffer.
  void addDimension(unsigned axis, int64_t size, bool inBounds) {
    axes.push_back(axis);
    shape.push_back(size);
    limits.push_back(inBounds ? Value() : b.sizeOf(buffer, axis));
  }

  Value read(Value padding);
  void write(Value vector);

private:
  /// One row or element. `active` says if it is touched at all, and `lanes`
  /// which part of a row is; either is null if all is.
  struct Piece {
    ArrayRef<int64_t> position;
    SmallVector<Value> subscripts;
    Value active, lanes;
  };
  void forEachPiece(function_ref<void(const Piece &)> visit);
  bool hasDenseRows() const;
  Type elementType() const { return getElementTypeOrSelf(buffer); }

  BuilderAt &b;
  Value buffer;
  SmallVector<Value> start;
  Value mask;
  SmallVector<unsigned> axes;
  SmallVector<int64_t> shape;
  SmallVector<Value> limits;
};

} // namespace

bool TransferWindow::hasDenseRows() const {
  auto type = cast<MemRefType>(buffer.getType());
  return !axes.empty() && axes.back() == type.getRank() - 1 &&
         shape.back() > 1 && type.isLastDimUnitStride() &&
         isWholeBytes(elementType());
}

void TransferWindow::forEachPiece(function_ref<void(const Piece &)> visit) {
  // An unsigned comparison also puts a negative subscript out of bounds.
  auto isBelow = [&](Value subscript, Value limit) {
    return b.compare(arith::CmpIPredicate::ult, subscript, limit);
  };
  bool byRows = hasDenseRows();
  Value lanesInBounds;
  if (byRows && limits.back()) {
    auto type = VectorType::get(shape.back(), b.getIndexType());
    Value steps = arith::ConstantOp::create(
        b, b.getIndexVectorAttr(llvm::to_vector(llvm::seq(shape.back()))));
    Value first = vector::BroadcastOp::create(b, type, start.back());
    Value subscripts = arith::AddIOp::create(b, first, steps);
    lanesInBounds = isBelow(
        subscripts, vector::BroadcastOp::create(b, type, limits.back()));
  }
  forEachPosition(ArrayRef(shape).drop_back(byRows), [&](ArrayRef<int64_t> at) {
    Piece piece{at, start, Value(), lanesInBounds};
    for (auto [offset, axis, limit] : llvm::zip(at, axes, limits)) {
      Value &subscript = piece.subscripts[axis];
      if (offset)
        subscript = arith::AddIOp::create(b, subscript, b.index(offset));
      if (limit)
        piece.active = b.both(piece.active, isBelow(subscript, limit));
    }
    // The mask of a pure broadcast has one lane, for which no dimension stands.
    if (mask) {
      Value part = mask;
      if (shape.empty())
        part = vector::ExtractOp::create(
            b, mask,
            SmallVector<int64_t>(cast<VectorType>(mask.getType()).getRank()));
      else if (!at.empty())
        part = vector::ExtractOp::create(b, mask, at);
      Value &condition = byRows ? piece.lanes : piece.active;
      condition = b.both(condition, part);
    }
    visit(piece);
  });
}

Value TransferWindow::read(Value padding) {
  Value result = vector::BroadcastOp::create(
      b, VectorType::get(shape, elementType()), padding);
  if (hasDenseRows())
    padding = vector::BroadcastOp::create(
        b, VectorType::get(shape.back(), elementType()), padding);
  forEachPiece([&](const Piece &piece) {
    Value part = b.when(piece.active, padding, [&]() -> Value {
      auto row = dyn_cast<VectorType>(padding.getType());
      if (!row)
        return memref::LoadOp::create(b, buffer, piece.subscripts);
      if (!piece.lanes)
        return vector::LoadOp::create(b, row, buffer, piece.subscripts);
      return vector::MaskedLoadOp::create(b, row, buffer, piece.subscripts,
                                          piece.lanes, padding);
    });
    result = part.getType() == result.getType()
                 ? part
                 : vector::InsertOp::create(b, part, result, piece.position);
  });
  return result;
}

void TransferWindow::write(Value vector) {
  bool byRows = hasDenseRows();
  forEachPiece([&](const Piece &piece) {
    Value part = byRows && piece.position.empty()
                     ? vector
                     : vector::ExtractOp::create(b, vector, piece.position);
    b.when(piece.active, Value(), [&] {
      if (!byRows)
        memref::StoreOp::create(b, part, buffer, piece.subscripts);
      else if (!piece.lanes)
        vector::StoreOp::create(b, part, buffer, piece.subscripts);
      else
        vector::MaskedStoreOp::create(b, buffer, piece.subscripts, piece.lanes,
                                      part);
      return Value();
    });
  });
}

static Value transposed(BuilderAt &b, Value vector, ArrayRef<int64_t> order) {
  if (isIdentityPermutation(order))
    return vector;
  return vector::TransposeOp::create(b, vector, order);
}

static LogicalResult expandTransfer(VectorTransferOpInterface transfer) {
  VectorType type = transfer.getVectorType();
  if (getElementTypeOrSelf(transfer.getBase()) != type.getElementType())
    return transfer.emitError("cannot lower a transfer on a memref of vectors");
  BuilderAt b(transfer);
  TransferWindow window(b, transfer.getBase(), transfer.getIndices(),
                        transfer.getMask());

  // The vector's dimensions: the broadcast ones, then the rest in memory order.
  AffineMap map = transfer.getPermutationMap();
  auto order = llvm::to_vector_of<int64_t>(map.getBroadcastDims());
  for (unsigned axis : llvm::seq(map.getNumDims()))
    if (auto dimension = map.getResultPosition(b.getAffineDimExpr(axis))) {
      order.push_back(*dimension);
      window.addDimension(axis, type.getDimSize(*dimension),
                          transfer.isDimInBounds(*dimension));
    }

  auto read = dyn_cast<vector::TransferReadOp>(*transfer);
  if (!read) {
    window.write(transposed(b, transfer.getVector(), order));
    transfer->erase();
    return success();
  }
  Value result = window.read(read.getPadding());
  VectorType ordered = VectorType::get(applyPermutation(type.getShape(), order),
                                       type.getElementType());
  if (result.getType() != ordered)
    result = vector::BroadcastOp::create(b, ordered, result);
  replaceOp(transfer, transposed(b, result, invertPermutationVector(order)));
  return success();
}

/// Splits a load or store that LLVM has no instruction for.
template <typename Op>
static void expandWideAccess(Op op) {
  VectorType type = op.getVectorType();
  MemRefType buffer = op.getMemRefType();
  if ((type.getRank() <= 1 && isWholeBytes(type.getElementType())) ||
      buffer.getElementType() != type.getElementType() ||
      buffer.getRank() < type.getRank())
    return;
  BuilderAt b(op);
  TransferWindow window(b, op.getBase(), op.getIndices(), Value());
  for (auto [i, size] : llvm::enumerate(type.getShape()))
    window.addDimension(buffer.getRank() - type.getRank() + i, size, true);
  if constexpr (std::is_same_v<Op, vector::LoadOp>) {
    replaceOp(op, window.read(arith::ConstantOp::create(
                      b, b.getZeroAttr(type.getElementType()))));
  } else {
    window.write(op.getValueToStore());
    op.erase();
  }
}

static Value areAllSet(BuilderAt &b, Value mask) {
  auto type = cast<VectorType>(mask.getType());
  if (auto both = mask.getDefiningOp<arith::AndIOp>()) {
    Value first = areAllSet(b, both.getLhs());
    return b.both(first, areAllSet(b, both.getRhs()));
  }
  Value all;
  if (auto box = mask.getDefiningOp<vector::CreateMaskOp>()) {
    for (auto [bound, size] : llvm::zip(box.getOperands(), type.getShape()))
      all = b.both(all,
                   b.compare(arith::CmpIPredicate::sge, bound, b.index(size)));
    return all;
  }
  forEachPosition(type.getShape().drop_back(), [&](ArrayRef<int64_t> at) {
    all = b.both(all, vector::ExtractOp::create(b, mask, at));
  });
  return vector::ReductionOp::create(b, vector::CombiningKind::AND, all);
}

/// Most tiles are whole, and a masked store can take forty times as long as a
/// plain one. So a transfer of a tile gets a copy with no mask.
template <typename Op>
static void skipFullMask(Op transfer) {
  if (!transfer.getMask() || transfer.getMask().getType().getRank() < 2)
    return;
  BuilderAt b(transfer);
  Value isWhole = areAllSet(b, transfer.getMask());
  auto branch = scf::IfOp::create(b, transfer->getResultTypes(), isWhole,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (Block *block : {branch.thenBlock(), branch.elseBlock()}) {
    b.setInsertionPointToStart(block);
    auto copy = cast<Op>(b.clone(*transfer));
    if (block == branch.thenBlock())
      copy.getMaskMutable().clear();
    scf::YieldOp::create(b, copy->getResults());
  }
  replaceOp(transfer, branch.getResults());
}

void absorbTransferMasks(ModuleOp module) {
  for (vector::MaskOp masking : collect<vector::MaskOp>(module)) {
    auto absorb = [&](auto transfer) {
      BuilderAt b(masking);
      transfer.getMaskMutable().assign(
          b.both(transfer.getMask(), masking.getMask()));
      transfer->moveBefore(masking);
      replaceOp(masking, transfer->getResults());
    };
    if (Operation *inner = masking.getMaskableOp())
      TypeSwitch<Operation *>(inner)
          .Case<vector::TransferReadOp, vector::TransferWriteOp>(absorb);
  }
}

LogicalResult expandTransfers(ModuleOp module, const LoweringOptions &options) {
  absorbTransferMasks(module);
  if (!options.keepsStructure) {
    llvm::for_each(collect<vector::TransferReadOp>(module),
                   skipFullMask<vector::TransferReadOp>);
    llvm::for_each(collect<vector::TransferWriteOp>(module),
                   skipFullMask<vector::TransferWriteOp>);
  }
  llvm::for_each(collect<vector::LoadOp>(module),
                 expandWideAccess<vector::LoadOp>);
  llvm::for_each(collect<vector::StoreOp>(module),
                 expandWideAccess<vector::StoreOp>);
  for (auto transfer : collect<VectorTransferOpInterface>(module))
    if (failed(expandTransfer(transfer)))
      return failure();
  return success();
}

} // namespace nform::steps
