// TOSA's ops that work element by element, and its changes of type.

#include "verify/spell/Tosa.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace nform::spell {
using namespace tosa;
using Predicate = arith::CmpIPredicate;
using FloatPredicate = arith::CmpFPredicate;

Value exactSum(Speller &s, Value x, Value y, bool subtracts) {
  if (isa<FloatType>(x.getType()))
    return s.apply(subtracts ? "arith.subf" : "arith.addf", {x, y});
  auto flags = arith::IntegerOverflowFlags::nsw;
  return subtracts ? s.make<arith::SubIOp>(x, y, flags)
                   : s.make<arith::AddIOp>(x, y, flags);
}

Value extreme(Speller &s, Operation *op, bool isMaximum, Value x, Value y) {
  std::string name = isMaximum ? "arith.max" : "arith.min";
  if (x.getType().isInteger())
    return s.apply(name + "si", {x, y});
  auto mode = op->getAttrOfType<NanPropagationModeAttr>("nan_mode");
  return s.apply(name + (mode && mode.getValue() == NanPropagationMode::IGNORE
                             ? "numf"
                             : "imumf"),
                 {x, y});
}

Value onlyElement(Speller &s, Value tensor) {
  if (DenseElementsAttr constant; matchPattern(tensor, m_Constant(&constant)))
    return s.constant(constant.getValues<TypedAttr>()[0]);
  return s.at(tensor,
              Values(cast<ShapedType>(tensor.getType()).getRank(), s.index(0)));
}

bool isZero(Value tensor) {
  return matchPattern(tensor, m_Zero()) ||
         matchPattern(tensor, m_AnyZeroFloat());
}

static Type elementOf(Operation *op) {
  return getElementTypeOrSelf(op->getResult(0));
}

/// A dimension of size 1 is repeated. `element` gets one element of each input.
static Value broadcast(Speller &s, Operation *op, ValueRange inputs,
                       function_ref<Value(Values)> element) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (llvm::any_of(inputs, [&](Value input) {
        return cast<ShapedType>(input.getType()).getRank() != type.getRank();
      }))
    return nullptr;
  auto own = llvm::map_to_vector(inputs,
                                 [&](Value input) { return s.sizesOf(input); });
  auto isOne = [&](OpFoldResult size) {
    return s.compare(Predicate::eq, s.index(size), s.index(1));
  };
  Sizes sizes = own.front();
  for (auto [d, size] : llvm::enumerate(sizes)) {
    for (const Sizes &other : llvm::drop_begin(own))
      if (isOneInteger(size) ||
          (isa<Attribute>(other[d]) && !isOneInteger(other[d])))
        size = other[d];
      else if (isa<Value>(size) && isa<Value>(other[d]))
        size = s.select(isOne(size), s.index(other[d]), s.index(size));
    for (const Sizes &other : own)
      if (isa<Value>(other[d]) && other[d] != size)
        cf::AssertOp::create(
            s,
            s.apply("arith.ori", {isOne(other[d]),
                                  s.compare(Predicate::eq, s.index(other[d]),
                                            s.index(size))}),
            "the shapes of a TOSA op can be broadcast");
  }
  return s.generate(
      type.clone(llvm::map_to_vector(
          sizes,
          [](OpFoldResult size) {
            return getConstantIntValue(size).value_or(ShapedType::kDynamic);
          })),
      sizes, [&](const Values &at) {
        Values elements;
        for (auto [input, shape] : llvm::zip(inputs, own)) {
          Values place = at;
          for (auto [i, size, whole] : llvm::zip(place, shape, sizes))
            if (size != whole)
              i = isa<Attribute>(size) ? s.index(0)
                                       : s.select(isOne(size), s.index(0), i);
          elements.push_back(s.at(input, place));
        }
        return element(elements);
      });
}

template <typename... Ops, typename Fn>
static void addElementwise(SpellingTable &table, Fn element,
                           unsigned inputs = ~0U) {
  table.add<Ops...>([=](Speller &s, auto op) {
    return broadcast(s, op, op->getOperands().take_front(inputs),
                     [&](const Values &x) { return element(s, op, x); });
  });
}

/// An op that is one of `arith` or `math`, for integers and for floats.
template <typename... Ops>
static void addSame(SpellingTable &table, StringRef onIntegers,
                    StringRef onFloats = "") {
  table.add<Ops...>([=](Speller &s, Operation *op) {
    StringRef name = elementOf(op).isInteger() ? onIntegers : onFloats;
    return name.empty()
               ? Value()
               : broadcast(s, op, op->getOperands(),
                           [&](const Values &x) { return s.apply(name, x); });
  });
}

