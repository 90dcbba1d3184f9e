// Vector reductions and contractions to arithmetic on rows. Upstream's
// lowerings fuse, and add the accumulator last; these keep the index order.
// Workaround(reduction-start) Workaround(contract-order)

#include "lowering/steps/Building.h"
#include "lowering/steps/Steps.h"
#include "verify/model/Algebra.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::steps {
namespace {

/// A vector or scalar that is read at each point of an iteration space.
struct VectorFactor {
  Value value;
  /// The loop that runs along each dimension; `fixedLane` where none does.
  SmallVector<int64_t> loops;
};

/// `total[...] = kind(total[...], product of factors)` for each point of a
/// space, in row-major order, where the mask is set.
struct VectorContraction {
  SmallVector<int64_t> space;
  SmallVector<VectorFactor> factors;
  VectorFactor total;
  vector::CombiningKind kind;
  Value mask;
  bool fused = false;
  /// Whether the kind and the flags let the terms be taken in any order.
  bool unordered = false;
  arith::FastMathFlagsAttr fastMath;
};

} // namespace

constexpr int64_t fixedLane = -1;

static SmallVector<int64_t> firstLoops(int64_t count) {
  return llvm::to_vector(llvm::seq(count));
}

/// The same elements, read from where a broadcast or transpose got them.
static VectorFactor lookThrough(VectorFactor factor) {
  Operation *op = factor.value.getDefiningOp();
  if (auto transpose = dyn_cast_or_null<vector::TransposeOp>(op)) {
    VectorFactor source{transpose.getVector(), factor.loops};
    for (auto [loop, from] :
         llvm::zip(factor.loops, transpose.getPermutation()))
      source.loops[from] = loop;
    return lookThrough(source);
  }
  if (auto broadcast = dyn_cast_or_null<vector::BroadcastOp>(op)) {
    VectorFactor source{broadcast.getSource()};
    if (auto type = dyn_cast<VectorType>(broadcast.getSourceType()))
      for (auto [size, loop] :
           llvm::zip(type.getShape(),
                     ArrayRef(factor.loops).take_back(type.getRank())))
        source.loops.push_back(size == 1 ? fixedLane : loop);
    return lookThrough(source);
  }
  return factor;
}

static SmallVector<int64_t> positionIn(const VectorFactor &factor,
                                       ArrayRef<int64_t> point) {
  return llvm::map_to_vector(factor.loops, [&](int64_t loop) {
    return loop == fixedLane ? 0 : point[loop];
  });
}

static Value elementAt(BuilderAt &b, const VectorFactor &factor,
                       ArrayRef<int64_t> point) {
  if (!isa<VectorType>(factor.value.getType()))
    return factor.value;
  return vector::ExtractOp::create(b, factor.value, positionIn(factor, point));
}

/// The elements of `factor` along the loop `lanes`, from `point` on.
static Value rowAt(BuilderAt &b, const VectorFactor &factor,
                   SmallVector<int64_t> point, int64_t lanes, int64_t length) {
  auto type = VectorType::get(length, getElementTypeOrSelf(factor.value));
  if (!llvm::is_contained(factor.loops, lanes))
    return vector::BroadcastOp::create(b, type, elementAt(b, factor, point));
  if (factor.loops.back() == lanes) {
    if (factor.loops.size() == 1)
      return factor.value;
    return vector::ExtractOp::create(
        b, factor.value, ArrayRef(positionIn(factor, point)).drop_back());
  }
  SmallVector<Value> elements;
  for (; point[lanes] < length; ++point[lanes])
    elements.push_back(elementAt(b, factor, point));
  return vector::FromElementsOp::create(b, type, elements);
}

