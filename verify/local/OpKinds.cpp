// Ops with semantics are listed here, and their declared effects are not asked:
// an effect that an op fails to declare is among the faults to be found.

#include "verify/local/OpKinds.h"

#include "verify/model/Layouts.h"
#include "verify/scalar/Primitive.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "verify/scalar/Runtime.h"

namespace nform::local {
using model::hasSemantics;

static bool isFrom(Operation *op, std::initializer_list<StringRef> dialects) {
  return llvm::is_contained(dialects, op->getName().getDialectNamespace());
}

bool isView(Operation *op) {
  return isa<memref::SubViewOp, memref::CastOp, memref::ExpandShapeOp,
             memref::CollapseShapeOp, memref::TransposeOp,
             memref::ReinterpretCastOp>(op);
}

Value baseOf(Value memref) {
  while (memref.getDefiningOp() && isView(memref.getDefiningOp()))
    memref = memref.getDefiningOp()->getOperand(0);
  return memref;
}

bool asksItsPlace(Operation *op) {
  return isa<linalg::IndexOp, gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BlockDimOp,
             gpu::GridDimOp, gpu::GlobalIdOp>(op);
}

static bool isLoad(Operation *op) {
  return isa<memref::LoadOp, affine::AffineLoadOp, affine::AffineVectorLoadOp,
             vector::LoadOp, vector::MaskedLoadOp, vector::TransferReadOp>(op);
}

/// The kind of `op` without the ops in it.
static OpKind ownKindOf(Operation *op) {
  if (model::choosesAnew(op))
    return OpKind::Effect;
  if (!hasSemantics(op)) {
    auto declared = dyn_cast<MemoryEffectOpInterface>(op);
    if (!declared)
      return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
                     op->getNumResults()
                 ? OpKind::Pure
                 : OpKind::Effect;
    SmallVector<MemoryEffects::EffectInstance> effects;
    declared.getEffects(effects);
    if (effects.empty())
      return OpKind::Pure;
    return llvm::all_of(effects,
                        [](auto &effect) {
                          return isa<MemoryEffects::Read>(effect.getEffect()) &&
                                 effect.getValue();
                        })
               ? OpKind::Read
               : OpKind::Effect;
  }
  if (isView(op) || isa<memref::DimOp, memref::GetGlobalOp>(op) ||
      asksItsPlace(op))
    return OpKind::Pure;
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>))
    return isLoad(op) ? OpKind::Read : OpKind::Effect;
  return (isFrom(op,
                 {"arith", "math", "index", "ub", "affine", "tensor", "vector",
                  "linalg", "scf", "llvm", "complex", "builtin"}) &&
          !isa<scf::WhileOp, vector::PrintOp>(op)) ||
                 isa<bufferization::AllocTensorOp>(op)
             ? OpKind::Pure
             : OpKind::Effect;
}

static OpKind deepKindOf(Operation *op) {
  OpKind kind = ownKindOf(op);
  for (Region &region : op->getRegions()) {
    if (!region.empty() && !region.hasOneBlock())
      return OpKind::Effect;
    for (Operation &inner : region.getOps())
      if (kind == OpKind::Effect)
        return kind;
      else if (!inner.hasTrait<OpTrait::ReturnLike>() || !hasSemantics(&inner))
        kind = std::max(kind, deepKindOf(&inner));
  }
  return kind;
}

OpKind kindOf(Operation *op) {
  // These two ops give the ops in them another meaning.
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa<vector::MaskOp, scf::InParallelOp>(op->getParentOp()))
    return OpKind::Effect;
  if (isScopedBuffer(
          isa<memref::DeallocOp>(op) ? op->getOperand(0).getDefiningOp() : op))
    return OpKind::Lifetime;
  return deepKindOf(op);
}

SmallVector<Operation *> accessorsOf(Value buffer) {
  SmallVector<Operation *> found;
  for (SmallVector<Value> open{buffer}; !open.empty();) {
    Value view = open.pop_back_val();
    for (Operation *user : view.getUsers())
      if (isView(user))
        open.push_back(user->getResult(0));
      else if (!isa<memref::DimOp>(user) &&
               (!isa<memref::DeallocOp>(user) || view != buffer))
        found.push_back(user);
  }
  return found;
}

bool isScopedBuffer(Operation *op) {
  if (!isa_and_present<memref::AllocOp, memref::AllocaOp>(op) ||
      !hasSemantics(op))
    return false;
  auto type = cast<MemRefType>(op->getResult(0).getType());
  if (type.getMemorySpace() || !type.getLayout().isIdentity() ||
      isa<BaseMemRefType>(type.getElementType()))
    return false;
  Operation *end = nullptr;
  for (Operation *user : op->getUsers())
    if (isa<memref::DeallocOp>(user) &&
        (std::exchange(end, user) || user->getBlock() != op->getBlock() ||
         isa<memref::AllocaOp>(op)))
      return false;
  return llvm::all_of(accessorsOf(op->getResult(0)), [&](Operation *user) {
    Operation *at = op->getBlock()->findAncestorOpInBlock(*user);
    return at && (!end || at->isBeforeInBlock(end)) && onlyAccesses(user);
  });
}

bool onlyAccesses(Operation *op) {
  bool stores = isa<memref::StoreOp, affine::AffineStoreOp>(op) &&
                !isa<BaseMemRefType>(op->getOperand(0).getType());
  return hasSemantics(op) &&
         (stores || callsRunnerUtility(op) || isLoad(op) ||
          isa<memref::CopyOp, affine::AffineVectorStoreOp, vector::StoreOp,
              vector::MaskedStoreOp, vector::TransferWriteOp, linalg::LinalgOp>(
              op));
}

