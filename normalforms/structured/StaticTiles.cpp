#include "normalforms/fold/Place.h"
#include "normalforms/structured/Structured.h"
#include "support/Slices.h"
#include "verify/facts/Facts.h"
#include "verify/isl/Isl.h"

namespace nform {
namespace {

bool isShapeCast(Operation *op) {
  return isa_and_present<tensor::CastOp, memref::CastOp>(op);
}

uint64_t dynamicDimsOf(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && shaped.hasRank() ? shaped.getNumDynamicDims() : 0;
}

/// Whether `precise` differs from `vague` in having more static sizes alone.
bool isMoreStatic(Type precise, Type vague) {
  auto a = dyn_cast<ShapedType>(precise), b = dyn_cast<ShapedType>(vague);
  if (!a || !b || !a.hasRank() || !b.hasRank() ||
      dynamicDimsOf(a) >= dynamicDimsOf(b))
    return false;
  if (auto buffer = dyn_cast<MemRefType>(a);
      buffer && buffer.getMemorySpace() != cast<MemRefType>(b).getMemorySpace())
    return false;
  return llvm::all_of(llvm::zip(a.getShape(), b.getShape()), [](auto sizes) {
    return ShapedType::isDynamic(std::get<1>(sizes)) ||
           std::get<0>(sizes) == std::get<1>(sizes);
  });
}

/// `value` before the casts that hid static sizes.
Value beforeCasts(Value value) {
  while (isShapeCast(value.getDefiningOp()) &&
         isMoreStatic(value.getDefiningOp()->getOperand(0).getType(),
                      value.getType()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

Value castShape(OpBuilder &builder, Location loc, Value value, Type type) {
  for (Value source = value;; source = source.getDefiningOp()->getOperand(0)) {
    if (source.getType() == type)
      return source;
    if (!isShapeCast(source.getDefiningOp()))
      break;
  }
  if (isa<TensorType>(type))
    return tensor::CastOp::create(builder, loc, type, value);
  return memref::CastOp::create(builder, loc, type, value);
}

/// The one value, if not negative, that `size` has whenever `at` runs.
std::optional<int64_t> constantSize(Value size, Operation *at,
                                    Workspace &workspace) {
  std::optional<int64_t> known = IndexExpr(size).expand(nullptr).asConstant();
  if (auto dim = size.getDefiningOp<ShapedDimOpInterface>(); dim && !known) {
    auto type = cast<ShapedType>(beforeCasts(dim.getShapedValue()).getType());
    std::optional<int64_t> position = getConstantIntValue(dim.getDimension());
    if (position && type.hasRank() && *position >= 0 &&
        *position < type.getRank())
      known = ShapedType::isStatic(type.getDimSize(*position))
                  ? std::optional(type.getDimSize(*position))
                  : std::nullopt;
  }
  auto argument = dyn_cast<BlockArgument>(size);
  if (!known && !(argument && isa<FunctionOpInterface>(
                                  argument.getOwner()->getParentOp()))) {
    Facts &facts = workspace.get<FactsCache>().of(at);
    std::optional<isl::pw_aff> value = facts.valueAt(size, at);
    if (!value)
      return std::nullopt;
    isl::set values = isl::manage(isl_map_from_pw_aff(value->release()))
                          .intersect_domain(facts.instances(at))
                          .range()
                          .project_out_all_params();
    isl::val least = poly::least(values, 0);
    if (least.is_int() && least.lt(INT32_MAX) && least.is_nonneg() &&
        least.eq(poly::most(values, 0)))
      known = least.num_si();
  }
  return known && *known >= 0 ? known : std::nullopt;
}

/// Turns the constant ones among `sizes` into attributes; false if none is.
bool pinSizes(MutableArrayRef<OpFoldResult> sizes, Operation *at,
              Workspace &workspace) {
  bool changed = false;
  for (OpFoldResult &size : sizes)
    if (auto value = dyn_cast<Value>(size))
      if (std::optional<int64_t> constant =
              constantSize(value, at, workspace)) {
        size = getAsIndexOpFoldResult(at->getContext(), *constant);
        changed = true;
      }
  return changed;
}

/// The type of a slice with these sizes, which was of type `old`.
ShapedType sliceType(ShapedType old, ArrayRef<int64_t> sizes,
                     const llvm::SmallBitVector &dropped) {
  SmallVector<int64_t> shape;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (!dropped[dim])
      shape.push_back(ShapedType::isDynamic(size) ? old.getDimSize(shape.size())
                                                  : size);
  auto buffer = dyn_cast<MemRefType>(old);
  if (!buffer)
    return old.clone(shape);
  auto [strides, offset] = buffer.getStridesAndOffset();
  return MemRefType::get(
      shape, old.getElementType(),
      StridedLayoutAttr::get(old.getContext(), offset, strides),
      buffer.getMemorySpace());
}

template <typename Slice>
InPlaceEdit pinSlice(Slice slice, Workspace &workspace) {
  constexpr bool inserts =
      llvm::is_one_of<Slice, tensor::InsertSliceOp,
                      tensor::ParallelInsertSliceOp>::value;
  if (slice.getSizes().empty())
    return nullptr;
  SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
  llvm::SmallBitVector dropped = droppedDims(slice);
  bool changed = false;
  if constexpr (inserts) {
    // A slice of another size than its source would be undefined.
    ArrayRef<int64_t> shape =
        cast<ShapedType>(beforeCasts(slice.getSource()).getType()).getShape();
    for (auto [dim, size] : llvm::enumerate(sizes))
      if (!dropped[dim])
        if (int64_t known = shape.consume_front();
            isa<Value>(size) && ShapedType::isStatic(known)) {
          size = getAsIndexOpFoldResult(slice.getContext(), known);
          changed = true;
        }
  }
  if (!pinSizes(sizes, slice, workspace) && !changed)
    return nullptr;
  return [=](OpBuilder &builder) mutable {
    auto [fixed, dynamic] = decomposeMixedValues(sizes);
    slice.setStaticSizes(fixed);
    slice.getSizesMutable().assign(dynamic);
    if constexpr (inserts)
      slice.getSourceMutable().assign(
          castShape(builder, slice.getLoc(), slice.getSource(),
                    sliceType(slice.getSourceType(), fixed, dropped)));
    else
      slice->getResult(0).setType(sliceType(slice.getType(), fixed, dropped));
  };
}

template <typename Allocation>
InPlaceEdit pinAllocation(Allocation op, Workspace &workspace) {
  ShapedType type = op.getType();
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), op.getDynamicSizes(), op.getContext());
  if (!pinSizes(sizes, op, workspace))
    return nullptr;
  return [=](OpBuilder &) mutable {
    auto [fixed, dynamic] = decomposeMixedValues(sizes);
    op.getDynamicSizesMutable().assign(dynamic);
    op->getResult(0).setType(type.clone(fixed));
  };
}

InPlaceEdit pinPad(tensor::PadOp pad, Workspace &workspace) {
  if (pad.getType().hasStaticShape() &&
      beforeCasts(pad.getSource()) == pad.getSource())
    return nullptr;
  SmallVector<OpFoldResult> low = pad.getMixedLowPad(),
                            high = pad.getMixedHighPad();
  pinSizes(low, pad, workspace);
  pinSizes(high, pad, workspace);
  Value source = beforeCasts(pad.getSource());
  auto lows = decomposeMixedValues(low), highs = decomposeMixedValues(high);
  Type type = tensor::PadOp::inferResultType(
      cast<RankedTensorType>(source.getType()), lows.first, highs.first,
      pad.getType().getShape());
  if (type == pad.getType() && source == pad.getSource())
    return nullptr;
  return [=](OpBuilder &) mutable {
    pad.getSourceMutable().assign(source);
    pad.setStaticLow(lows.first);
    pad.setStaticHigh(highs.first);
    pad.getLowMutable().assign(lows.second);
    pad.getHighMutable().assign(highs.second);
    pad->getResult(0).setType(type);
  };
}

/// Lets an op that works on any sizes take its operands from before casts.
InPlaceEdit skipShapeCasts(Operation *op) {
  if (!isa<linalg::LinalgOp, linalg::SoftmaxOp, VectorTransferOpInterface,
           tensor::ExtractSliceOp, tensor::InsertSliceOp, tensor::ExtractOp,
           tensor::InsertOp, memref::SubViewOp, memref::CopyOp>(op))
    return nullptr;
  // Its shape does not say which strides it would have.
  if (auto view = dyn_cast<memref::SubViewOp>(op);
      view && dropsSomeUnitDims(view))
    return nullptr;
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), beforeCasts);
  if (llvm::equal(operands, op->getOperands()))
    return nullptr;
  return [=](OpBuilder &) {
    op->setOperands(operands);
    if (auto destination = dyn_cast<DestinationStyleOpInterface>(op))
      for (OpResult result : op->getResults())
        result.setType(destination.getTiedOpOperand(result)->get().getType());
    if (auto view = dyn_cast<memref::SubViewOp>(op))
      view.getResult().setType(memref::SubViewOp::inferRankReducedResultType(
          view.getType().getShape(), view.getSourceType(),
          view.getMixedOffsets(), view.getMixedSizes(),
          view.getMixedStrides()));
  };
}

/// Gives the users of a retyped value the type that they expect.
void castBack(RewriterBase &rewriter, Value value, Type old) {
  if (value.getType() == old)
    return;
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    // A parallel insert must name the shared tensor itself.
    if (!isa<tensor::ParallelInsertSliceOp>(user) ||
        use.getOperandNumber() != 1)
      uses.push_back(&use);
  }
  if (uses.empty())
    return;
  rewriter.setInsertionPointAfterValue(value);
  Value vague =
      isa<TensorType>(old)
          ? Value(tensor::CastOp::create(rewriter, value.getLoc(), old, value))
          : memref::CastOp::create(rewriter, value.getLoc(), old, value);
  for (OpOperand *use : uses) {
    Operation *user = use->getOwner();
    if (isShapeCast(user) && user->getResult(0).getType() == value.getType())
      rewriter.replaceOp(user, value);
    else
      rewriter.modifyOpInPlace(user, [&] { use->set(vague); });
  }
  if (vague.use_empty())
    rewriter.eraseOp(vague.getDefiningOp());
}

