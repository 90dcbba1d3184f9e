#include "rewrite/term/Operators.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace nform::terms {

static constexpr Operator operators[] = {
    {Operator::Transpose, "transpose", "linalg.transpose", "t", "p"},
    {Operator::Slice, "slice", "tensor.extract_slice", "t", "iii"},
    {Operator::Insert, "insert", "tensor.insert_slice", "tt", "ii"},
    {Operator::Pad, "pad", "tensor.pad", "ts", "ii"},
    {Operator::Concat, "concat", "tensor.concat", "t*", "a"},
    {Operator::Broadcast, "broadcast", "linalg.broadcast", "T", "di"},
    {Operator::Fill, "fill", "linalg.fill", "s", "i"},
    {Operator::Collapse, "collapse", "tensor.collapse_shape", "T", "g"},
    {Operator::Expand, "expand", "tensor.expand_shape", "T", "gi"},
    {Operator::Reduce, "reduce", "linalg.reduce", "Tt", "d"},
    {Operator::Contraction, "matvec", "linalg.matvec", "211", ""},
    {Operator::Contraction, "matmul", "linalg.matmul", "222", ""},
    {Operator::Contraction, "batch_matmul", "linalg.batch_matmul", "333", ""},
    {Operator::Contraction, "conv", "linalg.conv_2d_nhwc_hwcf", "444", ""},
};

ArrayRef<Operator> allOperators() { return operators; }

static const Operator *findOperator(StringRef name, StringRef Operator::*key) {
  const Operator *found = std::ranges::find(operators, name, key);
  return found == std::end(operators) ? nullptr : found;
}

const Operator *operatorNamed(StringRef name) {
  return findOperator(name, &Operator::name);
}

const Operator *operatorFor(StringRef opName) {
  return findOperator(opName, &Operator::opName);
}

ElementOp ElementOp::of(Operation *op) {
  return {op->getName(), op->getAttrDictionary(),
          getElementTypeOrSelf(op->getResult(0))};
}

bool ElementOp::isMovable(StringRef name, size_t arity) {
  const Signature *signature = signatureOf(name);
  return signature && signature->arity == arity && !mayTrap(name) &&
         !name.starts_with("index.");
}

int64_t rankOf(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank() ? type.getRank() : 0;
}

static bool isPlainTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding();
}

static ArrayRef<int64_t> staticShapeOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

Value castTo(OpBuilder &builder, Location location, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (!isPlainTensor(type) || !isPlainTensor(value.getType()) ||
      !tensor::CastOp::areCastCompatible(value.getType(), type))
    return {};
  return tensor::CastOp::create(builder, location, type, value);
}

SmallVector<ReassociationIndices> reassociationOf(ArrayRef<int64_t> groups) {
  SmallVector<ReassociationIndices> all(groups.empty() ? 0 : groups.back() + 1);
  for (auto [d, group] : llvm::enumerate(groups))
    all[group].push_back(static_cast<int64_t>(d));
  return all;
}

static Sizes groupsOf(ArrayRef<ReassociationIndices> reassociation) {
  Sizes groups;
  for (auto [group, members] : llvm::enumerate(reassociation))
    groups.append(members.size(), static_cast<int64_t>(group));
  return groups;
}

static Sizes sizesOf(ArrayRef<int64_t> numbers) {
  return Sizes(numbers.begin(), numbers.end());
}

static bool isCommutative(OperationName name) {
  return ElementOp::isMovable(name.getStringRef(), 2) &&
         signatureOf(name.getStringRef())->commutative;
}

static std::optional<ElementOp> combinerOf(linalg::ReduceOp op) {
  Block &body = *op.getBlock();
  Operation &step = body.front();
  if (body.getOperations().size() != 2 || !isCommutative(step.getName()) ||
      !std::ranges::is_permutation(llvm::to_vector(step.getOperands()),
                                   SmallVector<Value>(body.getArguments())) ||
      body.getTerminator()->getOperand(0) != step.getResult(0))
    return std::nullopt;
  return ElementOp::of(&step);
}

