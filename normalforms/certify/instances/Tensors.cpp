// What the ops of `tensor` and `linalg` mean in a general instance.

#include "normalforms/certify/instances/Denotation.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace nform::certify {

z3::expr Denotation::linearize(const Exprs &position, const Exprs &shape) {
  z3::expr offset = number(0);
  for (auto [i, size] : llvm::zip_equal(position, shape))
    offset = offset * size + i;
  return offset;
}

void Denotation::runSlice(OffsetSizeAndStrideOpInterface op) {
  auto insert = dyn_cast<tensor::InsertSliceOp>(*op);
  const Meaning &whole = meaningOf(op->getOperand(insert ? 1 : 0));
  llvm::SmallBitVector dropped =
      insert ? insert.getDroppedDims()
             : cast<tensor::ExtractSliceOp>(*op).getDroppedDims();
  Exprs offsets = integers(op.getMixedOffsets()),
        sizes = integers(op.getMixedSizes()),
        strides = integers(op.getMixedStrides()), kept;
  for (auto [d, offset, size, stride, limit] :
       llvm::enumerate(offsets, sizes, strides, whole.shape)) {
    require(size >= 0);
    require(z3::implies(size > 0, within({offset}, {limit})));
    require(
        z3::implies(size > 1, within({offset + (size - 1) * stride}, {limit})));
    if (!dropped[d])
      kept.push_back(size);
  }
  if (!insert) {
    defineTensor(op->getResult(0), kept, [=, &whole](const Exprs &position) {
      Exprs inWhole = offsets;
      for (size_t d = 0, next = 0; d < offsets.size(); ++d)
        if (!dropped[d])
          inWhole[d] = offsets[d] + position[next++] * strides[d];
      return whole.at(inWhole);
    });
    return;
  }
  const Meaning &part = meaningOf(insert.getSource());
  requireSame(part.shape, kept);
  for (const z3::expr &stride : strides)
    if (!(stride > 0).simplify().is_true())
      throw Declined();
  defineTensor(
      insert, whole.shape, [=, this, &whole, &part](const Exprs &position) {
        z3::expr isInside = context.bool_val(true);
        Exprs inPart;
        for (auto [d, i] : llvm::enumerate(position)) {
          z3::expr distance = i - offsets[d], step = distance / strides[d];
          isInside = isInside && within({step}, {sizes[d]}) &&
                     z3::mod(distance, strides[d]) == 0;
          if (!dropped[d])
            inPart.push_back(step);
        }
        return z3::ite(isInside, part.at(inPart), whole.at(position));
      });
}

void Denotation::runReshape(Operation *op,
                            ArrayRef<ReassociationIndices> groups) {
  const Meaning &source = meaningOf(op->getOperand(0));
  auto expand = dyn_cast<tensor::ExpandShapeOp>(op);
  Exprs fine = expand ? integers(expand.getMixedOutputShape()) : source.shape,
        coarse;
  for (const ReassociationIndices &group : groups) {
    coarse.push_back(number(1));
    for (int64_t d : group)
      coarse.back() = coarse.back() * fine[d];
  }
  if (groups.empty())
    requireSame(fine, Exprs(fine.size(), number(1)));
  if (expand)
    requireSame(coarse, source.shape);
  Exprs shape = expand ? fine : coarse;
  defineTensor(
      op->getResult(0), shape,
      [this, shape, &source](const Exprs &position) {
        return source.flat(linearize(position, shape));
      },
      source.flat);
}

