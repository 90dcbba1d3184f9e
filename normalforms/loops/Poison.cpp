#include "normalforms/loops/Poison.h"

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Buffers.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Intervals.h"
#include "support/Alias.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace nform {

bool plainlyRuns(Operation *op, Loop loop) {
  while (op != loop.op()) {
    op = op->getParentOp();
    Loop around = Loop::of(op);
    if (!around || !around.hasSignedRange())
      return false;
    for (unsigned dim = 0; dim < around.rank(); ++dim) {
      LoopRange range = around.range(dim);
      for (const IndexExpr &lower : range.lower)
        for (const IndexExpr &upper : range.upper)
          if (constantDistance(lower, upper).value_or(0) < 1)
            return false;
    }
  }
  return true;
}

static bool hasPoisonFlag(Operation *op) {
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return (flags && (flags.hasNoSignedWrap() || flags.hasNoUnsignedWrap())) ||
         op->getInherentAttr("isExact").value_or(nullptr);
}

static bool mayShiftTooFar(Operation *op) {
  APInt amount;
  return op->getName().stripDialect().starts_with("sh") &&
         !(matchPattern(op->getOperand(1), m_ConstantInt(&amount)) &&
           amount.ult(amount.getBitWidth()));
}

/// Whether `op` gives no poison unless an operand is poison, or by a flag.
static bool onlyPassesPoison(Operation *op) {
  return llvm::is_contained({"affine", "arith", "index"},
                            op->getName().getDialectNamespace()) &&
         !op->getNumRegions() && isMemoryEffectFree(op) &&
         !mayShiftTooFar(op) &&
         !op->getName().getStringRef().ends_with("linearize_index") &&
         llvm::all_of(op->getOperandTypes(),
                      [](Type type) { return type.isIntOrIndex(); });
}

static bool isCounter(Value value) {
  auto loop =
      dyn_cast<LoopLikeOpInterface>(value.getParentBlock()->getParentOp());
  auto counters = loop ? loop.getLoopInductionVars() : std::nullopt;
  return counters && llvm::is_contained(*counters, value);
}

/// Walks back through what `values` are made of. `explain` may settle a value
/// that arithmetic does not, by adding those that it comes from.
static bool
reachesPoison(ValueRange values,
              function_ref<bool(Value, SetVector<Value> &)> explain) {
  SetVector<Value> pending(llvm::from_range, values);
  for (size_t next = 0; next < pending.size(); ++next) {
    Value value = pending[next];
    Operation *op = value.getDefiningOp();
    if (op ? isa<ShapedDimOpInterface>(op)
           : isFunctionArgument(value) || isCounter(value))
      continue;
    if (explain(value, pending))
      continue;
    if (!op || !onlyPassesPoison(op) || hasPoisonFlag(op))
      return true;
    pending.insert_range(op->getOperands());
  }
  return false;
}

bool mayBePoison(ValueRange values) {
  return reachesPoison(values, [](Value, SetVector<Value> &) { return false; });
}

/// Whether poison in `value` would have steered a loop by the time of `at`, or
/// steers `at` itself.
static bool hasSteered(Value value, Operation *at, unsigned depth = 3) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    Operation *around = user->getBlock()->findAncestorOpInBlock(*at);
    if (!around || around->isBeforeInBlock(user))
      return false;
    if (Loop loop = Loop::of(user))
      return llvm::is_contained(loop.rangeOperands(), value);
    return depth && onlyPassesPoison(user) && !isa<arith::SelectOp>(user) &&
           hasSteered(user->getResult(0), at, depth - 1);
  });
}

static bool isOnlyRead(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return isOnlyRead(user->getResult(0));
    return isa<MemoryEffectOpInterface>(user) &&
           !hasEffect<MemoryEffects::Write>(user, buffer) &&
           !user->hasTrait<OpTrait::IsTerminator>() &&
           llvm::none_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
  });
}

