// Vector ops that touch no memory, lane by lane.

#include "verify/lockstep/Lanes.h"
#include "verify/model/Algebra.h"

#include "verify/semantics/Semantics.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::lockstep {
using Indices = ArrayRef<int64_t>;
using vector::CombiningKind;

void forEachLane(ArrayRef<int64_t> shape, function_ref<void(Indices)> visit) {
  SmallVector<int64_t> at(shape.size());
  for (int64_t left = ShapedType::getNumElements(shape); left--;) {
    visit(at);
    for (size_t d = at.size(); d--;) {
      if (++at[d] < shape[d])
        break;
      at[d] = 0;
    }
  }
}

const Term *extractLane(TermTable &terms, Parts row, const Term *position) {
  if (std::optional<uint64_t> i = position->asInteger())
    return *i < row.size() ? row[*i] : terms.poison(row.front()->type);
  Terms operands(row);
  operands.push_back(position);
  return terms.apply("lane", row.front()->type, operands);
}

Terms insertLane(TermTable &terms, Parts row, const Term *position,
                 const Term *value) {
  Terms lanes(row);
  if (std::optional<uint64_t> i = position->asInteger(); i && *i < row.size())
    lanes[*i] = value;
  else
    for (auto [j, lane] : llvm::enumerate(lanes))
      lane = terms.apply("updated lane", value->type,
                         {lane, value, position,
                          terms.integer(static_cast<int64_t>(row.size()))},
                         j);
  return lanes;
}

static Indices shapeOf(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getShape() : Indices();
}

/// The place in row-major order of the first lane that starts with `at`.
static size_t placeOf(Value vector, Indices at) {
  size_t place = 0;
  for (auto [d, size] : llvm::enumerate(shapeOf(vector)))
    place = place * size + (d < at.size() ? at[d] : 0);
  return place;
}

static const Term *laneOf(Translator &t, Value vector, Indices at) {
  return t.get(vector)[placeOf(vector, at)];
}

static void generate(Translator &t, Value result,
                     function_ref<const Term *(Indices)> laneAt) {
  Terms lanes;
  lanes.reserve(t.pair.partsOf(result.getType()).size());
  forEachLane(shapeOf(result),
              [&](Indices at) { lanes.push_back(laneAt(at)); });
  t.bind(result, lanes);
}

/// Each lane of the result is one of the first operand.
static void rearrange(Translator &t, Operation *op,
                      function_ref<void(SmallVector<int64_t> &)> toSource) {
  generate(t, op->getResult(0), [&](Indices at) {
    SmallVector<int64_t> from(at);
    toSource(from);
    return laneOf(t, op->getOperand(0), from);
  });
}

static void translateBroadcast(Translator &t, vector::BroadcastOp op) {
  Indices shape = shapeOf(op.getSource());
  rearrange(t, op, [&](SmallVector<int64_t> &at) {
    at.erase(at.begin(), at.end() - shape.size());
    for (auto [i, size] : llvm::zip(at, shape))
      i = size == 1 ? 0 : i;
  });
}

namespace {
/// The position of an `extract` or an `insert`. Only a lane's may be dynamic.
struct Position {
  static std::optional<Position> of(Translator &t, Value vector,
                                    ArrayRef<OpFoldResult> mixed) {
    Terms all = t.scalars(mixed);
    Position position;
    if (!all.empty() && all.size() == shapeOf(vector).size() &&
        !all.back()->asInteger())
      t.require("defined", position.lane = all.pop_back_val());
    SmallVector<int64_t> at;
    for (auto [i, size] : llvm::zip(all, shapeOf(vector)))
      if (at.emplace_back(i->asInteger().value_or(-1)) < 0 || at.back() >= size)
        return std::nullopt;
    position.first = placeOf(vector, at);
    position.count =
        ShapedType::getNumElements(shapeOf(vector).drop_front(at.size()));
    return position;
  }
  size_t first = 0, count = 0;
  const Term *lane = nullptr;
};
} // namespace

static bool translateExtract(Translator &t, vector::ExtractOp op) {
  std::optional<Position> at =
      Position::of(t, op.getSource(), op.getMixedPosition());
  if (!at)
    return false;
  Parts row = t.get(op.getSource()).slice(at->first, at->count);
  if (at->lane)
    t.bind(op, extractLane(t.terms, row, at->lane));
  else
    t.alias(op, row);
  return true;
}

