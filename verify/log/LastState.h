#ifndef NFORM_VERIFY_LOG_LASTSTATE_H
#define NFORM_VERIFY_LOG_LASTSTATE_H

#include "nform/Finding.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace nform {

/// All that the dumps of a log have shown so far, each op as it was last seen.
/// A dump of a function or of a nested module does not say where that stands,
/// so it is told by its name and by the names in it.
class LastState {
public:
  struct Change {
    /// Modules that hold the old and the new op, with what those name. Null if
    /// nothing has changed, or if the old op is not known.
    OwningOpRef<ModuleOp> before, after;
    /// What the new op holds, and no earlier dump has shown: names with `@`.
    std::vector<std::string> unseen;
    /// Whether several ops could be the old one.
    bool isAmbiguous = false;
    /// Why a difference need not be a fault of this pass.
    std::optional<std::string> doubt;
  };

  /// Takes `op` out of its block, and puts it in the place of its last state.
  /// `isShownLater` tells whether a later dump has a name.
  Change update(Operation *op, function_ref<bool(StringRef)> isShownLater);
  /// Something has changed, and it is not known how.
  void loseTrack();

private:
  SmallVector<Operation *> candidatesFor(Operation *op) const;
  OwningOpRef<ModuleOp> gather(Operation *container, Change &change,
                               function_ref<bool(StringRef)> isShownLater);
  void replace(Operation *old, Operation *op);
  void index(Operation *root, bool adds);

  Block roots;
  /// Functions and containers, by name. The empty one has the others.
  llvm::StringMap<llvm::SmallSetVector<Operation *, 1>> named;
  /// The names of those that may have changed out of sight.
  llvm::StringSet<> stale;
};

} // namespace nform

#endif // NFORM_VERIFY_LOG_LASTSTATE_H
