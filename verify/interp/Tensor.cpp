// The ops that tensors share with memrefs are in MemRef.cpp.

#include "verify/interp/Machine.h"

namespace nform::interp {

static Step compileExtract(tensor::ExtractOp op, CompiledProgram &program) {
  return compileLoad(program, op.getResult(), op.getTensor(),
                     IndexMap(program.slots(op.getIndices())));
}

static void runInsert(tensor::InsertOp op, Machine &m) {
  BufferView result = m.own(op.getDestMutable());
  m.store(result, m.indices(op.getIndices()), m[op.getScalar()].cell);
  m[op.getResult()] = std::move(result);
}

static void runExtractSlice(tensor::ExtractSliceOp op, Machine &m) {
  m[op.getResult()] =
      m.snapshot(m.slice(m.view(op.getSource()), op, op.getDroppedDims()));
}

static void runInsertSlice(tensor::InsertSliceOp op, Machine &m) {
  BufferView result = m.own(op.getDestMutable());
  BufferView target = m.slice(result, op, op.getDroppedDims());
  if (!target.isInjective())
    m.stop(Stop::Unclear, "a slice is inserted with a stride of 0");
  m.copy(m.view(op.getSource()), target);
  m[op.getResult()] = std::move(result);
}

static void runTensorCast(Operation *op, Machine &m) {
  Datum source = m.take(op->getOpOperand(0));
  m.requireType(*source.view, op->getResult(0).getType());
  m[op->getResult(0)] = std::move(source);
}

static void runTensorBitcast(tensor::BitcastOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  m.requireType(source, op.getType());
  BufferView result = m.array(op.getType().getElementType(), source.sizes);
  const ScalarKernel &kernel = m.program.kernel(
      "arith.bitcast", result.buffer->element, source.buffer->element, 1);
  for (auto [to, from] : llvm::zip(result.cells(), source.cells()))
    to = m.apply(kernel, from);
  m[op.getResult()] = std::move(result);
}

/// Stores what `region` yields for the indices `at`.
static void generateAt(Region &region, const BufferView &result,
                       ArrayRef<int64_t> at, Machine &m) {
  Data indices;
  for (int64_t index : at)
    indices.push_back(Cell{index});
  m.store(result, at, m.run(region, std::move(indices)).front().cell);
}

static void runGenerate(tensor::GenerateOp op, Machine &m) {
  BufferView result =
      m.allocate(Buffer::Immutable, op.getType(), op.getOperands());
  forEachPoint(result.sizes, [&](ArrayRef<int64_t> at) {
    generateAt(op.getBody(), result, at, m);
  });
  m[op.getResult()] = std::move(result);
}

static void runPad(tensor::PadOp op, Machine &m) {
  BufferView source = m.view(op.getSource());
  Shape low = m.mixed(op.getStaticLow(), op.getLow()), sizes;
  for (auto [before, size, after] : llvm::zip(
           low, source.sizes, m.mixed(op.getStaticHigh(), op.getHigh()))) {
    if (before < 0 || after < 0)
      m.stop(Stop::Undefined, "the padding is negative",
             Stop::Mismatch{std::min(before, after), 0});
    sizes.push_back(m.multiplyAdd(before, 1, m.multiplyAdd(after, 1, size)));
  }
  BufferView result = m.array(source.buffer->element, sizes);
  m.requireType(result, op.getType());
  m.copy(source, m.slice(result, low, source.sizes));
  forEachPoint(sizes, [&](ArrayRef<int64_t> at) {
    for (size_t i = 0; i < at.size(); ++i)
      if (at[i] < low[i] || at[i] >= low[i] + source.sizes[i]) {
        generateAt(op.getRegion(), result, at, m);
        return;
      }
  });
  m[op.getResult()] = std::move(result);
}

static void runConcat(tensor::ConcatOp op, Machine &m) {
  size_t axis = op.getDim();
  Shape sizes = m.view(op.getInputs().front()).sizes, at(sizes.size());
  sizes[axis] = 0;
  for (Value input : op.getInputs())
    sizes[axis] += m.view(input).sizes[axis];
  BufferView result = m.array(op.getType().getElementType(), sizes);
  m.requireType(result, op.getType());
  for (Value input : op.getInputs()) {
    sizes[axis] = m.view(input).sizes[axis];
    m.copy(m.view(input), m.slice(result, at, sizes));
    at[axis] += sizes[axis];
  }
  m[op.getResult()] = std::move(result);
}

/// Visits the slices of `whole` that `indices` name along `axes`, each with its
/// place among the leading dimensions. With `keepAxes` they have `whole`'s
/// rank.
static void forEachIndexed(
    Machine &m, const BufferView &whole, const BufferView &indices,
    ArrayRef<int64_t> axes, bool keepAxes,
    function_ref<void(ArrayRef<int64_t>, const BufferView &)> visit) {
  forEachPoint(ArrayRef(indices.sizes).drop_back(), [&](ArrayRef<int64_t> at) {
    Shape offsets(whole.rank()), sizes = whole.sizes;
    for (auto [i, axis] : llvm::enumerate(axes)) {
      offsets[axis] = m.index(m.load(indices.row(at), static_cast<int64_t>(i)));
      sizes[axis] = 1;
    }
    BufferView part = m.slice(whole, offsets, sizes);
    for (int64_t axis : llvm::reverse(keepAxes ? ArrayRef<int64_t>() : axes)) {
      part.sizes.erase(part.sizes.begin() + axis);
      part.strides.erase(part.strides.begin() + axis);
    }
    visit(at, part);
  });
}

static void runTensorGather(tensor::GatherOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource()),
                   &indices = m.view(op.getIndices());
  Shape sizes(ArrayRef(indices.sizes).drop_back());
  bool keepAxes = static_cast<size_t>(op.getType().getRank()) ==
                  sizes.size() + source.rank();
  for (auto [axis, size] : llvm::enumerate(source.sizes))
    if (!llvm::is_contained(op.getGatherDims(), static_cast<int64_t>(axis)))
      sizes.push_back(size);
    else if (keepAxes)
      sizes.push_back(1);
  BufferView result = m.array(source.buffer->element, sizes);
  forEachIndexed(m, source, indices, op.getGatherDims(), keepAxes,
                 [&](ArrayRef<int64_t> at, const BufferView &part) {
                   m.copy(part, result.row(at));
                 });
  m[op.getResult()] = std::move(result);
}

