#include "normalforms/fold/Validate.h"

#include "normalforms/Validation.h"
#include "normalforms/fold/Outlined.h"

#include "mlir/Transforms/RegionUtils.h"

namespace nform {
namespace {

/// How far above an op a folder is expected to look.
constexpr unsigned deepestExcerpt = 4;

/// How much context an excerpt takes.
struct Reach {
  /// Producers are taken to this depth, besides those on the way to a value
  /// that the fold hands out.
  unsigned depth;
  bool withConstants;
  /// If set, `depth` counts for this operand alone.
  std::optional<unsigned> operand;
};

class ExcerptBuilder {
public:
  ExcerptBuilder(const Fold &fold, Reach reach)
      : excerpt{fold}, reach(reach), scalarwise(isScalarwise(fold.op)) {
    for (OpFoldResult replacement : fold.replacements)
      if (auto value = dyn_cast<Value>(replacement))
        targets.push_back(value);
    if (fold.changed)
      llvm::append_range(targets, fold.changed.get()->getOperands());
  }

  std::optional<Excerpt> build() {
    Operation *root = excerpt.fold.op;
    for (OpOperand &operand : root->getOpOperands())
      visit(operand.get(), 1,
            !reach.operand || reach.operand == operand.getOperandNumber()
                ? reach.depth
                : 0);
    visitUsedValuesDefinedAbove(root->getRegions(), [&](OpOperand *use) {
      visit(use->get(), 1, 0);
      append(use->get());
    });
    for (Value operand : root->getOperands())
      append(operand);
    excerpt.ops.insert(root);
    for (Value target : targets)
      if (!excerpt.inputs.contains(target) &&
          !excerpt.ops.contains(target.getDefiningOp()))
        return std::nullopt;
    return std::move(excerpt);
  }

private:
  /// Whether `op` means the same wherever its operands are at hand.
  bool canTake(Operation *op) const {
    if (!op ||
        op->getNumRegions() >
            (isa<linalg::FillOp, linalg::TransposeOp, linalg::BroadcastOp>(op)
                 ? 1
                 : 0))
      return false;
    if (op->hasTrait<OpTrait::ConstantLike>())
      return reach.withConstants;
    if (scalarwise)
      return isScalarwise(op);
    // A new buffer would seem unwritten, which matters to all but its sizes.
    if (isa<memref::AllocOp, memref::AllocaOp>(op))
      return isa<memref::DimOp>(excerpt.fold.op);
    return isMemoryEffectFree(op) &&
           (op->getNumOperands() > 0 || isa<tensor::EmptyOp>(op));
  }

  bool leadsToTarget(Operation *op, unsigned level) const {
    return level <= deepestExcerpt && canTake(op) &&
           llvm::any_of(op->getOperands(), [&](Value operand) {
             return (llvm::is_contained(targets, operand) &&
                     !llvm::is_contained(excerpt.fold.op->getOperands(),
                                         operand)) ||
                    leadsToTarget(operand.getDefiningOp(), level + 1);
           });
  }

  void visit(Value value, unsigned level, unsigned depth) {
    Operation *op = value.getDefiningOp();
    if (!canTake(op) ||
        (level > depth && !op->hasTrait<OpTrait::ConstantLike>() &&
         !leadsToTarget(op, level)))
      return;
    taken.insert(op);
    for (Value operand : op->getOperands())
      visit(operand, level + 1, depth);
  }

  void append(Value value) {
    Operation *op = value.getDefiningOp();
    if (!taken.contains(op)) {
      excerpt.inputs.insert(value);
    } else if (!excerpt.ops.contains(op)) {
      for (Value operand : op->getOperands())
        append(operand);
      excerpt.ops.insert(op);
    }
  }

  llvm::SmallPtrSet<Operation *, 8> taken;
  Excerpt excerpt;
  Reach reach;
  bool scalarwise;
  SmallVector<Value> targets;
};

/// Bytes that two excerpts share only if they are the same but for names.
class ExcerptKey {
public:
  explicit ExcerptKey(const Excerpt &excerpt) {
    add(excerpt.inputs.size());
    for (Value input : excerpt.inputs)
      addValue(input);
    for (Operation *op : excerpt.ops)
      addOp(op);
    add(nullptr);
    for (OpFoldResult replacement : excerpt.fold.replacements) {
      if (auto value = dyn_cast<Value>(replacement))
        addValue(value);
      else
        add(cast<Attribute>(replacement).getAsOpaquePointer());
    }
    if (excerpt.fold.changed)
      addOp(excerpt.fold.changed.get());
  }

