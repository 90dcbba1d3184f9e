#ifndef NFORM_SUPPORT_DIALECTS_H
#define NFORM_SUPPORT_DIALECTS_H

#include "nform/LLVM.h"

namespace nform {

/// Registers MLIR's own dialects, extensions and passes.
void registerUpstream(DialectRegistry &registry);

} // namespace nform

#endif // NFORM_SUPPORT_DIALECTS_H
