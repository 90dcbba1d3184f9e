#ifndef NFORM_SUPPORT_VALIDITY_H
#define NFORM_SUPPORT_VALIDITY_H

#include "nform/Finding.h"

namespace nform {

/// MLIR's verifier, for IR that a pass or a transform has made. It also checks
/// the shapes of types: MLIR does that only when it parses one, or in a build
/// with assertions.
LogicalResult verifyMadeIr(Operation *root);

/// The first diagnostic of `check`, if that fails. It reports none.
std::optional<Finding> errorOf(MLIRContext *context,
                               function_ref<LogicalResult()> check);

} // namespace nform

#endif // NFORM_SUPPORT_VALIDITY_H
