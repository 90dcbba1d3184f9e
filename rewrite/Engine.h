#ifndef NFORM_REWRITE_ENGINE_H
#define NFORM_REWRITE_ENGINE_H

#include "nform/Normalize.h"
#include "support/Report.h"

/// Decides whether IR is in a form, and rewrites it to one. `root` is a module,
/// a function, or any op in a function. Nothing here throws, so it is safe to
/// call from a pass or a transform op.
namespace nform {

/// Checks `root` and the ops in it. Stops at `limit` violations, if not 0.
CheckResult check(Operation *root, const Form &form, Workspace &workspace,
                  size_t limit = 0);

/// Applies the rules of `form` to `root` and the ops in it until the predicates
/// hold. A function in which they hold already is left alone. Unless the form
/// is reached, the IR is left as it was, with the very same ops. If it is, and
/// there is no listener, a function that changes gets a new body.
NormalizeResult normalize(Operation *root, const Form &form,
                          Workspace &workspace,
                          const NormalizeOptions &options = {});

} // namespace nform

#endif // NFORM_REWRITE_ENGINE_H
