// Pointers into the interpreter's buffers, and MLIR's calling conventions.

#include "verify/interp/Pointers.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

namespace nform::interp {
using LLVM::LLVMArrayType;
using LLVM::LLVMStructType;

Datum aggregateOf(Machine &m, ArrayRef<Datum> members) {
  m.charge(members.size() + 8);
  Ref<Buffer> holder(new Buffer(Buffer::Immutable, nullptr, 0));
  holder->members.assign(members.begin(), members.end());
  return BufferView(std::move(holder), {});
}

Datum pointerTo(const Ref<Buffer> &buffer, int64_t byte) {
  Datum pointer = BufferView(buffer, {});
  pointer.cell.bits = byte;
  return pointer;
}

Datum allocateBytes(Machine &m, Buffer::Kind kind, int64_t bytes) {
  if (bytes < 0)
    m.stop(Stop::Unclear, "an allocation fails");
  Ref<Buffer> buffer =
      m.allocate(kind, IntegerType::get(m.program.entry.getContext(), 8),
                 Layout::dense(0))
          .buffer;
  buffer->element = nullptr;
  buffer->bytes = bytes;
  return pointerTo(buffer, 0);
}

int64_t addressOf(Machine &m, Buffer &buffer) {
  if (buffer.input >= 0) {
    buffer.address = (buffer.input + 1) * Machine::addressesApart;
  } else if (!buffer.address) {
    m.execution.tookAddress = true;
    buffer.address =
        (static_cast<int64_t>(m.input.buffers.size()) + ++m.lastAddress) *
        Machine::addressesApart;
  }
  m.addressed[buffer.address] = &buffer;
  return buffer.address;
}

static int64_t sizeOf(Machine &m, Type type) {
  std::optional<MemoryLayout> layout = MemoryLayout::of(type);
  if (!layout)
    m.unsupported(formatv("{0} in memory", type));
  return static_cast<int64_t>(layout->size);
}

int64_t cellAt(Machine &m, const Datum &pointer, int64_t byte, Type type) {
  byte = m.multiplyAdd(m.index(pointer.cell), 1, byte);
  if (!pointer.view)
    m.undefined("a pointer to no buffer is used");
  Buffer &buffer = *pointer.view->buffer;
  if (!isScalarType(type) || !buffer.members.empty())
    m.unsupported(formatv("{0} in this memory", type));
  int64_t size = sizeOf(m, type);
  if (!buffer.element && !buffer.freedBy) {
    buffer.cells.swap(
        m.allocate(Buffer::Heap, type, Layout::dense(buffer.bytes / size))
            .cells());
    buffer.element = type;
  }
  if ((buffer.element && bitWidthOf(buffer.element) != bitWidthOf(type)) ||
      byte % size)
    m.unsupported("memory that is seen as elements of two widths");
  return byte / size;
}

/// Visits the lanes, the elements or the members of a type, with their places.
static void forEachPart(Machine &m, Type type,
                        function_ref<void(size_t, Type, int64_t)> visit) {
  if (auto structure = dyn_cast<LLVMStructType>(type)) {
    sizeOf(m, type);
    for (auto [i, member] : llvm::enumerate(structure.getBody()))
      visit(i, member, static_cast<int64_t>(MemoryLayout::offsetIn(type, i)));
    return;
  }
  auto vector = dyn_cast<VectorType>(type);
  Type part = vector ? vector.getElementType()
                     : cast<LLVMArrayType>(type).getElementType();
  int64_t size = sizeOf(m, part);
  if (vector && (!isScalarType(part) || bitWidthOf(part) != 8 * size))
    m.unsupported("a vector that packs its lanes");
  int64_t count =
      vector ? vector.getNumElements()
             : static_cast<int64_t>(cast<LLVMArrayType>(type).getNumElements());
  for (int64_t i = 0; i < count; ++i)
    visit(i, part, i * size);
}

/// The memory at `pointer`, if it is on the stack and holds a struct as a
/// whole.
static Buffer *recordAt(Machine &m, const Datum &pointer, Type type,
                        int64_t byte) {
  if (!isa<LLVMStructType>(type) || !pointer.view || byte ||
      m.index(pointer.cell))
    return nullptr;
  Buffer &buffer = *pointer.view->buffer;
  if (buffer.freedBy)
    m.stop(Stop::Undefined, "a buffer is used after its lifetime has ended", {},
           buffer.freedBy);
  return buffer.kind == Buffer::Stack && buffer.bytes == sizeOf(m, type) &&
                 (!buffer.element || buffer.element == type)
             ? &buffer
             : nullptr;
}

Datum loadThrough(Machine &m, const Datum &pointer, Type type, int64_t byte) {
  if (Buffer *record = recordAt(m, pointer, type, byte);
      record && record->element)
    return record->members.front();
  if (!isa<VectorType, LLVMArrayType, LLVMStructType>(type)) {
    int64_t cell = cellAt(m, pointer, byte, type);
    return m.access(*pointer.view->buffer, cell, Machine::Access::Read);
  }
  Data parts;
  forEachPart(m, type, [&](size_t, Type part, int64_t offset) {
    parts.push_back(loadThrough(m, pointer, part, byte + offset));
  });
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return aggregateOf(m, parts);
  BufferView lanes = m.array(vector.getElementType(), vector.getShape());
  llvm::transform(parts, lanes.cells().begin(), std::mem_fn(&Datum::cell));
  return lanes;
}

void storeThrough(Machine &m, const Datum &pointer, Type type,
                  const Datum &value, int64_t byte) {
  if (Buffer *record = recordAt(m, pointer, type, byte)) {
    record->element = type;
    record->members = {value};
  } else if (isa<VectorType, LLVMArrayType, LLVMStructType>(type)) {
    forEachPart(m, type, [&](size_t i, Type part, int64_t offset) {
      storeThrough(m, pointer, part,
                   isa<VectorType>(type) ? Datum(value.view->cells()[i])
                                         : membersOf(value)[i],
                   byte + offset);
    });
  } else {
    int64_t cell = cellAt(m, pointer, byte, type);
    m.write(*pointer.view->buffer, cell, value.cell);
  }
}

static Datum numbersOf(Machine &m, ArrayRef<int64_t> numbers) {
  return aggregateOf(m, llvm::map_to_vector(numbers, [](int64_t number) {
                       return Datum(Cell{number});
                     }));
}

static Type elementOf(Machine &m, Type memref) {
  Type element = getElementTypeOrSelf(memref);
  if (!isScalarType(element) || !loweredType(memref))
    m.unsupported(formatv("the descriptor of {0}", memref));
  return element;
}

/// The descriptor that an unranked memref of this rank points to.
static Type rankedDescriptor(Type unranked, int64_t rank) {
  return loweredType(MemRefType::get(
      Shape(rank, 1), getElementTypeOrSelf(unranked), AffineMap(),
      cast<BaseMemRefType>(unranked).getMemorySpace()));
}

static Datum rowsOf(Machine &m, const BufferView &vector) {
  if (vector.rank() < 2)
    return BufferView(m.snapshot(vector).buffer, Layout::dense(vector.count()));
  Data rows;
  for (int64_t i = 0; i < vector.sizes[0]; ++i)
    rows.push_back(rowsOf(m, vector.row(i)));
  return aggregateOf(m, rows);
}

Datum lower(Machine &m, const Datum &value, Type type) {
  if (isa<VectorType>(type))
    return rowsOf(m, *value.view);
  if (!isa<BaseMemRefType>(type))
    return value;
  const BufferView &view = *value.view;
  Data fields{
      pointerTo(view.buffer, 0),
      pointerTo(view.buffer, view.origin * sizeOf(m, elementOf(m, type))),
      Cell{view.offset - view.origin}};
  if (view.rank())
    fields.append({numbersOf(m, view.sizes), numbersOf(m, view.strides)});
  if (isa<MemRefType>(type))
    return aggregateOf(m, fields);
  int64_t rank = static_cast<int64_t>(view.rank());
  Type ranked = rankedDescriptor(type, rank);
  Datum record = allocateBytes(m, Buffer::Stack, sizeOf(m, ranked));
  storeThrough(m, record, ranked, aggregateOf(m, fields));
  return aggregateOf(m, {Cell{rank}, record});
}

static Cell *copyRows(const Datum &rows, size_t rank, Cell *to) {
  if (rank < 2)
    return llvm::copy(rows.view->cells(), to);
  for (const Datum &row : membersOf(rows))
    to = copyRows(row, rank - 1, to);
  return to;
}

Datum lift(Machine &m, const Datum &value, Type type) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    BufferView lanes = m.array(vector.getElementType(), vector.getShape());
    copyRows(value, vector.getRank(), lanes.cells().data());
    return lanes;
  }
  if (!isa<BaseMemRefType>(type))
    return value;
  Type element = elementOf(m, type);
  Datum descriptor = value;
  if (isa<UnrankedMemRefType>(type)) {
    constexpr uint64_t highestRank = 64;
    uint64_t rank = m.index(membersOf(value)[0].cell);
    if (rank > highestRank)
      m.unsupported("a memref of so high a rank");
    descriptor =
        loadThrough(m, membersOf(value)[1],
                    rankedDescriptor(type, static_cast<int64_t>(rank)));
  }
  ArrayRef<Datum> fields = membersOf(descriptor);
  Layout layout{cellAt(m, fields[1], 0, element)};
  layout.offset = m.multiplyAdd(m.index(fields[2].cell), 1, layout.origin);
  for (size_t d = 0; fields.size() > 3 && d < membersOf(fields[3]).size();
       ++d) {
    layout.sizes.push_back(m.index(membersOf(fields[3])[d].cell));
    layout.strides.push_back(m.index(membersOf(fields[4])[d].cell));
  }
  if (llvm::any_of(layout.sizes, [](int64_t size) { return size < 0; }))
    m.stop(Stop::Unclear, "a descriptor has a negative size");
  BufferView view(fields[1].view->buffer, layout);
  if (view.buffer->element != element &&
      !(element.isIndex() && view.buffer->element == loweredType(element)) &&
      !view.buffer->freedBy)
    m.unsupported("memory that is seen as elements of two types");
  return view;
}

