// The vector ops that read and write memrefs and tensors.

#include "verify/interp/Machine.h"

namespace nform::interp {

BufferView vectorWindow(Machine &m, const BufferView &view,
                        ArrayRef<int64_t> indices, VectorType type) {
  if (static_cast<size_t>(type.getRank()) > view.rank())
    m.unsupported("a vector of a higher rank than its memref");
  size_t outer = view.rank() - type.getRank();
  Shape sizes(outer, 1);
  llvm::append_range(sizes, type.getShape());
  return m.slice(view, indices, sizes).row(Shape(outer, 0));
}

/// Visits the lanes of a transfer that touch `base`, each with its element.
static void forEachTransferred(
    VectorTransferOpInterface op, const BufferView &base, Machine &m,
    function_ref<void(ArrayRef<int64_t>, ArrayRef<int64_t>)> visit) {
  AffineMap map = op.getPermutationMap();
  const Shape start = m.indices(op.getIndices());
  SmallVector<bool> inBounds = op.getInBoundsValues();
  // The dimension of `base` that each one of the vector runs along, or -1.
  Shape axes;
  for (AffineExpr result : map.getResults()) {
    auto axis = dyn_cast<AffineDimExpr>(result);
    axes.push_back(axis ? static_cast<int64_t>(axis.getPosition()) : -1);
  }
  // A mask has its dimensions in the order of `base`, and no broadcast ones.
  const BufferView *mask = op.getMask() ? &m.view(op.getMask()) : m.mask;
  Shape maskStrides(axes.size());
  for (auto [stride, axis] : llvm::zip(maskStrides, axes))
    if (mask && axis >= 0)
      stride = mask->strides[llvm::count_if(
          axes, [&](int64_t other) { return other >= 0 && other < axis; })];

  ArrayRef<int64_t> shape = op.getVectorType().getShape();
  m.charge(2 * op.getVectorType().getNumElements() + 16);
  Shape element = start;
  forEachPoint(shape, [&](ArrayRef<int64_t> lane) {
    bool isInside = true;
    int64_t maskLane = 0;
    for (size_t i = 0; i < lane.size(); ++i) {
      if (axes[i] < 0)
        continue;
      element[axes[i]] = m.multiplyAdd(lane[i], 1, start[axes[i]]);
      isInside &= inBounds[i] || element[axes[i]] < base.sizes[axes[i]];
      maskLane += lane[i] * maskStrides[i];
    }
    if ((!mask || m.index(mask->cells()[maskLane])) && isInside)
      visit(lane, element);
  });
  for (auto [axis, index] : llvm::enumerate(start))
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)) &&
        static_cast<uint64_t>(index) >= static_cast<uint64_t>(base.sizes[axis]))
      m.stop(Stop::Unclear, "a transfer of no lanes starts out of bounds",
             Stop::Mismatch{base.sizes[axis], index + 1, base.buffer->input,
                            static_cast<int>(axis)});
}

static void runTransferRead(vector::TransferReadOp op, Machine &m) {
  const BufferView &base = m.view(op.getBase());
  BufferView result = m.allocate(Buffer::Immutable, op.getVectorType());
  if (base.buffer->element != result.buffer->element)
    m.unsupported("a transfer that changes the element type");
  llvm::fill(result.cells(), m[op.getPadding()].cell);
  forEachTransferred(op, base, m, [&](auto lane, auto element) {
    result.at(lane) = m.load(base, element);
  });
  m[op.getResult()] = std::move(result);
}

static void runTransferWrite(vector::TransferWriteOp op, Machine &m) {
  BufferView base = m.own(op.getBaseMutable());
  const BufferView &vector = m.view(op.getValueToStore());
  if (base.buffer->element != vector.buffer->element)
    m.unsupported("a transfer that changes the element type");
  forEachTransferred(op, base, m, [&](auto lane, auto element) {
    m.store(base, element, vector.at(lane));
  });
  m.define(op->getResults(), {base});
}

/// Visits the lanes of a vector at `indices` that are within `view`, each with
/// its element.
static void forEachLaneWithin(
    Machine &m, const BufferView &view, ArrayRef<int64_t> indices,
    VectorType type,
    function_ref<void(ArrayRef<int64_t>, ArrayRef<int64_t>)> visit) {
  if (static_cast<size_t>(type.getRank()) > view.rank())
    m.unsupported("a vector of a higher rank than its memref");
  m.charge(type.getNumElements());
  forEachPoint(type.getShape(), [&](ArrayRef<int64_t> lane) {
    Shape element(indices);
    for (auto [index, step] :
         llvm::zip(llvm::reverse(element), llvm::reverse(lane)))
      index = m.multiplyAdd(index, 1, step);
    if (view.holds(element))
      visit(lane, element);
    else if (view.count() != static_cast<int64_t>(view.cells().size()))
      m.stop(Stop::Unclear, "a lane leaves its view, but perhaps no buffer");
  });
}

