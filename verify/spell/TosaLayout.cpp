// TOSA's ops that move elements, its constants and its control flow.

#include "verify/spell/Tosa.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace nform::spell {
using namespace tosa;

std::optional<SmallVector<int64_t>> constantShape(Value shape) {
  auto constant = shape.getDefiningOp<ConstShapeOp>();
  if (!constant)
    return std::nullopt;
  return llvm::map_to_vector(constant.getValues(), [](const APInt &size) {
    return size.getSExtValue();
  });
}

static Value plus(Speller &s, Value i, int64_t more) {
  return s.affine(s.getAffineDimExpr(0) + more, i);
}

static Value spellTranspose(Speller &s, TransposeOp op) {
  SmallVector<int64_t> order(op.getPerms());
  return s.generate(
      op.getType(),
      applyPermutation(ArrayRef(s.sizesOf(op.getInput1())), order),
      [&](const Values &at) {
        return s.at(
            op.getInput1(),
            applyPermutation(ArrayRef(at), invertPermutationVector(order)));
      });
}

static Value spellReverse(Speller &s, ReverseOp op) {
  Sizes sizes = s.sizesOf(op.getInput1());
  return s.generate(op.getType(), sizes, [&](Values at) {
    Value &i = at[op.getAxis()];
    i = s.affine(s.getAffineDimExpr(0) - s.getAffineDimExpr(1) - 1,
                 {s.index(sizes[op.getAxis()]), i});
    return s.at(op.getInput1(), at);
  });
}

/// One size may be -1, for what the others leave.
static Value spellReshape(Speller &s, ReshapeOp op) {
  std::optional<SmallVector<int64_t>> shape = constantShape(op.getShape());
  if (!shape ||
      llvm::any_of(*shape, [](int64_t size) { return size < -1 || !size; }))
    return nullptr;
  auto from = cast<RankedTensorType>(op.getInput1().getType());
  int64_t stated = 1, known = 1;
  for (int64_t size : *shape)
    stated *= std::abs(size);
  Value open = s.index(1);
  for (OpFoldResult size : s.sizesOf(op.getInput1()))
    if (isa<Value>(size))
      open = s.apply("arith.muli", {open, cast<Value>(size)});
    else
      known *= *getConstantIntValue(size);
  Values sizes;
  for (int64_t &size : *shape) {
    if (size < 0)
      size = from.hasStaticShape() ? known / stated : ShapedType::kDynamic;
    sizes.push_back(
        ShapedType::isStatic(size)
            ? s.index(size)
            : s.affine((s.getAffineDimExpr(0) * known).floorDiv(stated), open));
  }
  if (shape->empty())
    return s.generate(op.getType(), {}, [&](const Values &) {
      return onlyElement(s, op.getInput1());
    });
  return s.make<tensor::ReshapeOp>(
      from.clone(*shape), op.getInput1(),
      s.make<tensor::FromElementsOp>(ValueRange(sizes)));
}

static Value spellSlice(Speller &s, SliceOp op) {
  auto start = constantShape(op.getStart()),
       sizes = constantShape(op.getSize());
  if (!start || !sizes ||
      llvm::any_of(*sizes, [](int64_t size) { return size <= 0; }))
    return nullptr;
  return s.generate(op.getType(),
                    getAsIndexOpFoldResult(s.getContext(), *sizes),
                    [&](Values at) {
                      for (auto [i, first] : llvm::zip(at, *start))
                        i = plus(s, i, first);
                      return s.at(op.getInput1(), at);
                    });
}

static Value spellPad(Speller &s, PadOp op) {
  auto padding = constantShape(op.getPadding());
  if (!padding ||
      llvm::any_of(*padding, [](int64_t count) { return count < 0; }))
    return nullptr;
  Sizes inner = s.sizesOf(op.getInput1()), sizes;
  for (auto [d, size] : llvm::enumerate(inner))
    sizes.push_back(
        plus(s, s.index(size), (*padding)[2 * d] + (*padding)[2 * d + 1]));
  return s.generate(op.getType(), sizes, [&](Values at) {
    Value isInside = s.number(s.getI1Type(), 1);
    for (auto [d, i] : llvm::enumerate(at))
      isInside = s.apply(
          "arith.andi",
          {isInside, s.within(i = plus(s, i, -(*padding)[2 * d]), inner[d])});
    return s.choose(
        isInside, [&] { return s.at(op.getInput1(), at); },
        [&] { return onlyElement(s, op.getPadConst()); });
  });
}

