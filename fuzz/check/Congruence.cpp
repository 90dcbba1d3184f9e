// Value numbering over two modules at once. Ops with effects or regions must
// match one for one and in order. Each other op of AFTER must be defined on all
// operands, or be one that BEFORE runs too whenever it does.
//
// The ops are listed here, and share no predicate with the passes and rules:
// an effect that an op fails to declare is among the faults to be found.

#include "fuzz/check/Congruence.h"

#include "verify/scalar/Primitive.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/ScopeExit.h"

namespace nform::fuzz {

static bool isFrom(Operation *op, std::initializer_list<StringRef> dialects) {
  return llvm::is_contained(dialects, op->getName().getDialectNamespace());
}

static bool takesBuffer(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>);
}

static bool isLoad(Operation *op) {
  return takesBuffer(op) && isa<memref::LoadOp, affine::AffineLoadOp,
                                vector::LoadOp, vector::TransferReadOp>(op);
}

/// Whether the results of `op` follow from its operands, and for a load from
/// memory, wherever it stands. Under `vector.mask`, say, they do not.
static bool isMovable(Operation *op) {
  if (op->getNumRegions() || !op->getNumResults() ||
      !isFrom(op->getParentOp(), {"func", "scf", "affine", "linalg", "tensor"}))
    return false;
  if (!takesBuffer(op))
    return isFrom(
        op, {"arith", "math", "index", "ub", "affine", "tensor", "vector"});
  return isLoad(op) || isa<memref::DimOp, memref::SubViewOp, memref::CastOp,
                           memref::ExpandShapeOp, memref::CollapseShapeOp,
                           memref::TransposeOp, memref::ReinterpretCastOp>(op);
}

/// Whether `op` ends, and leaves the memory that is there as it is.
static bool isInert(Operation *op) {
  if (isMovable(op) || isa<memref::AllocOp, memref::AllocaOp,
                           memref::GetGlobalOp, linalg::IndexOp>(op))
    return true;
  if (!isa<scf::ForOp, scf::IfOp, affine::AffineForOp, affine::AffineIfOp>(
          op) &&
      (!isa<linalg::LinalgOp, tensor::PadOp, tensor::GenerateOp>(op) ||
       takesBuffer(op)))
    return false;
  return llvm::all_of(op->getRegions(), [](Region &region) {
    return llvm::all_of(region.getOps(), [](Operation &inner) {
      return isa<scf::YieldOp, affine::AffineYieldOp, linalg::YieldOp,
                 tensor::YieldOp>(inner) ||
             isInert(&inner);
    });
  });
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

/// Whether a movable op is defined whatever its operands are.
static bool isTotal(Operation *op) {
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return hasPositiveDivisors(
        op->getAttrOfType<AffineMapAttr>("map").getValue());
  if (auto size = dyn_cast<memref::DimOp>(op)) {
    auto type = dyn_cast<MemRefType>(size.getSource().getType());
    int64_t axis = size.getConstantIndex().value_or(-1);
    return type && axis >= 0 && axis < type.getRank();
  }
  if (isa<arith::ConstantOp>(op))
    return true;
  if (isa<TensorType, BaseMemRefType>(op->getResult(0).getType()))
    return false;
  std::optional<Primitive> scalar =
      Primitive::of(ScalarOp::of(op->getResult(0)));
  if (!scalar || !scalar->isDivision())
    return scalar && scalar->kind != Primitive::IPowI;
  APInt divisor;
  return matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) &&
         !divisor.isZero() && !divisor.isAllOnes();
}

namespace {
class Numbering {
public:
  bool matches(Operation *before, Operation *after);

private:
  /// Equal for values that are equal where both are in scope.
  using Number = uintptr_t;
  using Description = std::vector<uintptr_t>;

  bool matches(Block &before, Block &after);
  /// All that the results depend on, but for regions and memory.
  Description describe(Operation *op);
  /// Numbers the results of a movable op, and returns the first one's number.
  Number number(Operation *op, Number memory);
  Number numberOf(Value value);
  void equate(ValueRange before, ValueRange after);

