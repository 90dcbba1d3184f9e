// The vector ops that compute and rearrange. VectorMemory.cpp has the others.

#include "verify/interp/Machine.h"

namespace nform::interp {

static BufferView newVector(Machine &m, Type type) {
  return m.allocate(Buffer::Immutable, type);
}

/// Defines the op's one result lane by lane, in row-major order.
static void defineLanes(Operation *op, Machine &m,
                        function_ref<Cell(ArrayRef<int64_t>)> lane) {
  BufferView result = newVector(m, op->getResult(0).getType());
  m.charge(result.count());
  forEachPoint(result.sizes,
               [&](ArrayRef<int64_t> at) { result.at(at) = lane(at); });
  m[op->getResult(0)] = std::move(result);
}

/// A scalar as a vector of rank 0; a vector as it is.
static BufferView asVector(Machine &m, Value value) {
  if (m[value].view)
    return m.view(value);
  BufferView wrapped = m.array(value.getType(), {});
  wrapped.at({}) = m[value].cell;
  return wrapped;
}

static void defineUnwrapped(Machine &m, Value value, const BufferView &view) {
  m[value] = isa<VectorType>(value.getType()) ? Datum(view) : view.at({});
}

static bool isActive(Machine &m, ArrayRef<int64_t> at) {
  return !m.mask || m.index(m.mask->at(at));
}

static arith::AtomicRMWKind kindOf(vector::CombiningKind kind, Type type) {
  using From = vector::CombiningKind;
  using To = arith::AtomicRMWKind;
  bool isFloat = isa<FloatType>(type);
  const std::pair<From, To> kinds[] = {
      {From::ADD, isFloat ? To::addf : To::addi},
      {From::MUL, isFloat ? To::mulf : To::muli},
      {From::MINUI, To::minu},
      {From::MINSI, To::mins},
      {From::MINNUMF, To::minnumf},
      {From::MAXUI, To::maxu},
      {From::MAXSI, To::maxs},
      {From::MAXNUMF, To::maxnumf},
      {From::AND, To::andi},
      {From::OR, To::ori},
      {From::XOR, To::xori},
      {From::MINIMUMF, To::minimumf},
      {From::MAXIMUMF, To::maximumf}};
  return llvm::find_if(kinds, [&](auto pair) { return pair.first == kind; })
      ->second;
}

static const ScalarKernel &combinerOf(Machine &m, vector::CombiningKind kind,
                                      Type type) {
  return m.combiner(kindOf(kind, type), type);
}

static void runReduction(vector::ReductionOp op, Machine &m) {
  Type type = op.getType();
  arith::AtomicRMWKind kind = kindOf(op.getKind(), type);
  const ScalarKernel &combiner = m.combiner(kind, type, op.getFastmath());
  std::optional<Cell> total;
  if (op.getAcc())
    total = m[op.getAcc()].cell;
  const BufferView &source = m.view(op.getVector());
  m.charge(source.count());
  forEachPoint(source.sizes, [&](ArrayRef<int64_t> at) {
    if (isActive(m, at))
      total =
          total ? m.apply(combiner, {*total, source.at(at)}) : source.at(at);
  });
  // A sum of no lanes is the one that changes no other, as in the model.
  m[op.getResult()] = total.value_or(kind == arith::AtomicRMWKind::addf
                                         ? Cell{fromDouble(type, -0.0)}
                                         : m.identity(kind, type));
}

static void runMultiReduction(vector::MultiDimReductionOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  BufferView totals = m.snapshot(asVector(m, op.getAcc()));
  const ScalarKernel &combiner =
      combinerOf(m, op.getKind(), source.buffer->element);
  BufferView spread(totals.buffer, {0, 0, source.sizes});
  const int64_t *next = totals.strides.begin();
  for (bool isReduced : op.getReductionMask())
    spread.strides.push_back(isReduced ? 0 : *next++);
  m.charge(2 * source.count());
  forEachPoint(source.sizes, [&](ArrayRef<int64_t> at) {
    if (isActive(m, at))
      spread.at(at) = m.apply(combiner, {spread.at(at), source.at(at)});
  });
  defineUnwrapped(m, op.getResult(), totals);
}

/// `view` with elements of the wider `type`.
static BufferView promote(Machine &m, const BufferView &view, Type type) {
  Type from = view.buffer->element;
  if (from == type)
    return view;
  if (isa<FloatType>(from) != isa<FloatType>(type) ||
      bitWidthOf(from) >= bitWidthOf(type))
    m.unsupported("a contraction that does not widen its operands");
  const ScalarKernel &widen = m.program.kernel(
      isa<FloatType>(type) ? "arith.extf" : "arith.extsi", type, from, 1);
  BufferView wide = m.array(type, view.sizes);
  for (auto [to, lane] : llvm::zip(wide.cells(), view.cells()))
    to = m.apply(widen, lane);
  return wide;
}

static void runContraction(vector::ContractionOp op, Machine &m) {
  BufferView totals = m.snapshot(asVector(m, op.getAcc()));
  Type type = totals.buffer->element;
  // Each operand is seen as an array over the whole iteration space.
  BufferView operands[] = {promote(m, m.view(op.getLhs()), type),
                           promote(m, m.view(op.getRhs()), type), totals};
  Shape space(op.getIteratorTypes().size());
  for (auto [view, map] : llvm::zip(operands, op.getIndexingMapsArray())) {
    Shape strides(space.size());
    for (unsigned i = 0; i < map.getNumResults(); ++i) {
      auto loop = dyn_cast<AffineDimExpr>(map.getResult(i));
      if (!loop)
        m.unsupported("a contraction with this indexing map");
      space[loop.getPosition()] = view.sizes[i];
      strides[loop.getPosition()] = view.strides[i];
    }
    view.strides = strides;
  }
  const ScalarKernel &multiply =
      combinerOf(m, vector::CombiningKind::MUL, type);
  const ScalarKernel &combiner = combinerOf(m, op.getKind(), type);
  m.charge(4 * Layout::dense(space).count());
  forEachPoint(space, [&](ArrayRef<int64_t> at) {
    if (!isActive(m, at))
      return;
    Cell &total = operands[2].at(at);
    total = m.apply(combiner, {total, m.apply(multiply, {operands[0].at(at),
                                                         operands[1].at(at)})});
  });
  defineUnwrapped(m, op.getResult(), totals);
}

static void runOuterProduct(vector::OuterProductOp op, Machine &m) {
  const BufferView &lhs = m.view(op.getLhs());
  BufferView rhs = asVector(m, op.getRhs());
  const BufferView *totals = op.getAcc() ? &m.view(op.getAcc()) : nullptr;
  Type type = lhs.buffer->element;
  const ScalarKernel &multiply =
      combinerOf(m, vector::CombiningKind::MUL, type);
  const ScalarKernel &combiner = combinerOf(m, op.getKind(), type);
  const ScalarKernel *fused = totals && combiner.op.is("arith.addf")
                                  ? &m.program.kernel("math.fma", type, type, 3)
                                  : nullptr;
  defineLanes(op, m, [&](ArrayRef<int64_t> at) {
    if (!isActive(m, at))
      return totals ? totals->at(at) : Cell::undefined();
    Cell a = lhs.at(at.take_front()), b = rhs.at(at.drop_front());
    if (fused)
      return m.apply(*fused, {a, b, totals->at(at)});
    Cell product = m.apply(multiply, {a, b});
    return totals ? m.apply(combiner, {totals->at(at), product}) : product;
  });
}

static void runFma(vector::FMAOp op, Machine &m) {
  const BufferView &a = m.view(op.getLhs()), &b = m.view(op.getRhs()),
                   &c = m.view(op.getAcc());
  Type type = a.buffer->element;
  const ScalarKernel &fused = m.program.kernel("math.fma", type, type, 3);
  defineLanes(op, m, [&](ArrayRef<int64_t> at) {
    return m.apply(fused, {a.at(at), b.at(at), c.at(at)});
  });
}

/// As MLIR lowers it: an inclusive scan ignores the initial value, and the
/// second result is the last row of the first.
static void runScan(vector::ScanOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  BufferView result = newVector(m, op.getDestType());
  BufferView last = m.snapshot(m.view(op.getInitialValue()));
  const ScalarKernel &combiner =
      combinerOf(m, op.getKind(), source.buffer->element);
  size_t axis = op.getReductionDim();
  forEachPoint(source.sizes, [&](ArrayRef<int64_t> at) {
    Shape row(at), term(at);
    row.erase(row.begin() + axis);
    term[axis] -= !op.getInclusive();
    if (at[axis] > 0)
      last.at(row) = m.apply(combiner, {last.at(row), source.at(term)});
    else if (op.getInclusive())
      last.at(row) = source.at(at);
    result.at(at) = last.at(row);
  });
  m.define(op->getResults(), {result, last});
}

static void runBroadcast(vector::BroadcastOp op, Machine &m) {
  BufferView source = asVector(m, op.getSource());
  BufferView spread(source.buffer,
                    {0, 0, Shape(op.getResultVectorType().getShape())});
  spread.strides.resize(spread.rank() - source.rank());
  for (auto [size, stride] : llvm::zip(source.sizes, source.strides))
    spread.strides.push_back(size == 1 ? 0 : stride);
  m[op.getResult()] = m.snapshot(spread);
}

/// The position of an extract or insert; nothing if it makes the result poison.
template <typename OpT>
static std::optional<Shape> positionIn(OpT op, const BufferView &vector,
                                       Machine &m) {
  for (Value index : op.getDynamicPosition())
    if (m[index].cell.poison)
      return std::nullopt;
  Shape at = m.mixed(op.getStaticPosition(), op.getDynamicPosition());
  for (auto [index, size] : llvm::zip(at, vector.sizes))
    if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(size))
      return std::nullopt;
  return at;
}