static bool hasDefaultMaps(Operation *op) {
  for (StringRef name : {"strides", "dilations"})
    if (auto steps = op->getAttrOfType<DenseIntElementsAttr>(name);
        steps && llvm::any_of(steps, [](const APInt &a) { return a != 1; }))
      return false;
  return !cast<linalg::LinalgOp>(op).hasUserDefinedMaps();
}

/// The parts of `op`, whatever their types and ranks.
static std::optional<Application> partsOf(Operator::Kind kind, Operation *op,
                                          Symbols &symbols) {
  Value first = op->getOperand(0), last = op->getOperands().back();
  switch (kind) {
  case Operator::Transpose:
    return {
        {{first}, {sizesOf(cast<linalg::TransposeOp>(op).getPermutation())}}};
  case Operator::Slice: {
    auto slice = cast<tensor::ExtractSliceOp>(op);
    if (slice.getType().getRank() != rankOf(first))
      return std::nullopt;
    return {{{first},
             {symbols.of(slice.getMixedOffsets()),
              symbols.of(slice.getMixedSizes()),
              symbols.of(slice.getMixedStrides())}}};
  }
  case Operator::Insert: {
    auto insert = cast<tensor::InsertSliceOp>(op);
    return {{{first, insert.getDest()},
             {symbols.of(insert.getMixedOffsets()),
              symbols.of(insert.getMixedStrides())}}};
  }
  case Operator::Pad: {
    auto pad = cast<tensor::PadOp>(op);
    Value value = pad.getBody()->getTerminator()->getOperand(0);
    if (pad.getNofold() || value.getParentBlock() == pad.getBody() ||
        !llvm::hasSingleElement(*pad.getBody()))
      return std::nullopt;
    return {{{first, value},
             {symbols.of(pad.getMixedLowPad()),
              symbols.of(pad.getMixedHighPad())}}};
  }
  case Operator::Concat:
    return {{SmallVector<Value, 3>(op->getOperands()),
             {sizesOf(cast<tensor::ConcatOp>(op).getDim())}}};
  case Operator::Broadcast:
    return {{{first},
             {sizesOf(cast<linalg::BroadcastOp>(op).getDimensions()),
              symbols.shapeOf(last)}}};
  case Operator::Fill:
    return {{{first}, {symbols.shapeOf(last)}}};
  case Operator::Collapse:
    return {
        {{first},
         {groupsOf(
             cast<tensor::CollapseShapeOp>(op).getReassociationIndices())}}};
  case Operator::Expand: {
    auto expand = cast<tensor::ExpandShapeOp>(op);
    return {{{first},
             {groupsOf(expand.getReassociationIndices()),
              symbols.of(expand.getMixedOutputShape())}}};
  }
  case Operator::Reduce: {
    auto reduce = cast<linalg::ReduceOp>(op);
    if (op->getNumOperands() != 2)
      return std::nullopt;
    return {
        {{first, last}, {sizesOf(reduce.getDimensions())}, combinerOf(reduce)}};
  }
  case Operator::Contraction:
    break;
  }
  if (!hasDefaultMaps(op))
    return std::nullopt;
  return {{SmallVector<Value, 3>(op->getOperands())}};
}

std::optional<Application> Operator::match(Operation *op,
                                           Symbols &symbols) const {
  if (op->getName().getStringRef() != opName || op->getNumResults() != 1 ||
      !isPlainTensor(op->getResult(0).getType()))
    return std::nullopt;
  std::optional<Application> applied = partsOf(kind, op, symbols);
  std::optional<Sizes> shape =
      applied ? shapeOf(*applied, symbols) : std::nullopt;
  if (!shape || getElementTypeOrSelf(applied->operands[0]) !=
                    getElementTypeOrSelf(op->getResult(0)))
    return std::nullopt;
  if (kind == Broadcast)
    applied->lists[1] = *shape;
  return applied;
}

size_t Operator::lengthOfNextList(const Application &applied) const {
  if (lists[applied.lists.size()] != 'i' || kind == Fill)
    return 1;
  if (kind == Expand)
    return applied.lists[0].size();
  return rankOf(applied.operands[0]) +
         (kind == Broadcast ? applied.lists[0].size() : 0);
}

