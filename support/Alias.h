#ifndef NFORM_SUPPORT_ALIAS_H
#define NFORM_SUPPORT_ALIAS_H

#include "nform/LLVM.h"
#include "nform/Options.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

/// The buffer or tensor that `value` is a view of, or else `value`.
Value baseOfViews(Value value);

/// Whether two memrefs may be parts of one buffer, to judge by where they come
/// from. `Facts::mayOverlap` also looks at the elements, and costs more.
bool mayShareMemory(Value a, Value b, const Options &options);
/// The same, for a caller that knows which functions are referred to.
bool mayShareMemory(Value a, Value b, const Options &options,
                    function_ref<bool(FunctionOpInterface)> isReferenced);

} // namespace nform

#endif // NFORM_SUPPORT_ALIAS_H
