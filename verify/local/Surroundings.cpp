// What a fragment carries of the code around it.

#include "verify/local/Surroundings.h"

#include "verify/model/Layouts.h"
#include "verify/scalar/Primitive.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace nform::local {

SmallVector<Value> conditionsOf(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !loop.getUnsignedCmp())
    return {loop.getInductionVar(), loop.getLowerBound(), loop.getUpperBound()};
  if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    SmallVector<Value> values{loop.getInductionVar()};
    llvm::append_range(values, loop.getControlOperands());
    return values;
  }
  if (auto loop = dyn_cast<scf::ForallOp>(op)) {
    SmallVector<Value> values = loop.getInductionVars();
    llvm::append_range(values, loop.getDynamicLowerBound());
    llvm::append_range(values, loop.getDynamicUpperBound());
    return values;
  }
  if (auto branch = dyn_cast<scf::IfOp>(op);
      branch && branch.getCondition().getDefiningOp<arith::CmpIOp>() &&
      isContext(branch.getCondition().getDefiningOp()))
    return {branch.getCondition()};
  return {};
}

void stateConditions(OpBuilder &builder, Operation *op, const Frame &frame,
                     IRMapping &copies, model::Cut &cut) {
  using Predicate = arith::CmpIPredicate;
  Location loc = op->getLoc();
  bool isLoop = !isa<scf::IfOp>(op);
  auto state = [&](Predicate predicate, Value x, Value y) {
    Value holds = arith::CmpIOp::create(builder, loc, predicate, x, y);
    cut.facts[cf::AssertOp::create(
        builder, loc, holds, isLoop ? "a bound" : "a condition")] = isLoop;
  };
  auto copied = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return copies.lookup(value); });
  };
  SmallVector<Value> values = copied(conditionsOf(op));
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    state(Predicate::eq, values[0],
          arith::ConstantIntOp::create(builder, loc,
                                       frame.isInside(branch.thenBlock()), 1));
  } else if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    auto bound = [&](Predicate predicate, AffineMap map, ValueRange operands) {
      for (unsigned i = 0; i < map.getNumResults(); ++i)
        state(predicate, values[0],
              affine::AffineApplyOp::create(builder, loc, map.getSubMap(i),
                                            ValueRange(copied(operands))));
    };
    bound(Predicate::sge, loop.getLowerBoundMap(),
          loop.getLowerBoundOperands());
    bound(Predicate::slt, loop.getUpperBoundMap(),
          loop.getUpperBoundOperands());
  } else if (auto loop = dyn_cast<scf::ForallOp>(op)) {
    auto bound = [&](OpFoldResult limit) -> Value {
      if (auto value = dyn_cast<Value>(limit))
        return copies.lookup(value);
      return arith::ConstantIndexOp::create(builder, loc,
                                            *getConstantIntValue(limit));
    };
    for (auto [i, lower, upper] : llvm::zip(values, loop.getMixedLowerBound(),
                                            loop.getMixedUpperBound())) {
      state(Predicate::sge, i, bound(lower));
      state(Predicate::slt, i, bound(upper));
    }
  } else {
    state(Predicate::sge, values[0], values[1]);
    state(Predicate::slt, values[0], values[2]);
  }
}

using Dimension = Setting::Dimension;

/// The operand that gives a tensor its shape, as the destination of its op.
static Value destinationOf(OpResult tensor) {
  Operation *op = tensor.getOwner();
  if (!model::hasSemantics(op))
    return nullptr;
  if (isa<linalg::LinalgOp, tensor::InsertSliceOp, tensor::InsertOp,
          vector::TransferWriteOp, scf::ForallOp>(op))
    return cast<DestinationStyleOpInterface>(op)
        .getDpsInits()[tensor.getResultNumber()];
  return isa<bufferization::ToTensorOp>(op) ? op->getOperand(0) : nullptr;
}

/// The first value of one that a loop carries, if no iteration changes its
/// shape.
static Value initialOf(Value carried) {
  auto argument = dyn_cast<BlockArgument>(carried);
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : carried.getDefiningOp();
  if (auto parallel = dyn_cast<scf::ForallOp>(owner); parallel && argument)
    return parallel.getTiedOpOperand(argument)->get();
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (!loop || !isa<TensorType>(carried.getType()))
    return nullptr;
  if (!argument)
    argument = loop.getRegionIterArg(cast<OpResult>(carried).getResultNumber());
  Value next = loop.getTiedLoopYieldedValue(argument)->get();
  while (next && next != argument && isa<OpResult>(next) &&
         next.getParentBlock() == loop.getBody()) {
    Value destination = destinationOf(cast<OpResult>(next));
    next = destination ? destination : initialOf(next);
  }
  return next == argument ? loop.getTiedLoopInit(argument)->get() : nullptr;
}