static Datum lowerAs(Machine &m, const Datum &value, Type type,
                     Convention convention) {
  Datum lowered = lower(m, value, type);
  return convention == Convention::BarePointers && isa<MemRefType>(type)
             ? membersOf(lowered)[1]
             : lowered;
}

static Datum liftAs(Machine &m, const Datum &value, Type type,
                    Convention convention) {
  auto memref = dyn_cast<MemRefType>(type);
  if (convention != Convention::BarePointers || !memref)
    return lift(m, value, type);
  Data fields{value, value, Cell{0}};
  if (memref.getRank())
    fields.append({numbersOf(m, memref.getShape()),
                   numbersOf(m, memref.getStridesAndOffset().first)});
  return lift(m, aggregateOf(m, fields), type);
}

Data lowerArguments(Machine &m, ArrayRef<Datum> values, TypeRange types,
                    Convention convention) {
  Data passed;
  for (auto [value, type] : llvm::zip(values, types)) {
    Datum lowered = convention == Convention::Same
                        ? value
                        : lowerAs(m, value, type, convention);
    if (convention != Convention::Descriptors || !isa<BaseMemRefType>(type)) {
      passed.push_back(lowered);
      continue;
    }
    llvm::append_range(passed, membersOf(lowered).take_front(3));
    for (size_t i = 3; i < membersOf(lowered).size(); ++i)
      llvm::append_range(passed, membersOf(membersOf(lowered)[i]));
  }
  return passed;
}