/// The value that leaves every other as it is: -0 for a sum, not +0.
static Value neutralElement(BuilderAt &b, vector::CombiningKind kind,
                            Type type) {
  using Kind = vector::CombiningKind;
  using Atomic = arith::AtomicRMWKind;
  Type element = getElementTypeOrSelf(type);
  bool isFloat = isa<FloatType>(element);
  const std::pair<Kind, Atomic> kinds[] = {
      {Kind::MUL, isFloat ? Atomic::mulf : Atomic::muli},
      {Kind::AND, Atomic::andi},
      {Kind::MINUI, Atomic::minu},
      {Kind::MINSI, Atomic::mins},
      {Kind::MAXSI, Atomic::maxs},
      {Kind::MINNUMF, Atomic::minnumf},
      {Kind::MAXNUMF, Atomic::maxnumf},
      {Kind::MINIMUMF, Atomic::minimumf},
      {Kind::MAXIMUMF, Atomic::maximumf}};
  TypedAttr neutral =
      isFloat ? b.getFloatAttr(element, -0.0) : b.getZeroAttr(element);
  for (auto [combining, atomic] : kinds)
    if (combining == kind)
      neutral = arith::getIdentityValueAttr(
          atomic, element.isIndex() ? b.getI64Type() : element, b, b.getLoc());
  if (element.isIndex())
    return b.integer(type, cast<IntegerAttr>(neutral).getInt());
  if (auto vector = dyn_cast<VectorType>(type))
    neutral = DenseElementsAttr::get(vector, neutral);
  return arith::ConstantOp::create(b, neutral);
}

static Value widened(BuilderAt &b, Value row, Type element) {
  auto type = cast<VectorType>(row.getType());
  if (type.getElementType() == element)
    return row;
  if (isa<FloatType>(element))
    return arith::ExtFOp::create(b, type.clone(element), row);
  return arith::ExtSIOp::create(b, type.clone(element), row);
}

/// The loop that becomes the lanes of a row: one that the total keeps, if the
/// order of the terms requires it, else the innermost that has a length.
static int64_t chooseLanes(const VectorContraction &c) {
  int64_t innermost = c.space.size() - 1;
  while (innermost > 0 && c.space[innermost] == 1)
    --innermost;
  if (c.total.loops.empty() || (c.unordered && c.factors.size() == 1 &&
                                !llvm::is_contained(c.total.loops, innermost)))
    return innermost;
  return c.total.loops.back();
}

static Value unroll(BuilderAt &b, const VectorContraction &c) {
  int64_t lanes = chooseLanes(c), length = c.space[lanes];
  bool acrossLanes = !llvm::is_contained(c.total.loops, lanes);
  Type element = getElementTypeOrSelf(c.total.value);
  bool isFloat = isa<FloatType>(element);
  SmallVector<int64_t> rows = c.space;
  rows[lanes] = 1;

  // The running rows or elements of the total, by their position in it.
  std::map<SmallVector<int64_t>, Value> totals;
  forEachPosition(rows, [&](ArrayRef<int64_t> point) {
    auto row = [&](const VectorFactor &factor) {
      return rowAt(b, factor, llvm::to_vector(point), lanes, length);
    };
    SmallVector<int64_t> position = positionIn(c.total, point);
    position.pop_back_n(!acrossLanes);
    Value &total = totals[position];
    if (!total)
      total = acrossLanes ? elementAt(b, c.total, point) : row(c.total);
    Value mask = c.mask ? row({c.mask, firstLoops(rows.size())}) : Value();
    Value term = widened(b, row(c.factors.front()), element), next;
    if (c.factors.size() == 2) {
      Value other = widened(b, row(c.factors.back()), element);
      if (!isFloat)
        term = arith::MulIOp::create(b, term, other);
      else if (c.fused && c.kind == vector::CombiningKind::ADD && !acrossLanes)
        next = vector::FMAOp::create(b, term, other, total);
      else
        term = arith::MulFOp::create(b, term, other);
    }
    if (acrossLanes) {
      if (mask)
        term = arith::SelectOp::create(
            b, mask, term, neutralElement(b, c.kind, term.getType()));
      total = vector::ReductionOp::create(
          b, c.kind, term, total,
          c.fastMath ? c.fastMath.getValue() : arith::FastMathFlags::none);
      return;
    }
    if (!next)
      next = vector::makeArithReduction(b, b.getLoc(), c.kind, total, term);
    total = mask ? arith::SelectOp::create(b, mask, next, total) : next;
  });

  Value result = c.total.value;
  for (const auto &[position, part] : totals)
    result = part.getType() == result.getType()
                 ? part
                 : vector::InsertOp::create(b, part, result, position);
  return result;
}

static VectorContraction describe(vector::ContractionOp op) {
  SmallVector<VectorFactor> operands;
  for (auto [value, map] :
       llvm::zip(op->getOperands(), op.getIndexingMapsArray())) {
    operands.push_back({value});
    for (unsigned i : llvm::seq(map.getNumResults()))
      operands.back().loops.push_back(map.getDimPosition(i));
  }
  VectorContraction c{.factors = {operands[0], operands[1]},
                      .total = operands[2],
                      .kind = op.getKind()};
  op.getIterationBounds(c.space);
  return c;
}