static bool hasPositiveDivisors(AffineMap map) {
  bool positive = true;
  map.walkExprs([&](AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary || expr.getKind() == AffineExprKind::Add ||
        expr.getKind() == AffineExprKind::Mul)
      return;
    auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    positive &= divisor && divisor.getValue() > 0;
  });
  return positive;
}

bool isTotal(Operation *op) {
  if (!op->getNumResults() || !hasSemantics(op))
    return false;
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return hasPositiveDivisors(
        op->getAttrOfType<AffineMapAttr>("map").getValue());
  if (isa<memref::DimOp, tensor::DimOp>(op)) {
    auto type = cast<ShapedType>(op->getOperand(0).getType());
    int64_t axis = getConstantIntValue(op->getOperand(1)).value_or(-1);
    return type.hasRank() && axis >= 0 && axis < type.getRank();
  }
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<memref::GetGlobalOp>(op) ||
      asksItsPlace(op))
    return true;
  if (isa<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(op))
    return !op->getNumOperands();
  if (isa<TensorType, BaseMemRefType>(op->getResult(0).getType()) ||
      !isCoveredScalarOp(op->getName()))
    return false;
  std::optional<Primitive> scalar =
      Primitive::of(ScalarOp::of(op->getResult(0)));
  if (!scalar || !scalar->isDivision())
    return scalar && scalar->kind != Primitive::IPowI;
  APInt divisor;
  return matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) &&
         !divisor.isZero() && !divisor.isAllOnes();
}

bool isContext(Operation *op) {
  if (op->getNumRegions() || !op->getNumResults() || !hasSemantics(op))
    return false;
  if (op->hasTrait<OpTrait::ConstantLike>()) {
    // Weights are better left as inputs: layers then share their proof.
    constexpr int64_t largestTable = 64;
    auto table = op->getAttrOfType<ElementsAttr>("value");
    return !table || table.getNumElements() <= largestTable ||
           isa<SplatElementsAttr>(table);
  }
  if (isView(op) || isa<memref::GetGlobalOp, tensor::EmptyOp,
                        vector::CreateMaskOp, vector::ConstantMaskOp>(op))
    return true;
  if (isa<memref::DimOp, tensor::DimOp>(op))
    return cast<ShapedType>(op->getOperand(0).getType()).hasRank();
  auto isIndex = [](Type type) { return type.isIndex(); };
  return isFrom(op, {"arith", "index", "affine"}) && !isLoad(op) &&
         op->getResult(0).getType().isIntOrIndex() &&
         (llvm::any_of(op->getOperandTypes(), isIndex) ||
          isIndex(op->getResult(0).getType()));
}

bool hasChoice(Operation *op, bool withNaNs) {
  auto isFloat = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  return op
      ->walk([&](Operation *inner) {
        if (withNaNs && inner->getNumOperands() &&
            llvm::any_of(inner->getResultTypes(), isFloat) && !isLoad(inner))
          return WalkResult::interrupt();
        auto flagged = dyn_cast<arith::ArithFastMathInterface>(inner);
        arith::FastMathFlagsAttr flags =
            flagged ? flagged.getFastMathFlagsAttr() : nullptr;
        // Reductions name their op in an attribute, and some have no order.
        return (flags && flags.getValue() != arith::FastMathFlags::none) ||
                       isa<arith::MaxNumFOp, arith::MinNumFOp, scf::ReduceOp,
                           affine::AffineParallelOp, vector::ReductionOp,
                           vector::MultiDimReductionOp, vector::ContractionOp,
                           vector::OuterProductOp, vector::ScanOp>(inner)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

bool mayNotReturn(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isa<CallOpInterface>(inner) ||
                       (!hasSemantics(inner) &&
                        ownKindOf(inner) == OpKind::Effect)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

bool haveSameShape(Operation *a, Operation *b) {
  return a->getName() == b->getName() &&
         a->getRawDictionaryAttrs() == b->getRawDictionaryAttrs() &&
         a->getNumRegions() == b->getNumRegions() &&
         a->getNumSuccessors() == b->getNumSuccessors() &&
         llvm::equal(a->getResultTypes(), b->getResultTypes()) &&
         llvm::equal(a->getOperandTypes(), b->getOperandTypes()) &&
         a->getName().compareOpProperties(a->getPropertiesStorage(),
                                          b->getPropertiesStorage());
}

llvm::hash_code hashShape(Operation *op) {
  return llvm::hash_combine(op->getName(), op->hashProperties(),
                            op->getNumResults() ? op->getResult(0).getType()
                                                : Type());
}

void forEachInput(Operation *op, function_ref<void(Value)> visit) {
  llvm::for_each(op->getOperands(), visit);
  for (Region &region : op->getRegions())
    region.walk<WalkOrder::PreOrder>([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (!region.isAncestor(operand.getParentRegion()))
          visit(operand);
    });
}

SetVector<Operation *> forwardSlice(ArrayRef<Operation *> ops,
                                    function_ref<bool(Operation *)> isRoot) {
  SetVector<Operation *> slice;
  for (Operation *op : ops) {
    bool depends = isRoot(op);
    forEachInput(op, [&](Value input) {
      depends |= slice.contains(input.getDefiningOp());
    });
    if (depends)
      slice.insert(op);
  }
  return slice;
}

size_t countOps(Operation *root) {
  size_t count = 0;
  root->walk([&](Operation *) { ++count; });
  return count;
}

} // namespace nform::local