bool Denotation::runTensorOp(Operation *op) {
  if (isa<linalg::LinalgOp>(op)) {
    runStructured(op);
    return true;
  }
  if (!isa<tensor::TensorDialect>(op->getDialect()))
    return false;
  Value result = op->getResult(0);
  if (isa<UnrankedTensorType>(result.getType()))
    throw Declined();
  auto shapeWith = [&](ValueRange dynamic) {
    return integers(
        getMixedValues(cast<ShapedType>(result.getType()).getShape(), dynamic,
                       op->getContext()));
  };
  if (auto empty = dyn_cast<tensor::EmptyOp>(op)) {
    defineUnknown(result, shapeWith(empty.getDynamicSizes()));
    return true;
  }
  if (auto splat = dyn_cast<tensor::SplatOp>(op)) {
    auto each = [value = element(splat.getInput())](const auto &) {
      return value;
    };
    defineTensor(result, shapeWith(splat.getDynamicSizes()), each, each);
    return true;
  }
  if (!op->getNumOperands())
    return false;
  const Meaning &source = meaningOf(op->getOperand(0));
  if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op)) {
    runSlice(cast<OffsetSizeAndStrideOpInterface>(op));
  } else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    runReshape(op, collapse.getReassociationIndices());
  } else if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    runReshape(op, expand.getReassociationIndices());
  } else if (isa<tensor::CastOp>(op)) {
    defineTensor(result, source.shape, source.at, source.flat);
  } else if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    uint64_t d = dim.getConstantIndex().value_or(-1);
    if (d >= source.shape.size())
      throw Declined();
    define(result).scalar = source.shape[d];
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    Exprs position = integers(getAsOpFoldResult(extract.getIndices()));
    require(within(position, source.shape));
    define(result).scalar = source.at(position);
  } else if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    Value padding = pad.getBody()->getTerminator()->getOperand(0);
    if (padding.getParentBlock() == pad.getBody())
      throw Declined();
    Exprs low = integers(pad.getMixedLowPad()),
          shape = integers(pad.getMixedHighPad());
    for (auto [size, before, inner] : llvm::zip(shape, low, source.shape)) {
      require(before >= 0 && size >= 0);
      size = before + inner + size;
    }
    defineTensor(
        result, shape,
        [this, low, &source, value = element(padding)](Exprs position) {
          for (auto [i, before] : llvm::zip(position, low))
            i = i - before;
          return z3::ite(within(position, source.shape), source.at(position),
                         value);
        });
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    size_t axis = concat.getDim();
    Exprs shape = source.shape;
    auto at = source.at;
    for (Value operand : concat.getInputs().drop_front()) {
      const Meaning &part = meaningOf(operand);
      z3::expr start = std::exchange(shape[axis], part.shape[axis]);
      requireSame(shape, part.shape);
      shape[axis] = start + part.shape[axis];
      at = [at, axis, start, &part](const Exprs &position) {
        Exprs inPart = position;
        inPart[axis] = position[axis] - start;
        return z3::ite(position[axis] < start, at(position), part.at(inPart));
      };
    }
    defineTensor(result, shape, at);
  } else {
    return false;
  }
  return true;
}

/// For a subscript that grows with each loop variable.
static z3::expr subscriptAt(AffineExpr subscript,
                            const Denotation::Exprs &point,
                            z3::context &context) {
  if (auto dim = dyn_cast<AffineDimExpr>(subscript))
    return point[dim.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(subscript);
      constant && constant.getValue() >= 0)
    return context.int_val(constant.getValue());
  AffineExprKind kind = subscript.getKind();
  if (kind != AffineExprKind::Add && kind != AffineExprKind::Mul)
    throw Denotation::Declined();
  auto binary = cast<AffineBinaryOpExpr>(subscript);
  z3::expr a = subscriptAt(binary.getLHS(), point, context),
           b = subscriptAt(binary.getRHS(), point, context);
  return kind == AffineExprKind::Add ? a + b : a * b;
}