static bool translateInsert(Translator &t, vector::InsertOp op) {
  std::optional<Position> at =
      Position::of(t, op.getDest(), op.getMixedPosition());
  if (!at)
    return false;
  Terms lanes(t.get(op.getDest()));
  Parts value = t.get(op.getValueToStore());
  llvm::copy(at->lane
                 ? insertLane(t.terms, Parts(lanes).slice(at->first, at->count),
                              at->lane, value.front())
                 : Terms(value),
             lanes.begin() + at->first);
  t.bind(op, lanes);
  return true;
}

static void translateExtractSlice(Translator &t,
                                  vector::ExtractStridedSliceOp op) {
  auto offsets = extractFromIntegerArrayAttr<int64_t>(op.getOffsets());
  rearrange(t, op, [&](SmallVector<int64_t> &at) {
    for (auto [i, first] : llvm::zip(at, offsets))
      i += first;
  });
}

static void translateInsertSlice(Translator &t,
                                 vector::InsertStridedSliceOp op) {
  Terms lanes(t.get(op.getDest()));
  Parts value = t.get(op.getValueToStore());
  auto offsets = extractFromIntegerArrayAttr<int64_t>(op.getOffsets());
  forEachLane(shapeOf(op.getValueToStore()), [&](Indices at) {
    SmallVector<int64_t> to = offsets;
    for (auto [i, more] : llvm::zip(llvm::reverse(to), llvm::reverse(at)))
      i += more;
    lanes[placeOf(op.getDest(), to)] = value.consume_front();
  });
  t.bind(op, lanes);
}

static void translateShuffle(Translator &t, vector::ShuffleOp op) {
  Terms both = t.get(op->getOperands()), lanes;
  size_t row = ShapedType::getNumElements(shapeOf(op).drop_front());
  for (int64_t i : op.getMask())
    if (i < 0)
      lanes.append(row, t.terms.poison(both.front()->type));
    else
      llvm::append_range(lanes, Parts(both).slice(i * row, row));
  t.bind(op, lanes);
}

static void bindMask(Translator &t, Value mask, Parts bounds) {
  generate(t, mask, [&](Indices at) {
    const Term *isOn = t.terms.boolean(true);
    for (auto [d, bound] : llvm::enumerate(bounds))
      isOn = t.terms.both(
          isOn, t.terms.compare(arith::CmpIPredicate::sgt, bound,
                                t.terms.integer(at.empty() ? 0 : at[d])));
    return isOn;
  });
}

const Term *reduceLanes(Translator &t, CombiningKind kind,
                        arith::FastMathFlags flags, Parts lanes,
                        const Term *accumulator, Parts mask) {
  TermTable &terms = t.terms;
  Type type = lanes.front()->type;
  std::string name = model::combinerName(kind, type);
  TypedAttr identity = model::neutralElement(name, type, flags);
  if (!identity)
    return nullptr;
  SmallVector<NamedAttribute, 1> attributes;
  if (isa<FloatType>(type))
    attributes.emplace_back(
        "fastmath", arith::FastMathFlagsAttr::get(terms.context, flags));
  const Operator *combiner = terms.operatorOf(name, type, attributes);
  const Term *neutral = terms.constant(identity);
  // Where the order makes no difference, the accumulator comes last.
  bool isOrdered = model::isFloatSumOrProduct(name);
  const Term *total = !isOrdered    ? nullptr
                      : accumulator ? accumulator
                                    : neutral;
  for (auto [i, lane] : llvm::enumerate(lanes)) {
    const Term *value =
        mask.empty() ? lane : terms.select(mask[i], lane, neutral);
    total = total ? terms.compute(combiner, {total, value}) : value;
  }
  return accumulator && !isOrdered
             ? terms.compute(combiner, {total, accumulator})
             : total;
}

static bool translateReduction(Translator &t, vector::ReductionOp op,
                               Value mask) {
  const Term *total =
      reduceLanes(t, op.getKind(), op.getFastmath(), t.get(op.getVector()),
                  op.getAcc() ? t.scalar(op.getAcc()) : nullptr,
                  mask ? t.get(mask) : Parts());
  if (total)
    t.bind(op, total);
  return total;
}

