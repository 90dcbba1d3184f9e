#ifndef NFORM_VERIFY_INTERP_POINTERS_H
#define NFORM_VERIFY_INTERP_POINTERS_H

#include "verify/interp/Machine.h"

namespace nform::interp {

Datum aggregateOf(Machine &m, ArrayRef<Datum> members);
inline ArrayRef<Datum> membersOf(const Datum &aggregate) {
  return aggregate.view->buffer->members;
}

/// A pointer to new memory that has no type yet.
Datum allocateBytes(Machine &m, Buffer::Kind kind, int64_t bytes);
Datum pointerTo(const Ref<Buffer> &buffer, int64_t byte);
/// The same number as `memref.extract_aligned_pointer_as_index` gives.
int64_t addressOf(Machine &m, Buffer &buffer);
/// The cell that a scalar of `type` has, `byte` bytes past `pointer`. Memory is
/// made of cells of one width, so an access of another has no semantics.
int64_t cellAt(Machine &m, const Datum &pointer, int64_t byte, Type type);
Datum loadThrough(Machine &m, const Datum &pointer, Type type,
                  int64_t byte = 0);
void storeThrough(Machine &m, const Datum &pointer, Type type,
                  const Datum &value, int64_t byte = 0);

/// From a value of `type` to the one of its lowered type, and back.
Datum lower(Machine &m, const Datum &value, Type type);
Datum lift(Machine &m, const Datum &value, Type type);
/// The arguments that stand for these values in a call, and back.
Data lowerArguments(Machine &m, ArrayRef<Datum> values, TypeRange types,
                    Convention convention);
Data liftArguments(Machine &m, ArrayRef<Datum> passed, TypeRange types,
                   Convention convention);
/// The same for results, of which several are one struct.
Data lowerResults(Machine &m, ArrayRef<Datum> values, TypeRange types,
                  Convention convention);
Data liftResults(Machine &m, ArrayRef<Datum> returned, TypeRange types,
                 Convention convention);

} // namespace nform::interp

#endif // NFORM_VERIFY_INTERP_POINTERS_H
