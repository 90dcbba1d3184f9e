#ifndef NFORM_VERIFY_LOCKSTEP_DESCRIPTOR_H
#define NFORM_VERIFY_LOCKSTEP_DESCRIPTOR_H

#include "verify/lockstep/Translator.h"

namespace nform::lockstep {

/// A ranked memref. Its fields equal what its type states, and the accessors
/// give the latter where there is one.
struct Descriptor {
  /// Nothing unless `value` is a ranked memref with a descriptor.
  static std::optional<Descriptor> of(Translator &t, Value value);
  Descriptor(TermTable &terms, MemRefType type, Parts fields);

  Terms parts() const;
  size_t rank() const { return sizes.size(); }
  const Term *start() const { return stated(statedOffset, offset); }
  const Term *size(size_t d) const {
    return stated(type.getDimSize(d), sizes[d]);
  }
  const Term *stride(size_t d) const {
    return stated(statedStrides[d], strides[d]);
  }
  MemoryLayout element() const {
    return *MemoryLayout::of(type.getElementType());
  }
  /// Where an element is. `flags` are those of an Offset.
  const Term *address(Parts indices, uint8_t flags = 0) const;
  /// Sets the strides of a row-major layout, and gives the count of elements.
  const Term *makeDense();
  /// Requires that the fields are what the type states.
  void requireStated(Translator &t) const;

  TermTable &terms;
  MemRefType type;
  const Term *allocated, *aligned, *offset;
  Terms sizes, strides;

private:
  const Term *stated(int64_t number, const Term *field) const {
    return ShapedType::isDynamic(number) ? field : terms.integer(number);
  }
  SmallVector<int64_t> statedStrides;
  int64_t statedOffset = 0;
};

/// The parts of a value of `type`, with what the type states in their places.
Terms asStatedBy(TermTable &terms, Type type, Parts parts);

/// Copies the elements of one view to another of its shape.
void copyElements(Translator &t, const Descriptor &from, const Descriptor &to,
                  const Term *elementSize);
void copyBytes(Translator &t, const Term *from, const Term *to,
               const Term *bytes);
/// A pointer as an `i64`.
const Term *addressOf(TermTable &terms, const Term *pointer);
/// The address of a global, which must be the same in both programs.
const Term *addressOfGlobal(Translator &t, SymbolRefAttr name, Type pointer);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_DESCRIPTOR_H
