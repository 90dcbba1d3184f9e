#ifndef NFORM_NORMALFORMS_LOOPS_OVERLAP_H
#define NFORM_NORMALFORMS_LOOPS_OVERLAP_H

#include "nform/LLVM.h"

namespace nform {

/// False only if no two elements of a memref are the same memory, as its layout
/// or the views that it is made by show. A dynamic stride of an argument may be
/// anything.
bool mayOverlapItself(Value memref);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_OVERLAP_H