/// Whether a tensor or buffer holds only what the caller gave.
static bool isInput(Value shaped) {
  shaped = baseOfViews(shaped);
  return (isFunctionArgument(shaped) ||
          shaped.getDefiningOp<memref::GetGlobalOp>()) &&
         (isa<TensorType>(shaped.getType()) || isOnlyRead(shaped));
}

/// Adds all that flows into or through a loop or a branch.
static bool addFlows(Operation *op, SetVector<Value> &pending) {
  Loop loop = Loop::of(op);
  if (loop ? loop.isParallel() : !isBranch(op))
    return false;
  auto add = [&](ValueRange values) {
    pending.insert_range(llvm::make_filter_range(
        values, [](Value value) { return value.getType().isIntOrIndex(); }));
  };
  if (loop)
    add(loop.inits());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      add(block.getTerminator()->getOperands());
  return true;
}

/// Whether poison reaches `values` other than by the flags of `flagged`, which
/// it fills.
static bool reachesPoisonBound(ValueRange values, Operation *at,
                               SmallVectorImpl<Operation *> &flagged) {
  return reachesPoison(values, [&](Value value, SetVector<Value> &pending) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions())
      return hasSteered(value, at) ||
             addFlows(op ? op : value.getParentBlock()->getParentOp(), pending);
    if (onlyPassesPoison(op)) {
      if (hasPoisonFlag(op) && !hasSteered(value, at))
        flagged.push_back(op);
      pending.insert_range(op->getOperands());
      return true;
    }
    if (hasSteered(value, at))
      return true;
    if (auto extract = dyn_cast<tensor::ExtractOp>(op))
      return isInput(extract.getTensor());
    ElementAccess load = ElementAccess::of(op);
    if (!load || !isCell(load.memref()))
      return load && isInput(load.memref());
    Operation *store = findOnlyStoreSeenBy(op);
    if (store)
      pending.insert(ElementAccess::of(store).value());
    return store != nullptr;
  });
}

bool mayBePoisonBound(ValueRange values, Operation *at) {
  SmallVector<Operation *> flagged;
  return reachesPoisonBound(values, at, flagged);
}

bool mayBePoisonBound(const IndexExpr &bound, Operation *at) {
  return bound.anyLeaf(
      [&](Value leaf) { return mayBePoisonBound(ValueRange(leaf), at); });
}

void dropPoisonFlags(RewriterBase &rewriter, ValueRange values, Operation *at) {
  SmallVector<Operation *> flagged;
  (void)reachesPoisonBound(values, at, flagged);
  for (Operation *op : flagged)
    rewriter.modifyOpInPlace(op, [&] {
      if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
        op->setAttr(flags.getIntegerOverflowAttrName(),
                    arith::IntegerOverflowFlagsAttr::get(
                        op->getContext(), arith::IntegerOverflowFlags::none));
      else
        op->setInherentAttr(rewriter.getStringAttr("isExact"), nullptr);
    });
}

template <typename Expression>
static SmallVector<Value> leavesOf(const Expression &expr) {
  SmallVector<Value> leaves;
  expr.anyLeaf([&](Value leaf) {
    leaves.push_back(leaf);
    return false;
  });
  return leaves;
}

void dropPoisonFlags(RewriterBase &rewriter, const IndexExpr &bound,
                     Operation *at) {
  dropPoisonFlags(rewriter, leavesOf(bound), at);
}

void dropPoisonFlags(RewriterBase &rewriter, const LoopRange &range, Loop inner,
                     Loop outer) {
  if (!plainlyRuns(inner.op(), outer))
    dropPoisonFlags(rewriter, leavesOf(range), outer.op());
}

bool mayHavePoisonRange(Loop inner, Loop outer) {
  return !plainlyRuns(inner.op(), outer) &&
         mayBePoisonBound(inner.rangeOperands(), outer.op());
}

} // namespace nform
