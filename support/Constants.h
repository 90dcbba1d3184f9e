#ifndef NFORM_SUPPORT_CONSTANTS_H
#define NFORM_SUPPORT_CONSTANTS_H

#include "nform/LLVM.h"

namespace nform {

/// The elements of a `dense`, `sparse` or `dense_resource` constant. Null if
/// `constant` is none of those, or a resource whose data is not there.
DenseElementsAttr denseElements(Attribute constant);

/// For a `dense_resource` whose data is left out of the file, its name.
std::optional<StringRef> elidedName(Attribute constant);

bool hasElidedConstant(Operation *root);

} // namespace nform

#endif // NFORM_SUPPORT_CONSTANTS_H
