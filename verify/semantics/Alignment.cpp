#include "verify/semantics/Alignment.h"

#include "verify/semantics/Shapes.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

uint64_t bytesPerElement(Type type) {
  return type.isIntOrIndexOrFloat()
             ? llvm::PowerOf2Ceil(llvm::divideCeil(bitWidthOf(type), 8))
             : 1;
}

static uint64_t alignmentOf(Builder &b, const Array *array) {
  const auto &stated = b.model.parameters.alignments;
  auto found = stated.find(array->sharedName().str());
  return array->alignment && found != stated.end()
             ? std::max(array->alignment, found->second)
             : array->alignment;
}

static void claimAligned(Builder &b, Array *array, ArrayRef<Term *> at,
                         uint64_t alignment) {
  uint64_t element = bytesPerElement(array->initial.element->type);
  if (alignment <= element)
    return;
  uint64_t base = alignmentOf(b, array);
  auto state = [&] {
    // A new buffer is known by its own alignment and shape.
    bool isShared = !array->sharedName().empty();
    b.claim("an access that lacks the alignment it states",
            formatv("{0} in {1}", alignment,
                    isShared ? array->name : std::to_string(base)),
            isShared ? Terms(at) : concatenate(at, array->sizes()));
  };
  if (base < alignment)
    return state();
  Term *offset = b.mod(linearize(b, at, array->sizes()),
                       b.index(static_cast<int64_t>(alignment / element)));
  b.when(b.negate(b.equal(offset, b.index(0))), state);
}

void requireAligned(Builder &b, const ViewRef &view, ArrayRef<Term *> indices,
                    std::optional<uint64_t> alignment) {
  if (!alignment || b.model.isForFacts())
    return;
  llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
  Terms first(indices);
  first.resize(view->sizes.size(), b.index(0));
  b.locate(view, first, [&](Array *array, ArrayRef<Term *> at) {
    // BEFORE's statement implies each weaker one.
    for (uint64_t bytes = *alignment; bytes > 1; bytes /= 2)
      if (bytes == *alignment || b.model.isOriginal())
        claimAligned(b, array, at, bytes);
  });
}

void assumeAligned(Builder &b, const ViewRef &view, uint64_t alignment) {
  if (b.model.role == Model::Before && b.scope == b.model.root() &&
      view->array && !view->array->sharedName().empty()) {
    uint64_t &stated = b.model.parameters.alignments[view->array->name];
    stated = std::max(stated, alignment);
  }
  requireAligned(b, view, {}, alignment);
}

void requireUnpackedLanes(Builder &b, Value base, VectorType type) {
  Type element = type.getElementType();
  if (!b.model.isOriginal() && isa<MemRefType>(base.getType()) &&
      !isa<VectorType>(getElementTypeOrSelf(base)) &&
      (type.isScalable() || type.getNumElements() > 1) &&
      element.isIntOrFloat() &&
      bitWidthOf(element) != 8 * bytesPerElement(element))
    b.unsupported(formatv("a vector packs its {0} lanes, and a memref does not",
                          element));
}

} // namespace nform::model