Data liftArguments(Machine &m, ArrayRef<Datum> passed, TypeRange types,
                   Convention convention) {
  if (convention == Convention::Same)
    return Data(passed);
  Data values;
  for (Type type : types) {
    ArrayRef<Datum> own = passed.take_front(passedAs(type, convention).size());
    passed = passed.drop_front(own.size());
    Data fields(own.take_front(3));
    if (size_t rank = own.size() > 3 ? (own.size() - 3) / 2 : 0)
      fields.append({aggregateOf(m, own.slice(3, rank)),
                     aggregateOf(m, own.take_back(rank))});
    values.push_back(
        liftAs(m, own.size() > 1 ? aggregateOf(m, fields) : own.front(), type,
               convention));
  }
  return values;
}

Data lowerResults(Machine &m, ArrayRef<Datum> values, TypeRange types,
                  Convention convention) {
  if (convention == Convention::Same)
    return Data(values);
  Data returned;
  for (auto [value, type] : llvm::zip(values, types))
    returned.push_back(lowerAs(m, value, type, convention));
  return returned.size() > 1 ? Data{aggregateOf(m, returned)} : returned;
}

Data liftResults(Machine &m, ArrayRef<Datum> returned, TypeRange types,
                 Convention convention) {
  if (convention == Convention::Same)
    return Data(returned);
  Data values;
  for (auto [value, type] : llvm::zip(
           types.size() > 1 ? membersOf(returned.front()) : returned, types))
    values.push_back(liftAs(m, value, type, convention));
  return values;
}

} // namespace nform::interp
