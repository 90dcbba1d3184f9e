// The ops of the memref dialect that are left once views are expanded.

#include "backends/source/Writer.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nform::backend {
namespace {

/// The parts of a descriptor as C expressions.
struct Fields {
  /// Takes from the type what is static.
  static Fields of(Writer &writer, Value buffer);
  /// Those of a dense buffer, but for its pointers.
  static Fields dense(Writer &writer, MemRefType type, Texts dynamicSizes);
  void defineAs(Writer &writer, Value buffer) const;

  std::string allocated, aligned, offset = "0";
  Texts sizes, strides;
  /// For a dense buffer, the number of elements.
  std::string count = "1";
};

} // namespace

static std::string times(const std::string &a, const std::string &b) {
  if (a == "1" || b == "1")
    return a == "1" ? b : a;
  int64_t first = 0, second = 0, product = 0;
  if (llvm::to_integer(a, first) && llvm::to_integer(b, second) &&
      !llvm::MulOverflow(first, second, product))
    return std::to_string(product);
  // C would multiply two small literals as `int`.
  return (llvm::isAlpha(a.front()) || llvm::isAlpha(b.front()) ? ""
                                                               : "(int64_t)") +
         a + " * " + b;
}

Fields Fields::of(Writer &writer, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  std::string name = writer.name(buffer);
  auto part = [&](int64_t known, const Twine &field) {
    return ShapedType::isDynamic(known) ? (name + "." + field).str()
                                        : std::to_string(known);
  };
  auto [strides, offset] = type.getStridesAndOffset();
  Fields fields{name + ".allocated", name + ".aligned", part(offset, "offset")};
  for (auto [i, size, stride] : llvm::enumerate(type.getShape(), strides)) {
    fields.sizes.push_back(part(size, "sizes[" + Twine(i) + "]"));
    fields.strides.push_back(part(stride, "strides[" + Twine(i) + "]"));
    fields.count = times(fields.count, fields.sizes.back());
  }
  return fields;
}

Fields Fields::dense(Writer &writer, MemRefType type, Texts dynamicSizes) {
  if (!type.getLayout().isIdentity())
    writer.refuse("a new buffer with a layout");
  Fields fields;
  for (int64_t size : llvm::reverse(type.getShape())) {
    fields.sizes.push_back(ShapedType::isDynamic(size)
                               ? dynamicSizes.pop_back_val()
                               : std::to_string(size));
    fields.strides.push_back(fields.count);
    fields.count = times(fields.count, fields.sizes.back());
  }
  std::ranges::reverse(fields.sizes);
  std::ranges::reverse(fields.strides);
  return fields;
}

void Fields::defineAs(Writer &writer, Value buffer) const {
  std::string text = "{" + allocated + ", " + aligned + ", " + offset;
  if (!sizes.empty())
    text += ", {" + llvm::join(sizes, ", ") + "}, {" +
            llvm::join(strides, ", ") + "}";
  writer.define(buffer, text + "}");
}

std::string elementOf(Writer &writer, Value buffer, ValueRange subscripts,
                      StringRef lane) {
  Fields fields = Fields::of(writer, buffer);
  Texts terms = {fields.offset};
  for (auto [subscript, stride] :
       llvm::zip(writer.name(subscripts), fields.strides))
    terms.push_back(times(subscript, stride));
  if (!lane.empty())
    terms.push_back(lane.str());
  llvm::erase(terms, "0");
  return fields.aligned + "[" +
         (terms.empty() ? "0" : llvm::join(terms, " + ")) + "]";
}

/// What C's own allocations are aligned to is too little for wide vectors.
static uint64_t alignmentOr64(std::optional<uint64_t> requested) {
  return std::max<uint64_t>(requested.value_or(0), 64);
}

static void writeAlloc(Writer &writer, memref::AllocOp alloc) {
  Fields fields = Fields::dense(writer, alloc.getType(),
                                writer.name(alloc.getDynamicSizes()));
  std::string element = writer.type(alloc.getType().getElementType());
  fields.allocated = fields.aligned = writer.freshName("heap");
  writer.line(formatv(
      "{0} *{1} = aligned_alloc({3}, (sizeof({0}) * {2} / {3} + 1) * {3});",
      element, fields.aligned, fields.count,
      alignmentOr64(alloc.getAlignment())));
  fields.defineAs(writer, alloc);
}