static bool translateMask(Translator &t, vector::MaskOp op) {
  Operation *masked = op.getMaskableOp();
  if (!masked || op.getPassthru() || !hasLanes(op.getMask().getType()) ||
      !model::hasSemantics(masked))
    return false;
  llvm::SaveAndRestore inner(t.op, masked);
  auto transfer = dyn_cast<VectorTransferOpInterface>(masked);
  auto reduction = dyn_cast<vector::ReductionOp>(masked);
  if (transfer ? !translateTransfer(t, transfer, op.getMask())
               : !reduction || !translateReduction(t, reduction, op.getMask()))
    return false;
  t.bind(op.getResults(), t.get(masked->getResults()));
  return true;
}

static void translateOuterProduct(Translator &t, vector::OuterProductOp op) {
  generate(t, op, [&](Indices at) {
    const Term *x = laneOf(t, op.getLhs(), at.take_front()),
               *y = laneOf(t, op.getRhs(), at.drop_front());
    const Term *old = op.getAcc() ? laneOf(t, op.getAcc(), at) : nullptr;
    if (old && isa<FloatType>(x->type) && op.getKind() == CombiningKind::ADD)
      return t.terms.compute("math.fma", {x, y, old});
    const Term *product = t.terms.compute(
        model::combinerName(CombiningKind::MUL, x->type), {x, y});
    return old ? t.terms.compute(model::combinerName(op.getKind(), x->type),
                                 {product, old})
               : product;
  });
}

void addVectorMeanings(MeaningTable &table) {
  MeaningTable own;
  own.add(translateBroadcast);
  own.add(translateExtract);
  own.add(translateInsert);
  own.add(translateExtractSlice);
  own.add(translateInsertSlice);
  own.add(translateShuffle);
  own.add(translateOuterProduct);
  own.add<vector::ReductionOp>([](Translator &t, vector::ReductionOp op) {
    return translateReduction(t, op, nullptr);
  });
  own.add<vector::ShapeCastOp, vector::FromElementsOp, vector::ToElementsOp>(
      [](Translator &t, Operation *op) {
        t.bind(op->getResults(), t.get(op->getOperands()));
      });
  own.add<vector::TransposeOp>([](Translator &t, vector::TransposeOp op) {
    SmallVector<int64_t> inverse = invertPermutationVector(op.getPermutation());
    rearrange(t, op, [&](SmallVector<int64_t> &at) {
      applyPermutationToVector(at, inverse);
    });
  });
  own.add<vector::InterleaveOp>([](Translator &t, vector::InterleaveOp op) {
    Terms lanes;
    for (auto [x, y] : llvm::zip(t.get(op.getLhs()), t.get(op.getRhs())))
      lanes.append({x, y});
    t.bind(op, lanes);
  });
  own.add<vector::DeinterleaveOp>([](Translator &t, vector::DeinterleaveOp op) {
    std::array<Terms, 2> halves;
    for (auto [i, lane] : llvm::enumerate(t.get(op.getSource())))
      halves[i % 2].push_back(lane);
    for (auto [result, half] : llvm::zip(op.getResults(), halves))
      t.bind(result, half);
  });
  own.add<vector::StepOp>([](Translator &t, vector::StepOp op) {
    generate(t, op, [&](Indices at) { return t.terms.integer(at[0]); });
  });
  own.add<vector::CreateMaskOp>([](Translator &t, vector::CreateMaskOp op) {
    bindMask(t, op, t.get(op.getOperands()));
  });
  own.add<vector::ConstantMaskOp>([](Translator &t, vector::ConstantMaskOp op) {
    bindMask(t, op,
             t.scalars(getAsIndexOpFoldResult(op.getContext(),
                                              op.getMaskDimSizes())));
  });
  for (auto &[name, meaning] : own.meanings)
    table.meanings[name] = [meaning](Translator &t, Operation *op) {
      return hasLanes(op->getOperandTypes()) &&
             hasLanes(op->getResultTypes()) && meaning(t, op);
    };
  table.add(translateMask);
}

} // namespace nform::lockstep