  SmallString<512> bytes;

private:
  template <typename T>
  void add(T word) {
    bytes += StringRef(reinterpret_cast<const char *>(&word), sizeof(T));
  }
  void addValue(Value value) {
    add(numbers.try_emplace(value, numbers.size()).first->second);
    add(value.getType().getAsOpaquePointer());
  }
  void addValues(ValueRange values) {
    add(values.size());
    for (Value value : values)
      addValue(value);
  }
  void addOp(Operation *op) {
    add(op->getName().getAsOpaquePointer());
    add(op->getPropertiesAsAttribute().getAsOpaquePointer());
    add(op->getRawDictionaryAttrs().getAsOpaquePointer());
    addValues(op->getOperands());
    addValues(op->getResults());
    for (Region &region : op->getRegions()) {
      add(region.getBlocks().size());
      for (Block &block : region) {
        addValues(block.getArguments());
        for (Operation &inner : block)
          addOp(&inner);
        add(nullptr);
      }
    }
  }

  llvm::SmallDenseMap<Value, size_t, 16> numbers;
};

bool canMaterialize(const Fold &fold) {
  if (llvm::all_of(fold.replacements, [&](OpFoldResult replacement) {
        return isa<Value>(replacement) ||
               (isa<arith::ArithDialect>(fold.op->getDialect()) &&
                isa<IntegerAttr, FloatAttr>(cast<Attribute>(replacement)));
      }))
    return true;
  Block scratch;
  OpBuilder builder(fold.op->getContext());
  builder.setInsertionPointToStart(&scratch);
  return !fold.materialize(builder).empty();
}

} // namespace

bool FoldValidator::proves(const Fold &fold) {
  if (dependsOnIndexWidth(fold.op, deepestExcerpt + 1))
    return false;
  if (fold.isInPlace() && !fold.changed)
    return isCommutative(ScalarOp::of(fold.op->getResult(0)));
  if (isScalarwise(fold.op)) {
    if (std::optional<bool> answer = proveConstantFold(fold))
      return *answer && canMaterialize(fold);
  } else if (isEvidentFold(fold)) {
    return canMaterialize(fold);
  } else if (fold.changed &&
             isa<affine::AffineForOp, affine::AffineIfOp>(fold.op)) {
    // The new bounds rest on the loops around, which no excerpt holds. To find
    // that out with the whole body can take as long as any proof.
    return false;
  }
  auto provesAt = [&](Reach reach) {
    std::optional<Excerpt> excerpt = ExcerptBuilder(fold, reach).build();
    return excerpt && provesExcerpt(*excerpt);
  };
  // The less an excerpt holds, the more folds share its proof.
  if (isScalarwise(fold.op)) {
    if (provesAt({0, false}))
      return true;
    for (unsigned operand = 0; operand < fold.op->getNumOperands(); ++operand)
      if (provesAt({1, false, operand}))
        return true;
  }
  return provesAt({0, true}) || provesAt({1, true}) || provesAt({2, true}) ||
         provesAt({deepestExcerpt, true});
}

bool FoldValidator::provesExcerpt(const Excerpt &excerpt) {
  ExcerptKey key(excerpt);
  if (auto known = answers.find(key.bytes); known != answers.end())
    return known->second;
  bool proved =
      isScalarwise(excerpt.fold.op)
          ? canMaterialize(excerpt.fold) && proveScalarFold(excerpt, budget)
          : provesOutlined(excerpt);
  if (!proved)
    stopIfExhausted(budget, excerpt.fold.op);
  return answers[key.bytes] = proved;
}

bool FoldValidator::provesOutlined(const Excerpt &excerpt) {
  const Fold &fold = excerpt.fold;
  Outlined after(excerpt.ops.getArrayRef(), excerpt.inputs.getArrayRef());
  Operation *copy = after.last();
  if (fold.isInPlace()) {
    fold.changeInPlace(copy);
  } else {
    OpBuilder builder(copy);
    SmallVector<Value> results = fold.materialize(builder);
    if (results.empty())
      return false;
    IRRewriter(builder).replaceOp(copy, results);
  }
  for (Operation &op : after.body())
    for (OpOperand &operand : op.getOpOperands())
      operand.set(after.copies.lookupOrDefault(operand.get()));
  return after.isProvedSameAsOriginal(budget);
}

} // namespace nform
