// The LLVM dialect, but for its scalar ops, branches and calls.

#include "verify/interp/Pointers.h"
#include "verify/scalar/Spelling.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::interp {
using namespace LLVM;

/// A value of `type` whose scalars `next` gives, in their order.
static Datum build(Machine &m, Type type, function_ref<Cell(Type)> next) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    BufferView lanes = m.array(vector.getElementType(), vector.getShape());
    for (Cell &lane : lanes.cells())
      lane = next(vector.getElementType());
    return lanes;
  }
  Data members;
  if (auto structure = dyn_cast<LLVMStructType>(type))
    for (Type member : structure.getBody())
      members.push_back(build(m, member, next));
  else if (auto array = dyn_cast<LLVMArrayType>(type))
    for (uint64_t i = 0; i < array.getNumElements(); ++i)
      members.push_back(build(m, array.getElementType(), next));
  else
    return next(type);
  return aggregateOf(m, members);
}

/// The attribute may have other integers than the result, and another shape.
static Datum constantOf(Machine &m, Attribute attribute, Type type) {
  SmallVector<Cell> cells;
  if (auto text = dyn_cast<StringAttr>(attribute))
    for (char byte : text)
      cells.push_back({static_cast<int8_t>(byte)});
  else if (auto list = dyn_cast<ArrayAttr>(attribute))
    for (Attribute member : list)
      cells.push_back(m.constant(member).cell);
  else if (Datum value = m.constant(attribute); value.view)
    llvm::append_range(cells, value.view->cells());
  else
    cells.push_back(value.cell);
  ArrayRef<Cell> rest = cells;
  return build(m, type, [&](Type scalar) {
    if (rest.empty() || !isScalarType(scalar))
      m.unsupported("this kind of constant");
    return Cell{wrapTo(scalar, rest.consume_front().bits)};
  });
}

static Datum replaced(Machine &m, const Datum &whole,
                      ArrayRef<int64_t> position, const Datum &value) {
  if (position.empty())
    return value;
  Data members(membersOf(whole));
  members[position[0]] =
      replaced(m, members[position[0]], position.drop_front(), value);
  return aggregateOf(m, members);
}

static void runExtractValue(ExtractValueOp op, Machine &m) {
  const Datum *part = &m[op.getContainer()];
  for (int64_t i : op.getPosition())
    part = &membersOf(*part)[i];
  m[op.getResult()] = *part;
}

/// The lane that a position names, or -1 if the result is poison.
static int64_t laneAt(Machine &m, Value position, const BufferView &vector) {
  if (m[position].cell.poison)
    return -1;
  uint64_t lane =
      toScalar(position.getType(), {m.index(position)}).bits.getLimitedValue();
  return lane < vector.cells().size() ? static_cast<int64_t>(lane) : -1;
}

static void runExtractElement(ExtractElementOp op, Machine &m) {
  const BufferView &vector = m.view(op.getVector());
  int64_t lane = laneAt(m, op.getPosition(), vector);
  m[op.getResult()] = lane < 0 ? Cell::undefined() : vector.cells()[lane];
}

static void runInsertElement(InsertElementOp op, Machine &m) {
  BufferView vector = m.snapshot(m.view(op.getVector()));
  if (int64_t lane = laneAt(m, op.getPosition(), vector); lane >= 0)
    vector.cells()[lane] = m[op.getValue()].cell;
  else
    llvm::fill(vector.cells(), Cell::undefined());
  m[op.getResult()] = vector;
}

static void runShuffleVector(ShuffleVectorOp op, Machine &m) {
  ArrayRef<Cell> first = m.view(op.getV1()).cells(),
                 second = m.view(op.getV2()).cells();
  ArrayRef<int32_t> mask = op.getMask();
  m[op.getResult()] = build(m, op.getType(), [&](Type) {
    size_t i = mask.consume_front();
    return i < first.size()                   ? first[i]
           : i - first.size() < second.size() ? second[i - first.size()]
                                              : Cell::undefined();
  });
}

static int64_t bytesOf(const Buffer &buffer) {
  return buffer.bytes || !buffer.element
             ? buffer.bytes
             : static_cast<int64_t>(buffer.cells.size() *
                                    MemoryLayout::of(buffer.element)->size);
}