template <typename OpType>
static void addComparison(SpellingTable &table, Predicate onIntegers,
                          FloatPredicate onFloats) {
  addElementwise<OpType>(table, [=](Speller &s, OpType, const Values &x) {
    return x[0].getType().isInteger()
               ? s.compare(onIntegers, x[0], x[1])
               : s.make<arith::CmpFOp>(onFloats, x[0], x[1]);
  });
}

Value clip(Speller &s, Value value, Type type, bool isUnsigned) {
  unsigned width = type.getIntOrFloatBitWidth();
  value = s.apply("arith.maxsi",
                  {value, s.number(value.getType(),
                                   isUnsigned ? 0 : llvm::minIntN(width))});
  return s.resize(s.apply("arith.minsi",
                          {value, s.number(value.getType(),
                                           llvm::maxIntN(width + isUnsigned))}),
                  type);
}

/// `(value + 2^(shift - 1) + more) >> shift`, in 64 bits.
static Value shiftRounding(Speller &s, Value value, Value shift,
                           Value more = nullptr) {
  Value one = s.number(s.getI64Type(), 1);
  shift = s.make<arith::ExtUIOp>(s.getI64Type(), shift);
  Value half =
      s.apply("arith.shrui", {s.apply("arith.shli", {one, shift}), one});
  if (more)
    half = s.apply("arith.addi", {half, more});
  return s.apply("arith.shrsi", {s.apply("arith.addi", {value, half}), shift});
}

static Value spellMul(Speller &s, MulOp op, const Values &x) {
  Type type = elementOf(op), wide = s.getI64Type();
  if (isa<FloatType>(type))
    return s.apply("arith.mulf", x);
  if (isZero(op.getShift()))
    return s.apply("arith.muli", {s.resize(x[0], type), s.resize(x[1], type)});
  Value product =
      s.apply("arith.muli", {s.resize(x[0], wide), s.resize(x[1], wide)});
  return s.resize(shiftRounding(s, product, onlyElement(s, op.getShift())),
                  type);
}

static Value spellShiftRight(Speller &s, ArithmeticRightShiftOp op,
                             const Values &x) {
  Value result = s.apply("arith.shrsi", x),
        zero = s.number(result.getType(), 0),
        one = s.number(result.getType(), 1);
  if (!op.getRound())
    return result;
  Value lost = s.apply(
      "arith.andi",
      {s.apply("arith.shrsi", {x[0], s.apply("arith.subi", {x[1], one})}),
       one});
  return s.apply(
      "arith.addi",
      {result, s.select(s.compare(Predicate::sgt, x[1], zero), lost, zero)});
}

static Value spellNegate(Speller &s, NegateOp op, const Values &x) {
  Type type = elementOf(op), wide = s.getI64Type();
  if (isa<FloatType>(type))
    return s.apply("arith.negf", x);
  if (type.getIntOrFloatBitWidth() >= 32)
    return exactSum(s, s.number(type, 0), x[0], /*subtracts=*/true);
  Value negated =
      s.apply("arith.subi", {s.resize(onlyElement(s, op.getInput1Zp()), wide),
                             s.resize(x[0], wide)});
  return clip(
      s,
      s.apply("arith.addi",
              {negated, s.resize(onlyElement(s, op.getOutputZp()), wide)}),
      type);
}

static Value spellAbs(Speller &s, AbsOp, const Values &x) {
  if (isa<FloatType>(x[0].getType()))
    return s.apply("math.absf", x);
  Value zero = s.number(x[0].getType(), 0);
  return s.select(s.compare(Predicate::slt, x[0], zero),
                  exactSum(s, zero, x[0], /*subtracts=*/true), x[0]);
}

static Value spellCast(Speller &s, CastOp op, const Values &x) {
  Type from = x[0].getType(), to = elementOf(op);
  if (from == to)
    return x[0];
  if (to.isInteger(1))
    return from.isInteger() ? s.compare(Predicate::ne, x[0], s.number(from, 0))
                            : s.make<arith::CmpFOp>(FloatPredicate::UNE, x[0],
                                                    s.number(from, 0));
  if (from.isInteger(1))
    return s.select(x[0], s.number(to, 1), s.number(to, 0));
  if (from.isInteger() == to.isInteger())
    return s.resize(x[0], to);
  if (from.isInteger())
    return s.make<arith::SIToFPOp>(to, x[0]);
  // It rounds to even and saturates. Of a NaN the result is not specified.
  unsigned width = to.getIntOrFloatBitWidth();
  Value rounded = s.apply("math.roundeven", x),
        result = s.make<arith::FPToSIOp>(to, rounded);
  for (bool isUpper : {false, true}) {
    Value limit = s.constant(s.getFloatAttr(
        from, std::ldexp(isUpper ? 1 : -1, static_cast<int>(width) - 1)));
    result = s.select(s.make<arith::CmpFOp>(isUpper ? FloatPredicate::OGE
                                                    : FloatPredicate::OLE,
                                            rounded, limit),
                      s.constant(IntegerAttr::get(
                          to, isUpper ? APInt::getSignedMaxValue(width)
                                      : APInt::getSignedMinValue(width))),
                      result);
  }
  return result;
}