BufferView loadVector(Machine &m, const BufferView &view,
                      ArrayRef<int64_t> indices, VectorType type) {
  if (!m.permitsOverruns())
    return m.snapshot(vectorWindow(m, view, indices, type));
  BufferView result = m.uninitialized(m.allocate(Buffer::Immutable, type));
  forEachLaneWithin(m, view, indices, type, [&](auto lane, auto element) {
    result.at(lane) = m.load(view, element);
  });
  return result;
}

void storeVector(Machine &m, const BufferView &vector, const BufferView &view,
                 ArrayRef<int64_t> indices, VectorType type) {
  if (!m.permitsOverruns())
    vectorWindow(m, view, indices, type);
  forEachLaneWithin(m, view, indices, type, [&](auto lane, auto element) {
    m.store(view, element, vector.at(lane));
  });
}

static void runVectorLoad(vector::LoadOp op, Machine &m) {
  m[op.getResult()] = loadVector(
      m, m.view(op.getBase()), m.indices(op.getIndices()), op.getVectorType());
}

static void runVectorStore(vector::StoreOp op, Machine &m) {
  storeVector(m, m.view(op.getValueToStore()), m.view(op.getBase()),
              m.indices(op.getIndices()), op.getVectorType());
}

/// Visits the set lanes of a masked load, store, gather or scatter, each with
/// its cell of `base`.
template <typename OpT>
static void
forEachMasked(OpT op, const BufferView &base, Machine &m,
              function_ref<void(ArrayRef<int64_t>, int64_t)> visit) {
  constexpr bool isIndexed =
      llvm::is_one_of<OpT, vector::GatherOp, vector::ScatterOp>::value;
  constexpr bool isPacked = llvm::is_one_of<OpT, vector::ExpandLoadOp,
                                            vector::CompressStoreOp>::value;
  const BufferView &mask = m.view(op.getMask());
  Shape start;
  if constexpr (isIndexed)
    start = m.indices(op.getOffsets());
  else
    start = m.indices(op.getIndices());
  if (start.empty() || (!isIndexed && mask.rank() > start.size()))
    m.unsupported("a vector of a higher rank than its memref");
  m.charge(2 * mask.count());
  int64_t visited = 0;
  forEachPoint(mask.sizes, [&](ArrayRef<int64_t> lane) {
    if (!m.index(mask.at(lane)) || (m.mask && !m.index(m.mask->at(lane))))
      return;
    Shape element = start;
    if constexpr (isIndexed) {
      element.back() = m.multiplyAdd(m.index(m.view(op.getIndices()).at(lane)),
                                     1, element.back());
      // MLIR's vectorizer lets the last index run on into other rows.
      if (base.count() && base.isContiguous())
        for (size_t i = element.size() - 1; i > 0; --i) {
          element[i - 1] += llvm::divideFloorSigned(element[i], base.sizes[i]);
          element[i] = llvm::mod(element[i], base.sizes[i]);
        }
    } else if (isPacked) {
      element.back() += visited++;
    } else {
      for (auto [index, step] :
           llvm::zip(llvm::reverse(element), llvm::reverse(lane)))
        index += step;
    }
    visit(lane, m.locate(base, element));
  });
}

template <typename OpT>
static void runMaskedRead(OpT op, Machine &m) {
  const BufferView &base = m.view(op.getBase());
  BufferView result = m.own(op.getPassThruMutable());
  forEachMasked(op, base, m, [&](ArrayRef<int64_t> lane, int64_t cell) {
    result.at(lane) = m.access(*base.buffer, cell, Machine::Access::Read);
  });
  m[op.getResult()] = std::move(result);
}

template <typename OpT>
static void runMaskedWrite(OpT op, Machine &m) {
  BufferView base = m.own(op.getBaseMutable());
  const BufferView &vector = m.view(op.getValueToStore());
  DenseSet<int64_t> written;
  forEachMasked(op, base, m, [&](ArrayRef<int64_t> lane, int64_t cell) {
    m.write(*base.buffer, cell, vector.at(lane));
    if (!written.insert(cell).second)
      m.stop(Stop::Unclear, "two lanes write one element");
  });
  m.define(op->getResults(), {base});
}

void addVectorMemoryOps(OpTable &table) {
  table.add<runTransferRead>();
  table.add<runTransferWrite>();
  table.add<runVectorLoad>();
  table.add<runVectorStore>();
  table.add<runMaskedRead<vector::MaskedLoadOp>>();
  table.add<runMaskedRead<vector::ExpandLoadOp>>();
  table.add<runMaskedRead<vector::GatherOp>>();
  table.add<runMaskedWrite<vector::MaskedStoreOp>>();
  table.add<runMaskedWrite<vector::CompressStoreOp>>();
  table.add<runMaskedWrite<vector::ScatterOp>>();
  // A view holds the dimensions of its memref and of its vectors alike.
  table.add<vector::TypeCastOp>([](vector::TypeCastOp op, Machine &m) {
    m[op.getResult()] = m[op.getMemref()];
  });
}

} // namespace nform::interp