static Value spellTile(Speller &s, TileOp op) {
  auto multiples = constantShape(op.getMultiples());
  if (!multiples ||
      llvm::any_of(*multiples, [](int64_t count) { return count <= 0; }))
    return nullptr;
  Sizes inner = s.sizesOf(op.getInput1()), sizes;
  for (auto [size, count] : llvm::zip(inner, *multiples))
    sizes.push_back(s.affine(s.getAffineDimExpr(0) * count, s.index(size)));
  return s.generate(op.getType(), sizes, [&](Values at) {
    for (auto [i, size, count] : llvm::zip(at, inner, *multiples))
      i = count == 1 ? i : s.apply("arith.remui", {i, s.index(size)});
    return s.at(op.getInput1(), at);
  });
}

static Value spellGather(Speller &s, GatherOp op) {
  Sizes sizes = s.sizesOf(op.getIndices());
  sizes.push_back(s.sizesOf(op.getValues()).back());
  return s.generate(op.getType(), sizes, [&](Values at) {
    at[1] = s.resize(s.at(op.getIndices(), {at[0], at[1]}), s.getIndexType());
    return s.at(op.getValues(), at);
  });
}

static Value spellScatter(Speller &s, ScatterOp op) {
  Sizes sizes = s.sizesOf(op.getInput());
  return s.reduce(
      ArrayRef(sizes).drop_back(), op.getValuesIn(),
      [&](const Values &at, ValueRange whole) -> Values {
        Value row = s.at(op.getIndices(), at);
        if (!isOneInteger(sizes[1]))
          s.reduce(OpFoldResult(at[1]), {},
                   [&](const Values &earlier, ValueRange) {
                     cf::AssertOp::create(
                         s,
                         s.compare(arith::CmpIPredicate::ne, row,
                                   s.at(op.getIndices(), {at[0], earlier[0]})),
                         "the indices of a TOSA scatter differ");
                     return Values();
                   });
        OpFoldResult zero = s.getIndexAttr(0), one = s.getIndexAttr(1);
        Sizes extent{one, one, sizes[2]}, strides(3, one);
        Value part = s.make<tensor::ExtractSliceOp>(
            op.getInput(), Sizes{at[0], at[1], zero}, extent, strides);
        return {s.make<tensor::InsertSliceOp>(
            part, whole[0], Sizes{at[0], s.resize(row, s.getIndexType()), zero},
            extent, strides)};
      })[0];
}

/// Of a bilinear resize of floats, TOSA bounds only the error.
static Value spellResize(Speller &s, ResizeOp op) {
  auto scale = constantShape(op.getScale()),
       offset = constantShape(op.getOffset()),
       border = constantShape(op.getBorder());
  Type type = getElementTypeOrSelf(op.getType()),
       from = getElementTypeOrSelf(op.getInput());
  bool isNearest = op.getMode() == ResizeMode::NEAREST_NEIGHBOR;
  // Past this, a fraction of the float type may round to a half.
  int64_t finest = type.isBF16() ? 256 : 2048;
  if (!scale || !offset || !border ||
      (isNearest ? type != from : !type.isInteger() || !from.isInteger()) ||
      llvm::any_of(*scale, [](int64_t part) { return part <= 0; }) ||
      std::max((*scale)[0], (*scale)[2]) > finest)
    return nullptr;
  Sizes input = s.sizesOf(op.getInput()), sizes = input;
  AffineExpr i = s.getAffineDimExpr(0);
  for (size_t d = 0; d < 2; ++d)
    sizes[d + 1] =
        s.affine(((i - 1) * (*scale)[2 * d] - (*offset)[d] + (*border)[d])
                         .floorDiv((*scale)[2 * d + 1]) +
                     1,
                 s.index(input[d + 1]));
  auto place = [&](size_t d) { return i * (*scale)[2 * d + 1] + (*offset)[d]; };
  auto clamp = [&](size_t d, AffineExpr row, Value at) {
    Value last = plus(s, s.index(input[d + 1]), -1);
    return s.apply(
        "arith.minsi",
        {s.apply("arith.maxsi", {s.affine(row, at), s.index(0)}), last});
  };
  return s.generate(op.getType(), sizes, [&](Values at) {
    if (isNearest) {
      for (size_t d = 0; d < 2; ++d)
        at[d + 1] = clamp(
            d, (place(d) * 2 + (*scale)[2 * d]).floorDiv(2 * (*scale)[2 * d]),
            at[d + 1]);
      return s.at(op.getInput(), at);
    }
    Value sum;
    for (unsigned corner = 0; corner < 4; ++corner) {
      Values near = at, weights;
      for (size_t d = 0; d < 2; ++d) {
        int64_t unit = (*scale)[2 * d], isNext = (corner >> (1 - d)) & 1;
        near[d + 1] = clamp(d, place(d).floorDiv(unit) + isNext, at[d + 1]);
        weights.push_back(
            s.resize(s.affine(isNext ? place(d) % unit : unit - place(d) % unit,
                              at[d + 1]),
                     type));
      }
      Value term = s.resize(s.at(op.getInput(), near), type);
      for (Value weight : weights)
        term = s.apply("arith.muli", {term, weight});
      sum = sum ? s.apply("arith.addi", {sum, term}) : term;
    }
    return sum;
  });
}

