#include "normalforms/fold/Fold.h"
#include "normalforms/fold/Validate.h"
#include "rewrite/Backup.h"
#include "support/Slices.h"

#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace nform {
namespace {

/// The dialects whose ops have a meaning to prove a fold against. The folder of
/// `scf.if` moves regions, which could not be undone.
bool hasProvableFolder(Operation *op) {
  return isa_and_present<arith::ArithDialect, affine::AffineDialect,
                         memref::MemRefDialect, math::MathDialect,
                         index::IndexDialect, tensor::TensorDialect,
                         vector::VectorDialect, linalg::LinalgDialect,
                         bufferization::BufferizationDialect>(
             op->getDialect()) &&
         !op->hasTrait<OpTrait::ConstantLike>() && !isa<vector::MaskOp>(op) &&
         !isPinned(op);
}

/// Regrouping a sum gains nothing, and printing and parsing may undo it.
bool onlyRegroups(const Fold &fold) {
  return fold.changed && isa<affine::AffineDialect>(fold.op->getDialect()) &&
         llvm::equal(fold.op->getOperands(),
                     fold.changed.get()->getOperands()) &&
         affineNodesIn(fold.changed.get()) >= affineNodesIn(fold.op);
}

/// Other folders take each constant for a number, and crash on poison.
bool folderKnowsPoison(Operation *op) {
  return (op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1) ||
         isa<vector::ExtractOp, vector::BroadcastOp, vector::ShapeCastOp,
             vector::TransposeOp>(op);
}

std::optional<Fold> proposeFold(Operation *op) {
  SmallVector<Attribute, 4> constants(op->getNumOperands());
  for (auto [constant, operand] : llvm::zip(constants, op->getOperands()))
    matchPattern(operand, m_Constant(&constant));
  if (constants.size() == 2 && constants[0] && !constants[1] &&
      op->hasTrait<OpTrait::IsCommutative>() &&
      isCoveredScalarOp(op->getName()))
    return Fold{op};
  for (Attribute &constant : constants)
    if (isa_and_present<ub::PoisonAttr>(constant) && !folderKnowsPoison(op))
      constant = nullptr;

  if (auto size = dyn_cast<memref::DimOp>(op))
    if (auto slice = size.getSource().getDefiningOp<memref::SubViewOp>();
        slice && dropsSomeUnitDims(slice)) {
      int64_t dim = size.getConstantIndex().value_or(-1);
      MemRefType type = slice.getType();
      if (dim >= 0 && dim < type.getRank() && type.isDynamicDim(dim))
        return Fold{op, {dynamicSizeOf(slice, dim)}};
    }

  OpBackup snapshot(op);
  Fold fold{op};
  bool folded = succeeded(op->fold(constants, fold.replacements));
  // Some folders change the op and report failure, or the other way round.
  if (!snapshot.hasSameOperands() || !snapshot.hasSameAttributes()) {
    if (folded && fold.isInPlace())
      fold.changed = op->cloneWithoutRegions();
    snapshot.restore();
  }
  if (!folded || (fold.isInPlace() && !fold.changed) || onlyRegroups(fold))
    return std::nullopt;
  for (auto [result, replacement] :
       llvm::zip(op->getResults(), fold.replacements)) {
    // Some folders make a constant of a dynamic shape, which has no sizes.
    if (auto elements = dyn_cast_if_present<ElementsAttr>(
            dyn_cast_if_present<Attribute>(replacement));
        elements && !elements.getShapedType().hasStaticShape())
      return std::nullopt;
    auto value = dyn_cast_if_present<Value>(replacement);
    if (!replacement ||
        (value && (value.getType() != result.getType() ||
                   op->isAncestor(value.getParentRegion()->getParentOp()) ||
                   value.getDefiningOp() == op)))
      return std::nullopt;
  }
  return fold;
}

} // namespace

size_t affineNodesIn(Operation *op) {
  size_t nodes = 0;
  auto count = [&](ArrayRef<AffineExpr> exprs) {
    for (AffineExpr expr : exprs)
      expr.walk([&](AffineExpr) { ++nodes; });
  };
  op->getAttrDictionary().walk(
      [&](AffineMapAttr map) { count(map.getValue().getResults()); },
      [&](IntegerSetAttr set) { count(set.getValue().getConstraints()); });
  return nodes;
}

void Fold::changeInPlace(Operation *target) const {
  if (!changed) {
    target->setOperands({target->getOperand(1), target->getOperand(0)});
    return;
  }
  target->setOperands(changed.get()->getOperands());
  target->setDiscardableAttrs(changed.get()->getRawDictionaryAttrs());
  if (target->getPropertiesStorageSize())
    target->copyProperties(changed.get()->getPropertiesStorage());
}

SmallVector<Value> Fold::materialize(OpBuilder &builder) const {
  SmallVector<Value> values;
  for (auto [result, replacement] : llvm::zip(op->getResults(), replacements)) {
    if (auto value = dyn_cast<Value>(replacement)) {
      values.push_back(value);
      continue;
    }
    Operation *constant = op->getDialect()->materializeConstant(
        builder, cast<Attribute>(replacement), result.getType(), op->getLoc());
    if (!constant)
      return {};
    values.push_back(constant->getResult(0));
  }
  return values;
}

void Fold::apply(RewriterBase &rewriter) const {
  if (isInPlace()) {
    rewriter.modifyOpInPlace(op, [&] { changeInPlace(op); });
    return;
  }
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op, materialize(rewriter));
}

std::optional<Fold> findProvedFold(Operation *op, Workspace &workspace) {
  if (!hasProvableFolder(op))
    return std::nullopt;
  std::optional<Fold> fold = proposeFold(op);
  if (!fold || !workspace.get<FoldValidator>().proves(*fold))
    return std::nullopt;
  return fold;
}

bool isPinned(Operation *op) {
  Operation *parent = op->getParentOp();
  if (!parent)
    return true;
  return isa<vector::MaskOp>(parent) ||
         (isa_and_present<linalg::LinalgDialect>(parent->getDialect()) &&
          !isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(parent));
}

bool isDead(Operation *op) {
  // A schedule may share a file with its payload, and is not ours to change.
  return op->use_empty() && !isPinned(op) && wouldOpBeTriviallyDead(op) &&
         op->getName().getDialectNamespace() != "transform";
}

void eraseDeadProducers(RewriterBase &rewriter, ArrayRef<Value> values) {
  llvm::SmallSetVector<Operation *, 8> pending;
  auto consider = [&](ValueRange used) {
    for (Value value : used)
      if (Operation *producer = value.getDefiningOp())
        pending.insert(producer);
  };
  consider(values);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!isDead(op))
      continue;
    consider(op->getOperands());
    op->walk([&](Operation *inner) { pending.remove(inner); });
    rewriter.eraseOp(op);
  }
}

} // namespace nform
