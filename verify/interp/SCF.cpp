#include "verify/interp/Machine.h"

namespace nform::interp {

int64_t tripCount(Machine &m, int64_t lower, int64_t upper, int64_t step) {
  if (step < 1)
    m.undefined("a loop has the step " + Twine(step));
  if (lower >= upper)
    return 0;
  uint64_t span = static_cast<uint64_t>(upper) - static_cast<uint64_t>(lower);
  return static_cast<int64_t>(
      std::min<uint64_t>((span - 1) / step + 1, INT64_MAX));
}

void runLoop(Machine &m, Operation *loop, const Code &body, int64_t first,
             int64_t step, int64_t iterations) {
  Slot counter = body.arguments.front();
  unsigned width = bitWidthOf(loop->getRegion(0).getArgument(0).getType());
  Data carried = m.take(loop->getOpOperands().take_back(loop->getNumResults()));
  for (uint64_t value = first; iterations > 0; --iterations, value += step) {
    m[counter].cell = {llvm::SignExtend64(value, width)};
    for (size_t i = 0; i < carried.size(); ++i)
      m[body.arguments[i + 1]] = std::move(carried[i]);
    m.run(body);
    for (size_t i = 0; i < carried.size(); ++i)
      carried[i] = m.take(body.yields[i]);
  }
  if (!carried.empty())
    m.define(loop->getResults(), std::move(carried));
}

void runBranch(Machine &m, Operation *conditional, const Code *taken) {
  if (conditional->getNumResults())
    m.define(conditional->getResults(), m.run(*taken, {}));
  else if (taken)
    m.run(*taken);
}

Data inductionValues(ArrayRef<int64_t> iteration, ArrayRef<int64_t> lower,
                     ArrayRef<int64_t> steps) {
  Data values;
  for (auto [number, first, step] : llvm::zip(iteration, lower, steps))
    values.push_back(Cell{
        static_cast<int64_t>(first + static_cast<uint64_t>(number) * step)});
  return values;
}

static Step compileFor(scf::ForOp op, CompiledProgram &program) {
  unsigned width = bitWidthOf(op.getInductionVar().getType());
  if (width > 64)
    return [](Machine &m) { m.unsupported("a counter of more than 64 bits"); };
  // Flipping the sign bit turns the unsigned order into the signed one.
  int64_t bias = op.getUnsignedCmp() ? llvm::minIntN(width) : 0;
  return [op, width, bias, &body = program.code(*op.getBody()),
          bounds = program.slots(op->getOperands().take_front(3))](Machine &m) {
    int64_t first = m.index(bounds[0]), step = m.index(bounds[2]);
    if (bias && step < 0)
      m.stop(Stop::Unclear, "an unsigned step has its sign bit set");
    int64_t iterations =
        tripCount(m, first ^ bias, m.index(bounds[1]) ^ bias, step);
    if (!llvm::isIntN(width, m.multiplyAdd(iterations, step, first ^ bias)))
      m.stop(Stop::Unclear, "the loop counter overflows");
    runLoop(m, op, body, first, step, iterations);
  };
}

static Step compileIf(scf::IfOp op, CompiledProgram &program) {
  const Code *otherwise =
      op.elseBlock() ? &program.code(*op.elseBlock()) : nullptr;
  return [op, otherwise, then = &program.code(*op.thenBlock()),
          condition = program.slot(op.getCondition())](Machine &m) {
    runBranch(m, op, m.index(condition) ? then : otherwise);
  };
}

static void runIndexSwitch(scf::IndexSwitchOp op, Machine &m) {
  ArrayRef<int64_t> cases = op.getCases();
  const int64_t *found = llvm::find(cases, m.index(op.getArg()));
  Block &taken = found == cases.end() ? op.getDefaultBlock()
                                      : op.getCaseBlock(found - cases.begin());
  runBranch(m, op, &m.program.code(taken));
}

/// Whether two lists hold the same exact scalars and the same shaped objects.
static bool isSameState(const Data &a, const Data &b) {
  return llvm::equal(a, b, [](const Datum &x, const Datum &y) {
    return x.view == y.view && x.cell.bits == y.cell.bits &&
           x.cell.poison == y.cell.poison && x.cell.tag == y.cell.tag;
  });
}

static void runWhile(scf::WhileOp op, Machine &m) {
  const Code &before = m.program.code(*op.getBeforeBody());
  const Code &after = m.program.code(*op.getAfterBody());
  Data carried = m.take(op->getOpOperands());
  // Brent's cycle search: compare with the state at the last power of two.
  Data earlier;
  uint64_t writes = 0;
  for (uint64_t iteration = 1;; ++iteration) {
    if (iteration > 1 && writes == m.writes && isSameState(carried, earlier))
      m.undefined("the loop never ends: it is back in an earlier state");
    if (llvm::isPowerOf2_64(iteration)) {
      earlier = carried;
      writes = m.writes;
    }
    Data passed = m.run(before, std::move(carried));
    bool goesOn = m.index(passed.front().cell);
    passed.erase(passed.begin());
    if (!goesOn) {
      m.define(op.getResults(), std::move(passed));
      return;
    }
    carried = m.run(after, std::move(passed));
  }
}

static Shape tripCounts(Machine &m, const Shape &lower, const Shape &upper,
                        const Shape &steps) {
  Shape counts;
  for (auto [first, end, step] : llvm::zip(lower, upper, steps))
    counts.push_back(tripCount(m, first, end, step));
  return counts;
}

/// Whether a reduction gives the same in any order, rounding aside.
static bool isOrderFree(Block &block) {
  if (block.getOperations().size() != 2)
    return false;
  Operation &op = block.front();
  auto overflow = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return isa<arith::AddFOp, arith::MulFOp, arith::AddIOp, arith::MulIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::MaxSIOp,
             arith::MaxUIOp, arith::MinSIOp, arith::MinUIOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp>(op) &&
         !(overflow &&
           (overflow.hasNoSignedWrap() || overflow.hasNoUnsignedWrap())) &&
         block.getArgument(0).hasOneUse() && block.getArgument(1).hasOneUse() &&
         op.getResult(0).hasOneUse() &&
         llvm::all_of(op.getOperands(), [&](Value operand) {
           return operand.getParentBlock() == &block;
         });
}

static void runScfParallel(scf::ParallelOp op, Machine &m) {
  Shape lower = m.indices(op.getLowerBound()), steps = m.indices(op.getStep());
  Shape counts = tripCounts(m, lower, m.indices(op.getUpperBound()), steps);
  Data totals = m.take(op->getOpOperands().take_back(op.getNumResults()));
  const Code &body = m.program.code(*op.getBody());
  MutableArrayRef<Region> reductions = body.terminator->getRegions();
  for (Region &reduction : reductions) {
    m.execution.hasFreeOrder = true;
    m.execution.dependsOnOrder |= !isOrderFree(reduction.front());
  }
  m.runParallel(counts, [&](ArrayRef<int64_t> iteration) {
    Data terms = m.run(body, inductionValues(iteration, lower, steps));
    m.unordered = true;
    for (auto [total, term, reduction] : llvm::zip(totals, terms, reductions))
      total = m.run(reduction, {total, term}).front();
    m.unordered = false;
  });
  m.define(op.getResults(), std::move(totals));
}

/// Each iteration reads the shared outputs as they were before the loop. Its
/// slices go into copies, which count as memory so that overlapping ones are a
/// race.
static void runForall(scf::ForallOp op, Machine &m) {
  Shape lower = m.mixed(op.getStaticLowerBound(), op.getDynamicLowerBound());
  Shape steps = m.mixed(op.getStaticStep(), op.getDynamicStep());
  Shape counts = tripCounts(
      m, lower, m.mixed(op.getStaticUpperBound(), op.getDynamicUpperBound()),
      steps);
  Data initial = m.take(op->getOpOperands().take_back(op.getNumResults()));
  Data results;
  for (const Datum &output : initial)
    results.emplace_back(m.snapshot(*output.view)).view->buffer->kind =
        Buffer::Heap;

  const Code &body = m.program.code(*op.getBody());
  const Code &inserts = m.program.code(body.terminator->getRegion(0).front());
  std::map<Operation *, Datum> blockGlobals, *outerGlobals = m.blockGlobals;
  if (ArrayAttr mapping = op.getMappingAttr())
    if (llvm::any_of(mapping, llvm::IsaPred<gpu::GPUBlockMappingAttr>))
      m.blockGlobals = &blockGlobals;
  m.runParallel(counts, [&](ArrayRef<int64_t> iteration) {
    blockGlobals.clear();
    Data arguments = inductionValues(iteration, lower, steps);
    arguments.append(initial);
    m.run(body, std::move(arguments));
    const Step::Action *loop = m.thread.current;
    SmallVector<BufferView, 2> written;
    for (const Step &step : inserts.steps) {
      m.thread.current = step.action.get();
      auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(step.action->op);
      auto output =
          insert ? dyn_cast<BlockArgument>(insert.getDest()) : nullptr;
      if (!output || output.getOwner() != op.getBody())
        m.unsupported("this op in 'scf.forall.in_parallel'");
      const BufferView &result =
          *results[output.getArgNumber() - op.getRank()].view;
      BufferView part = m.slice(result, insert, insert.getDroppedDims());
      for (const BufferView &earlier : written)
        if (part.sharesCellWith(earlier))
          m.stop(Stop::Unclear, "two inserts of one trip overlap");
      m.copy(m.view(insert.getSource()), written.emplace_back(part));
    }
    m.thread.current = loop;
  });
  m.blockGlobals = outerGlobals;
  for (Datum &result : results)
    result.view->buffer->kind = Buffer::Immutable;
  m.define(op.getResults(), std::move(results));
}

static void runExecuteRegion(scf::ExecuteRegionOp op, Machine &m) {
  m.define(op.getResults(), m.run(op.getRegion()));
}

void addScfOps(OpTable &table) {
  table.compiled<compileFor>();
  table.compiled<compileIf>();
  table.add<runIndexSwitch>();
  table.add<runWhile>();
  table.add<runScfParallel>();
  table.add<runForall>();
  table.add<runExecuteRegion>();
  table.passive<scf::YieldOp, scf::ConditionOp, scf::ReduceOp,
                scf::ReduceReturnOp, scf::InParallelOp,
                tensor::ParallelInsertSliceOp>();
}

} // namespace nform::interp
