#ifndef NFORM_NORMALFORMS_FOLD_OUTLINED_H
#define NFORM_NORMALFORMS_FOLD_OUTLINED_H

#include "nform/Budget.h"
#include "nform/LLVM.h"

#include "mlir/IR/IRMapping.h"

namespace nform {

/// A copy of a few ops, as a function of the values that they use, on which to
/// try upstream's rewrites. It returns the results of the last op.
class Outlined {
public:
  /// Each op must come after those that feed it, and use nothing else but
  /// `inputs`.
  Outlined(ArrayRef<Operation *> ops, ValueRange inputs);

  Block &body();
  /// The last op before the return.
  Operation *last() { return body().getTerminator()->getPrevNode(); }
  /// Whether the copy, as edited since, is proved to compute what the ops do,
  /// also where its buffers overlap. It takes none of the user's float modes.
  bool isProvedSameAsOriginal(const Budget &budget);

  /// From the original values to the copy's.
  IRMapping copies;

private:
  OwningOpRef<ModuleOp> original, edited;
};

} // namespace nform

#endif // NFORM_NORMALFORMS_FOLD_OUTLINED_H