/// The first dimension that a dynamic one is sure to equal.
static Dimension originOf(Dimension size, Setting &setting) {
  if (auto known = setting.sizes.find(size); known != setting.sizes.end())
    return known->second;
  auto [value, axis] = size;
  Operation *op = value.getDefiningOp();
  Dimension origin = size;
  Value earlier = op ? destinationOf(cast<OpResult>(value)) : nullptr;
  if (!earlier)
    earlier = initialOf(value);
  if (earlier) {
    if (cast<ShapedType>(earlier.getType()).isDynamicDim(axis))
      origin = originOf({earlier, axis}, setting);
  } else if (isa_and_present<tensor::EmptyOp, memref::AllocOp,
                             memref::AllocaOp>(op)) {
    Operation *extent =
        op->getOperand(
              cast<ShapedType>(value.getType()).getDynamicDimIndex(axis))
            .getDefiningOp();
    if (isa_and_present<tensor::DimOp, memref::DimOp>(extent) &&
        isTotal(extent))
      if (int64_t other = *getConstantIntValue(extent->getOperand(1));
          cast<ShapedType>(extent->getOperand(0).getType()).isDynamicDim(other))
        origin = originOf({extent->getOperand(0), other}, setting);
  }
  return setting.sizes[size] = origin;
}

Value extentOf(Setting::Dimension size, Setting &setting) {
  auto [value, axis] = originOf(size, setting);
  auto slice = value.getDefiningOp<tensor::ExtractSliceOp>();
  if (!slice || !model::hasSemantics(slice))
    return nullptr;
  // Only a static size can be dropped, so the dynamic ones pair up in order.
  return static_cast<size_t>(slice.getType().getNumDynamicDims()) ==
                 slice.getSizes().size()
             ? slice.getSizes()[slice.getType().getDynamicDimIndex(axis)]
             : nullptr;
}

void completeInputs(SetVector<Value> &inputs, Setting &setting,
                    Numbering &numbering, model::Cut &cut) {
  auto position = [&](Value value) -> unsigned {
    value = numbering.targetOf(value);
    inputs.insert(value);
    return llvm::find(inputs, value) - inputs.begin();
  };
  for (Assumption fact : setting.assumptions) {
    for (Assumption::Quantity &quantity : fact.quantities)
      quantity.argument =
          position(setting.functions[Target].getArgument(quantity.argument));
    cut.assumptions.push_back(std::move(fact));
  }
  DenseMap<Dimension, model::Cut::Size> first;
  for (unsigned i = 0; i < inputs.size(); ++i) {
    auto type = dyn_cast<ShapedType>(inputs[i].getType());
    for (unsigned d = 0; type && type.hasRank() && d < type.getRank(); ++d) {
      if (!type.isDynamicDim(d))
        continue;
      Dimension origin = originOf({inputs[i], d}, setting);
      // Limits are then stated of the function's own arguments.
      model::Cut::Size own{i, d},
          same = setting.argumentOf(origin.first)
                     ? model::Cut::Size(position(origin.first), origin.second)
                     : first.try_emplace(origin, own).first->second;
      if (same != own)
        cut.sameSizes[own] = same;
    }
  }
}

static bool isDefinedScalar(Value value, const Setting &setting,
                            unsigned depth = 0) {
  constexpr unsigned deepest = 6;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop =
        dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
    auto variables = loop && model::hasSemantics(loop)
                         ? loop.getLoopInductionVars()
                         : std::nullopt;
    return (variables && llvm::is_contained(*variables, value)) ||
           (setting.argumentOf(value) && !setting.isCallee &&
            !isa<BaseMemRefType>(value.getType()));
  }
  Operation *op = value.getDefiningOp();
  if (isa<affine::AffineMinOp, affine::AffineApplyOp>(op))
    return isTotal(op) && depth < deepest &&
           llvm::all_of(
               op->getOperands(),
               [&](Value operand) {
                 return isDefinedScalar(operand, setting, depth + 1);
               });
  return asksItsPlace(op) || isa<arith::ConstantOp>(op) ||
         (isa<memref::DimOp>(op) && isTotal(op) &&
          setting.argumentOf(op->getOperand(0)) && !setting.isCallee);
}

std::optional<int64_t> ceilingOf(Value value, const Setting &setting) {
  auto minimum = value.getDefiningOp<affine::AffineMinOp>();
  if (!minimum || !isDefinedScalar(value, setting))
    return std::nullopt;
  for (AffineExpr result : minimum.getMap().getResults())
    if (auto constant = dyn_cast<AffineConstantExpr>(result))
      return constant.getValue();
  return std::nullopt;
}