/// Copies the body of `from`, and gives what that yields.
static Values copyBody(Speller &s, Region &from, ValueRange arguments) {
  IRMapping copies;
  copies.map(from.getArguments(), arguments);
  for (Operation &op : from.front().without_terminator())
    s.clone(op, copies);
  return llvm::map_to_vector<4>(
      from.front().back().getOperands(),
      [&](Value value) { return copies.lookupOrDefault(value); });
}

/// Whether a body takes and gives the very types that `scf` needs.
static bool hasTypes(Region &body, TypeRange arguments,
                     std::optional<TypeRange> results) {
  return body.hasOneBlock() && isa<tosa::YieldOp>(body.front().back()) &&
         TypeRange(body.getArgumentTypes()) == arguments &&
         (!results ||
          TypeRange(body.front().back().getOperandTypes()) == *results);
}

static std::optional<Values> spellIf(Speller &s, Operation *op) {
  ValueRange inputs = op->getOperands().drop_front();
  if (!hasTypes(op->getRegion(0), inputs, op->getResultTypes()) ||
      !hasTypes(op->getRegion(1), inputs, op->getResultTypes()))
    return std::nullopt;
  auto arm = [&](unsigned i) {
    return [&, i](OpBuilder &, Location) {
      scf::YieldOp::create(s, copyBody(s, op->getRegion(i), inputs));
    };
  };
  return Values(
      scf::IfOp::create(s, onlyElement(s, op->getOperand(0)), arm(0), arm(1))
          .getResults());
}

static std::optional<Values> spellWhile(Speller &s, Operation *op) {
  TypeRange types = op->getOperandTypes();
  if (types != TypeRange(op->getResultTypes()) ||
      !hasTypes(op->getRegion(0), types, std::nullopt) ||
      !hasTypes(op->getRegion(1), types, types) ||
      !isa<RankedTensorType>(
          op->getRegion(0).front().back().getOperand(0).getType()))
    return std::nullopt;
  return Values(
      scf::WhileOp::create(
          s, types, op->getOperands(),
          [&](OpBuilder &, Location, ValueRange values) {
            scf::ConditionOp::create(
                s,
                onlyElement(s, copyBody(s, op->getRegion(0), values).front()),
                values);
          },
          [&](OpBuilder &, Location, ValueRange values) {
            scf::YieldOp::create(s, copyBody(s, op->getRegion(1), values));
          })
          .getResults());
}

void addTosaLayoutSpellings(SpellingTable &table) {
  table.add(spellTranspose);
  table.add(spellReverse);
  table.add(spellReshape);
  table.add(spellSlice);
  table.add(spellPad);
  table.add(spellTile);
  table.add(spellGather);
  table.add(spellScatter);
  table.add(spellResize);
  table.add<ConcatOp>([](Speller &s, ConcatOp op) {
    return s.make<tensor::ConcatOp>(static_cast<int64_t>(op.getAxis()),
                                    ValueRange(op.getInput1()));
  });
  table.add<IdentityOp>(
      [](Speller &, IdentityOp op) { return op.getInput1(); });
  table.add<ConstOp>([](Speller &s, ConstOp op) {
    return op.getValues().getType() == op.getType() ? s.constant(op.getValues())
                                                    : Value();
  });
  table[tosa::IfOp::getOperationName()] = spellIf;
  table[tosa::WhileOp::getOperationName()] = spellWhile;
}

} // namespace nform::spell
