#ifndef NFORM_VERIFY_LOCAL_FOCUS_H
#define NFORM_VERIFY_LOCAL_FOCUS_H

#include "nform/Options.h"
#include "verify/Hint.h"
#include "verify/local/Fragment.h"

namespace nform::local {

/// If a short search tells the two sides of `fragment` apart, how to make the
/// function bring such data to it.
std::optional<Hint> focusOn(const Fragment &fragment, FunctionOpInterface after,
                            const Options &options);

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_FOCUS_H
