#ifndef NFORM_API_H
#define NFORM_API_H

#include "nform/Session.h"

namespace mlir {
class PassManager;
} // namespace mlir

/// Set-up and short cuts. Nothing here throws.
namespace nform::api {

/// Adds upstream's dialects and passes, and nform's transform ops and passes.
void registerAll(DialectRegistry &registry);

/// Each makes a `Session` for one call, with the built-in forms.
CheckResult check(Operation *root, StringRef form, const Options &options = {});
NormalizeResult normalize(Operation *root, StringRef form,
                          const Options &options = {});
Verdict verify(ModuleOp before, ModuleOp after, const Options &options = {});

/// What becomes of a pass that is neither proved nor refuted.
enum class OnUnknown { Fail, Warn };

/// Makes `manager`, which runs on a module, verify each of its passes. A wrong
/// pass fails with an error. One past `Options::proveUntil` gets a remark. The
/// timeout is for each pass. Emits an error and fails if the manager runs on
/// another op.
LogicalResult verifyEachPass(PassManager &manager, const Options &options = {},
                             OnUnknown unknown = OnUnknown::Fail);

} // namespace nform::api

#endif // NFORM_API_H