std::optional<Repair> repairByEdit(Operation *op, const InPlaceEdit &edit,
                                   StringRef violation) {
  if (!edit || isPinned(op) || !isValidEdit(op, edit))
    return std::nullopt;
  return Repair{aboutOp(op, violation), [=](RewriterBase &rewriter) {
                  SmallVector<Value> old(op->getOperands());
                  SmallVector<Type> types(op->getResultTypes());
                  rewriter.setInsertionPoint(
                      isa<tensor::ParallelInsertSliceOp>(op) ? op->getParentOp()
                                                             : op);
                  rewriter.modifyOpInPlace(op, [&] { edit(rewriter); });
                  for (auto [result, type] : llvm::zip(op->getResults(), types))
                    castBack(rewriter, result, type);
                  eraseDeadProducers(rewriter, old);
                }};
}

std::optional<Repair> findConstantSize(Operation *op, Workspace &workspace) {
  InPlaceEdit edit =
      TypeSwitch<Operation *, InPlaceEdit>(op)
          .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp,
                tensor::ParallelInsertSliceOp, memref::SubViewOp>(
              [&](auto slice) { return pinSlice(slice, workspace); })
          .Case<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp,
                bufferization::AllocTensorOp>([&](auto allocation) {
            return pinAllocation(allocation, workspace);
          })
          .Case([&](tensor::PadOp pad) { return pinPad(pad, workspace); });
  return repairByEdit(
      op, edit, "has a size that is constant, but not static in its type");
}

