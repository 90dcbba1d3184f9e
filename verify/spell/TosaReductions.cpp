// TOSA's reductions, products, convolutions and pools.

#include "verify/spell/Tosa.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace nform::spell {
using namespace tosa;
using arith::FastMathFlags;

/// TOSA bounds the error of a sum of floats, and leaves its order open.
constexpr FastMathFlags inAnyOrder =
    FastMathFlags::reassoc | FastMathFlags::nsz;

static Value accumulate(Speller &s, Value total, Value term) {
  return total.getType().isInteger()
             ? exactSum(s, total, term)
             : s.apply("arith.addf", {total, term},
                       inAnyOrder | FastMathFlags::contract);
}

static Value multiply(Speller &s, Value x, Value y) {
  return x.getType().isInteger()
             ? s.apply("arith.muli", {x, y})
             : s.apply("arith.mulf", {x, y}, FastMathFlags::contract);
}

/// What a maximum or a minimum starts from.
static Value startOf(Speller &s, Operation *op, Type type, bool isMaximum) {
  if (type.isInteger()) {
    unsigned width = type.getIntOrFloatBitWidth();
    return s.constant(
        IntegerAttr::get(type, isMaximum ? APInt::getSignedMinValue(width)
                                         : APInt::getSignedMaxValue(width)));
  }
  const llvm::fltSemantics &format = cast<FloatType>(type).getFloatSemantics();
  auto mode = op->getAttrOfType<NanPropagationModeAttr>("nan_mode");
  return s.constant(
      FloatAttr::get(type, mode && mode.getValue() == NanPropagationMode::IGNORE
                               ? APFloat::getQNaN(format)
                           : APFloat::semanticsHasInf(format)
                               ? APFloat::getInf(format, isMaximum)
                               : APFloat::getLargest(format, isMaximum)));
}

static Value spellReduce(Speller &s, Operation *op) {
  Value input = op->getOperand(0);
  int64_t axis = op->getAttrOfType<IntegerAttr>("axis").getInt();
  Sizes sizes = s.sizesOf(input);
  if (axis >= static_cast<int64_t>(sizes.size()))
    return nullptr;
  OpFoldResult length = std::exchange(sizes[axis], s.getIndexAttr(1));
  Type type = getElementTypeOrSelf(input),
       wide = isa<ReduceSumOp>(op) && type.isBF16() ? s.getF32Type() : type;
  bool isExtreme = isa<ReduceMaxOp, ReduceMinOp>(op);
  return s.generate(op->getResult(0).getType(), sizes, [&](Values at) {
    Value start = isExtreme
                      ? startOf(s, op, type, isa<ReduceMaxOp>(op))
                      : s.number(wide, isa<ReduceAllOp, ReduceProductOp>(op));
    return s.resize(
        s.reduce(length, start,
                 [&](const Values &i, ValueRange total) -> Values {
                   at[axis] = i[0];
                   Value x = s.resize(s.at(input, at), wide);
                   if (isExtreme)
                     return {extreme(s, op, isa<ReduceMaxOp>(op), total[0], x)};
                   if (isa<ReduceSumOp>(op))
                     return {accumulate(s, total[0], x)};
                   if (isa<FloatType>(type))
                     return {s.apply("arith.mulf", {total[0], x},
                                     FastMathFlags::reassoc)};
                   return {s.apply(isa<ReduceProductOp>(op) ? "arith.muli"
                                   : isa<ReduceAllOp>(op)   ? "arith.andi"
                                                            : "arith.ori",
                                   {total[0], x})};
                 })[0],
        type);
  });
}