static void runGep(GEPOp op, Machine &m) {
  if (!MemoryLayout::of(op.getElemType()))
    m.unsupported("a pointer to this type");
  Datum pointer = m[op.getBase()];
  auto isInside = [&] {
    return !pointer.view || pointer.view->buffer->freedBy ||
           (pointer.cell.bits >= 0 &&
            pointer.cell.bits <= bytesOf(*pointer.view->buffer));
  };
  Type type;
  for (auto index : op.getIndices()) {
    pointer.cell.poison |=
        isa<Value>(index) && m[cast<Value>(index)].cell.poison;
    if (pointer.cell.poison)
      break;
    int64_t i = isa<Value>(index) ? m.index(cast<Value>(index))
                                  : cast<IntegerAttr>(index).getInt(),
            bytes = 0;
    if (auto structure = dyn_cast_or_null<LLVMStructType>(type)) {
      bytes = static_cast<int64_t>(MemoryLayout::offsetIn(type, i));
      type = structure.getBody()[i];
    } else if (isa_and_present<VectorType>(type)) {
      m.unsupported("a pointer to a lane");
    } else {
      type =
          type ? cast<LLVMArrayType>(type).getElementType() : op.getElemType();
      bytes = m.multiplyAdd(
          i, static_cast<int64_t>(MemoryLayout::of(type)->size), 0);
    }
    bool wasInside = isInside();
    pointer.cell.bits = m.multiplyAdd(bytes, 1, pointer.cell.bits);
    pointer.cell.poison |=
        (bytes < 0 &&
         bitEnumContainsAny(op.getNoWrapFlags(), GEPNoWrapFlags::nuw)) ||
        (bytes && !(wasInside && isInside()) &&
         bitEnumContainsAny(op.getNoWrapFlags(), GEPNoWrapFlags::inboundsFlag));
  }
  m[op.getResult()] = pointer;
}

static void runPtrToInt(PtrToIntOp op, Machine &m) {
  const Datum &pointer = m[op.getArg()];
  if (!op.getType().isInteger(64))
    m.unsupported("an address of this type");
  Cell number = pointer.cell;
  number.bits += pointer.view ? addressOf(m, *pointer.view->buffer) : 0;
  m[op.getResult()] = number;
}

static void runIntToPtr(IntToPtrOp op, Machine &m) {
  if (m[op.getArg()].cell.poison)
    return m.define(op.getResult(), {Cell::undefined()});
  int64_t number = m.index(op.getArg()),
          byte = number % Machine::addressesApart;
  Ref<Buffer> buffer = number > 0 ? m.addressed.lookup(number - byte) : nullptr;
  m[op.getResult()] = buffer ? pointerTo(buffer, byte) : Cell{number};
}

static void runAlloca(LLVM::AllocaOp op, Machine &m) {
  std::optional<MemoryLayout> layout = MemoryLayout::of(op.getElemType());
  if (!layout)
    m.unsupported("stack memory of this type");
  m[op.getResult()] =
      allocateBytes(m, Buffer::Stack,
                    m.multiplyAdd(m.index(op.getArraySize()),
                                  static_cast<int64_t>(layout->size), 0));
}

/// Visits the lanes that are on, with their places in bytes.
static void forEachLaneOn(Machine &m, Value mask, Type lane,
                          function_ref<void(size_t, int64_t)> visit) {
  if (bitWidthOf(lane) != 8 * MemoryLayout::of(lane)->size)
    m.unsupported("a vector that packs its lanes");
  for (auto [i, isOn] : llvm::enumerate(m.view(mask).cells()))
    if (m.index(isOn))
      visit(i, static_cast<int64_t>(i * bitWidthOf(lane) / 8));
}

static void runMaskedLoad(LLVM::MaskedLoadOp op, Machine &m) {
  auto type = cast<VectorType>(op.getType());
  BufferView lanes = op.getPassThru()
                         ? m.snapshot(m.view(op.getPassThru()))
                         : m.array(type.getElementType(), type.getShape());
  forEachLaneOn(
      m, op.getMask(), type.getElementType(), [&](size_t i, int64_t byte) {
        lanes.cells()[i] =
            loadThrough(m, m[op.getData()], type.getElementType(), byte).cell;
      });
  m[op.getResult()] = lanes;
}

static void runMaskedStore(LLVM::MaskedStoreOp op, Machine &m) {
  Type lane = getElementTypeOrSelf(op.getValue());
  forEachLaneOn(m, op.getMask(), lane, [&](size_t i, int64_t byte) {
    storeThrough(m, m[op.getData()], lane, m.view(op.getValue()).cells()[i],
                 byte);
  });
}