static void writeAlloca(Writer &writer, memref::AllocaOp slot) {
  Fields fields = Fields::dense(writer, slot.getType(),
                                writer.name(slot.getDynamicSizes()));
  fields.allocated = fields.aligned = writer.freshName("stack");
  // One more element, since C has no empty arrays.
  writer.line(formatv("_Alignas({3}) {0} {1}[{2} + 1];",
                      writer.type(slot.getType().getElementType()),
                      fields.aligned, fields.count,
                      alignmentOr64(slot.getAlignment())));
  fields.defineAs(writer, slot);
}

static void writeReinterpretCast(Writer &writer,
                                 memref::ReinterpretCastOp cast) {
  auto spell = [&](OpFoldResult part) {
    if (auto value = dyn_cast<Value>(part))
      return writer.name(value);
    return std::to_string(*getConstantIntValue(part));
  };
  Fields fields = Fields::of(writer, cast.getSource());
  fields.offset = spell(cast.getMixedOffsets().front());
  fields.sizes = llvm::map_to_vector(cast.getMixedSizes(), spell);
  fields.strides = llvm::map_to_vector(cast.getMixedStrides(), spell);
  fields.defineAs(writer, cast);
}

static void writeReshape(Writer &writer, memref::ReshapeOp reshape) {
  auto type = dyn_cast<MemRefType>(reshape.getType());
  if (!type)
    writer.refuse("a reshape to an unknown rank");
  Texts sizes;
  for (int64_t i : llvm::seq(type.getRank()))
    if (type.isDynamicDim(i))
      sizes.push_back(
          elementOf(writer, reshape.getShape(), {}, std::to_string(i)));
  Fields fields = Fields::dense(writer, type, sizes),
         source = Fields::of(writer, reshape.getSource());
  fields.allocated = source.allocated;
  fields.aligned = source.aligned;
  fields.defineAs(writer, reshape);
}

static void writeMetadata(Writer &writer, memref::ExtractStridedMetadataOp op) {
  Fields fields = Fields::of(writer, op.getSource());
  Fields{fields.allocated, fields.aligned}.defineAs(writer, op.getBaseBuffer());
  Texts parts = {fields.offset};
  parts.append(fields.sizes);
  parts.append(fields.strides);
  for (auto [result, part] : llvm::zip(op->getResults().drop_front(), parts))
    if (!result.use_empty())
      writer.define(result, part);
}

bool writeMemoryOp(Writer &writer, Operation *op) {
  auto source = [&] { return Fields::of(writer, op->getOperand(0)); };
  bool known = true;
  TypeSwitch<Operation *>(op)
      .Case([&](memref::AllocOp alloc) { writeAlloc(writer, alloc); })
      .Case([&](memref::AllocaOp slot) { writeAlloca(writer, slot); })
      .Case([&](memref::ReshapeOp reshape) { writeReshape(writer, reshape); })
      .Case([&](memref::DeallocOp) {
        writer.line("free(" + source().allocated + ");");
      })
      .Case([&](memref::GetGlobalOp global) {
        Fields fields = Fields::dense(writer, global.getType(), {});
        fields.allocated = fields.aligned = writer.symbol(global.getName());
        fields.defineAs(writer, global);
      })
      .Case([&](memref::LoadOp load) {
        writer.define(load,
                      elementOf(writer, load.getMemRef(), load.getIndices()));
      })
      .Case([&](memref::StoreOp store) {
        writer.line(elementOf(writer, store.getMemRef(), store.getIndices()) +
                    " = " + writer.name(store.getValue()) + ";");
      })
      .Case([&](memref::CopyOp copy) {
        writer.line(formatv("memmove({0}, {1}, sizeof *{0} * {2});",
                            Fields::of(writer, copy.getTarget()).aligned,
                            source().aligned, source().count));
      })
      .Case([&](memref::DimOp dim) {
        writer.define(dim,
                      formatv("{0}.sizes[{1}]", writer.name(dim.getSource()),
                              writer.name(dim.getIndex())));
      })
      .Case([&](memref::RankOp rank) {
        writer.define(rank, Twine(source().sizes.size()));
      })
      .Case<memref::CastOp, memref::MemorySpaceCastOp,
            memref::AssumeAlignmentOp, memref::DistinctObjectsOp>(
          [&](Operation *) {
            for (auto [result, same] :
                 llvm::zip(op->getResults(), op->getOperands()))
              writer.define(result, writer.name(same));
          })
      .Case([&](memref::TransposeOp transpose) {
        Fields fields = source();
        AffineMap order = transpose.getPermutation();
        fields.sizes = applyPermutationMap<std::string>(order, fields.sizes);
        fields.strides =
            applyPermutationMap<std::string>(order, fields.strides);
        fields.defineAs(writer, transpose);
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
