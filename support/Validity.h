#ifndef NFORM_SUPPORT_VALIDITY_H
#define NFORM_SUPPORT_VALIDITY_H

#include "nform/LLVM.h"

namespace nform {

/// MLIR's verifier, for IR that a pass or a transform has made. It also checks
/// the shapes of types: MLIR does that only when it parses one, or in a build
/// with assertions.
LogicalResult verifyMadeIr(Operation *root);

} // namespace nform

#endif // NFORM_SUPPORT_VALIDITY_H
