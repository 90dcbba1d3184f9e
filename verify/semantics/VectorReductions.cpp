// vector reductions. They run in index order from the accumulator.

#include "verify/model/Algebra.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::model {

/// Takes the mask that is on the op, and gives whether it lets a lane through.
static std::function<Term *(ArrayRef<Term *>)> takeMask(Builder &b) {
  std::optional<Builder::Mask> mask = std::exchange(b.mask, std::nullopt);
  if (mask && mask->passthru)
    b.unsupported("a masked reduction has a pass-through value");
  return [&b, mask](ArrayRef<Term *> at) {
    return mask ? b.read(mask->lanes, at) : b.boolean(true);
  };
}

/// Combines `valueAt` each point of `space` into the total that `totalOf`
/// names.
static Shaped reduce(Builder &b, vector::CombiningKind kind,
                     const Shaped &accumulator, ArrayRef<Term *> space,
                     const View::Mapping &totalOf, Builder::ElementFn valueAt,
                     ArrayRef<NamedAttribute> flags = {}) {
  auto isOn = takeMask(b);
  Type type = accumulator.element->type;
  Array *totals = b.allocate(Array::Cell, "", accumulator);
  {
    Builder::Nest nest(b);
    Terms at = b.enterLanes(space), total = totalOf(at);
    b.when(isOn(at), [&] {
      b.store(totals, total,
              b.compute(combinerName(kind, type), type,
                        {b.load(totals, total), valueAt(at)}, flags));
    });
  }
  return b.contents(totals);
}

static void translateReduction(Builder &b, vector::ReductionOp op) {
  Shaped source = b.shaped(op.getVector());
  Type type = op.getType();
  TypedAttr neutral =
      neutralElement(combinerName(op.getKind(), type), type, op.getFastmath());
  if (!neutral)
    b.unsupported("the kind of reduction has no semantics for its type");
  SmallVector<NamedAttribute> flags;
  if (isa<FloatType>(type))
    flags.emplace_back("fastmath", arith::FastMathFlagsAttr::get(
                                       op.getContext(), op.getFastmath()));
  b.bind(
      op,
      reduce(
          b, op.getKind(),
          op.getAcc() ? b.shaped(op.getAcc()) : b.asValue(b.constant(neutral)),
          source.sizes, [](ArrayRef<Term *>) { return Terms(); },
          [&](ArrayRef<Term *> at) { return b.read(source, at); }, flags));
}

static void translateScan(Builder &b, vector::ScanOp op) {
  Shaped source = b.shaped(op.getSource());
  Type type = source.element->type;
  Array *totals = b.allocate(Array::Cell, "", b.shaped(op.getInitialValue()));
  Array *result = b.allocate(Array::Cell, "", source);
  size_t axis = op.getReductionDim();
  {
    Builder::Nest nest(b);
    Terms at = b.enterLanes(source.sizes), row = at, term = at;
    row.erase(row.begin() + axis);
    if (!op.getInclusive())
      term[axis] = b.subtract(at[axis], b.index(1));
    Term *total = b.choose(
        b.less(b.index(0), at[axis]),
        [&] {
          return b.compute(combinerName(op.getKind(), type), type,
                           {b.load(totals, row), b.read(source, term)});
        },
        [&] {
          return op.getInclusive() ? b.read(source, at) : b.load(totals, row);
        });
    b.store(totals, row, total);
    b.store(result, at, total);
  }
  b.bind(op.getDest(), b.contents(result));
  b.bind(op.getAccumulatedValue(), b.contents(totals));
}

static void translateMultiReduction(Builder &b,
                                    vector::MultiDimReductionOp op) {
  Shaped source = b.shaped(op.getSource());
  auto kept = [&](ArrayRef<Term *> at) {
    Terms rest;
    for (auto [d, i] : llvm::enumerate(at))
      if (!op.isReducedDim(d))
        rest.push_back(i);
    return rest;
  };
  b.bind(op, reduce(b, op.getKind(), b.shaped(op.getAcc()), source.sizes, kept,
                    [&](ArrayRef<Term *> at) { return b.read(source, at); }));
}