/// Whether `value` is `origin` after updates that keep its shape.
bool keepsShapeOf(Value value, Value origin) {
  while (value != origin) {
    auto result = dyn_cast<OpResult>(value);
    if (!result)
      return false;
    Operation *op = result.getOwner();
    auto inner = dyn_cast<scf::ForOp>(op);
    unsigned number = result.getResultNumber();
    if (auto destination = dyn_cast<DestinationStyleOpInterface>(op))
      value = destination.getTiedOpOperand(result)->get();
    else if (isShapeCast(op))
      value = op->getOperand(0);
    else if (inner && keepsShapeOf(inner.getYieldedValues()[number],
                                   inner.getRegionIterArg(number)))
      value = inner.getInitArgs()[number];
    else
      return false;
  }
  return true;
}

/// Whether the inserts into a shared tensor stay valid once it has `type`.
bool insertsAccept(BlockArgument shared, Type type) {
  Type old = shared.getType();
  shared.setType(type);
  bool valid = llvm::all_of(shared.getUsers(), [](Operation *user) {
    return !isa<tensor::ParallelInsertSliceOp>(user) ||
           isValidEdit(user, [](OpBuilder &) {});
  });
  shared.setType(old);
  return valid;
}

void retypeCarried(RewriterBase &rewriter, Loop loop, unsigned index) {
  BlockArgument carried = loop.carried()[index];
  Value init = loop.inits()[index], precise = beforeCasts(init);
  rewriter.modifyOpInPlace(loop.op(), [&] {
    loop->setOperand(loop.inits().getBeginOperandIndex() + index, precise);
    carried.setType(precise.getType());
    loop->getResult(index).setType(precise.getType());
  });
  castBack(rewriter, carried, init.getType());
  castBack(rewriter, loop->getResult(index), init.getType());
  SmallVector<Value> old{init};
  if (!loop.isParallel()) {
    Operation *yield = loop.body()->getTerminator();
    old.push_back(yield->getOperand(index));
    rewriter.setInsertionPoint(yield);
    Value next =
        castShape(rewriter, yield->getLoc(), old.back(), precise.getType());
    rewriter.modifyOpInPlace(yield, [&] { yield->setOperand(index, next); });
  }
  eraseDeadProducers(rewriter, old);
}

