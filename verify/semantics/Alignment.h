#ifndef NFORM_VERIFY_SEMANTICS_ALIGNMENT_H
#define NFORM_VERIFY_SEMANTICS_ALIGNMENT_H

#include "verify/model/Builder.h"

namespace nform::model {

/// The distance between two elements of a buffer, which is their alignment too.
uint64_t bytesPerElement(Type type);

/// The op states that an element lies at a multiple of `alignment` bytes. Where
/// that does not follow from the buffer's own alignment, it is a claim. Indices
/// that are left out are 0.
void requireAligned(Builder &b, const ViewRef &view, ArrayRef<Term *> indices,
                    std::optional<uint64_t> alignment);

/// `memref.assume_alignment`. What BEFORE assumes of an argument or a global on
/// every path holds for both programs.
void assumeAligned(Builder &b, const ViewRef &view, uint64_t alignment);

/// Refuses a vector access of AFTER whose lanes lie closer together than the
/// elements of the memref do, as those of `i1` do.
void requireUnpackedLanes(Builder &b, Value base, VectorType type);

} // namespace nform::model

#endif // NFORM_VERIFY_SEMANTICS_ALIGNMENT_H
