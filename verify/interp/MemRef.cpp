#include "support/Slices.h"
#include "verify/interp/Machine.h"
#include "verify/interp/Pointers.h"

namespace nform::interp {

BufferView Machine::global(Operation *from, SymbolRefAttr name) {
  auto op = cast<memref::GlobalOp>(program.resolve(from, name));
  if (Datum *perBlock = workgroupGlobal(*this, op))
    return *perBlock->view;
  if (Datum known = globals.lookup(op); known.view)
    return *known.view;
  MemRefType type = op.getType();
  if (!isScalarType(type.getElementType()))
    unsupported("a global of this type");

  auto given = llvm::find_if(input.buffers, [&](const Input::Contents &data) {
    return data.global == op.getSymName();
  });
  Layout layout = Layout::of(type, type.getShape());
  bool isGiven = given != input.buffers.end() && !op.getConstant();
  if (isGiven && (given->element != type.getElementType() ||
                  static_cast<int64_t>(given->bits.size()) < layout.extent()))
    stop(Stop::Unclear, "the input does not fit @" + op.getSymName());
  if (!isGiven && op.isExternal())
    stop(Stop::Unclear, "@" + op.getSymName() + " has unknown contents");
  BufferView view =
      isGiven
          ? BufferView(execution.buffers[given - input.buffers.begin()], layout)
          : allocate(Buffer::Global, type);
  Buffer &buffer = *view.buffer;
  if (!isGiven && !op.isUninitialized()) {
    Datum initial = constant(*op.getInitialValue());
    forEachPoint(view.sizes, [&](ArrayRef<int64_t> at) {
      view.at(at) = initial.view->at(at);
    });
  }
  buffer.kind = Buffer::Global;
  buffer.born = 0;
  buffer.global = op.getSymNameAttr();
  buffer.readOnly = op.getConstant();
  globals[op] = view;
  if (!buffer.readOnly)
    execution.globals[op.getSymName().str()] = view;
  return view;
}

template <typename OpT>
static void runAllocation(OpT op, Machine &m) {
  if (!op.getSymbolOperands().empty())
    m.unsupported("a layout with symbols");
  if (m.workgroup &&
      gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(op.getType()))
    m.stop(Stop::Unclear, "a thread allocates workgroup memory");
  m[op.getResult()] = m.allocate(
      std::is_same_v<OpT, memref::AllocOp> ? Buffer::Heap : Buffer::Stack,
      op.getType(), op.getDynamicSizes());
}

static void runRealloc(memref::ReallocOp op, Machine &m) {
  BufferView source = m.view(op.getSource());
  BufferView result =
      m.allocate(Buffer::Heap, op.getType(), op->getOperands().drop_front());
  int64_t kept = std::min(source.sizes[0], result.sizes[0]), start = 0;
  m.copy(m.slice(source, start, kept), m.slice(result, start, kept));
  m.free(source);
  m[op.getResult()] = result;
}

static Step compileMemRefLoad(memref::LoadOp op, CompiledProgram &program) {
  return compileLoad(program, op.getResult(), op.getMemRef(),
                     IndexMap(program.slots(op.getIndices())));
}

static Step compileMemRefStore(memref::StoreOp op, CompiledProgram &program) {
  return compileStore(program, op.getValue(), op.getMemRef(),
                      IndexMap(program.slots(op.getIndices())));
}

static void runCopy(memref::CopyOp op, Machine &m) {
  const BufferView &from = m.view(op.getSource()), &to = m.view(op.getTarget());
  m.requireShape(from.sizes, to.sizes);
  if (from.buffer == to.buffer) {
    m.charge(from.count());
    bool isSame = from.offset == to.offset && from.strides == to.strides;
    if (!isSame && from.sharesCellWith(to))
      m.stop(Stop::Unclear, "the source and target of a copy overlap");
  }
  m.copy(from, to);
}

/// Replaces the element that `op` names by `update` of it.
template <typename OpT>
static void updateAtomically(OpT op, std::optional<arith::AtomicRMWKind> kind,
                             Machine &m, function_ref<Cell(Cell)> update) {
  const BufferView &view = m.view(op.getMemref());
  Cell &cell =
      m.access(*view.buffer, m.locate(view, m.indices(op.getIndices())),
               Machine::Access::Atomic);
  if (m.parallelDepth()) {
    m.execution.hasFreeOrder = true;
    m.execution.dependsOnOrder |= !kind || !op.getResult().use_empty() ||
                                  (m.atomicKind && m.atomicKind != kind);
    m.atomicKind = kind;
  }
  m[op.getResult()] = cell;
  m.unordered = m.parallelDepth() > 0;
  cell = update(cell);
  cell.writer = m.thread.current->id;
  m.unordered = false;
  ++m.writes;
}

static void runAtomic(memref::AtomicRMWOp op, Machine &m) {
  Cell value = m[op.getValue()].cell;
  if (op.getKind() == arith::AtomicRMWKind::assign) {
    updateAtomically(op, {}, m, [&](Cell) { return value; });
    return;
  }
  updateAtomically(op, op.getKind(), m, [&](Cell old) {
    return m.apply(m.combiner(op.getKind(), op.getType()), {old, value});
  });
}

static void runGenericAtomic(memref::GenericAtomicRMWOp op, Machine &m) {
  updateAtomically(op, {}, m, [&](Cell old) {
    return m.run(op.getAtomicBody(), {old}).front().cell;
  });
}

static void runMemRefCast(memref::CastOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  m.requireType(source, op.getType());
  if (!source.hasStridesOf(op.getType()))
    m.undefined("a cast to the wrong strides or offset");
  m[op.getResult()] = m[op.getSource()];
}

static void runReinterpretCast(memref::ReinterpretCastOp op, Machine &m) {
  BufferView result = m.view(op.getSource());
  result.offset =
      m.multiplyAdd(m.mixed(op.getStaticOffsets(), op.getOffsets()).front(), 1,
                    result.origin);
  result.sizes = m.mixed(op.getStaticSizes(), op.getSizes());
  result.strides = m.mixed(op.getStaticStrides(), op.getStrides());
  if (llvm::any_of(result.sizes, [](int64_t size) { return size < 0; }))
    m.undefined("a size is negative");
  if (!result.hasStridesOf(op.getType()))
    m.stop(Stop::Unclear, "the strides are not those of the type");
  if (result.offset < 0 && !llvm::is_contained(result.sizes, 0))
    m.stop(Stop::Unclear, "the view starts before its buffer");
  m[op.getResult()] = result;
}

static void runMetadata(memref::ExtractStridedMetadataOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  Data results = {BufferView(source.buffer, {source.origin, source.origin}),
                  Cell{source.offset - source.origin}};
  for (int64_t size : source.sizes)
    results.push_back(Cell{size});
  // A dimension with one element may have any stride; the type has the say.
  SmallVector<int64_t> fixed =
      op.getSource().getType().getStridesAndOffset().first;
  for (auto [stride, known] : llvm::zip(source.strides, fixed))
    results.push_back(Cell{ShapedType::isDynamic(known) ? stride : known});
  m.define(op.getResults(), std::move(results));
}

static int64_t bytesOf(Type type) {
  return static_cast<int64_t>(
      llvm::PowerOf2Ceil(llvm::divideCeil(bitWidthOf(type), 8U)));
}

static void runPointer(memref::ExtractAlignedPointerAsIndexOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  m[op.getResult()] = Cell{addressOf(m, *source.buffer) +
                           source.origin * bytesOf(source.buffer->element)};
}

/// Each element type gets cells of its own, so bytes that are seen under two
/// types have no semantics.
static void runView(memref::ViewOp op, Machine &m) {
  const BufferView &source = m.view(op.getSource());
  Buffer &bytes = *source.buffer;
  Type element = op.getType().getElementType();
  BufferView result(
      source.buffer,
      Layout::dense(m.mixed(op.getType().getShape(), op.getSizes())));
  int64_t width = bytesOf(element), shift = m.index(op.getByteShift());
  if (llvm::any_of(result.sizes, [](int64_t size) { return size < 0; }))
    m.undefined("a size is negative");
  int64_t end = m.multiplyAdd(result.count(), width, shift);
  if (shift < 0 || end > source.sizes[0])
    m.undefined("the view is out of the bounds of its buffer");
  int64_t begin = shift + source.offset;
  end += source.offset;
  result.origin = result.offset = begin / width;

  if (element != bytes.element) {
    bool isOnlyViewed =
        isa_and_nonnull<memref::AllocOp, memref::AllocaOp>(
            op.getSource().getDefiningOp()) &&
        llvm::all_of(op.getSource().getUsers(), [&](Operation *user) {
          auto view = dyn_cast<memref::ViewOp>(user);
          return view ? view.getType().getElementType() != bytes.element
                      : isa<memref::DeallocOp>(user);
        });
    if (!isOnlyViewed || begin % width)
      m.unsupported("bytes that are seen under two types");
    Buffer::Part *same = nullptr;
    for (Buffer::Part &part : bytes.parts)
      if (part.typed->element == element)
        same = &part;
      else if (part.begin < end && begin < part.end)
        m.unsupported("bytes that are seen under two types");
    if (!same) {
      int64_t size = static_cast<int64_t>(bytes.cells.size()) / width;
      Ref<Buffer> typed =
          m.allocate(Buffer::Heap, element, Layout::dense(size)).buffer;
      typed->born = bytes.born;
      typed->freedBy = bytes.freedBy;
      same = &bytes.parts.emplace_back(Buffer::Part{begin, end, typed});
    }
    same->begin = std::min(same->begin, begin);
    same->end = std::max(same->end, end);
    result.buffer = same->typed;
  }
  m[op.getResult()] = result;
}

static void runMemRefTranspose(memref::TransposeOp op, Machine &m) {
  BufferView result = m.view(op.getIn());
  AffineMap permutation = op.getPermutation();
  result.sizes = applyPermutationMap<int64_t>(permutation, result.sizes);
  result.strides = applyPermutationMap<int64_t>(permutation, result.strides);
  m[op.getResult()] = result;
}

static void runDistinct(memref::DistinctObjectsOp op, Machine &m) {
  Data objects = m.take(op->getOpOperands());
  for (auto [i, object] : llvm::enumerate(objects))
    for (const Datum &earlier : ArrayRef(objects).take_front(i)) {
      if (object.view->buffer == earlier.view->buffer)
        m.charge(object.view->count());
      if (object.view->sharesCellWith(*earlier.view))
        m.undefined("objects that are said to be distinct overlap");
    }
  m.define(op.getResults(), std::move(objects));
}

static Step compileSubView(memref::SubViewOp op, CompiledProgram &) {
  return [op, source = op.getSource(), result = op.getResult(),
          dropped = droppedDims(op)](Machine &m) {
    m[result] = m.slice(m.view(source), op, dropped);
  };
}

static void addViewOps(OpTable &table) {
  table.add<runMemRefCast>();
  table.add<runReinterpretCast>();
  table.add<runMetadata>();
  table.add<runPointer>();
  table.add<runView>();
  table.add<runMemRefTranspose>();
  table.add<runDistinct>();
  table.add<memref::MemorySpaceCastOp, memref::AssumeAlignmentOp>(
      [](Operation *op, Machine &m) {
        m[op->getResult(0)] = m[op->getOperand(0)];
      });
  table.compiled<compileSubView>();
  table.add<memref::CollapseShapeOp, tensor::CollapseShapeOp>(
      [](auto op, Machine &m) {
        BufferView result =
            m.collapse(m.view(op.getSrc()), op.getReassociationIndices());
        m.requireType(result, op.getType());
        m[op.getResult()] = result;
      });
  table.add<memref::ExpandShapeOp, tensor::ExpandShapeOp>(
      [](auto op, Machine &m) {
        BufferView result =
            m.expand(m.view(op.getSrc()), op.getReassociationIndices(),
                     m.mixed(op.getStaticOutputShape(), op.getOutputShape()));
        m.requireType(result, op.getType());
        m[op.getResult()] = result;
      });
  table.add<memref::ReshapeOp, tensor::ReshapeOp>([](auto op, Machine &m) {
    BufferView result =
        m.reshape(m.view(op.getSource()), m.view(op.getShape()));
    m.requireType(result, op.getType());
    m[op.getResult()] = result;
  });
  table.add<memref::DimOp, tensor::DimOp>([](auto op, Machine &m) {
    m[op.getResult()] = m.dimension(op.getSource(), op.getIndex());
  });
  table.add<memref::RankOp, tensor::RankOp>([](Operation *op, Machine &m) {
    m[op->getResult(0)] =
        Cell{static_cast<int64_t>(m.view(op->getOperand(0)).rank())};
  });
}

void addMemRefOps(OpTable &table) {
  addViewOps(table);
  table.add<runAllocation<memref::AllocOp>>();
  table.add<runAllocation<memref::AllocaOp>>();
  table.add<runRealloc>();
  table.compiled<compileMemRefLoad>();
  table.compiled<compileMemRefStore>();
  table.add<runCopy>();
  table.add<runAtomic>();
  table.add<runGenericAtomic>();
  table.add<memref::DeallocOp>(
      [](memref::DeallocOp op, Machine &m) { m.free(m.view(op.getMemref())); });
  table.add<memref::GetGlobalOp>([](memref::GetGlobalOp op, Machine &m) {
    m[op.getResult()] = m.global(op, op.getNameAttr());
  });
  table.add<memref::AllocaScopeOp>([](memref::AllocaScopeOp op, Machine &m) {
    m.define(op.getResults(), m.runScope(op.getBodyRegion(), {}));
  });
  table.passive<memref::AllocaScopeReturnOp, memref::AtomicYieldOp,
                memref::PrefetchOp, memref::GlobalOp>();
}

} // namespace nform::interp