/// The first place of the greatest element, or of the first NaN that counts.
static Value spellArgMax(Speller &s, ArgMaxOp op) {
  Sizes sizes = s.sizesOf(op.getInput());
  if (op.getAxis() >= sizes.size())
    return nullptr;
  OpFoldResult length = sizes[op.getAxis()];
  sizes.erase(sizes.begin() + op.getAxis());
  Type type = getElementTypeOrSelf(op.getInput()),
       place = getElementTypeOrSelf(op.getType());
  return s.generate(op.getType(), sizes, [&](const Values &at) {
    return s.reduce(
        length, {startOf(s, op, type, /*isMaximum=*/true), s.number(place, 0)},
        [&](const Values &i, ValueRange best) -> Values {
          Values indices = at;
          indices.insert(indices.begin() + op.getAxis(), i[0]);
          Value x = s.at(op.getInput(), indices), wins;
          if (type.isInteger()) {
            wins = s.compare(arith::CmpIPredicate::sgt, x, best[0]);
          } else {
            Value number =
                op.getNanMode() == NanPropagationMode::IGNORE ? x : best[0];
            wins = s.apply(
                "arith.andi",
                {s.make<arith::CmpFOp>(arith::CmpFPredicate::UGT, x, best[0]),
                 s.make<arith::CmpFOp>(arith::CmpFPredicate::ORD, number,
                                       number)});
          }
          return {s.select(wins, x, best[0]),
                  s.select(wins, s.resize(i[0], place), best[1])};
        })[1];
  });
}

/// An element in the type of the accumulator, less its zero point.
static Value centred(Speller &s, Value tensor, ValueRange at, Value zeroPoint,
                     Type type) {
  Value x = s.resize(s.at(tensor, at), type);
  return isa<FloatType>(type) || isZero(zeroPoint)
             ? x
             : s.apply("arith.subi",
                       {x, s.resize(onlyElement(s, zeroPoint), type)});
}

static bool areAlike(std::initializer_list<Type> types) {
  return llvm::all_equal(llvm::map_range(
      types, [](Type type) { return getElementTypeOrSelf(type).isInteger(); }));
}

static Value spellMatMul(Speller &s, MatMulOp op) {
  Sizes a = s.sizesOf(op.getA()), b = s.sizesOf(op.getB());
  Type type = getElementTypeOrSelf(op.getType());
  if (!areAlike({type, op.getA().getType(), op.getB().getType()}))
    return nullptr;
  return s.generate(op.getType(), {a[0], a[1], b[2]}, [&](const Values &at) {
    return s.reduce(a[2], s.number(type, 0),
                    [&](const Values &k, ValueRange total) -> Values {
                      Value x = centred(s, op.getA(), {at[0], at[1], k[0]},
                                        op.getAZp(), type);
                      return {accumulate(
                          s, total[0],
                          multiply(s, x,
                                   centred(s, op.getB(), {at[0], k[0], at[2]},
                                           op.getBZp(), type)))};
                    })[0];
  });
}

namespace {
/// A window that slides over the middle dimensions of the first operand.
struct Window {
  Window(Speller &s, Operation *op, ArrayRef<OpFoldResult> kernel)
      : s(s), input(s.sizesOf(op->getOperand(0))), sizes(input),
        isTransposed(isa<TransposeConv2DOp>(op)),
        pad(op->getAttrOfType<DenseI64ArrayAttr>(isTransposed ? "out_pad"
                                                              : "pad")),
        stride(op->getAttrOfType<DenseI64ArrayAttr>("stride")),
        dilation(kernel.size(), 1) {
    if (auto given = op->getAttrOfType<DenseI64ArrayAttr>("dilation"))
      dilation.assign(given.asArrayRef());
    AffineExpr last = s.getAffineDimExpr(0) - 1,
               reach = s.getAffineDimExpr(1) - 1;
    for (auto [d, extent] : llvm::enumerate(kernel)) {
      int64_t padding = pad[2 * d] + pad[2 * d + 1];
      sizes[d + 1] = s.affine(
          (isTransposed
               ? last * stride[d] + padding + reach
               : (last + padding - reach * dilation[d]).floorDiv(stride[d])) +
              1,
          {s.index(input[d + 1]), s.index(extent)});
    }
  }