static void runVectorExtract(vector::ExtractOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  std::optional<Shape> at = positionIn(op, source, m);
  auto type = dyn_cast<VectorType>(op.getType());
  if (!type) {
    m[op.getResult()] = at ? source.at(*at) : Cell::undefined();
    return;
  }
  BufferView result = newVector(m, type);
  if (at)
    std::copy_n(&source.at(*at), result.count(), result.cells().begin());
  m[op.getResult()] = std::move(result);
}

static void runVectorInsert(vector::InsertOp op, Machine &m) {
  BufferView result = m.own(op.getDestMutable());
  if (std::optional<Shape> at = positionIn(op, result, m))
    llvm::copy(asVector(m, op.getValueToStore()).cells(), &result.at(*at));
  else
    llvm::fill(result.cells(), Cell::undefined());
  m[op.getResult()] = std::move(result);
}

/// `attribute`'s integers, with zeros after them up to `rank`.
static Shape offsetsOf(ArrayAttr attribute, size_t rank) {
  Shape offsets(extractFromIntegerArrayAttr<int64_t>(attribute));
  offsets.resize(rank);
  return offsets;
}

static void runExtractStrided(vector::ExtractStridedSliceOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  m[op.getResult()] =
      m.snapshot(m.slice(source, offsetsOf(op.getOffsets(), source.rank()),
                         op.getType().getShape()));
}

