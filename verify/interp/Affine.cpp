#include "verify/interp/Machine.h"

namespace nform::interp {

using namespace affine;

static IndexMap compileMap(CompiledProgram &program, AffineMap map,
                           ValueRange operands) {
  return IndexMap(map, program.slots(operands));
}

/// The least or greatest result of `map`.
static int64_t extreme(const IndexMap &map, bool isMax, Machine &m) {
  int64_t best = map.evaluate(0, m);
  for (size_t i = 1; i < map.size(); ++i) {
    int64_t value = map.evaluate(i, m);
    best = isMax ? std::max(best, value) : std::min(best, value);
  }
  return best;
}

template <typename OpT>
static Step compileExtreme(OpT op, CompiledProgram &program) {
  return [map = compileMap(program, op.getMap(), op.getOperands()),
          result = program.slot(op.getResult())](Machine &m) {
    m[result].cell =
        map.givesPoison(m)
            ? Cell::undefined()
            : Cell{extreme(map, std::is_same_v<OpT, AffineMaxOp>, m)};
  };
}

static Step compileAffineLoad(AffineLoadOp op, CompiledProgram &program) {
  return compileLoad(program, op.getResult(), op.getMemRef(),
                     compileMap(program, op.getMap(), op.getMapOperands()));
}

static Step compileAffineStore(AffineStoreOp op, CompiledProgram &program) {
  return compileStore(program, op.getValue(), op.getMemRef(),
                      compileMap(program, op.getMap(), op.getMapOperands()));
}

template <typename OpT>
static Step compileWindow(OpT op, CompiledProgram &program) {
  return [op, map = compileMap(program, op.getMap(), op.getMapOperands())](
             Machine &m) {
    OpT access = op;
    const BufferView &view = m.view(access.getMemRef());
    if constexpr (std::is_same_v<OpT, AffineVectorLoadOp>)
      m[access.getResult()] =
          loadVector(m, view, map.evaluate(m), access.getVectorType());
    else
      storeVector(m, m.view(access.getValue()), view, map.evaluate(m),
                  access.getVectorType());
  };
}

static Step compileAffineFor(AffineForOp op, CompiledProgram &program) {
  return [op, &body = program.code(*op.getBody()), step = op.getStepAsInt(),
          lower = compileMap(program, op.getLowerBoundMap(),
                             op.getLowerBoundOperands()),
          upper = compileMap(program, op.getUpperBoundMap(),
                             op.getUpperBoundOperands())](Machine &m) {
    int64_t first = extreme(lower, true, m);
    int64_t iterations = tripCount(m, first, extreme(upper, false, m), step);
    runLoop(m, op, body, first, step, iterations);
  };
}

static Step compileAffineIf(AffineIfOp op, CompiledProgram &program) {
  IntegerSet set = op.getIntegerSet();
  const Code *otherwise =
      op.hasElse() ? &program.code(*op.getElseBlock()) : nullptr;
  return [op, otherwise, isEquality = set.getEqFlags(),
          then = &program.code(*op.getThenBlock()),
          constraints = IndexMap(set.getConstraints(), set.getNumDims(),
                                 program.slots(op.getOperands()))](Machine &m) {
    bool holds = true;
    for (size_t i = 0; i < constraints.size(); ++i) {
      int64_t value = constraints.evaluate(i, m);
      holds &= isEquality[i] ? value == 0 : value >= 0;
    }
    runBranch(m, op, holds ? then : otherwise);
  };
}

static void runAffineParallel(AffineParallelOp op, Machine &m) {
  Shape lower, counts;
  SmallVector<int64_t, 8> steps = op.getSteps();
  for (unsigned i = 0; i < op.getNumDims(); ++i) {
    lower.push_back(extreme(compileMap(m.program, op.getLowerBoundMap(i),
                                       op.getLowerBoundsOperands()),
                            true, m));
    int64_t upper = extreme(compileMap(m.program, op.getUpperBoundMap(i),
                                       op.getUpperBoundsOperands()),
                            false, m);
    counts.push_back(tripCount(m, lower[i], upper, steps[i]));
  }
  Data totals;
  SmallVector<const ScalarKernel *> combiners;
  for (auto [attribute, type] :
       llvm::zip(op.getReductions(), op.getResultTypes())) {
    auto kind = arith::AtomicRMWKind(cast<IntegerAttr>(attribute).getInt());
    if (!isScalarType(type) || kind == arith::AtomicRMWKind::assign)
      m.unsupported("this parallel reduction");
    totals.push_back(m.identity(kind, type));
    combiners.push_back(&m.combiner(kind, type));
    m.execution.hasFreeOrder = true;
  }
  const Code &body = m.program.code(*op.getBody());
  m.runParallel(counts, [&](ArrayRef<int64_t> iteration) {
    Data terms = m.run(body, inductionValues(iteration, lower, steps));
    m.unordered = true;
    for (auto [total, term, combiner] : llvm::zip(totals, terms, combiners))
      total = m.apply(*combiner, {total.cell, term.cell});
    m.unordered = false;
  });
  m.define(op.getResults(), std::move(totals));
}

static bool anyPoison(Machine &m, ValueRange values) {
  return llvm::any_of(values,
                      [&](Value value) { return m[value].cell.poison; });
}

static void runDelinearize(AffineDelinearizeIndexOp op, Machine &m) {
  Shape basis = m.mixed(op.getStaticBasis(), op.getDynamicBasis());
  for (int64_t size : basis)
    if (size < 1)
      m.undefined("a basis element is " + Twine(size));
  // MLIR lets a lowering assume that this does not overflow.
  int64_t product = 1;
  for (int64_t size : basis)
    product = m.multiplyAdd(product, size, 0);
  Data results(op.getNumResults(), Cell::undefined());
  if (!anyPoison(m, op.getLinearIndex())) {
    int64_t rest = m.index(op.getLinearIndex());
    for (size_t i = results.size() - 1; i > 0; --i) {
      int64_t size = basis.pop_back_val();
      results[i] = Cell{llvm::mod(rest, size)};
      rest = llvm::divideFloorSigned(rest, size);
    }
    results[0] = Cell{rest};
  }
  m.define(op.getResults(), std::move(results));
}

static void runLinearize(AffineLinearizeIndexOp op, Machine &m) {
  // The outermost size is only a hint, unless `disjoint` makes it a promise.
  bool skipsFirst = op.hasOuterBound() && !op.getDisjoint();
  ArrayRef<int64_t> fixed = op.getStaticBasis();
  ValueRange dynamic = op.getDynamicBasis();
  if (skipsFirst && ShapedType::isDynamic(fixed.consume_front()))
    dynamic = dynamic.drop_front();
  if (anyPoison(m, op.getMultiIndex()) || anyPoison(m, dynamic)) {
    m[op.getResult()] = Cell::undefined();
    return;
  }
  Shape basis = m.mixed(fixed, dynamic);
  if (skipsFirst || !op.hasOuterBound())
    basis.insert(basis.begin(), INT64_MAX);
  int64_t total = 0;
  for (auto [i, index, size] :
       llvm::enumerate(m.indices(op.getMultiIndex()), basis)) {
    if (op.getDisjoint() && (index >= size || (i > 0 && index < 0)))
      m.stop(Stop::Unclear, "indices that are said to be disjoint are not");
    total = m.multiplyAdd(total, size, index);
  }
  m[op.getResult()] = Cell{total};
}

void addAffineOps(OpTable &table) {
  table.compiled<compileExtreme<AffineApplyOp>>();
  table.compiled<compileExtreme<AffineMinOp>>();
  table.compiled<compileExtreme<AffineMaxOp>>();
  table.compiled<compileAffineLoad>();
  table.compiled<compileAffineStore>();
  table.compiled<compileWindow<AffineVectorLoadOp>>();
  table.compiled<compileWindow<AffineVectorStoreOp>>();
  table.compiled<compileAffineFor>();
  table.compiled<compileAffineIf>();
  table.add<runAffineParallel>();
  table.add<runDelinearize>();
  table.add<runLinearize>();
  table.passive<AffineYieldOp, AffinePrefetchOp>();
}

} // namespace nform::interp