  /// `inside` of the input's indices for a place of the output and one in the
  /// window, or `outside` in the padding.
  Value visit(Values at, ValueRange offsets,
              function_ref<Value(ValueRange)> inside, Value outside) {
    Value isInside;
    auto require = [&](Value holds) {
      isInside = isInside ? s.apply("arith.andi", {isInside, holds}) : holds;
    };
    for (size_t d = 0; d < dilation.size(); ++d) {
      AffineExpr place = s.getAffineDimExpr(0), offset = s.getAffineDimExpr(1);
      Values operands{at[d + 1], offsets[d]};
      if (isTransposed) {
        place = place - offset - pad[2 * d];
        require(s.compare(arith::CmpIPredicate::eq,
                          s.affine(place % stride[d], operands), s.index(0)));
      }
      at[d + 1] = s.affine(isTransposed ? place.floorDiv(stride[d])
                                        : place * stride[d] +
                                              offset * dilation[d] - pad[2 * d],
                           operands);
      if (isTransposed || pad[2 * d] || pad[2 * d + 1])
        require(s.within(at[d + 1], input[d + 1]));
    }
    return isInside ? s.choose(
                          isInside, [&] { return inside(at); },
                          [&] { return outside; })
                    : inside(at);
  }

  Speller &s;
  Sizes input, sizes;
  bool isTransposed;
  ArrayRef<int64_t> pad, stride;
  SmallVector<int64_t> dilation;
};
} // namespace

/// The padding is multiplied too, which the specification allows.
template <typename OpType>
static Value spellConvolution(Speller &s, OpType op) {
  constexpr bool isDepthwise = std::is_same_v<OpType, DepthwiseConv2DOp>;
  Type type = getElementTypeOrSelf(op.getType()), wide = op.getAccType();
  Sizes weights = s.sizesOf(op.getWeight());
  std::optional<int64_t> multiplier = getConstantIntValue(weights.back()),
                         biases =
                             getConstantIntValue(s.sizesOf(op.getBias())[0]);
  if (!areAlike({type, wide, op.getInput().getType(), op.getWeight().getType(),
                 op.getBias().getType()}) ||
      !biases || (isDepthwise && !multiplier))
    return nullptr;
  ArrayRef<OpFoldResult> box = isDepthwise ? ArrayRef(weights).take_front(2)
                                           : ArrayRef(weights).drop_front();
  Window window(s, op, isDepthwise ? box : box.drop_back());
  AffineExpr first = s.getAffineDimExpr(0);
  window.sizes.back() = isDepthwise
                            ? s.affine(first * *multiplier, s.index(weights[2]))
                            : weights[0];
  return s.generate(op.getType(), window.sizes, [&](const Values &at) {
    Value zero = s.number(wide, 0),
          sum = s.reduce(box, zero, [&](Values k, ValueRange total) -> Values {
            Values place = at;
            place.back() =
                isDepthwise ? s.affine(first.floorDiv(*multiplier), at.back())
                            : k.back();
            Value x = window.visit(
                place, k,
                [&](ValueRange i) {
                  return centred(s, op.getInput(), i, op.getInputZp(), wide);
                },
                zero);
            if (isDepthwise)
              k.append(
                  {place.back(), s.affine(first % *multiplier, at.back())});
            else
              k.insert(k.begin(), at.back());
            return {accumulate(s, total[0],
                               multiply(s, x,
                                        centred(s, op.getWeight(), k,
                                                op.getWeightZp(), wide)))};
          })[0];
    Value bias = s.at(op.getBias(), biases == 1 ? s.index(0) : at.back());
    return accumulate(s, s.resize(sum, type), s.resize(bias, type));
  });
}

static Value spellMaxPool(Speller &s, MaxPool2dOp op) {
  Sizes kernel = getAsIndexOpFoldResult(s.getContext(), op.getKernel());
  Window window(s, op, kernel);
  return s.generate(op.getType(), window.sizes, [&](const Values &at) {
    Value start =
        startOf(s, op, getElementTypeOrSelf(op.getType()), /*isMaximum=*/true);
    return s.reduce(
        kernel, start, [&](const Values &k, ValueRange total) -> Values {
          Value x = window.visit(
              at, k, [&](ValueRange i) { return s.at(op.getInput(), i); },
              start);
          return {extreme(s, op, /*isMaximum=*/true, total[0], x)};
        })[0];
  });
}