Value applyScale(Speller &s, Value value, Value multiplier, Value shift,
                 bool roundsTwice) {
  Type wide = s.getI64Type();
  Value more;
  if (roundsTwice) {
    constexpr int64_t nudge = 1 << 30;
    more =
        s.select(s.compare(Predicate::sge, value, s.number(value.getType(), 0)),
                 s.number(wide, nudge), s.number(wide, -nudge));
    more = s.select(
        s.compare(Predicate::sgt, shift, s.number(shift.getType(), 31)), more,
        s.number(wide, 0));
  }
  Value product = s.apply("arith.muli",
                          {s.resize(value, wide), s.resize(multiplier, wide)});
  Value scaled = shiftRounding(s, product, shift, more);
  // Of 48 bits, a result that does not fit is unpredictable.
  return value.getType().isInteger(48)
             ? s.make<arith::TruncIOp>(s.getI32Type(), scaled,
                                       arith::IntegerOverflowFlags::nsw)
             : s.resize(scaled, s.getI32Type());
}

static Value spellRescale(Speller &s, RescaleOp op) {
  Type type = elementOf(op), wide = s.getI32Type(),
       from = getElementTypeOrSelf(op.getInput());
  auto isNarrow = [](Type own) { return own.getIntOrFloatBitWidth() < 32; };
  if (op.getRoundingMode() == RoundingMode::INEXACT_ROUND ||
      (op.getInputUnsigned() && !isNarrow(from)) ||
      (op.getOutputUnsigned() && !isNarrow(type)) ||
      from.getIntOrFloatBitWidth() > (op.getScale32() ? 32 : 48) ||
      (op.getPerChannel() && !cast<ShapedType>(op.getType()).getRank()))
    return nullptr;
  auto extend = [&](Value x, bool isUnsigned) {
    return isUnsigned              ? s.make<arith::ExtUIOp>(wide, x)
           : isNarrow(x.getType()) ? s.resize(x, wide)
                                   : x;
  };
  return s.generate(
      op.getType(), s.sizesOf(op.getInput()), [&](const Values &at) {
        Value channel = op.getPerChannel() ? at.back() : s.index(0);
        Value value = extend(s.at(op.getInput(), at), op.getInputUnsigned());
        value = exactSum(
            s, value,
            extend(onlyElement(s, op.getInputZp()), op.getInputUnsigned()),
            /*subtracts=*/true);
        Value multiplier = s.at(op.getMultiplier(), channel),
              shift = s.at(op.getShift(), channel);
        value = applyScale(s, value, multiplier, shift,
                           op.getRoundingMode() == RoundingMode::DOUBLE_ROUND);
        Value isValid = s.apply(
            "arith.andi",
            {s.compare(Predicate::sge, shift, s.number(shift.getType(), 2)),
             s.compare(Predicate::sle, shift, s.number(shift.getType(), 62))});
        isValid =
            s.apply("arith.andi",
                    {isValid, s.compare(Predicate::sge, multiplier,
                                        s.number(multiplier.getType(), 0))});
        value = s.select(isValid, value, s.make<ub::PoisonOp>(wide));
        return clip(s,
                    exactSum(s, value,
                             extend(onlyElement(s, op.getOutputZp()),
                                    op.getOutputUnsigned())),
                    type, op.getOutputUnsigned());
      });
}

static Value spellApplyScale(Speller &s, ApplyScaleOp op) {
  if (op.getRoundingMode() == RoundingMode::INEXACT_ROUND ||
      !op.getType().isInteger(32) ||
      !op.getValue().getType().isSignlessInteger(32))
    return nullptr;
  return applyScale(s, op.getValue(), op.getMultiplier(), op.getShift(),
                    op.getRoundingMode() == RoundingMode::DOUBLE_ROUND);
}

/// `apply_lookup_s`, which interpolates between 513 entries.
static Value interpolate(Speller &s, Value table, Value x) {
  Type wide = s.getI32Type();
  Value seven = s.number(wide, 7);
  x = s.resize(x, wide);
  Value place =
      s.apply("arith.shrui",
              {s.apply("arith.addi", {x, s.number(wide, 1 << 15)}), seven});
  auto entry = [&](Value i) {
    return s.at(table, s.resize(i, s.getIndexType()));
  };
  Value base = entry(place);
  Value slope =
      exactSum(s, entry(s.apply("arith.addi", {place, s.number(wide, 1)})),
               base, /*subtracts=*/true);
  Value fraction = s.apply("arith.andi", {x, s.number(wide, 127)});
  return s.apply("arith.addi",
                 {s.apply("arith.shli", {s.resize(base, wide), seven}),
                  s.apply("arith.muli", {s.resize(slope, wide), fraction})});
}

