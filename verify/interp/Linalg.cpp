#include "verify/interp/Machine.h"

namespace nform::interp {

namespace {

/// A structured op, named or generic, by its indexing maps and its region.
class StructuredStep {
public:
  StructuredStep(linalg::LinalgOp op, CompiledProgram &program);
  void operator()(Machine &m) const;

private:
  struct Operand {
    OpOperand *operand;
    bool isArray;
    AffineMap map;
    IndexMap indices;
    /// The block argument that gets its elements, if the region uses them.
    std::optional<Slot> argument;
  };

  Shape loopSizes(ArrayRef<Datum> data, Machine &m) const;

  Operation *op;
  const Code &body;
  unsigned loops, firstOutput;
  Slot counters;
  bool isParallel;
  std::vector<Operand> operands;
};

} // namespace

StructuredStep::StructuredStep(linalg::LinalgOp op, CompiledProgram &program)
    : op(op), body(program.code(*op.getBlock())), loops(op.getNumLoops()),
      firstOutput(op.getNumDpsInputs()), counters(program.scratch(op, loops)),
      isParallel(op.getNumParallelLoops() > 0) {
  auto slots = llvm::to_vector(llvm::seq(counters, counters + loops));
  for (auto [operand, map] :
       llvm::zip(op->getOpOperands(), op.getIndexingMapsArray()))
    operands.push_back({&operand,
                        isa<TensorType, MemRefType>(operand.get().getType()),
                        map, IndexMap(map, slots)});
  for (auto [operand, argument] : llvm::zip(op.getOpOperandsMatchingBBargs(),
                                            op.getBlock()->getArguments()))
    if (!argument.use_empty())
      operands[operand->getOperandNumber()].argument = program.slot(argument);
}

Shape StructuredStep::loopSizes(ArrayRef<Datum> data, Machine &m) const {
  Shape sizes(loops, -1);
  for (auto [operand, datum] : llvm::zip(operands, data)) {
    if (!operand.isArray)
      continue;
    for (auto [result, size] :
         llvm::zip(operand.map.getResults(), datum.view->sizes))
      if (auto loop = dyn_cast<AffineDimExpr>(result)) {
        int64_t &known = sizes[loop.getPosition()];
        if (known >= 0)
          m.requireSize(size, known);
        known = size;
      }
  }
  if (llvm::is_contained(sizes, -1))
    m.unsupported("a loop whose size no operand gives");
  return sizes;
}

void StructuredStep::operator()(Machine &m) const {
  Data data;
  for (auto [i, operand] : llvm::enumerate(operands)) {
    if (i >= firstOutput && !operand.isArray)
      m.unsupported("an output that is no tensor or memref");
    data.push_back(i < firstOutput ? m[operand.operand->get()]
                                   : m.own(*operand.operand));
    if (!operand.isArray && operand.argument)
      m[*operand.argument] = data.back();
  }
  size_t calls = m.execution.calls.size();
  Shape cells(operands.size());
  forEachPoint(loopSizes(data, m), [&](ArrayRef<int64_t> point) {
    for (unsigned i = 0; i < loops; ++i)
      m[counters + i].cell = {point[i]};
    for (size_t i = 0; i < operands.size(); ++i) {
      const Operand &operand = operands[i];
      if (!operand.isArray)
        continue;
      const BufferView &view = *data[i].view;
      cells[i] = m.locate(view, operand.indices);
      if (operand.argument)
        m[*operand.argument].cell =
            m.access(*view.buffer, cells[i], Machine::Access::Read);
    }
    m.charge(operands.size());
    m.run(body);
    for (size_t i = firstOutput; i < operands.size(); ++i)
      m.write(*data[i].view->buffer, cells[i],
              m[body.yields[i - firstOutput].slot].cell);
  });
  // Parallel iterators promise no order.
  if (isParallel && m.execution.calls.size() > calls + 1)
    m.execution.hasFreeOrder = m.execution.dependsOnOrder = true;
  unsigned result = 0;
  for (size_t i = firstOutput; i < operands.size(); ++i)
    if (isa<TensorType>(operands[i].operand->get().getType()))
      m[op->getResult(result++)] = std::move(data[i]);
}

Step compileStructured(Operation *op, CompiledProgram &program) {
  return StructuredStep(cast<linalg::LinalgOp>(op), program);
}

static Step compileIndex(linalg::IndexOp op, CompiledProgram &program) {
  auto parent = cast<linalg::LinalgOp>(op->getParentOp());
  return [result = program.slot(op.getResult()),
          counter = static_cast<Slot>(
              program.scratch(parent, parent.getNumLoops()) + op.getDim())](
             Machine &m) { m[result] = m[counter]; };
}

/// Visits each element of `packed` with the indices that it has in `plain`, or
/// with nothing if it is padding.
template <typename OpT>
static void forEachPacked(
    OpT op, const BufferView &plain, const BufferView &packed, bool mayPad,
    Machine &m,
    function_ref<void(ArrayRef<int64_t>, std::optional<ArrayRef<int64_t>>)>
        visit) {
  size_t rank = plain.rank();
  Shape tiles = m.mixed(op.getStaticInnerTiles(), op.getInnerTiles());
  Shape tileOf(rank, 1), order(op.getOuterDimsPerm()), sizes;
  ArrayRef<int64_t> tiled = op.getInnerDimsPos();
  for (auto [axis, tile] : llvm::zip(tiled, tiles)) {
    if (tile < 1)
      m.undefined("a tile has the size " + Twine(tile));
    if (!mayPad)
      m.requireSize(plain.sizes[axis], llvm::alignTo(plain.sizes[axis], tile));
    tileOf[axis] = tile;
  }
  if (order.empty())
    llvm::append_range(order, llvm::seq<int64_t>(rank));
  for (int64_t axis : order)
    sizes.push_back(llvm::divideCeilSigned(plain.sizes[axis], tileOf[axis]));
  sizes.append(tiles);
  // MLIR's own tiling of an unpack passes more tiles than the result needs.
  if constexpr (std::is_same_v<OpT, linalg::UnPackOp>)
    for (size_t i = 0; i < rank; ++i)
      if (packed.sizes[i] > sizes[i] && tileOf[order[i]] > 1)
        m.stop(Stop::Unclear, "whole tiles are left over",
               Stop::Mismatch{packed.sizes[i], sizes[i]});
  m.requireShape(packed.sizes, sizes);

  m.charge(2 * packed.count());
  Shape indices(rank);
  forEachPoint(sizes, [&](ArrayRef<int64_t> at) {
    for (auto [i, axis] : llvm::enumerate(order))
      indices[axis] = at[i] * tileOf[axis];
    bool isInside = true;
    for (auto [i, axis] : llvm::enumerate(tiled))
      isInside &= (indices[axis] += at[rank + i]) < plain.sizes[axis];
    visit(at, isInside ? std::optional(ArrayRef(indices)) : std::nullopt);
  });
}

static void runPack(linalg::PackOp op, Machine &m) {
  BufferView packed = m.own(op.getDestMutable());
  const BufferView &plain = m.view(op.getSource());
  Value padding = op.getPaddingValue();
  forEachPacked(op, plain, packed, static_cast<bool>(padding), m,
                [&](auto at, auto source) {
                  m.store(packed, at,
                          source ? m.load(plain, *source) : m[padding].cell);
                });
  m.define(op->getResults(), {packed});
}

static void runUnPack(linalg::UnPackOp op, Machine &m) {
  BufferView plain = m.own(op.getDestMutable());
  const BufferView &packed = m.view(op.getSource());
  forEachPacked(op, plain, packed, true, m, [&](auto at, auto target) {
    if (target)
      m.store(plain, *target, m.load(packed, at));
  });
  m.define(op->getResults(), {plain});
}

/// exp(x - max) / sum, with the sum in index order from +0.
static void runSoftmax(linalg::SoftmaxOp op, Machine &m) {
  BufferView output = m.own(op.getOutputMutable());
  BufferView input = m.snapshot(m.view(op.getInput()));
  m.requireShape(input.sizes, output.sizes);
  Type type = input.buffer->element;
  if (!isa<FloatType>(type) || output.buffer->element != type)
    m.unsupported("a softmax on these types");
  size_t axis = op.getDimension();
  Shape rows = input.sizes;
  int64_t length = std::exchange(rows[axis], 1);
  m.charge(8 * input.count());
  forEachPoint(rows, [&](ArrayRef<int64_t> start) {
    Shape at(start);
    auto along = [&](auto visit) {
      for (at[axis] = 0; at[axis] < length; ++at[axis])
        visit(input.at(at));
    };
    Cell greatest = m.identity(arith::AtomicRMWKind::maximumf, type), sum;
    along([&](Cell &x) {
      greatest = m.apply("arith.maximumf", type, {x, greatest});
    });
    along([&](Cell &x) {
      x = m.apply("math.exp", type, m.apply("arith.subf", type, {x, greatest}));
      sum = m.apply("arith.addf", type, {x, sum});
    });
    along([&](Cell &x) {
      m.store(output, at, m.apply("arith.divf", type, {x, sum}));
    });
  });
  m.define(op->getResults(), {output});
}

void addLinalgOps(OpTable &table) {
  table.compiled<compileIndex>();
  table.add<runPack>();
  table.add<runUnPack>();
  table.add<runSoftmax>();
  table.passive<linalg::YieldOp>();
}

} // namespace nform::interp