static Term *widen(Builder &b, Term *value, Type type) {
  if (value->type == type)
    return value;
  if (isa<FloatType>(type) != isa<FloatType>(value->type) || type.isIndex() ||
      bitWidthOf(value->type) >= bitWidthOf(type))
    b.unsupported("the factors do not widen to the type of the accumulator");
  return b.compute(isa<FloatType>(type) ? "arith.extf" : "arith.extsi", type,
                   value);
}

static Term *productIn(Builder &b, Type type, Term *x, Term *y) {
  return b.compute(combinerName(vector::CombiningKind::MUL, type), type,
                   {widen(b, x, type), widen(b, y, type)});
}

static void translateContract(Builder &b, vector::ContractionOp op) {
  Shaped left = b.shaped(op.getLhs()), right = b.shaped(op.getRhs());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Terms space(maps[0].getNumDims(), nullptr);
  for (auto [map, operand] : {std::pair(maps[0], &left), {maps[1], &right}})
    for (auto [d, size] : llvm::enumerate(operand->sizes))
      space[map.getDimPosition(d)] = size;
  if (llvm::is_contained(space, nullptr))
    b.unsupported("no factor gives the size of a loop");
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
    if ((kind == vector::IteratorType::parallel) !=
        maps[2].isFunctionOfDim(loop))
      b.unsupported("an iterator type disagrees with the map of the result");
  b.bind(op, reduce(
                 b, op.getKind(), b.shaped(op.getAcc()), space,
                 [&](ArrayRef<Term *> at) { return b.evaluate(maps[2], at); },
                 [&](ArrayRef<Term *> at) {
                   return productIn(b, getElementTypeOrSelf(op.getAccType()),
                                    b.read(left, b.evaluate(maps[0], at)),
                                    b.read(right, b.evaluate(maps[1], at)));
                 }));
}

static void translateOuterProduct(Builder &b, vector::OuterProductOp op) {
  auto isOn = takeMask(b);
  Shaped left = b.shaped(op.getLhs()), right = b.shaped(op.getRhs());
  Type type = op.getResultVectorType().getElementType();
  b.bind(op, b.generate(
                 b.sizesOf(op.getResultVectorType()), [&](ArrayRef<Term *> at) {
                   Term *x = b.read(left, at.take_front()),
                        *y = b.read(right, at.drop_front());
                   Term *old = op.getAcc() ? b.read(b.shaped(op.getAcc()), at)
                                           : b.poison(type);
                   auto updated = [&] {
                     if (!op.getAcc())
                       return productIn(b, type, x, y);
                     if (isa<FloatType>(type) &&
                         op.getKind() == vector::CombiningKind::ADD)
                       return b.compute("math.fma", type, {x, y, old});
                     return b.compute(combinerName(op.getKind(), type), type,
                                      {old, productIn(b, type, x, y)});
                   };
                   Term *on = isOn(at);
                   if (!op.getAcc() && !on->asInteger())
                     b.unsupported("a masked outer product has no accumulator");
                   return b.choose(on, updated, [&] { return old; });
                 }));
}

void addVectorReductionSemantics(SemanticsTable &table) {
  table.add(translateReduction);
  table.add(translateMultiReduction);
  table.add(translateScan);
  table.add(translateContract);
  table.add(translateOuterProduct);
  table.reads<vector::ReductionOp, vector::MultiDimReductionOp,
              vector::ContractionOp, vector::OuterProductOp>({"kind"});
  table.reads<vector::ReductionOp>({"fastmath"});
  table.reads<vector::ScanOp>({"kind", "inclusive", "reduction_dim"});
  table.reads<vector::MultiDimReductionOp>({"reduction_dims"});
  table.reads<vector::ContractionOp>({"indexing_maps", "iterator_types"});
}

} // namespace nform::model
