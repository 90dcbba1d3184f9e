// The ops of the memref dialect that are left once views are expanded.

#include "backends/source/Writer.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/InterleavedRange.h"

namespace nform::backend {

Fields fieldsOf(Writer &writer, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  Fields fields = writer.views.lookup(buffer);
  if (!writer.inKernel) {
    std::string name = writer.name(buffer);
    fields = {name + ".allocated", name + ".aligned",
              Index::of(name + ".offset")};
    for (int64_t i : llvm::seq(type.getRank())) {
      fields.sizes.push_back(Index::of(formatv("{0}.sizes[{1}]", name, i)));
      fields.strides.push_back(Index::of(formatv("{0}.strides[{1}]", name, i)));
    }
  }
  auto prefer = [](int64_t known, Index &field) {
    if (ShapedType::isStatic(known))
      field = known;
  };
  auto [strides, offset] = type.getStridesAndOffset();
  prefer(offset, fields.offset);
  fields.count = 1;
  for (auto [i, size, stride] : llvm::enumerate(type.getShape(), strides)) {
    prefer(size, fields.sizes[i]);
    prefer(stride, fields.strides[i]);
    fields.count = fields.count * fields.sizes[i];
  }
  return fields;
}

/// Those of a dense buffer, but for its pointers.
static Fields denseFields(Writer &writer, MemRefType type,
                          SmallVector<Index> dynamicSizes) {
  if (!type.getLayout().isIdentity())
    writer.refuse("a new buffer with a layout");
  Fields fields;
  for (int64_t size : llvm::reverse(type.getShape())) {
    fields.sizes.push_back(
        ShapedType::isDynamic(size) ? dynamicSizes.pop_back_val() : size);
    fields.strides.push_back(fields.count);
    fields.count = fields.count * fields.sizes.back();
  }
  std::ranges::reverse(fields.sizes);
  std::ranges::reverse(fields.strides);
  return fields;
}

static void defineBuffer(Writer &writer, Value buffer, const Fields &fields) {
  if (writer.inKernel) {
    writer.views[buffer] = fields;
    return;
  }
  std::string text = formatv("{{{0}, {1}, {2}", fields.allocated,
                             fields.aligned, fields.offset);
  if (!fields.sizes.empty())
    text += formatv(", {{{0}}, {{{1}}", llvm::interleaved(fields.sizes),
                    llvm::interleaved(fields.strides));
  writer.define(buffer, text + "}");
}

std::string elementOf(Writer &writer, Value buffer, ValueRange subscripts,
                      const Index &lane) {
  Fields fields = fieldsOf(writer, buffer);
  Index place = fields.offset;
  for (auto [subscript, stride] : llvm::zip(subscripts, fields.strides))
    place = place + writer.index(subscript) * stride;
  return formatv(writer.isRemote() ? "nform_remote({0} + ({1}))" : "{0}[{1}]",
                 fields.aligned, place + lane);
}

/// What C's own allocations are aligned to is too little for wide vectors.
static uint64_t alignmentOr64(std::optional<uint64_t> requested) {
  return std::max<uint64_t>(requested.value_or(0), 64);
}

static void writeAlloc(Writer &writer, memref::AllocOp alloc) {
  Fields fields = denseFields(writer, alloc.getType(),
                              writer.indices(alloc.getDynamicSizes()));
  std::string element = writer.type(alloc.getType().getElementType());
  fields.allocated = fields.aligned = writer.freshName("heap");
  if (writer.isRemote()) {
    writer.line(formatv("{0} *{1};", element, fields.aligned));
    writer.line(
        formatv("nform_allocate(&{0}, {1});", fields.aligned, fields.count));
    defineBuffer(writer, alloc, fields);
    return;
  }
  writer.line(formatv(
      "{0} *{1} = aligned_alloc({3}, (sizeof({0}) * {2} / {3} + 1) * {3});",
      element, fields.aligned, fields.count,
      alignmentOr64(alloc.getAlignment())));
  defineBuffer(writer, alloc, fields);
}

/// Declares an array of a kernel, for each thread or for each block.
static void writeKernelArray(Writer &writer, Value buffer, bool isShared) {
  auto type = cast<MemRefType>(buffer.getType());
  Fields fields = denseFields(writer, type, {});
  fields.aligned = writer.freshName(isShared ? "shared" : "own");
  std::string prefix;
  if (isShared) {
    fields.space =
        writer.language == Language::Cuda ? "__shared__ " : "__local ";
    prefix = fields.space.str() + writer.alignedTo(16);
  }
  writer.line(formatv("{0}{1} {2}[{3}];", prefix,
                      writer.type(type.getElementType()), fields.aligned,
                      std::max<int64_t>(type.getNumElements(), 1)));
  defineBuffer(writer, buffer, fields);
}

static void writeCopy(Writer &writer, memref::CopyOp copy) {
  Fields from = fieldsOf(writer, copy.getSource());
  writer.line(formatv(
      writer.inKernel
          ? "for (int64_t at = 0; at < {2}; ++at) {0}[at] = {1}[at];"
      : writer.isRemote() ? "nform_copy({0}, {1}, {2});"
                          : "memmove({0}, {1}, sizeof *{0} * {2});",
      fieldsOf(writer, copy.getTarget()).aligned, from.aligned, from.count));
}

static void writeDim(Writer &writer, memref::DimOp dim) {
  if (!writer.inKernel) {
    writer.define(dim, formatv("{0}.sizes[{1}]", writer.name(dim.getSource()),
                               writer.name(dim.getIndex())));
    return;
  }
  SmallVector<Index> sizes = fieldsOf(writer, dim.getSource()).sizes;
  std::string choice;
  for (auto [i, size] : llvm::enumerate(ArrayRef(sizes).drop_back()))
    choice +=
        formatv("{0} == {1} ? {2} : ", writer.name(dim.getIndex()), i, size);
  uint64_t known = dim.getConstantIndex().value_or(-1);
  writer.define(dim, known < sizes.size() ? sizes[known].str()
                                          : choice + sizes.back().str());
}

static void writeAlloca(Writer &writer, memref::AllocaOp slot) {
  if (writer.inKernel) {
    writeKernelArray(writer, slot, /*isShared=*/false);
    return;
  }
  Fields fields = denseFields(writer, slot.getType(),
                              writer.indices(slot.getDynamicSizes()));
  fields.allocated = fields.aligned = writer.freshName("stack");
  std::string element = writer.type(slot.getType().getElementType());
  uint64_t alignment = alignmentOr64(slot.getAlignment());
  Block *block = slot->getBlock();
  // No jump may pass an array of variable length, and a block that runs again
  // would get the same array, to which it may have passed on a pointer.
  if (!block->isEntryBlock() &&
      (slot->getNumOperands() || llvm::any_of(block->back().getOperandTypes(),
                                              llvm::IsaPred<MemRefType>)))
    writer.line(formatv("{0} *{1} = (void *)(((uintptr_t)__builtin_alloca("
                        "sizeof({0}) * {2} + {3}) + {3} - 1) / {3} * {3});",
                        element, fields.aligned, fields.count, alignment));
  else // One more element, since C has no empty arrays.
    writer.line(formatv("_Alignas({3}) {0} {1}[{2}];", element, fields.aligned,
                        fields.count + 1, alignment));
  defineBuffer(writer, slot, fields);
}

static void writeReinterpretCast(Writer &writer,
                                 memref::ReinterpretCastOp cast) {
  auto spell = [&](OpFoldResult part) { return writer.index(part); };
  Fields fields = fieldsOf(writer, cast.getSource());
  fields.offset = spell(cast.getMixedOffsets().front());
  fields.sizes = llvm::map_to_vector(cast.getMixedSizes(), spell);
  fields.strides = llvm::map_to_vector(cast.getMixedStrides(), spell);
  defineBuffer(writer, cast, fields);
}

static void writeReshape(Writer &writer, memref::ReshapeOp reshape) {
  auto type = dyn_cast<MemRefType>(reshape.getType());
  if (!type)
    writer.refuse("a reshape to an unknown rank");
  SmallVector<Index> sizes;
  for (int64_t i : llvm::seq(type.getRank()))
    if (type.isDynamicDim(i))
      sizes.push_back(Index::of("(int64_t)" +
                                elementOf(writer, reshape.getShape(), {}, i)));
  Fields fields = denseFields(writer, type, sizes),
         source = fieldsOf(writer, reshape.getSource());
  fields.allocated = source.allocated;
  fields.aligned = source.aligned;
  fields.space = source.space;
  defineBuffer(writer, reshape, fields);
}

static void writeMetadata(Writer &writer, memref::ExtractStridedMetadataOp op) {
  Fields fields = fieldsOf(writer, op.getSource());
  defineBuffer(writer, op.getBaseBuffer(),
               {.allocated = fields.allocated,
                .aligned = fields.aligned,
                .space = fields.space});
  SmallVector<Index> parts = {fields.offset};
  parts.append(fields.sizes);
  parts.append(fields.strides);
  for (auto [result, part] : llvm::zip(op->getResults().drop_front(), parts))
    if (!result.use_empty())
      writer.define(result, part.str());
}

bool writeMemoryOp(Writer &writer, Operation *op) {
  auto source = [&] { return fieldsOf(writer, op->getOperand(0)); };
  bool known = true;
  TypeSwitch<Operation *>(op)
      .Case([&](memref::AllocOp alloc) { writeAlloc(writer, alloc); })
      .Case([&](memref::AllocaOp slot) { writeAlloca(writer, slot); })
      .Case([&](memref::ReshapeOp reshape) { writeReshape(writer, reshape); })
      .Case([&](memref::DeallocOp) {
        writer.line((writer.isRemote() ? "nform_free(" : "free(") +
                    source().allocated + ");");
      })
      .Case([&](memref::GetGlobalOp global) {
        if (writer.inKernel) {
          writeKernelArray(writer, global, /*isShared=*/true);
          return;
        }
        Fields fields = denseFields(writer, global.getType(), {});
        fields.allocated = fields.aligned = writer.symbol(global.getName()) +
                                            (writer.isRemote() ? "()" : ".at");
        defineBuffer(writer, global, fields);
      })
      .Case([&](memref::LoadOp load) {
        writer.define(load,
                      elementOf(writer, load.getMemRef(), load.getIndices()));
      })
      .Case([&](memref::StoreOp store) {
        writer.line(elementOf(writer, store.getMemRef(), store.getIndices()) +
                    " = " + writer.name(store.getValue()) + ";");
      })
      .Case([](memref::PrefetchOp) {})
      .Case([&](memref::CopyOp copy) { writeCopy(writer, copy); })
      .Case([&](memref::DimOp dim) { writeDim(writer, dim); })
      .Case([&](memref::RankOp rank) {
        writer.define(rank, Twine(source().sizes.size()));
      })
      .Case<memref::CastOp, memref::MemorySpaceCastOp,
            memref::AssumeAlignmentOp, memref::DistinctObjectsOp>(
          [&](Operation *) {
            for (auto [result, same] :
                 llvm::zip(op->getResults(), op->getOperands()))
              if (writer.inKernel)
                defineBuffer(writer, result, fieldsOf(writer, same));
              else
                writer.define(result, writer.name(same));
          })
      .Case([&](memref::TransposeOp transpose) {
        Fields fields = source();
        AffineMap order = transpose.getPermutation();
        fields.sizes = applyPermutationMap<Index>(order, fields.sizes);
        fields.strides = applyPermutationMap<Index>(order, fields.strides);
        defineBuffer(writer, transpose, fields);
      })
      .Case([&](memref::ReinterpretCastOp cast) {
        writeReinterpretCast(writer, cast);
      })
      .Case([&](memref::ExtractStridedMetadataOp metadata) {
        writeMetadata(writer, metadata);
      })
      .Case([&](memref::ExtractAlignedPointerAsIndexOp address) {
        writer.define(address, "(intptr_t)" + source().aligned);
      })
      .Default([&](Operation *) { known = false; });
  return known;
}

} // namespace nform::backend