void Denotation::runStructured(Operation *operation) {
  auto op = cast<linalg::LinalgOp>(operation);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (op->getNumResults() != 1 || !maps.back().isProjectedPermutation())
    throw Declined();
  for (Operation &inner : op.getBlock()->without_terminator())
    if (isNew && mayTrap(inner.getName().getStringRef()))
      throw Declined();
  auto positionIn = [this](AffineMap map, const Exprs &point) {
    Exprs position;
    for (AffineExpr subscript : map.getResults())
      position.push_back(subscriptAt(subscript, point, context));
    return position;
  };
  Exprs extents(op.getNumLoops(), z3::expr(context)), last;
  for (auto [map, operand] : llvm::zip(maps, op->getOperands()))
    for (auto [subscript, size] :
         llvm::zip(map.getResults(), meaningOf(operand).shape))
      if (auto dim = dyn_cast<AffineDimExpr>(subscript)) {
        z3::expr &extent = extents[dim.getPosition()];
        if (static_cast<Z3_ast>(extent))
          require(extent == size);
        extent = size;
      }
  for (const z3::expr &extent : extents) {
    if (!static_cast<Z3_ast>(extent))
      throw Declined();
    last.push_back(extent - 1);
  }
  for (auto [map, operand] : llvm::zip(maps, op->getOperands()))
    if (!map.isProjectedPermutation())
      require(
          z3::implies(within(last, extents),
                      within(positionIn(map, last), meaningOf(operand).shape)));

  // What the body yields. `read` gives an element of the operand of a number.
  auto runBody = [this, op](function_ref<z3::expr(unsigned)> read) {
    Block &body = op->getRegion(0).front();
    std::map<void *, z3::expr> known;
    auto valueOf = [&](Value value) {
      if (auto argument = dyn_cast<BlockArgument>(value);
          argument && argument.getOwner() == &body) {
        Value operand = op->getOperand(argument.getArgNumber());
        return meaningOf(operand).scalar ? element(operand)
                                         : read(argument.getArgNumber());
      }
      return known.at(value.getAsOpaquePointer());
    };
    for (Operation &inner : body.without_terminator()) {
      Exprs operands;
      for (Value operand : inner.getOperands())
        operands.push_back(valueOf(operand));
      z3::expr value = onElements(&inner, operands);
      known.emplace(inner.getResult(0).getAsOpaquePointer(), value);
    }
    return valueOf(body.getTerminator()->getOperand(0));
  };
  const Meaning &init = meaningOf(op->getOperands().back());
  SmallVector<unsigned> reduced;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    if (!maps.back().isFunctionOfDim(loop))
      reduced.push_back(loop);
  auto at = [=, this, &init, isNew = isNew](const Exprs &position) {
    auto step = [=, this](const Exprs &inner, const z3::expr &carried) {
      Exprs point(extents.size(), number(0));
      for (auto [d, i] : llvm::enumerate(position))
        point[maps.back().getDimPosition(d)] = i;
      for (auto [loop, i] : llvm::zip(reduced, inner))
        point[loop] = i;
      return runBody([&](unsigned i) {
        return i + 1 == maps.size() ? carried
                                    : meaningOf(op->getOperand(i))
                                          .at(positionIn(maps[i], point));
      });
    };
    if (reduced.empty())
      return step({}, init.at(position));
    Fold fold{isNew, fresh(elementSort), init.at(position), {}, step};
    for (unsigned loop : reduced) {
      fold.extents.push_back(extents[loop]);
      facts.push_back(
          z3::implies(extents[loop] <= 0, fold.value == fold.initial));
    }
    return folds.emplace_back(fold).value;
  };
  std::function<z3::expr(const z3::expr &)> flat;
  if (llvm::all_of(llvm::zip(maps, op->getOperands()), [&](auto pair) {
        return std::get<0>(pair).isIdentity() ||
               meaningOf(std::get<1>(pair)).scalar;
      }))
    flat = [this, op, runBody](const z3::expr &offset) {
      return runBody([&](unsigned i) {
        return meaningOf(op->getOperand(i)).flat(offset);
      });
    };
  defineTensor(op->getResult(0), init.shape, at, flat);
}

/// Two reductions agree if they start alike and take the same steps. If the
/// steps differ anywhere, they do so at the fresh point.
void Denotation::relateFolds() {
  constexpr size_t maxFolds = 24;
  for (size_t i = 0; i < std::min(folds.size(), maxFolds); ++i)
    for (size_t j = 0; j < i; ++j) {
      const Fold &a = folds[i], &b = folds[j];
      if (a.isNew == b.isNew || a.extents.size() != b.extents.size())
        continue;
      z3::expr same = a.initial == b.initial, carried = fresh(elementSort);
      Exprs point;
      for (auto [x, y] : llvm::zip(a.extents, b.extents)) {
        same = same && x == y;
        point.push_back(fresh(context.int_sort()));
      }
      same =
          same && z3::implies(within(point, a.extents),
                              a.step(point, carried) == b.step(point, carried));
      facts.push_back(z3::implies(same, a.value == b.value));
    }
}

} // namespace nform::certify