static void runMemcpy(MemcpyOp op, Machine &m) {
  const Datum &from = m[op.getSrc()], &to = m[op.getDst()];
  int64_t bytes = m.index(op.getLen());
  if (!bytes)
    return;
  // Memory that has no type yet holds nothing.
  Type element = from.view ? from.view->buffer->element : nullptr;
  element = element || !to.view ? element : to.view->buffer->element;
  if (!element || !isScalarType(element) || bytes < 0 ||
      bytes % MemoryLayout::of(element)->size)
    m.unsupported("a copy of these bytes");
  int64_t size = static_cast<int64_t>(MemoryLayout::of(element)->size),
          apart = m.index(from.cell) - m.index(to.cell);
  if (to.view && from.view && from.view->buffer == to.view->buffer && apart &&
      std::abs(apart) < bytes)
    m.stop(Stop::Unclear, "the source and the target of a copy overlap");
  m.charge(bytes / size);
  for (int64_t byte = 0; byte < bytes; byte += size)
    storeThrough(m, to, element, loadThrough(m, from, element, byte), byte);
}

/// A global that BEFORE has as a memref is that one.
static void runAddressOf(AddressOfOp op, Machine &m) {
  auto global = dyn_cast_or_null<LLVM::GlobalOp>(
      m.program.resolve(op, op.getGlobalNameAttr()));
  Operation *old = m.program.resolveOriginal(op.getGlobalNameAttr());
  if (global && isa_and_present<memref::GlobalOp>(old) &&
      isLoweredGlobal(old, global))
    return m.define(
        op.getResult(),
        {pointerTo(m.global(old, op.getGlobalNameAttr()).buffer, 0)});
  if (!global || !global.getConstant() || !global.getValueOrNull() ||
      !MemoryLayout::of(global.getGlobalType()))
    m.unsupported("this global");
  if (!m.globals.contains(global)) {
    Type type = global.getGlobalType();
    Datum pointer = allocateBytes(
        m, Buffer::Global, static_cast<int64_t>(MemoryLayout::of(type)->size));
    storeThrough(m, pointer, type,
                 constantOf(m, global.getValueOrNull(), type));
    pointer.view->buffer->readOnly = true;
    pointer.view->buffer->born = 0;
    pointer.view->buffer->global = global.getSymNameAttr();
    m.globals[global] = pointer;
  }
  m[op.getResult()] = m.globals[global];
}

static void runConversion(UnrealizedConversionCastOp op, Machine &m) {
  if (op.getNumResults() != 1 || !op.getNumOperands())
    m.unsupported("this conversion");
  Type from = op.getOperand(0).getType(), to = op.getType(0);
  Data operands = m.take(op->getOpOperands());
  if (operands.size() == 1 && to == loweredType(from))
    m.define(op.getResults(), {lower(m, operands[0], from)});
  else if (operands.size() == 1 && from == loweredType(to))
    m.define(op.getResults(), {lift(m, operands[0], to)});
  else if (llvm::equal(op.getOperandTypes(),
                       passedAs(to, Convention::Descriptors)))
    m.define(op.getResults(),
             liftArguments(m, operands, to, Convention::Descriptors));
  else
    m.unsupported("this conversion");
}

/// As for `memref.assume_alignment`, a buffer is as aligned as is said of it.
static void runAssume(AssumeOp op, Machine &m) {
  if (ArrayAttr tags = op.getOpBundleTagsAttr())
    for (auto tag : tags.getAsValueRange<StringAttr>())
      if (tag != "align")
        m.unsupported("the assumption \"" + tag + "\"");
  if (!m.index(op.getCond()))
    m.undefined("an assumption is false");
}

static void runMulAdd(FMulAddOp op, Machine &m) {
  size_t next = 0;
  const ScalarKernel &fma = m.program.kernel(
      "math.fma", getElementTypeOrSelf(op.getType()),
      getElementTypeOrSelf(op.getType()), 3, fastMathOfLlvmOp(op));
  m[op.getResult()] = build(m, op.getType(), [&](Type) {
    auto lane = [&, i = next++](Value operand) {
      return m[operand].view ? m.view(operand).cells()[i] : m[operand].cell;
    };
    return m.apply(fma, {lane(op.getA()), lane(op.getB()), lane(op.getC())});
  });
}

template <typename OpT, arith::AtomicRMWKind Kind>
static void runReduceIntrinsic(OpT op, Machine &m) {
  ArrayRef<Cell> lanes = m.view(op->getOperands().back()).cells();
  const ScalarKernel &combiner =
      m.combiner(Kind, op.getType(), fastMathOfLlvmOp(op));
  Cell total = op->getNumOperands() == 2 ? m[op->getOperand(0)].cell
                                         : lanes.consume_front();
  for (const Cell &lane : lanes)
    total = m.apply(combiner, {total, lane});
  m[op.getResult()] = total;
}

