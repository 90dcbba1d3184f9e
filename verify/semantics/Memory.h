#ifndef NFORM_VERIFY_SEMANTICS_MEMORY_H
#define NFORM_VERIFY_SEMANTICS_MEMORY_H

#include "verify/semantics/Semantics.h"

/// Loads, stores and buffers, whichever dialect spells them.
namespace nform::model {

/// The element that `lanes` name in a vector that starts at `indices`. The
/// lanes run along the last dimensions of the view.
Terms laneIndices(Builder &b, const ViewRef &view, ArrayRef<Term *> indices,
                  ArrayRef<Term *> lanes);

/// Loads or stores a scalar, or a vector that starts at `indices`.
void loadValue(Builder &b, Value result, Value memref,
               ArrayRef<Term *> indices);
void storeValue(Builder &b, Value value, Value memref,
                ArrayRef<Term *> indices);

/// Copies one memref to another, which it must not overlap in part
/// (MemRef.cpp).
void copyElements(Builder &b, Value from, Value to);

/// Refuses a buffer in which two indices may name one element.
void requireSeparateElements(Builder &b, MemRefType type);

/// A new buffer that holds `initial`, or nothing yet.
ViewRef newBuffer(Builder &b, Array::Kind kind, MemRefType type,
                  Shaped initial);
ViewRef newBuffer(Builder &b, Array::Kind kind, MemRefType type, Terms sizes);

/// Records the alignment of a buffer, if its type says where its elements lie.
void alignArray(Array *array, MemRefType type,
                std::optional<uint64_t> alignment);

/// Refuses results that point into a stack frame which ends here. `firstArray`
/// is the number of arrays that the model had when the frame began.
void requireOutlivesFrame(Builder &b, ArrayRef<Binding> results,
                          size_t firstArray);

/// The scope of a GPU block, if memory of this type is one for each block.
const Scope *workgroupScope(Builder &b, MemRefType type);

} // namespace nform::model

#endif // NFORM_VERIFY_SEMANTICS_MEMORY_H