static void runInsertStrided(vector::InsertStridedSliceOp op, Machine &m) {
  BufferView result = m.own(op.getDestMutable());
  m.copy(m.view(op.getValueToStore()),
         vectorWindow(m, result, offsetsOf(op.getOffsets(), result.rank()),
                      op.getSourceVectorType()));
  m[op.getResult()] = std::move(result);
}

static void runShuffle(vector::ShuffleOp op, Machine &m) {
  std::vector<Cell> both = m.view(op.getV1()).cells();
  llvm::append_range(both, m.view(op.getV2()).cells());
  BufferView result = newVector(m, op.getType());
  int64_t row = result.strides.front();
  for (auto [i, chosen] : llvm::enumerate(op.getMask()))
    if (chosen >= 0)
      std::copy_n(&both[chosen * row], row, &result.cells()[i * row]);
  m[op.getResult()] = std::move(result);
}

static void runVectorTranspose(vector::TransposeOp op, Machine &m) {
  BufferView turned = m.view(op.getVector());
  turned.sizes = applyPermutation(turned.sizes, op.getPermutation());
  turned.strides = applyPermutation(turned.strides, op.getPermutation());
  m[op.getResult()] = m.snapshot(turned);
}

/// Lanes are laid out from the low bits up.
std::vector<Cell> bitCast(Machine &m, ArrayRef<Cell> lanes, Type from,
                          Type to) {
  unsigned fromWidth = bitWidthOf(from), toWidth = bitWidthOf(to);
  if (fromWidth > 64 || toWidth > 64)
    m.unsupported("a bit cast of lanes of more than 64 bits");
  std::vector<Cell> result(lanes.size() * fromWidth / toWidth);
  if (fromWidth == toWidth) {
    const ScalarKernel &kernel = m.program.kernel("arith.bitcast", to, from, 1);
    for (auto [lane, old] : llvm::zip(result, lanes))
      lane = m.apply(kernel, old);
    return result;
  }
  for (auto [i, lane] : llvm::enumerate(result)) {
    uint64_t bits = 0;
    for (size_t bit = 0; bit < toWidth; ++bit) {
      const Cell &old = lanes[(i * toWidth + bit) / fromWidth];
      if (isa<FloatType>(from) && std::isnan(toDouble(from, old.bits)))
        m.stop(Stop::Unclear, "the payload of a NaN is read");
      lane.poison |= old.poison;
      if (!old.poison)
        bits |= static_cast<uint64_t>(
                    m.index(old) >> (i * toWidth + bit) % fromWidth & 1)
                << bit;
    }
    lane.bits = wrapTo(to, bits);
  }
  return result;
}