  Number unused = 0;
  DenseMap<Value, Number> numbers;
  std::map<Description, Number> described;
  /// The movable ops that BEFORE has run by the time that it gets here.
  std::vector<Number> computed;
};
} // namespace

Numbering::Number Numbering::numberOf(Value value) {
  auto [entry, isNew] = numbers.try_emplace(value, unused);
  unused += isNew;
  return entry->second;
}

void Numbering::equate(ValueRange before, ValueRange after) {
  for (auto [ours, theirs] : llvm::zip_equal(before, after))
    numbers[ours] = unused, numbers[theirs] = unused++;
}

Numbering::Description Numbering::describe(Operation *op) {
  Description words;
  for (Value operand : op->getOperands())
    words.push_back(numberOf(operand));
  if (words.size() == 2 && words[0] > words[1] && op->getNumResults() == 1 &&
      isCoveredScalarOp(op->getName()) &&
      // Which zero these pick may depend on the order.
      !isa<arith::MaxNumFOp, arith::MinNumFOp>(op) &&
      isCommutative(ScalarOp::of(op->getResult(0))))
    std::swap(words[0], words[1]);
  auto add = [&](auto entity) {
    words.push_back(reinterpret_cast<uintptr_t>(entity.getAsOpaquePointer()));
  };
  llvm::for_each(op->getResultTypes(), add);
  add(op->getName());
  add(op->getPropertiesAsAttribute());
  add(op->getRawDictionaryAttrs());
  words.push_back(op->getNumOperands());
  return words;
}

Numbering::Number Numbering::number(Operation *op, Number memory) {
  Description words = describe(op);
  words.push_back(isLoad(op) ? memory : 0);
  auto [entry, isNew] = described.try_emplace(std::move(words), unused);
  if (isNew)
    unused += op->getNumResults();
  for (OpResult result : op->getResults())
    numbers[result] = entry->second + result.getResultNumber();
  return entry->second;
}

bool Numbering::matches(Operation *before, Operation *after) {
  if (before->getName() != after->getName() ||
      before->getNumRegions() != after->getNumRegions() ||
      describe(before) != describe(after))
    return false;
  for (auto [ours, theirs] :
       llvm::zip(before->getRegions(), after->getRegions()))
    if ((!ours.empty() || !theirs.empty()) &&
        !(ours.hasOneBlock() && theirs.hasOneBlock() &&
          matches(ours.front(), theirs.front())))
      return false;
  equate(before->getResults(), after->getResults());
  return true;
}

bool Numbering::matches(Block &before, Block &after) {
  if (!llvm::equal(before.getArgumentTypes(), after.getArgumentTypes()))
    return false;
  equate(before.getArguments(), after.getArguments());
  llvm::scope_exit leave(
      [&, size = computed.size()] { computed.resize(size); });
  // An iteration of a loop may see what the last one wrote.
  Number memory = unused++;
  SmallVector<Number> needed;
  Block::iterator next = before.begin();
  for (Operation &op : after) {
    if (isMovable(&op)) {
      if (Number value = number(&op, memory); !isTotal(&op))
        needed.push_back(value);
      continue;
    }
    for (;; ++next) {
      if (next == before.end())
        return false;
      if (isMovable(&*next))
        computed.push_back(number(&*next, memory));
      else if (matches(&*next, &op))
        break;
      else if (isInert(&*next))
        equate(next->getResults(), next->getResults());
      else
        return false;
    }
    for (; !needed.empty(); needed.pop_back())
      if (!llvm::is_contained(computed, needed.back()))
        return false;
    if (!isInert(&*next++))
      memory = unused++;
  }
  return next == before.end() && needed.empty();
}

bool isCongruent(ModuleOp before, ModuleOp after) {
  // With `bufferization`, for one, a store can change a tensor.
  WalkResult search = before.walk([](Operation *op) {
    return isFrom(op, {"builtin", "func", "cf", "arith", "math", "index", "ub",
                       "affine", "scf", "memref", "tensor", "linalg", "vector"})
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return !search.wasInterrupted() && Numbering().matches(before, after);
}

} // namespace nform::fuzz
