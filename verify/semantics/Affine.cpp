#include "verify/model/Algebra.h"
#include "verify/model/Carried.h"
#include "verify/semantics/Memory.h"
#include "verify/semantics/Reduction.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/IntegerSet.h"

namespace nform::model {
using namespace affine;

static Terms applyMap(Builder &b, AffineMap map, ValueRange operands) {
  return b.evaluate(map, b.scalars(operands));
}

static Term *extreme(Builder &b, StringRef name, AffineMap map,
                     ValueRange operands) {
  Terms values = applyMap(b, map, operands);
  if (values.empty())
    b.unsupported("a bound has no expression");
  Term *result = values.front();
  for (Term *value : llvm::drop_begin(values))
    result = b.compute(name, value->type, {result, value});
  return result;
}

static void translateAffineFor(Builder &b, AffineForOp op) {
  Builder::Range range{extreme(b, "arith.maxsi", op.getLowerBoundMap(),
                               op.getLowerBoundOperands()),
                       extreme(b, "arith.minsi", op.getUpperBoundMap(),
                               op.getUpperBoundOperands()),
                       b.index(op.getStepAsInt())};
  b.bind(op.getResults(),
         translateLoop(b, range, *op.getBody(), op.getInits()));
}

static void translateAffineParallel(Builder &b, AffineParallelOp op) {
  SmallVector<ParallelReduction> reductions;
  for (auto [kind, type] : llvm::zip(op.getReductions(), op.getResultTypes())) {
    ScalarOp combiner =
        combinerOf(b, cast<arith::AtomicRMWKindAttr>(kind).getValue(), type);
    // The op has no initial value. Its sums start at +0.0.
    reductions.emplace_back(
        b, combiner,
        b.constant(combiner.is("arith.addf")
                       ? FloatAttr::get(type, 0.0)
                       : neutralElement(combiner.name.getStringRef(), type)));
  }
  SmallVector<Builder::Range> ranges;
  for (auto [d, step] : llvm::enumerate(op.getSteps()))
    ranges.push_back({extreme(b, "arith.maxsi", op.getLowerBoundMap(d),
                              op.getLowerBoundsOperands()),
                      extreme(b, "arith.minsi", op.getUpperBoundMap(d),
                              op.getUpperBoundsOperands()),
                      b.index(step)});
  {
    Builder::Nest nest(b);
    b.enterParallelLoops(ranges, op.getIVs());
    Bindings values = b.translate(*op.getBody());
    for (auto [reduction, value] : llvm::zip(reductions, values))
      reduction.add(std::get<Shaped>(value).element);
  }
  for (auto [result, reduction] : llvm::zip(op.getResults(), reductions))
    b.bind(result, reduction.result());
}

static void translateAffineIf(Builder &b, AffineIfOp op) {
  IntegerSet set = op.getIntegerSet();
  Terms operands = b.scalars(op.getOperands());
  Term *holds = b.boolean(true);
  Terms values;
  for (auto [expr, isEquality] :
       llvm::zip(set.getConstraints(), set.getEqFlags())) {
    Term *value =
        b.evaluate(expr, ArrayRef(operands).take_front(set.getNumDims()),
                   ArrayRef(operands).drop_front(set.getNumDims()));
    values.push_back(value);
    holds = b.both(holds, isEquality ? b.equal(value, b.index(0))
                                     : b.less(b.index(-1), value));
  }
  if (holds->asInteger())
    b.requireDefined(values);
  b.bind(op.getResults(),
         b.branch(
             holds, [&] { return b.translate(*op.getThenBlock()); },
             [&] {
               return op.hasElse() ? b.translate(*op.getElseBlock())
                                   : Bindings();
             }));
}

/// The sizes of all but the outermost index, whose size is only a hint.
template <typename OpType>
static Terms innerBasis(Builder &b, OpType op) {
  Terms basis = b.scalars(op.getMixedBasis());
  if (op.hasOuterBound())
    basis.erase(basis.begin());
  return basis;
}

static void translateDelinearize(Builder &b, AffineDelinearizeIndexOp op) {
  Terms basis = innerBasis(b, op);
  // It divides nothing, but must be positive all the same.
  if (op.hasOuterBound())
    b.divisorOf(b.scalar(op.getMixedBasis().front()));
  Term *rest = b.scalar(op.getLinearIndex());
  for (size_t d = basis.size(); d-- > 0;) {
    b.bind(op.getResult(d + 1), b.wrappingMod(rest, b.divisorOf(basis[d])));
    rest = b.compute("arith.floordivsi", rest->type, {rest, basis[d]});
  }
  b.bind(op.getResult(0), rest);
}

static void translateLinearize(Builder &b, AffineLinearizeIndexOp op) {
  Terms indices = b.scalars(op.getMultiIndex()), basis = innerBasis(b, op);
  Term *position = indices.front(), *inRange = b.boolean(true);
  for (auto [i, size] : llvm::zip(llvm::drop_begin(indices), basis)) {
    position =
        b.compute("arith.addi", i->type,
                  {b.compute("arith.muli", i->type, {position, size}), i});
    inRange = b.both(inRange, b.within(i, size));
  }
  // Breaking `disjoint` gives poison. Only AFTER is held to that.
  if (op.getDisjoint() && !b.model.isOriginal()) {
    if (op.hasOuterBound())
      inRange = b.both(inRange, b.within(indices.front(),
                                         b.scalar(op.getMixedBasis().front())));
    position = b.select(inRange, position, b.poison(position->type));
  }
  b.bind(op, position);
}

void addAffineSemantics(SemanticsTable &table) {
  table.add(translateAffineFor);
  table.add(translateAffineParallel);
  table.add(translateAffineIf);
  table.add(translateDelinearize);
  table.add(translateLinearize);
  table.ignore<AffinePrefetchOp>();
  table.reads<AffineApplyOp, AffineMinOp, AffineMaxOp, AffineLoadOp,
              AffineStoreOp, AffineVectorLoadOp, AffineVectorStoreOp>({"map"});
  table.reads<AffineForOp>({"lowerBoundMap", "upperBoundMap", "step"});
  table.reads<AffineParallelOp>({"lowerBoundsMap", "lowerBoundsGroups",
                                 "upperBoundsMap", "upperBoundsGroups", "steps",
                                 "reductions"});
  table.reads<AffineIfOp>({"condition"});
  table.reads<AffineDelinearizeIndexOp, AffineLinearizeIndexOp>(
      {"static_basis"});
  table.hints<AffinePrefetchOp>(
      {"map", "isWrite", "localityHint", "isDataCache"});
  table.add<AffineApplyOp>([](Builder &b, AffineApplyOp op) {
    b.bind(op, applyMap(b, op.getAffineMap(), op.getOperands()).front());
  });
  table.add<AffineMinOp>([](Builder &b, AffineMinOp op) {
    b.bind(op, extreme(b, "arith.minsi", op.getMap(), op.getOperands()));
  });
  table.add<AffineMaxOp>([](Builder &b, AffineMaxOp op) {
    b.bind(op, extreme(b, "arith.maxsi", op.getMap(), op.getOperands()));
  });
  auto load = [](Builder &b, auto op) {
    loadValue(b, op.getResult(), op.getMemRef(),
              applyMap(b, op.getAffineMap(), op.getMapOperands()));
  };
  auto store = [](Builder &b, auto op) {
    storeValue(b, op.getValueToStore(), op.getMemRef(),
               applyMap(b, op.getAffineMap(), op.getMapOperands()));
  };
  table.add<AffineLoadOp>(load);
  table.add<AffineVectorLoadOp>(load);
  table.add<AffineStoreOp>(store);
  table.add<AffineVectorStoreOp>(store);
}

} // namespace nform::model