static Value spellTable(Speller &s, TableOp op) {
  if (getElementTypeOrSelf(op.getInput1()).isInteger(16) &&
      getElementTypeOrSelf(op.getTable()).isInteger(16) &&
      elementOf(op).isInteger(32))
    return broadcast(s, op, op.getInput1(), [&](const Values &x) {
      return interpolate(s, op.getTable(), x[0]);
    });
  if (!getElementTypeOrSelf(op.getInput1()).isInteger(8) ||
      !elementOf(op).isInteger(8))
    return nullptr;
  return broadcast(s, op, op.getInput1(), [&](const Values &x) {
    return s.at(op.getTable(),
                s.apply("arith.addi",
                        {s.resize(x[0], s.getIndexType()), s.index(128)}));
  });
}

void addTosaElementwiseSpellings(SpellingTable &table) {
  addSame<BitwiseAndOp, LogicalAndOp>(table, "arith.andi");
  addSame<BitwiseOrOp, LogicalOrOp>(table, "arith.ori");
  addSame<BitwiseXorOp, LogicalXorOp>(table, "arith.xori");
  addSame<LogicalLeftShiftOp>(table, "arith.shli");
  addSame<LogicalRightShiftOp>(table, "arith.shrui");
  addSame<IntDivOp>(table, "arith.divsi");
  addSame<ClzOp>(table, "math.ctlz");
  addSame<tosa::SelectOp>(table, "arith.select", "arith.select");
  addSame<CeilOp>(table, "", "math.ceil");
  addSame<FloorOp>(table, "", "math.floor");
  addSame<CosOp>(table, "", "math.cos");
  addSame<SinOp>(table, "", "math.sin");
  addSame<ExpOp>(table, "", "math.exp");
  addSame<LogOp>(table, "", "math.log");
  addSame<ErfOp>(table, "", "math.erf");
  addSame<TanhOp>(table, "", "math.tanh");
  addSame<PowOp>(table, "", "math.powf");
  addSame<RsqrtOp>(table, "", "math.rsqrt");
  addComparison<EqualOp>(table, Predicate::eq, FloatPredicate::OEQ);
  addComparison<GreaterOp>(table, Predicate::sgt, FloatPredicate::OGT);
  addComparison<GreaterEqualOp>(table, Predicate::sge, FloatPredicate::OGE);
  addElementwise<AddOp, SubOp>(table,
                               [](Speller &s, Operation *op, const Values &x) {
                                 return exactSum(s, x[0], x[1], isa<SubOp>(op));
                               });
  addElementwise<MaximumOp, MinimumOp>(
      table, [](Speller &s, Operation *op, const Values &x) {
        return extreme(s, op, isa<MaximumOp>(op), x[0], x[1]);
      });
  addElementwise<BitwiseNotOp, LogicalNotOp>(
      table, [](Speller &s, Operation *, const Values &x) {
        return s.apply("arith.xori", {x[0], s.number(x[0].getType(), -1)});
      });
  addElementwise<ClampOp>(table, [](Speller &s, ClampOp op, const Values &x) {
    Value raised = extreme(s, op, /*isMaximum=*/true, x[0],
                           s.constant(cast<TypedAttr>(op.getMinVal())));
    return extreme(s, op, /*isMaximum=*/false, raised,
                   s.constant(cast<TypedAttr>(op.getMaxVal())));
  });
  table.add<ReciprocalOp, SigmoidOp>([](Speller &s, Operation *op) {
    return elementOf(op).isInteger()
               ? Value()
               : broadcast(s, op, op->getOperands(), [&](const Values &x) {
                   Value one = s.number(x[0].getType(), 1), divisor = x[0];
                   if (isa<SigmoidOp>(op))
                     divisor = s.apply(
                         "arith.addf",
                         {s.apply("math.exp", s.apply("arith.negf", x)), one});
                   return s.apply("arith.divf", {one, divisor});
                 });
  });
  addElementwise<MulOp>(table, spellMul, 2);
  addElementwise<NegateOp>(table, spellNegate, 1);
  addElementwise<ArithmeticRightShiftOp>(table, spellShiftRight);
  addElementwise<AbsOp>(table, spellAbs);
  addElementwise<CastOp>(table, spellCast);
  table.add(spellRescale);
  table.add(spellApplyScale);
  table.add(spellTable);
}

} // namespace nform::spell