std::optional<Repair> findHiddenSize(Operation *op, Workspace &) {
  constexpr StringRef violation =
      "takes a tile of static size through a cast that hides it";
  if (!isa<scf::ForOp, scf::ForallOp, affine::AffineForOp>(op))
    return repairByEdit(op, skipShapeCasts(op), violation);
  Loop loop = Loop::of(op);
  for (auto [index, init] : llvm::enumerate(loop.inits())) {
    Value precise = beforeCasts(init);
    BlockArgument carried = loop.carried()[index];
    if (precise != init && isa<TensorType>(init.getType()) &&
        (loop.isParallel() ? insertsAccept(carried, precise.getType())
                           : keepsShapeOf(loop.yielded()[index], carried)))
      return Repair{aboutOp(op, violation),
                    [loop, index = index](RewriterBase &rewriter) {
                      retypeCarried(rewriter, loop, index);
                    }};
  }
  return std::nullopt;
}

uint64_t countDynamicDims(Operation *op) {
  uint64_t count = 0;
  if (isShapeCast(op))
    return count;
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      count += dynamicDimsOf(type);
  return count;
}

} // namespace

void registerStaticTiles(Registry &registry) {
  addRepair(registry,
            {"no-constant-dynamic-size",
             "No slice, pad or allocation has a dynamic size that is the same "
             "on every run",
             "pin-constant-size",
             "Puts a size that is always the same into the op's type"},
            {"tensor.extract_slice", "tensor.insert_slice",
             "tensor.parallel_insert_slice", "memref.subview", "tensor.empty",
             "tensor.pad", "memref.alloc", "memref.alloca",
             "bufferization.alloc_tensor"},
            findConstantSize);
  addRepair(registry,
            {"no-hidden-size",
             "No op or loop that could use a static size takes its operand "
             "through a cast that hides it",
             "skip-shape-cast",
             "Takes an operand from before such a cast, and casts the result "
             "instead"},
            {}, findHiddenSize);
  addCount(
      registry, "dynamic-dim-count",
      "Dynamic dimensions in the operands and results of ops other than casts",
      countDynamicDims);
}

} // namespace nform