static void runTensorScatter(tensor::ScatterOp op, Machine &m) {
  BufferView result = m.own(op.getDestMutable());
  const BufferView &source = m.view(op.getSource()),
                   &indices = m.view(op.getIndices());
  ArrayRef<int64_t> leading = ArrayRef(indices.sizes).drop_back();
  m.requireShape(ArrayRef(source.sizes).take_front(leading.size()), leading);
  DenseSet<int64_t> written;
  forEachIndexed(m, result, indices, op.getScatterDims(),
                 source.rank() == leading.size() + result.rank(),
                 [&](ArrayRef<int64_t> at, const BufferView &part) {
                   if (part.count() && !written.insert(part.offset).second)
                     m.undefined("the indices of a scatter are not unique");
                   m.copy(source.row(at), part);
                 });
  m[op.getResult()] = std::move(result);
}

void addTensorOps(OpTable &table) {
  table.compiled<compileExtract>();
  table.add<runInsert>();
  table.add<runExtractSlice>();
  table.add<runInsertSlice>();
  table.handlers[tensor::CastOp::getOperationName()].run = runTensorCast;
  table.add<runTensorBitcast>();
  table.add<runGenerate>();
  table.add<runPad>();
  table.add<runConcat>();
  table.add<runTensorGather>();
  table.add<runTensorScatter>();
  table.add<tensor::EmptyOp>([](tensor::EmptyOp op, Machine &m) {
    m[op.getResult()] = m.uninitialized(
        m.allocate(Buffer::Immutable, op.getType(), op.getDynamicSizes()));
  });
  table.add<tensor::SplatOp>([](tensor::SplatOp op, Machine &m) {
    BufferView result =
        m.allocate(Buffer::Immutable, op.getType(), op.getDynamicSizes());
    m.fill(result, m[op.getInput()].cell);
    m[op.getResult()] = std::move(result);
  });
  table.add<tensor::FromElementsOp, vector::FromElementsOp>(
      [](Operation *op, Machine &m) {
        Value value = op->getResult(0);
        BufferView result = m.allocate(Buffer::Immutable, value.getType());
        for (auto [i, element] : llvm::enumerate(op->getOperands()))
          m.write(*result.buffer, static_cast<int64_t>(i), m[element].cell);
        m[value] = std::move(result);
      });
  table.passive<tensor::YieldOp>();
}

} // namespace nform::interp
