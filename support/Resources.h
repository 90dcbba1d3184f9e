#ifndef NFORM_SUPPORT_RESOURCES_H
#define NFORM_SUPPORT_RESOURCES_H

#include "nform/LLVM.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace nform {

/// Parses a module. MLIR gives a `dense_resource` a new name if the context has
/// one of that name, and so two readings of one file would differ. Here the two
/// are one attribute if they have the same data, or both have none.
OwningOpRef<ModuleOp> parseSharingResources(const llvm::SourceMgr &sources,
                                            MLIRContext &context,
                                            bool verifies);

} // namespace nform

#endif // NFORM_SUPPORT_RESOURCES_H
