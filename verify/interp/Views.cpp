// The part of Machine that tensors, memrefs and vectors have in common.

#include "verify/interp/Machine.h"

namespace nform::interp {

BufferView Machine::allocate(Buffer::Kind kind, Type type,
                             ValueRange dynamicSizes) {
  auto shaped = cast<ShapedType>(type);
  Shape sizes = mixed(shaped.getShape(), dynamicSizes);
  if (auto vector = dyn_cast<VectorType>(shaped.getElementType()))
    llvm::append_range(sizes, vector.getShape());
  return allocate(kind, scalarTypeOf(type), Layout::of(shaped, sizes));
}

BufferView Machine::array(Type element, ArrayRef<int64_t> sizes) {
  return allocate(Buffer::Immutable, element, Layout::dense(sizes));
}

BufferView Machine::snapshot(const BufferView &view) {
  BufferView result = array(view.buffer->element, view.sizes);
  copy(view, result);
  return result;
}

BufferView Machine::copyToBuffer(const BufferView &view, Type type) {
  requireType(view, type);
  BufferView result = allocate(Buffer::Heap, view.buffer->element,
                               Layout::of(cast<ShapedType>(type), view.sizes));
  copy(view, result);
  return result;
}

void Machine::free(const BufferView &view) {
  Buffer &buffer = *view.buffer;
  if (buffer.freedBy)
    stop(Stop::Undefined, "a buffer is freed twice", {}, buffer.freedBy);
  if (buffer.kind == Buffer::Stack || buffer.kind == Buffer::Global)
    undefined("a buffer that is not on the heap is freed");
  if (buffer.born < iterationStart)
    for (size_t cell = 0; cell < buffer.cells.size(); ++cell)
      access(buffer, static_cast<int64_t>(cell), Access::Write);
  buffer.release(thread.current->op);
  ++writes;
}

int64_t Machine::locate(const BufferView &view, ArrayRef<int64_t> indices) {
  uint64_t cell = view.offset;
  for (size_t i = 0; i < indices.size(); ++i) {
    if (static_cast<uint64_t>(indices[i]) >=
        static_cast<uint64_t>(view.sizes[i])) {
      bool isBelow = indices[i] < 0;
      stop(Stop::Undefined,
           "the access at " + formatIndices(indices) +
               " is out of the bounds " + formatShape(view.sizes),
           isBelow
               ? Stop::Mismatch{indices[i], 0}
               : Stop::Mismatch{view.sizes[i], multiplyAdd(indices[i], 1, 1),
                                view.buffer->input, static_cast<int>(i)});
    }
    cell += static_cast<uint64_t>(indices[i]) * view.strides[i];
  }
  return static_cast<int64_t>(cell);
}

void Machine::copy(const BufferView &from, const BufferView &to) {
  requireShape(from.sizes, to.sizes);
  charge(from.count());
  ++writes;
  uint16_t writer = thread.current->id;
  bool isRow = from.rank() > 0;
  int64_t length = isRow ? from.sizes.back() : 1;
  if (length == 0)
    return;
  int64_t readStep = isRow ? from.strides.back() : 0;
  int64_t writeStep = isRow ? to.strides.back() : 0;
  forEachPoint(ArrayRef(from.sizes).drop_back(isRow), [&](auto row) {
    int64_t source = from.cellOf(row), target = to.cellOf(row);
    for (int64_t i = 0; i < length; ++i) {
      Cell cell = access(*from.buffer, source + i * readStep, Access::Read);
      // The op that computed an element says more than one that moved it.
      if (!cell.writer)
        cell.writer = writer;
      access(*to.buffer, target + i * writeStep, Access::Write) = cell;
    }
  });
}

void Machine::fill(const BufferView &view, Cell value) {
  charge(view.count());
  forEachPoint(view.sizes, [&](ArrayRef<int64_t> at) {
    write(*view.buffer, view.cellOf(at), value);
  });
}

void Machine::requireSize(int64_t have, int64_t want) {
  if (have != want)
    stop(Stop::Undefined,
         "shapes disagree: a size is " + Twine(have) + " where " + Twine(want) +
             " is needed",
         Stop::Mismatch{have, want});
  ++execution.checks;
}

void Machine::requireShape(ArrayRef<int64_t> have, ArrayRef<int64_t> want) {
  if (have.size() != want.size())
    undefined("ranks disagree");
  for (size_t i = 0; i < have.size(); ++i)
    requireSize(have[i], want[i]);
}

void Machine::requireType(const BufferView &view, Type type) {
  auto shaped = cast<ShapedType>(type);
  if (!shaped.hasRank())
    return;
  if (!isa<VectorType>(shaped.getElementType()) &&
      static_cast<size_t>(shaped.getRank()) != view.rank())
    undefined("a cast to the wrong rank");
  for (auto [have, want] : llvm::zip(view.sizes, shaped.getShape()))
    if (!ShapedType::isDynamic(want))
      requireSize(have, want);
}

BufferView Machine::slice(const BufferView &view, ArrayRef<int64_t> offsets,
                          ArrayRef<int64_t> sizes, ArrayRef<int64_t> steps) {
  charge(16);
  BufferView part = view;
  part.sizes.assign(sizes.begin(), sizes.end());
  for (int64_t size : sizes)
    if (size < 0)
      stop(Stop::Undefined, "a slice has the size " + Twine(size),
           Stop::Mismatch{size, 0});
  for (size_t i = 0; i < view.rank(); ++i) {
    int64_t step = steps.empty() ? 1 : steps[i];
    int64_t last =
        multiplyAdd(std::max<int64_t>(sizes[i] - 1, 0), step, offsets[i]);
    int64_t low = std::min(offsets[i], last);
    int64_t end = multiplyAdd(std::max(offsets[i], last), 1, sizes[i] > 0);
    if (low < 0 || end > view.sizes[i])
      stop(part.count() == 0 ? Stop::Unclear : Stop::Undefined,
           "the slice of " + formatShape(sizes) + " at " +
               formatIndices(offsets) + " is out of the bounds " +
               formatShape(view.sizes),
           low < 0 ? Stop::Mismatch{low, 0}
                   : Stop::Mismatch{view.sizes[i], end, view.buffer->input,
                                    static_cast<int>(i)});
    part.offset = multiplyAdd(offsets[i], view.strides[i], part.offset);
    part.strides[i] = multiplyAdd(view.strides[i], step, 0);
  }
  return part;
}

BufferView Machine::slice(const BufferView &view,
                          OffsetSizeAndStrideOpInterface op,
                          const llvm::SmallBitVector &dropped) {
  BufferView part = slice(view, mixed(op.getStaticOffsets(), op.getOffsets()),
                          mixed(op.getStaticSizes(), op.getSizes()),
                          mixed(op.getStaticStrides(), op.getStrides()));
  for (size_t i = view.rank(); i-- > 0;)
    if (dropped.test(i)) {
      part.sizes.erase(part.sizes.begin() + i);
      part.strides.erase(part.strides.begin() + i);
    }
  return part;
}

BufferView Machine::collapse(const BufferView &view,
                             ArrayRef<ReassociationIndices> groups) {
  BufferView result(view.buffer, {view.origin, view.offset});
  if (groups.empty())
    requireSize(view.count(), 1);
  for (const ReassociationIndices &group : groups) {
    int64_t size = 1, stride = view.strides[group.back()];
    for (int64_t axis : llvm::reverse(group)) {
      if (view.sizes[axis] == 1)
        continue;
      if (size == 1)
        stride = view.strides[axis];
      else if (view.count() &&
               view.strides[axis] != multiplyAdd(size, stride, 0))
        undefined("dimensions that are not contiguous are collapsed");
      size = multiplyAdd(size, view.sizes[axis], 0);
    }
    result.sizes.push_back(size);
    result.strides.push_back(stride);
  }
  return result;
}

BufferView Machine::expand(const BufferView &view,
                           ArrayRef<ReassociationIndices> groups,
                           ArrayRef<int64_t> sizes) {
  BufferView result(view.buffer, {view.origin, view.offset, Shape(sizes),
                                  Shape(sizes.size(), 1)});
  if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    undefined("an expanded size is negative");
  if (groups.empty())
    requireSize(result.count(), 1);
  for (auto [source, group] : llvm::enumerate(groups)) {
    int64_t size = 1;
    for (int64_t axis : llvm::reverse(group)) {
      result.strides[axis] = multiplyAdd(size, view.strides[source], 0);
      size = multiplyAdd(size, sizes[axis], 0);
    }
    requireSize(view.sizes[source], size);
  }
  return result;
}

BufferView Machine::reshape(const BufferView &view, const BufferView &shape) {
  Shape sizes;
  for (int64_t i = 0; i < shape.sizes.front(); ++i)
    if (sizes.emplace_back(index(load(shape, i))) < 0)
      undefined("a size is negative");
  BufferView result(view.buffer, Layout::dense(sizes));
  result.origin = view.origin;
  result.offset = view.offset;
  requireSize(view.count(), result.count());
  return result;
}

Cell Machine::dimension(Value shaped, Value position) {
  const BufferView &source = view(shaped);
  int64_t axis = index(position);
  if (static_cast<uint64_t>(axis) >= source.rank())
    undefined("there is no dimension " + Twine(axis));
  return {source.sizes[axis]};
}

/// The vector that is the element of `view` at `indices`.
static BufferView elementView(Machine &m, const BufferView &view,
                              const IndexMap &indices) {
  Shape at = indices.evaluate(m);
  m.locate(view, at);
  return view.row(at);
}

Step compileLoad(CompiledProgram &program, Value result, Value from,
                 IndexMap indices) {
  Slot target = program.slot(result), source = program.slot(from);
  if (isa<VectorType>(result.getType()))
    return [=](Machine &m) {
      m[target] = m.snapshot(elementView(m, *m[source].view, indices));
    };
  return [=](Machine &m) {
    const BufferView &view = *m[source].view;
    m[target].cell =
        m.access(*view.buffer, m.locate(view, indices), Machine::Access::Read);
  };
}

Step compileStore(CompiledProgram &program, Value value, Value to,
                  IndexMap indices) {
  Slot source = program.slot(value), target = program.slot(to);
  if (isa<VectorType>(value.getType()))
    return [=](Machine &m) {
      m.copy(*m[source].view, elementView(m, *m[target].view, indices));
    };
  return [=](Machine &m) {
    const BufferView &view = *m[target].view;
    m.write(*view.buffer, m.locate(view, indices), m[source].cell);
  };
}

} // namespace nform::interp