/// Divides by `reciprocal_scale` of the specification, which rounds.
static Value divideByCount(Speller &s, Value sum, Value count) {
  Type type = s.getI32Type(), wide = s.getI64Type();
  Value bits = s.apply(
      "arith.subi",
      {s.number(type, 32),
       s.apply("math.ctlz", s.apply("arith.subi", {s.resize(count, type),
                                                   s.number(type, 1)}))});
  Value numerator = s.apply("arith.shli", {s.number(wide, (1 << 30) + 1),
                                           s.make<arith::ExtUIOp>(wide, bits)});
  Value multiplier = s.resize(
      s.apply("arith.divui", {numerator, s.resize(count, wide)}), type);
  return applyScale(s, sum, multiplier,
                    s.apply("arith.addi", {s.resize(bits, s.getI8Type()),
                                           s.number(s.getI8Type(), 30)}),
                    /*roundsTwice=*/false);
}

/// The padding does not count.
static Value spellAveragePool(Speller &s, AvgPool2dOp op) {
  Type type = getElementTypeOrSelf(op.getType()), wide = op.getAccType();
  if (type.isInteger() ? !wide.isInteger(32) || type == wide : wide.isInteger())
    return nullptr;
  Sizes kernel = getAsIndexOpFoldResult(s.getContext(), op.getKernel());
  Window window(s, op, kernel);
  return s.generate(op.getType(), window.sizes, [&](const Values &at) {
    Value zero = s.number(wide, 0), count = s.index(1);
    Value sum = s.reduce(
        kernel, zero, [&](const Values &k, ValueRange total) -> Values {
          return {accumulate(s, total[0],
                             window.visit(
                                 at, k,
                                 [&](ValueRange i) {
                                   return centred(s, op.getInput(), i,
                                                  op.getInputZp(), wide);
                                 },
                                 zero))};
        })[0];
    for (auto [d, extent] : llvm::enumerate(op.getKernel())) {
      AffineExpr first =
          s.getAffineDimExpr(0) * window.stride[d] - window.pad[2 * d];
      Value end = s.apply("arith.minsi", {s.affine(first + extent, at[d + 1]),
                                          s.index(window.input[d + 1])});
      Value start =
          s.apply("arith.maxsi", {s.affine(first, at[d + 1]), s.index(0)});
      count =
          s.apply("arith.muli", {count, s.apply("arith.subi", {end, start})});
    }
    if (type.isInteger()) {
      Value mean = divideByCount(s, sum, count);
      return clip(
          s,
          exactSum(s, mean, s.resize(onlyElement(s, op.getOutputZp()), wide)),
          type);
    }
    return s.resize(s.apply("arith.divf",
                            {sum, s.make<arith::SIToFPOp>(
                                      wide, s.resize(count, s.getI32Type()))}),
                    type);
  });
}

void addTosaReductionSpellings(SpellingTable &table) {
  table.add<ReduceAllOp, ReduceAnyOp, ReduceMaxOp, ReduceMinOp, ReduceProductOp,
            ReduceSumOp>(spellReduce);
  table.add(spellArgMax);
  table.add(spellMatMul);
  table.add(spellConvolution<Conv2DOp>);
  table.add(spellConvolution<Conv3DOp>);
  table.add(spellConvolution<DepthwiseConv2DOp>);
  // Whether the gaps that a stride leaves are multiplied is open, and shows in
  // floats that are not finite.
  table.add<TransposeConv2DOp>([](Speller &s, TransposeConv2DOp op) {
    return op.getAccType().isInteger() ||
                   llvm::all_equal(
                       {op.getStride()[0], op.getStride()[1], int64_t{1}})
               ? spellConvolution(s, op)
               : Value();
  });
  table.add(spellMaxPool);
  table.add(spellAveragePool);
}

} // namespace nform::spell