/// Whether a condition around `frame` may look at `input`, as a test for a
/// sentinel does.
static bool mayBeTested(Value input, const Frame &frame) {
  constexpr size_t mostFollowed = 64;
  SetVector<Value> reached;
  for (const Frame *at = &frame; at; at = at->outer) {
    Operation *op = at->blocks[Target]->getParentOp();
    if (!at->blocks[Target]->isEntryBlock() || isa<scf::WhileOp>(op) ||
        (at->outer && !model::hasSemantics(op)))
      return true;
    if (!isa<LoopLikeOpInterface>(op))
      reached.insert_range(op->getOperands());
  }
  for (size_t next = 0; next < reached.size(); ++next) {
    if (reached[next] == input || next == mostFollowed)
      return true;
    if (Operation *op = reached[next].getDefiningOp())
      forEachInput(op, [&](Value value) { reached.insert(value); });
  }
  return false;
}

static bool isNewBuffer(Value buffer) {
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(
             buffer.getDefiningOp()) &&
         model::overlapOf(cast<MemRefType>(buffer.getType())) ==
             model::Overlap::None;
}

static bool isSeparateArgument(Value buffer, const Setting &setting) {
  std::optional<unsigned> number = setting.argumentOf(buffer);
  FunctionOpInterface function = setting.functions[Source];
  return number &&
         (!setting.mayAlias ||
          (!setting.isCallee && function.getArgAttr(*number, "llvm.noalias")));
}

bool areSeparate(ValueRange memrefs, const Setting &setting) {
  DenseSet<Value> bases;
  return llvm::all_of(memrefs, [&](Value memref) {
    if (!isa<BaseMemRefType>(memref.getType()))
      return true;
    Value base = baseOf(memref);
    auto type = dyn_cast<MemRefType>(memref.getType());
    return type && bases.insert(base).second &&
           (isNewBuffer(base) || isSeparateArgument(base, setting)) &&
           (base == memref || model::overlapOf(type) == model::Overlap::None) &&
           model::overlapOf(type) != model::Overlap::Built;
  });
}

void describeInputs(Fragment &fragment, const Piece &piece,
                    const Setting &setting, const Frame &frame) {
  // A buffer of unknown origin may be any that is not scoped.
  bool hasUnknownBuffer = llvm::any_of(fragment.inputs, [&](Value input) {
    return isa<BaseMemRefType>(input.getType()) && !isNewBuffer(input) &&
           !setting.argumentOf(input);
  });
  fragment.mayAlias = hasUnknownBuffer || setting.mayAlias;
  fragment.cut.seesNaNBits = setting.seesNaNBits();
  fragment.cut.isConcurrent = frame.concurrency != Frame::Alone;
  Builder builder(fragment.function(Source));
  auto promise = [&](unsigned i, StringRef name, Attribute value) {
    for (Side side : {Source, Target})
      fragment.function(side).setArgAttr(i, name, value);
  };
  for (auto [i, value] : llvm::enumerate(fragment.inputs)) {
    Operation *op = value.getDefiningOp();
    std::optional<unsigned> argument = setting.argumentOf(value);
    model::Cut::Input &input = fragment.cut.inputs.emplace_back();
    input.mayBePoison = !isDefinedScalar(value, setting);
    // What an unknown op gives before all loops is as good as an argument.
    bool isGiven = argument || (op && !model::hasSemantics(op) &&
                                op->getParentOp() == setting.functions[Target]);
    input.mayBeSize =
        isGiven && !setting.isCallee && !mayBeTested(value, frame);
    if (!isa<BaseMemRefType>(value.getType()))
      continue;
    bool isScoped = isScopedBuffer(op);
    input.isPrivate = isScoped;
    input.isOwned = isScoped || (argument && setting.ownsArguments());
    if (isScoped || (!hasUnknownBuffer && (isNewBuffer(value) ||
                                           isSeparateArgument(value, setting))))
      promise(i, "llvm.noalias", builder.getUnitAttr());
    FunctionOpInterface function = setting.functions[Source];
    if (Attribute bytes = isNewBuffer(value) ? op->getAttr("alignment")
                          : argument && !setting.isCallee
                              ? function.getArgAttr(*argument, "llvm.align")
                              : nullptr)
      promise(i, "llvm.align", bytes);
    // The code after it in AFTER refines that in BEFORE on any memory, so only
    // AFTER's accesses count.
    Block *block = frame.blocks[Target];
    input.isDead = isScoped && op->getBlock() == block &&
                   !piece.ranges[Target].empty() &&
                   llvm::none_of(accessorsOf(value), [&](Operation *user) {
                     return piece.ranges[Target].back()->isBeforeInBlock(
                         block->findAncestorOpInBlock(*user));
                   });
  }
}

} // namespace nform::local
