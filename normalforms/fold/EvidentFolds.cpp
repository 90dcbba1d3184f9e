#include "normalforms/fold/Place.h"
#include "normalforms/fold/Validate.h"
#include "normalforms/loops/Intervals.h"

namespace nform {
namespace {

/// The least or the greatest of some expressions, without those that a constant
/// keeps from ever deciding it.
Bound deciding(const Bound &all, Side side) {
  Bound kept;
  auto beats = [&](const IndexExpr &a, const IndexExpr &b) {
    std::optional<int64_t> gap = constantDistance(b, a);
    return gap && (side == Side::Upper ? *gap <= 0 : *gap >= 0);
  };
  for (const IndexExpr &given : all) {
    IndexExpr expr = given.expand(nullptr);
    if (llvm::any_of(
            kept, [&](const IndexExpr &other) { return beats(other, expr); }))
      continue;
    llvm::erase_if(kept,
                   [&](const IndexExpr &other) { return beats(expr, other); });
    kept.push_back(expr);
  }
  return kept;
}

bool isSameBound(const Bound &a, const Bound &b, Side side) {
  Bound left = deciding(a, side), right = deciding(b, side);
  return std::is_permutation(left.begin(), left.end(), right.begin(),
                             right.end());
}

bool keepsAffineValue(const Fold &fold) {
  auto boundOf = [](Operation *op) {
    return IndexExpr::of(op->getAttrOfType<AffineMapAttr>("map").getValue(),
                         op->getOperands());
  };
  if (!fold.changed && isa<Attribute>(fold.replacements[0]) &&
      !getConstantIntValue(fold.replacements[0]))
    return false;
  return isSameBound(boundOf(fold.op),
                     fold.changed ? boundOf(fold.changed.get())
                                  : Bound{IndexExpr::of(fold.replacements[0])},
                     isa<affine::AffineMaxOp>(fold.op) ? Side::Lower
                                                       : Side::Upper);
}

bool keepsAffineRange(affine::AffineForOp before, affine::AffineForOp after) {
  auto lower = [](affine::AffineForOp loop) {
    return IndexExpr::of(loop.getLowerBoundMap(), loop.getLowerBoundOperands());
  };
  auto upper = [](affine::AffineForOp loop) {
    return IndexExpr::of(loop.getUpperBoundMap(), loop.getUpperBoundOperands());
  };
  return before.getStep() == after.getStep() &&
         llvm::equal(before.getInits(), after.getInits()) &&
         isSameBound(lower(before), lower(after), Side::Lower) &&
         isSameBound(upper(before), upper(after), Side::Upper);
}

bool keepsAffineCondition(affine::AffineIfOp before, affine::AffineIfOp after) {
  IntegerSet was = before.getIntegerSet(), now = after.getIntegerSet();
  if (was.getEqFlags() != now.getEqFlags())
    return false;
  for (auto [a, b] : llvm::zip(was.getConstraints(), now.getConstraints()))
    if (IndexExpr::of(a, was.getNumDims(), before->getOperands())
            .expand(nullptr) !=
        IndexExpr::of(b, now.getNumDims(), after->getOperands())
            .expand(nullptr))
      return false;
  return true;
}

/// A cast changes neither the elements nor the sizes, so an op that only reads
/// or writes those cannot tell.
bool onlySkipsCasts(Operation *before, Operation *after) {
  if (before->getNumOperands() != after->getNumOperands() ||
      before->getAttrDictionary() != after->getAttrDictionary() ||
      llvm::any_of(before->getResultTypes(),
                   llvm::IsaPred<BaseMemRefType, TensorType>))
    return false;
  return llvm::all_of(
      llvm::zip(before->getOperands(), after->getOperands()), [](auto pair) {
        auto [was, now] = pair;
        Operation *cast = was.getDefiningOp();
        return was == now ||
               (isa_and_present<memref::CastOp, tensor::CastOp>(cast) &&
                cast->getOperand(0) == now);
      });
}

bool readsStaticSize(const Fold &fold) {
  auto type = dyn_cast<ShapedType>(fold.op->getOperand(0).getType());
  std::optional<int64_t> dim = getConstantIntValue(fold.op->getOperand(1));
  return type && type.hasRank() && dim && *dim >= 0 && *dim < type.getRank() &&
         !type.isDynamicDim(*dim) &&
         getConstantIntValue(fold.replacements[0]) == type.getDimSize(*dim);
}

bool splatsConstant(const Fold &fold) {
  Attribute source;
  auto result = dyn_cast_if_present<SplatElementsAttr>(
      dyn_cast<Attribute>(fold.replacements[0]));
  if (!result || !matchPattern(fold.op->getOperand(0), m_Constant(&source)))
    return false;
  if (auto splat = dyn_cast<SplatElementsAttr>(source))
    source = splat.getSplatValue<Attribute>();
  return result.getType() == fold.op->getResult(0).getType() &&
         result.getSplatValue<Attribute>() == source;
}

/// A read of what was just written there, or a write of what is there already.
bool forwardsPlace(const Fold &fold) {
  std::optional<Place> place = Place::of(fold.op);
  auto replacement = dyn_cast<Value>(fold.replacements[0]);
  if (!place || !replacement || !isa<TensorType>(place->base().getType()))
    return false;
  if (place->coversBase() &&
      replacement == (place->isWrite ? place->value() : place->base()))
    return true;
  std::optional<Place> other = Place::of(
      (place->isWrite ? place->value() : place->base()).getDefiningOp());
  if (!other || other->isWrite == place->isWrite || !other->isPlain() ||
      !place->isPlain() || !place->isSameAs(*other))
    return false;
  return place->isWrite
             ? replacement == place->base() && other->base() == place->base()
             : replacement == other->value();
}

/// Whether the transfer only gains `in_bounds` flags that constants bear out.
bool learnsStaticBounds(VectorTransferOpInterface before,
                        VectorTransferOpInterface after) {
  if (!llvm::equal(before->getOperands(), after->getOperands()) ||
      before.getPermutationMap() != after.getPermutationMap() ||
      before.getVectorType().isScalable())
    return false;
  for (auto [lane, expr] :
       llvm::enumerate(before.getPermutationMap().getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (!dim || before.isDimInBounds(lane) || !after.isDimInBounds(lane))
      continue;
    if (!fitsStatically(before.getShapedType().getDimSize(dim.getPosition()),
                        before.getIndices()[dim.getPosition()],
                        before.getVectorType().getDimSize(lane), 1))
      return false;
  }
  return llvm::all_of(
      llvm::zip(before.getInBoundsValues(), after.getInBoundsValues()),
      [](auto flags) { return !std::get<0>(flags) || std::get<1>(flags); });
}

} // namespace

bool isEvidentFold(const Fold &fold) {
  Operation *op = fold.op;
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return keepsAffineValue(fold);
  if (Operation *changed = fold.changed.get()) {
    if (auto loop = dyn_cast<affine::AffineForOp>(op))
      return keepsAffineRange(loop, cast<affine::AffineForOp>(changed));
    if (auto branch = dyn_cast<affine::AffineIfOp>(op))
      return keepsAffineCondition(branch, cast<affine::AffineIfOp>(changed));
    if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
      if (learnsStaticBounds(transfer,
                             cast<VectorTransferOpInterface>(changed)))
        return true;
    return onlySkipsCasts(op, changed);
  }
  if (forwardsPlace(fold))
    return true;
  if (isa<tensor::DimOp, memref::DimOp>(op))
    return readsStaticSize(fold);
  // With the same type on both sides, these have nothing to do.
  if (isa<tensor::CastOp, memref::CastOp, vector::BroadcastOp,
          vector::ShapeCastOp>(op) &&
      dyn_cast<Value>(fold.replacements[0]) == op->getOperand(0))
    return true;
  return isa<vector::BroadcastOp, vector::ShapeCastOp, vector::TransposeOp,
             tensor::SplatOp>(op) &&
         splatsConstant(fold);
}

} // namespace nform