static void addReductions(OpTable &table) {
  using Kind = arith::AtomicRMWKind;
  table.add<runReduceIntrinsic<vector_reduce_add, Kind::addi>>();
  table.add<runReduceIntrinsic<vector_reduce_fadd, Kind::addf>>();
  table.add<runReduceIntrinsic<vector_reduce_mul, Kind::muli>>();
  table.add<runReduceIntrinsic<vector_reduce_fmul, Kind::mulf>>();
  table.add<runReduceIntrinsic<vector_reduce_and, Kind::andi>>();
  table.add<runReduceIntrinsic<vector_reduce_or, Kind::ori>>();
  table.add<runReduceIntrinsic<vector_reduce_xor, Kind::xori>>();
  table.add<runReduceIntrinsic<vector_reduce_smax, Kind::maxs>>();
  table.add<runReduceIntrinsic<vector_reduce_smin, Kind::mins>>();
  table.add<runReduceIntrinsic<vector_reduce_umax, Kind::maxu>>();
  table.add<runReduceIntrinsic<vector_reduce_umin, Kind::minu>>();
  table.add<runReduceIntrinsic<vector_reduce_fmax, Kind::maxnumf>>();
  table.add<runReduceIntrinsic<vector_reduce_fmin, Kind::minnumf>>();
  table.add<runReduceIntrinsic<vector_reduce_fmaximum, Kind::maximumf>>();
  table.add<runReduceIntrinsic<vector_reduce_fminimum, Kind::minimumf>>();
}

static void addValueOps(OpTable &table) {
  table.add<LLVM::ConstantOp>([](LLVM::ConstantOp op, Machine &m) {
    m[op.getResult()] = constantOf(m, op.getValue(), op.getType());
  });
  table.add<ZeroOp, UndefOp, LLVM::PoisonOp>([](Operation *op, Machine &m) {
    m[op->getResult(0)] = build(m, op->getResult(0).getType(), [&](Type type) {
      return isa<ZeroOp>(op)                          ? Cell{}
             : isa<UndefOp>(op) && isScalarType(type) ? m.uninitialized(type)
                                                      : Cell::undefined();
    });
  });
  table.add<runExtractValue>();
  table.add<InsertValueOp>([](InsertValueOp op, Machine &m) {
    m[op.getResult()] =
        replaced(m, m[op.getContainer()], op.getPosition(), m[op.getValue()]);
  });
  table.add<runExtractElement>();
  table.add<runInsertElement>();
  table.add<runShuffleVector>();
  table.add<runMulAdd>();
  table.add<runAssume>();
  table.add<runConversion>();
  table.add<LLVM::BitcastOp>([](LLVM::BitcastOp op, Machine &m) {
    const Datum &source = m[op.getArg()];
    Type from = getElementTypeOrSelf(op.getArg()),
         to = getElementTypeOrSelf(op.getType());
    if (!isScalarType(from))
      m.unsupported("a bit cast of a pointer");
    std::vector<Cell> cells =
        bitCast(m, source.view ? ArrayRef(source.view->cells()) : source.cell,
                from, to);
    ArrayRef<Cell> rest = cells;
    m[op.getResult()] =
        build(m, op.getType(), [&](Type) { return rest.consume_front(); });
  });
}

void addLlvmOps(OpTable &table) {
  addReductions(table);
  addValueOps(table);
  table.add<runGep>();
  table.add<runPtrToInt>();
  table.add<runIntToPtr>();
  table.add<runAlloca>();
  table.add<runMaskedLoad>();
  table.add<runMaskedStore>();
  table.add<runMemcpy>();
  table.add<runAddressOf>();
  table.add<AddrSpaceCastOp>([](AddrSpaceCastOp op, Machine &m) {
    m[op.getResult()] = m[op.getArg()];
  });
  table.add<LLVM::LoadOp>([](LLVM::LoadOp op, Machine &m) {
    m[op.getResult()] = loadThrough(m, m[op.getAddr()], op.getType());
  });
  table.add<LLVM::StoreOp>([](LLVM::StoreOp op, Machine &m) {
    storeThrough(m, m[op.getAddr()], op.getValue().getType(), m[op.getValue()]);
  });
  // Stack memory lives to the end of its function, so no use of it is refused.
  table.passive<StackSaveOp, StackRestoreOp, Prefetch, LLVM::ReturnOp, BrOp,
                CondBrOp, LLVM::SwitchOp, LLVM::UnreachableOp>();
}

} // namespace nform::interp
