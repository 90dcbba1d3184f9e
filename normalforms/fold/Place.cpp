#include "normalforms/fold/Place.h"

#include "normalforms/loops/Access.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace nform {
namespace {

template <typename Range>
SmallVector<IndexExpr> expandAll(const Range &values) {
  SmallVector<IndexExpr> exprs;
  for (OpFoldResult value : values)
    exprs.push_back(IndexExpr::of(value).expand(nullptr));
  return exprs;
}

Place elementAt(Operation *op, bool isWrite, SmallVector<IndexExpr> offsets) {
  SmallVector<IndexExpr> ones(offsets.size(), 1);
  return {op, isWrite, std::move(offsets), ones, ones};
}

std::optional<Place> transferPlace(VectorTransferOpInterface transfer) {
  VectorType type = transfer.getVectorType();
  if (type.isScalable() ||
      isa<VectorType>(transfer.getShapedType().getElementType()))
    return std::nullopt;
  auto masked = dyn_cast<vector::MaskOp>(transfer->getParentOp());
  if (masked && masked.hasPassthru())
    return std::nullopt;
  Place place = elementAt(
      masked ? masked.getOperation() : transfer.getOperation(),
      isa<vector::TransferWriteOp>(transfer), expandAll(transfer.getIndices()));
  for (auto [expr, size] :
       llvm::zip(transfer.getPermutationMap().getResults(), type.getShape()))
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      place.sizes[dim.getPosition()] = size;
  return place;
}

std::optional<Place> accessPlace(ElementAccess access) {
  SmallVector<IndexExpr> offsets = access.subscripts();
  for (IndexExpr &offset : offsets)
    offset = offset.expand(nullptr);
  Place place = elementAt(access.op(), access.isStore(), offsets);
  auto type = dyn_cast<VectorType>(access.value().getType());
  if (!type ||
      type == cast<MemRefType>(access.memref().getType()).getElementType())
    return place;
  if (type.isScalable() || static_cast<size_t>(type.getRank()) > offsets.size())
    return std::nullopt;
  llvm::copy(type.getShape(), place.sizes.end() - type.getRank());
  return place;
}

/// How the value's dimensions lie in the base, where the sizes leave it open.
AffineMap laneOrder(const Place &place) {
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(place.access()))
    if (!transfer.getPermutationMap().isMinorIdentity())
      return transfer.getPermutationMap();
  return {};
}

} // namespace

std::optional<Place> Place::of(Operation *op) {
  if (auto masked = dyn_cast_if_present<vector::MaskOp>(op))
    op = isa_and_present<VectorTransferOpInterface>(masked.getMaskableOp())
             ? masked.getMaskableOp()
             : nullptr;
  if (!op)
    return std::nullopt;
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
    return transferPlace(transfer);
  if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op)) {
    auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
    return Place{
        op, isa<tensor::InsertSliceOp>(op), expandAll(slice.getMixedOffsets()),
        expandAll(slice.getMixedSizes()), expandAll(slice.getMixedStrides())};
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return elementAt(op, false, expandAll(extract.getIndices()));
  if (auto insert = dyn_cast<tensor::InsertOp>(op))
    return elementAt(op, true, expandAll(insert.getIndices()));
  if (ElementAccess access = ElementAccess::of(op))
    return accessPlace(access);
  return std::nullopt;
}

Operation *Place::access() const {
  auto masked = dyn_cast<vector::MaskOp>(op);
  return masked ? masked.getMaskableOp() : op;
}

Value Place::mask() const {
  if (auto masked = dyn_cast<vector::MaskOp>(op))
    return masked.getMask();
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  return transfer ? transfer.getMask() : Value();
}

SmallVector<Value> Place::address() const {
  SmallVector<Value> operands(
      access()->getOperands().drop_front(isWrite ? 2 : 1));
  if (op != access())
    operands.push_back(mask());
  return operands;
}

bool Place::mayOverhang() const {
  auto transfer = dyn_cast<VectorTransferOpInterface>(access());
  return transfer && transfer.hasOutOfBoundsDim() && !fitsBase();
}

bool Place::isSameAs(const Place &other) const {
  if (value().getType() != other.value().getType() ||
      offsets != other.offsets || sizes != other.sizes ||
      strides != other.strides)
    return false;
  return laneOrder(*this) == laneOrder(other);
}

bool Place::isDisjointFrom(const Place &other) const {
  auto endsBefore = [](const Place &a, const Place &b, size_t dim) {
    std::optional<int64_t> gap =
        (b.offsets[dim] - a.offsets[dim] - a.sizes[dim]).asConstant();
    return gap && *gap >= 0 && a.strides[dim] == 1 && b.strides[dim] == 1;
  };
  return llvm::any_of(llvm::seq(offsets.size()), [&](size_t dim) {
    return endsBefore(*this, other, dim) || endsBefore(other, *this, dim);
  });
}

bool Place::coversBase() const {
  auto type = cast<ShapedType>(base().getType());
  return isa<OffsetSizeAndStrideOpInterface>(op) && value().getType() == type &&
         type.hasStaticShape() &&
         llvm::all_of(offsets,
                      [](const IndexExpr &offset) { return offset == 0; }) &&
         llvm::all_of(strides,
                      [](const IndexExpr &stride) { return stride == 1; });
}

bool Place::fitsBase() const {
  auto type = cast<ShapedType>(base().getType());
  return llvm::all_of(llvm::seq(offsets.size()), [&](size_t dim) {
    return fitsStatically(type.getDimSize(dim), offsets[dim], sizes[dim],
                          strides[dim]);
  });
}

bool fitsStatically(int64_t extent, const IndexExpr &offset,
                    const IndexExpr &size, const IndexExpr &stride) {
  std::optional<int64_t> first = offset.asConstant(), count = size.asConstant(),
                         step = stride.asConstant();
  if (ShapedType::isDynamic(extent) || !first || !count || !step ||
      *first < 0 || *count < 1 || *step < 1)
    return false;
  std::optional<int64_t> last = llvm::checkedMulAdd(*count - 1, *step, *first);
  return last && *last < extent;
}

} // namespace nform
