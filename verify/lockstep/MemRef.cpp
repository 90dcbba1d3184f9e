// The memref dialect, on descriptors.

#include "support/Slices.h"
#include "verify/lockstep/Descriptor.h"
#include "verify/lockstep/Scalars.h"

namespace nform::lockstep {
using Predicate = arith::CmpIPredicate;

/// The descriptor of a new view of the buffer under `source`.
static Descriptor viewOf(const Descriptor &source, Type type) {
  Terms fields{source.allocated, source.aligned, source.start()};
  fields.append(2 * cast<MemRefType>(type).getRank(), nullptr);
  return {source.terms, cast<MemRefType>(type), fields};
}

static void requireSize(Translator &t, const Term *size) {
  t.requireThat(t.terms.compare(Predicate::sge, size, t.terms.integer(0)));
}

/// A row-major memref at the start of a buffer. Gives its count of bytes.
static const Term *layOut(Translator &t, Descriptor &buffer,
                          ValueRange dynamicSizes) {
  Terms given = t.get(dynamicSizes);
  Parts rest = given;
  for (size_t d = 0; d < buffer.rank(); ++d)
    requireSize(t, buffer.sizes[d] = buffer.type.isDynamicDim(d)
                                         ? rest.consume_front()
                                         : buffer.size(d));
  buffer.offset = t.terms.integer(0);
  return t.terms.multiply(
      buffer.makeDense(),
      t.terms.integer(static_cast<int64_t>(buffer.element().size)));
}

static std::optional<Descriptor> newBuffer(Translator &t, MemRefType type) {
  if (!ProgramPair::hasDescriptor(type) || !type.getLayout().isIdentity())
    return std::nullopt;
  return Descriptor(t.terms, type, Terms(t.pair.partsOf(type).size()));
}

static bool isNeverKept(Value buffer) {
  return llvm::all_of(local::accessorsOf(buffer), [](Operation *user) {
    return isa<memref::DistinctObjectsOp>(user)
               ? llvm::all_of(user->getResults(), isNeverKept)
               : local::onlyAccesses(user);
  });
}

template <typename OpType>
static bool translateAlloc(Translator &t, OpType op) {
  if (const Term **variable = t.variableAt(op)) {
    *variable = t.terms.undef((*variable)->type);
    return true;
  }
  std::optional<Descriptor> buffer = newBuffer(t, op.getType());
  if (!buffer)
    return false;
  constexpr bool isOnStack = std::is_same_v<OpType, memref::AllocaOp>;
  Type pointer = t.pair.partsOf(op.getType()).front();
  Step &step = t.allocate(
      isOnStack, layOut(t, *buffer, op.getDynamicSizes()),
      std::max(op.getAlignment().value_or(1), buffer->element().alignment),
      pointer);
  step.isLocal = isOnStack && isNeverKept(op);
  if (!isOnStack)
    t.alignAllocation(step);
  buffer->allocated = step.results[0];
  buffer->aligned = step.results[1];
  t.bind(op, buffer->parts());
  return true;
}

static bool translateGetGlobal(Translator &t, memref::GetGlobalOp op) {
  std::optional<Descriptor> buffer = newBuffer(t, op.getType());
  if (!buffer)
    return false;
  layOut(t, *buffer, {});
  buffer->aligned = addressOfGlobal(t, op.getNameAttr(),
                                    t.pair.partsOf(op.getType()).front());
  // It may not be freed.
  buffer->allocated = t.terms.poison(buffer->aligned->type);
  t.bind(op, buffer->parts());
  return true;
}

/// The address of an element that is certain to exist. In BEFORE its arithmetic
/// then does not wrap, if no stride is negative.
static const Term *elementOf(Translator &t, const Descriptor &view,
                             Parts indices) {
  bool grows = t.side != Target;
  for (auto [d, i] : llvm::enumerate(indices)) {
    t.requireThat(t.terms.compare(Predicate::ult, i, view.size(d)));
    if (!grows || view.type.getLayout().isIdentity())
      continue;
    grows = t.terms.growsWithSymbols(view.stride(d));
    t.pair.hasOpenStride |= !view.stride(d)->asInteger();
  }
  return view.address(indices, grows ? Term::NoSignedWrap |
                                           Term::NoUnsignedWrap | Term::InBounds
                                     : 0);
}

static bool access(Translator &t, Operation *op, Value memref,
                   function_ref<Terms()> indices) {
  bool isLoad = op->getNumResults();
  if (const Term **variable = t.variableAt(memref)) {
    if (isLoad)
      t.bind(op->getResult(0), *variable);
    else
      *variable = t.scalar(op->getOperand(0));
    return true;
  }
  std::optional<Descriptor> view = Descriptor::of(t, memref);
  if (!view || isa<BaseMemRefType>(view->type.getElementType()))
    return false;
  const Term *address = elementOf(t, *view, indices());
  uint64_t alignment = view->element().alignment;
  if (auto claimed = op->getAttrOfType<IntegerAttr>("alignment"))
    alignment = std::max(alignment, claimed.getValue().getZExtValue());
  if (isLoad)
    t.bind(op->getResult(0),
           t.load(address, view->type.getElementType(), alignment));
  else
    t.store(address, view->type.getElementType(), t.get(op->getOperand(0)),
            alignment);
  return true;
}

static bool translateCast(Translator &t, memref::CastOp op) {
  Type from = op.getSource().getType(), to = op.getType();
  auto ranked = dyn_cast<MemRefType>(isa<MemRefType>(from) ? from : to);
  if (!ProgramPair::hasDescriptor(from) || !ProgramPair::hasDescriptor(to) ||
      !ranked ||
      (isa<MemRefType>(from) != isa<MemRefType>(to) && !loweredType(ranked)))
    return false;
  Terms parts(t.get(op.getSource()));
  const Term *rank = t.terms.integer(ranked.getRank());
  if (isa<UnrankedMemRefType>(to)) {
    t.bind(op, {rank,
                t.terms.intern({.kind = Term::Record,
                                .type = t.pair.partsOf(to).back(),
                                .attribute = TypeAttr::get(loweredType(ranked)),
                                .operands = parts})});
    return true;
  }
  if (isa<UnrankedMemRefType>(from)) {
    t.requireEqual(parts[0], rank);
    parts = t.load(parts[1], loweredType(ranked));
  }
  Descriptor(t.terms, cast<MemRefType>(to), parts).requireStated(t);
  t.bind(op, parts);
  return true;
}

static void translateSubView(Translator &t, memref::SubViewOp op,
                             const Descriptor &source, Descriptor &view) {
  llvm::SmallBitVector dropped = droppedDims(op);
  size_t kept = 0;
  for (auto [d, first, size, step] : llvm::enumerate(
           t.scalars(op.getMixedOffsets()), t.scalars(op.getMixedSizes()),
           t.scalars(op.getMixedStrides()))) {
    requireSize(t, size);
    t.require("the slice is in bounds", {first, size, step, source.size(d)});
    view.offset =
        t.terms.add(view.offset, t.terms.multiply(first, source.stride(d)));
    if (dropped[d])
      continue;
    view.sizes[kept] = size;
    view.strides[kept++] = t.terms.multiply(step, source.stride(d));
  }
}

static void translateExpand(Translator &t, memref::ExpandShapeOp op,
                            const Descriptor &source, Descriptor &view) {
  view.sizes = t.scalars(op.getMixedOutputShape());
  view.strides.assign(view.rank(), t.terms.integer(1));
  for (auto [d, group] : llvm::enumerate(op.getReassociationIndices())) {
    const Term *count = t.terms.integer(1);
    for (int64_t part : llvm::reverse(group)) {
      requireSize(t, view.sizes[part]);
      view.strides[part] = t.terms.multiply(source.stride(d), count);
      count = t.terms.multiply(count, view.sizes[part]);
    }
    t.requireEqual(count, source.size(d));
  }
}

static void translateCollapse(Translator &t, memref::CollapseShapeOp op,
                              const Descriptor &source, Descriptor &view) {
  for (auto [d, group] : llvm::enumerate(op.getReassociationIndices())) {
    const Term *count = t.terms.integer(1), *stride = nullptr;
    for (int64_t part : llvm::reverse(group)) {
      if (source.size(part)->asInteger() == 1)
        continue;
      // A dynamic size may be 1, and its stride then says nothing.
      if (!stride && !source.type.getLayout().isIdentity() &&
          !source.size(part)->asInteger() && group.size() > 1)
        t.refuse("the dimensions that are collapsed may not be contiguous");
      if (stride && !source.type.getLayout().isIdentity())
        t.require("contiguous",
                  {source.stride(part), stride, count, source.size(part)});
      stride = stride ? stride : source.stride(part);
      count = t.terms.multiply(count, source.size(part));
    }
    view.sizes[d] = count;
    view.strides[d] = stride ? stride : source.stride(group.back());
  }
}

static void translateReinterpret(Translator &t, memref::ReinterpretCastOp op,
                                 const Descriptor &, Descriptor &view) {
  view.offset = t.scalar(op.getMixedOffsets().front());
  std::optional<int64_t> offset = view.offset->asInteger();
  if (offset && *offset < 0)
    t.refuse("the view starts before its buffer");
  t.pair.hasOpenOffset |= !offset && t.side != Target;
  view.sizes = t.scalars(op.getMixedSizes());
  view.strides = t.scalars(op.getMixedStrides());
  for (const Term *size : view.sizes)
    requireSize(t, size);
}

static void translateTranspose(Translator &, memref::TransposeOp op,
                               const Descriptor &source, Descriptor &view) {
  for (size_t d = 0; d < view.rank(); ++d) {
    view.sizes[d] = source.size(op.getPermutation().getDimPosition(d));
    view.strides[d] = source.stride(op.getPermutation().getDimPosition(d));
  }
}

static void translateByteView(Translator &t, memref::ViewOp op,
                              const Descriptor &source, Descriptor &view) {
  const Term *shift = t.scalar(op.getByteShift());
  t.require("the view is in bounds",
            {shift, layOut(t, view, op.getSizes()), source.size(0)});
  view.aligned = t.terms.offset(source.aligned, shift);
}

static void translateTypeCast(Translator &t, vector::TypeCastOp,
                              const Descriptor &source, Descriptor &view) {
  const Term *bytes = layOut(t, view, {});
  Descriptor dense = source;
  // The rows of a vector are padded to a power of two.
  if (!source.type.getLayout().isIdentity() ||
      bytes != t.terms.multiply(dense.makeDense(),
                                t.terms.integer(static_cast<int64_t>(
                                    source.element().size))))
    t.refuse("the rows of a vector are padded, and a memref's are not");
}

template <typename OpType>
static void addView(MeaningTable &table,
                    void (*fill)(Translator &, OpType, const Descriptor &,
                                 Descriptor &)) {
  table.add<OpType>([fill](Translator &t, OpType op) {
    std::optional<Descriptor> source = Descriptor::of(t, op->getOperand(0));
    if (!source || !ProgramPair::hasDescriptor(op.getType()))
      return false;
    Descriptor view = viewOf(*source, op.getType());
    fill(t, op, *source, view);
    // No element's address depends on the stride of a dimension with only one.
    for (size_t d = 0; d < view.rank() && !isa<memref::ReinterpretCastOp>(*op);
         ++d)
      if (view.size(d)->asInteger() == 1)
        view.strides[d] = view.stride(d);
    view.requireStated(t);
    t.bind(op, view.parts());
    return true;
  });
}

/// For an op whose first operand must be a ranked memref.
template <typename OpType, typename Meaning>
static void addOnDescriptor(MeaningTable &table, Meaning meaning) {
  table.add<OpType>([meaning](Translator &t, OpType op) {
    std::optional<Descriptor> source = Descriptor::of(t, op->getOperand(0));
    return source && meaning(t, op, *source);
  });
}

static bool translateMetadata(Translator &t,
                              memref::ExtractStridedMetadataOp op,
                              const Descriptor &view) {
  Terms parts{view.allocated, view.aligned, t.terms.integer(0), view.offset};
  parts.append(view.sizes);
  parts.append(view.strides);
  t.bind(op.getResults(), parts);
  return true;
}

static bool translateSpaceCast(Translator &t, memref::MemorySpaceCastOp op,
                               Descriptor view) {
  Type pointer = t.pair.partsOf(op.getType()).front();
  for (const Term **field : {&view.allocated, &view.aligned})
    if ((*field)->type != pointer)
      *field = (*field)->kind == Term::Poison
                   ? t.terms.poison(pointer)
                   : t.terms.apply("in space", pointer, *field);
  t.bind(op, view.parts());
  return true;
}

/// Bufferization leaves copies of a view to itself, which change nothing.
static bool translateIdleCopy(Translator &t, linalg::GenericOp op) {
  Block *body = op.getBody();
  if (op->getNumOperands() != 2 || op.getNumDpsInputs() != 1 ||
      !op.hasPureBufferSemantics() || !llvm::hasSingleElement(*body) ||
      body->back().getOperand(0) != body->getArgument(0) ||
      !llvm::all_of(op.getIndexingMapsArray(),
                    std::mem_fn(&AffineMap::isIdentity)) ||
      op->getOperand(0).getType() != op->getOperand(1).getType() ||
      t.get(op->getOperand(0)) != t.get(op->getOperand(1)))
    return false;
  t.require("the view can be written", t.get(op->getOperand(0)));
  return true;
}

void addMemRefMeanings(MeaningTable &table) {
  table.add(translateIdleCopy);
  table.add(translateAlloc<memref::AllocOp>);
  table.add(translateAlloc<memref::AllocaOp>);
  table.add(translateGetGlobal);
  table.add(translateCast);
  table.add<memref::LoadOp, memref::StoreOp>([](Translator &t, auto op) {
    return access(t, op, op.getMemRef(),
                  [&] { return t.get(op.getIndices()); });
  });
  table.add<affine::AffineLoadOp, affine::AffineStoreOp>([](Translator &t,
                                                            auto op) {
    return access(t, op, op.getMemRef(),
                  [&] { return evaluate(t, op.getMap(), op.getIndices()); });
  });
  addView(table, translateSubView);
  addView(table, translateExpand);
  addView(table, translateCollapse);
  addView(table, translateReinterpret);
  addView(table, translateTranspose);
  addView(table, translateByteView);
  addView(table, translateTypeCast);
  addOnDescriptor<memref::ExtractStridedMetadataOp>(table, translateMetadata);
  addOnDescriptor<memref::MemorySpaceCastOp>(table, translateSpaceCast);
  addOnDescriptor<memref::DeallocOp>(table, [](Translator &t, auto,
                                               const Descriptor &view) {
    t.effect(Step::Free, t.terms.apply("free", t.terms.none, view.allocated));
    return true;
  });
  addOnDescriptor<memref::CopyOp>(table, [](Translator &t, memref::CopyOp op,
                                            const Descriptor &from) {
    std::optional<Descriptor> to = Descriptor::of(t, op.getTarget());
    if (to)
      copyElements(t, from, *to,
                   t.terms.integer(static_cast<int64_t>(from.element().size)));
    return to.has_value();
  });
  addOnDescriptor<memref::DimOp>(
      table, [](Translator &t, memref::DimOp op, const Descriptor &view) {
        uint64_t d = t.scalar(op.getIndex())->asInteger().value_or(-1);
        if (d < view.rank())
          t.bind(op, view.size(d));
        return d < view.rank();
      });
  addOnDescriptor<memref::ExtractAlignedPointerAsIndexOp>(
      table, [](Translator &t, auto op, const Descriptor &view) {
        t.bind(op, addressOf(t.terms, view.aligned));
        return true;
      });
  addOnDescriptor<memref::AssumeAlignmentOp>(
      table,
      [](Translator &t, memref::AssumeAlignmentOp op, const Descriptor &view) {
        t.require("aligned", view.address({}), op.getAlignment());
        t.bind(op, view.parts());
        return true;
      });
  table.add<memref::DistinctObjectsOp>(
      [](Translator &t, memref::DistinctObjectsOp op) {
        Terms pointers;
        for (Value operand : op.getOperands())
          if (std::optional<Descriptor> view = Descriptor::of(t, operand))
            pointers.push_back(view->aligned);
          else
            return false;
        t.requireSeparate(pointers);
        t.bind(op.getResults(), t.get(op.getOperands()));
        return true;
      });
  table.add<memref::RankOp>([](Translator &t, memref::RankOp op) {
    auto type = cast<BaseMemRefType>(op.getMemref().getType());
    if (ProgramPair::hasDescriptor(type))
      t.bind(op, type.hasRank() ? t.terms.integer(type.getRank())
                                : t.scalar(op.getMemref()));
    return ProgramPair::hasDescriptor(type);
  });
  table.add<memref::PrefetchOp, affine::AffinePrefetchOp>(
      [](Translator &, Operation *) {});
}

} // namespace nform::lockstep