static void runVectorBitCast(vector::BitCastOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  BufferView result = newVector(m, op.getType());
  result.cells() = bitCast(m, source.cells(), source.buffer->element,
                           result.buffer->element);
  m[op.getResult()] = result;
}

static void defineMask(Operation *op, ArrayRef<int64_t> ends, Machine &m) {
  defineLanes(op, m, [&](ArrayRef<int64_t> at) {
    bool isSet = true;
    for (size_t i = 0; i < ends.size(); ++i)
      isSet &= (at.empty() ? 0 : at[i]) < ends[i];
    return Cell{isSet ? -1 : 0};
  });
}

static void runMask(vector::MaskOp op, Machine &m) {
  BufferView mask = m.view(op.getMask());
  m.mask = &mask;
  Data results = m.run(op.getMaskRegion());
  m.mask = nullptr;
  if (op.hasPassthru()) {
    BufferView merged = m.snapshot(*results.front().view);
    if (merged.sizes != mask.sizes)
      m.unsupported("a pass-through value of another shape than the mask");
    for (auto [lane, isSet, old] : llvm::zip(merged.cells(), mask.cells(),
                                             m.view(op.getPassthru()).cells()))
      if (!m.index(isSet))
        lane = old;
    results.front() = merged;
  }
  m.define(op.getResults(), std::move(results));
}

static void addRearrangingOps(OpTable &table) {
  table.add<runBroadcast>();
  table.add<runVectorExtract>();
  table.add<runVectorInsert>();
  table.add<runExtractStrided>();
  table.add<runInsertStrided>();
  table.add<runShuffle>();
  table.add<runVectorTranspose>();
  table.add<runVectorBitCast>();
  // Scalable vectors are run at their least size.
  table.add<vector::VectorScaleOp>([](vector::VectorScaleOp op, Machine &m) {
    m[op.getResult()] = Cell{1};
  });
  table.add<vector::ShapeCastOp>([](vector::ShapeCastOp op, Machine &m) {
    m[op.getResult()] = BufferView(m.view(op.getSource()).buffer,
                                   Layout::dense(op.getType().getShape()));
  });
  table.add<vector::ToElementsOp>([](vector::ToElementsOp op, Machine &m) {
    const std::vector<Cell> &lanes = m.view(op.getSource()).cells();
    m.define(op.getResults(), Data(lanes.begin(), lanes.end()));
  });
  table.add<vector::InterleaveOp>([](Operation *op, Machine &m) {
    size_t next = 0;
    defineLanes(op, m, [&](ArrayRef<int64_t>) {
      size_t lane = next++;
      return m.view(op->getOperand(lane % 2)).cells()[lane / 2];
    });
  });
  table.add<vector::DeinterleaveOp>([](Operation *op, Machine &m) {
    Type type = op->getResult(0).getType();
    Data halves = {newVector(m, type), newVector(m, type)};
    for (auto [i, lane] : llvm::enumerate(m.view(op->getOperand(0)).cells()))
      halves[i % 2].view->cells()[i / 2] = lane;
    m.define(op->getResults(), std::move(halves));
  });
}

void addVectorOps(OpTable &table) {
  addRearrangingOps(table);
  table.add<runReduction>();
  table.add<runMultiReduction>();
  table.add<runContraction>();
  table.add<runOuterProduct>();
  table.add<runFma>();
  table.add<runScan>();
  table.add<runMask>();
  table.add<vector::CreateMaskOp>([](Operation *op, Machine &m) {
    if (llvm::any_of(op->getOperands(),
                     [&](Value end) { return m[end].cell.poison; }))
      defineLanes(op, m, [](ArrayRef<int64_t>) { return Cell::undefined(); });
    else
      defineMask(op, m.indices(op->getOperands()), m);
  });
  table.add<vector::ConstantMaskOp>([](vector::ConstantMaskOp op, Machine &m) {
    defineMask(op, op.getMaskDimSizes(), m);
  });
  table.add<vector::StepOp>([](Operation *op, Machine &m) {
    defineLanes(op, m, [](ArrayRef<int64_t> at) { return Cell{at[0]}; });
  });
  table.passive<vector::YieldOp>();
}

} // namespace nform::interp