static bool operandsSuit(StringRef letters, ArrayRef<Value> operands) {
  bool repeats = letters.consume_back("*");
  if (repeats ? operands.empty() : operands.size() != letters.size())
    return false;
  for (auto [i, operand] : llvm::enumerate(operands)) {
    char letter = letters[std::min(i, letters.size() - 1)];
    if ((letter == 's' ? isa<ShapedType>(operand.getType())
                       : !isPlainTensor(operand.getType())) ||
        (llvm::isDigit(letter) && rankOf(operand) != letter - '0') ||
        (letter == 't' && letters[0] == 't' &&
         rankOf(operand) != rankOf(operands[0])) ||
        getElementTypeOrSelf(operand) != getElementTypeOrSelf(operands[0]))
      return false;
  }
  return true;
}

static bool areAxesInOrder(ArrayRef<int64_t> axes, size_t rank) {
  return std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end() &&
         llvm::all_of(axes, [&](uint64_t axis) { return axis < rank; });
}

static bool areGroups(ArrayRef<int64_t> groups) {
  return !groups.empty() && groups.front() == 0 &&
         std::ranges::adjacent_find(groups, [](int64_t a, int64_t b) {
           return b != a && b != a + 1;
         }) == groups.end();
}

std::optional<Sizes> Operator::shapeOf(const Application &applied,
                                       Symbols &symbols) const {
  if (!operandsSuit(operands, applied.operands))
    return std::nullopt;
  Sizes shape = symbols.shapeOf(applied.operands[0]);
  size_t rank = shape.size();
  std::optional<Numbers> axes = Numbers();
  if (!lists.empty() && lists[0] != 'i')
    axes = symbols.numbersOf(applied.lists[0]);
  else if (kind != Fill && llvm::any_of(applied.lists, [&](const Sizes &list) {
             return list.size() != rank;
           }))
    return std::nullopt;
  if (!axes)
    return std::nullopt;

  switch (kind) {
  case Transpose:
    if (axes->size() != rank || !isPermutationVector(*axes))
      return std::nullopt;
    return Sizes(applyPermutation(ArrayRef(shape), *axes));
  case Slice:
    return applied.lists[1];
  case Pad:
    for (auto [size, low, high] :
         llvm::zip(shape, applied.lists[0], applied.lists[1]))
      size = size + low + high;
    return shape;
  case Concat:
    if (axes->size() != 1 || !areAxesInOrder(*axes, rank))
      return std::nullopt;
    for (Value part : ArrayRef(applied.operands).drop_front())
      shape[axes->front()] =
          shape[axes->front()] + symbols.shapeOf(part)[axes->front()];
    return shape;
  case Broadcast:
    if (applied.lists[1].size() != rank + axes->size() ||
        !areAxesInOrder(*axes, rank + axes->size()))
      return std::nullopt;
    for (int64_t d : *axes)
      shape.insert(shape.begin() + d, applied.lists[1][d]);
    return shape;
  case Fill:
    return applied.lists[0];
  case Collapse: {
    if (axes->size() != rank || !areGroups(*axes))
      return std::nullopt;
    Sizes collapsed(axes->back() + 1, 1);
    for (auto [group, size] : llvm::zip(*axes, shape))
      collapsed[group] = collapsed[group] * size;
    return collapsed;
  }
  case Expand:
    if (axes->size() != applied.lists[1].size() || !areGroups(*axes) ||
        axes->back() + 1 != rankOf(applied.operands[0]))
      return std::nullopt;
    return applied.lists[1];
  case Reduce:
    if (!applied.combiner || !isCommutative(applied.combiner->name) ||
        !areAxesInOrder(*axes, rank) ||
        rankOf(applied.operands[1]) + axes->size() != rank)
      return std::nullopt;
    break;
  case Insert:
  case Contraction:
    break;
  }
  return symbols.shapeOf(applied.operands.back());
}

static Numbers staticPartOf(ArrayRef<Size> sizes) {
  return llvm::map_to_vector<4>(sizes, [](const Size &size) {
    int64_t number = size.asNumber().value_or(-1);
    return number < 0 ? ShapedType::kDynamic : number;
  });
}

