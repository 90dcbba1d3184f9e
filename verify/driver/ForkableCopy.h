#ifndef NFORM_VERIFY_DRIVER_FORKABLECOPY_H
#define NFORM_VERIFY_DRIVER_FORKABLECOPY_H

#include "nform/LLVM.h"

#include "mlir/IR/OwningOpRef.h"

namespace nform {

/// Copies of IR in a context with no threads. A child process can work on them
/// safely, where another thread may hold a lock of the original's context.
class ForkableCopy {
public:
  /// The context gets the dialects that are registered with `original`.
  explicit ForkableCopy(MLIRContext &original);

  /// The twin of `op`, in a copy of all the IR around it. With `expands`, ops
  /// with a SemanticsInterface are expanded in it first. Null if that IR is not
  /// a module, or cannot be read in the new context.
  Operation *of(Operation *op, bool expands);

private:
  MLIRContext context;
  std::vector<OwningOpRef<ModuleOp>> modules;
  DenseSet<Operation *> tried;
  DenseMap<Operation *, Operation *> twins;
};

} // namespace nform

#endif // NFORM_VERIFY_DRIVER_FORKABLECOPY_H