static VectorContraction describe(vector::MultiDimReductionOp op) {
  VectorContraction c{.space =
                          llvm::to_vector(op.getSourceVectorType().getShape()),
                      .total = {op.getAcc()},
                      .kind = op.getKind()};
  SmallVector<int64_t> all = firstLoops(c.space.size());
  for (int64_t loop : all)
    if (!op.isReducedDim(loop))
      c.total.loops.push_back(loop);
  // The vectorizer spells a matmul as a product of broadcasts, then a sum.
  Operation *product = op.getSource().getDefiningOp();
  if (isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product) &&
      product->hasOneUse())
    c.factors = {{product->getOperand(0), all}, {product->getOperand(1), all}};
  else
    c.factors = {{op.getSource(), all}};
  return c;
}

static VectorContraction describe(BuilderAt &b, vector::OuterProductOp op) {
  VectorType type = op.getResultVectorType();
  VectorContraction c{.space = llvm::to_vector(type.getShape()),
                      .factors = {{op.getLhs(), {0}}, {op.getRhs()}},
                      .total = {op.getAcc(), firstLoops(type.getRank())},
                      .kind = op.getKind(),
                      .fused = static_cast<bool>(op.getAcc())};
  if (type.getRank() == 2)
    c.factors.back().loops = {1};
  if (!op.getAcc())
    c.total.value = neutralElement(b, c.kind, type);
  return c;
}

static VectorContraction describe(BuilderAt &b, vector::ReductionOp op) {
  Value total = op.getAcc();
  VectorType type = op.getSourceVectorType();
  if (!total || op.isMasked())
    model::admitNeutralElement(op);
  return {
      .space = {type.getNumElements()},
      .factors = {{op.getVector(), firstLoops(type.getRank())}},
      .total = {total ? total : neutralElement(b, op.getKind(), op.getType())},
      .kind = op.getKind(),
      .fastMath = op.getFastmathAttr()};
}

static void expandReduction(Operation *op, const Options &options) {
  auto masking = dyn_cast<vector::MaskOp>(op->getParentOp());
  Operation *whole = masking ? masking : op;
  BuilderAt b(whole);
  b.setLoc(op->getLoc());
  VectorContraction c =
      TypeSwitch<Operation *, VectorContraction>(op)
          .Case<vector::ContractionOp, vector::MultiDimReductionOp>(
              [](auto known) { return describe(known); })
          .Case<vector::OuterProductOp, vector::ReductionOp>(
              [&](auto known) { return describe(b, known); });
  for (VectorFactor &factor : c.factors)
    factor = lookThrough(factor);
  c.mask = masking ? masking.getMask() : Value();
  c.fused |= options.mayFuse();
  c.unordered = options.mayReassociate() ||
                !isa<FloatType>(getElementTypeOrSelf(c.total.value)) ||
                (c.kind != vector::CombiningKind::ADD &&
                 c.kind != vector::CombiningKind::MUL);
  replaceOp(whole, unroll(b, c));
}

/// Removes a mask around a gather, or around nothing.
static void expandMask(vector::MaskOp masking) {
  BuilderAt b(masking);
  Operation *inner = masking.getMaskableOp();
  if (auto gather = dyn_cast_or_null<vector::GatherOp>(inner)) {
    gather.getMaskMutable().assign(b.both(gather.getMask(), masking.getMask()));
    gather->moveBefore(masking);
    b.setInsertionPoint(masking);
  } else if (inner) {
    return;
  }
  SmallVector<Value> results = masking.getMaskBlock()->back().getOperands();
  if (masking.hasPassthru())
    results.front() = arith::SelectOp::create(
        b, masking.getMask(), results.front(), masking.getPassthru());
  replaceOp(masking, results);
}

LogicalResult expandReductions(ModuleOp module,
                               const LoweringOptions &options) {
  for (Operation *op :
       collect<vector::ContractionOp, vector::MultiDimReductionOp,
               vector::OuterProductOp, vector::ReductionOp>(module))
    expandReduction(op, options.options);
  llvm::for_each(collect<vector::MaskOp>(module), expandMask);
  return success();
}

} // namespace nform::steps