Value Operator::build(OpBuilder &builder, Location location,
                      const Application &applied, Symbols &symbols) const {
  std::optional<Sizes> shape = shapeOf(applied, symbols);
  if (!shape)
    return {};
  builder.getContext()->getOrLoadDialect(opName.split('.').first);
  ImplicitLocOpBuilder b(location, builder);
  Value first = applied.operands.front(), last = applied.operands.back();
  Type element = getElementTypeOrSelf(first);
  Numbers stated = staticPartOf(*shape), axes;
  if (!lists.empty() && lists[0] != 'i')
    axes = *symbols.numbersOf(applied.lists[0]);
  auto list = [&](size_t i) {
    return symbols.emit(b, location, applied.lists[i]);
  };
  auto resultType = [&] { return RankedTensorType::get(stated, element); };
  auto destination = [&]() -> Value {
    SmallVector<Value> dynamic;
    for (auto [size, known] : llvm::zip(*shape, stated))
      if (ShapedType::isDynamic(known))
        dynamic.push_back(symbols.emit(b, location, size));
    return tensor::EmptyOp::create(b, resultType(), dynamic);
  };

  switch (kind) {
  case Transpose:
    // MLIR has no transpose of rank 0.
    if (axes.empty())
      return first;
    stated = applyPermutation(staticShapeOf(first), axes);
    return linalg::TransposeOp::create(b, first, destination(), axes)
        ->getResult(0);
  case Slice: {
    auto offsets = list(0), sizes = list(1);
    return tensor::ExtractSliceOp::create(b, first, offsets, sizes, list(2));
  }
  case Insert: {
    Sizes part = symbols.shapeOf(first);
    Value source = castTo(b, location, first,
                          RankedTensorType::get(staticPartOf(part), element));
    auto offsets = list(0), sizes = symbols.emit(b, location, part);
    return tensor::InsertSliceOp::create(b, source, last, offsets, sizes,
                                         list(1));
  }
  case Pad: {
    auto low = list(0);
    return tensor::PadOp::create(b, Type(), first, low, list(1), last);
  }
  case Concat:
    // MLIR's own builder asserts that the operands agree.
    return tensor::ConcatOp::create(b, resultType(), axes[0], applied.operands);
  case Broadcast: {
    Numbers kept(staticShapeOf(first));
    for (int64_t d : axes)
      kept.insert(kept.begin() + d, stated[d]);
    stated = kept;
    return linalg::BroadcastOp::create(b, first, destination(), axes)
        ->getResult(0);
  }
  case Fill:
    return linalg::FillOp::create(b, first, destination())->getResult(0);
  case Collapse:
    return tensor::CollapseShapeOp::create(b, first, reassociationOf(axes));
  case Expand: {
    SmallVector<ReassociationIndices> groups = reassociationOf(axes);
    Value source = castTo(
        b, location, first,
        tensor::CollapseShapeOp::inferCollapsedType(resultType(), groups));
    if (!source)
      return {};
    return tensor::ExpandShapeOp::create(b, resultType(), source, groups,
                                         list(1));
  }
  case Reduce: {
    Numbers kept(staticShapeOf(first));
    for (int64_t d : llvm::reverse(axes))
      kept.erase(kept.begin() + d);
    Value init =
        castTo(b, location, last, RankedTensorType::get(kept, element));
    if (!init)
      return {};
    const ElementOp &step = *applied.combiner;
    return linalg::ReduceOp::create(
               b, first, init, axes,
               [&](OpBuilder &inner, Location at, ValueRange pair) {
                 linalg::YieldOp::create(
                     inner, at,
                     inner
                         .create(at, step.name.getIdentifier(), pair, element,
                                 step.attributes.getValue())
                         ->getResults());
               })
        ->getResult(0);
  }
  case Contraction:
    break;
  }
  ValueRange factors = ArrayRef(applied.operands).drop_back();
  if (!element.isSignlessIntOrFloat())
    return {};
  if (name == "matvec")
    return linalg::MatvecOp::create(b, factors, last)->getResult(0);
  if (name == "matmul")
    return linalg::MatmulOp::create(b, factors, last)->getResult(0);
  if (name == "batch_matmul")
    return linalg::BatchMatmulOp::create(b, factors, last)->getResult(0);
  return linalg::Conv2DNhwcHwcfOp::create(b, factors, last)->getResult(0);
}

} // namespace nform::terms
