#ifndef NFORM_VERIFY_FOREIGN_TRANSLATION_H
#define NFORM_VERIFY_FOREIGN_TRANSLATION_H

#include "verify/Verify.h"
#include "verify/driver/Pairing.h"
#include "verify/foreign/Caveats.h"

#include "mlir/IR/OwningOpRef.h"

namespace nform::foreign {

/// Copies of two modules, in which another compiler's functions, containers and
/// declared ops are put in terms that have semantics.
class Translation {
public:
  /// Whether the copies may differ from the modules.
  static bool isNeeded(ModulePair pair, const Declarations *declarations);
  Translation(ModulePair pair, const Declarations *declarations);

  ModulePair modules() const { return {*before, *after}; }
  /// Whether two functions of the copies were the same before the translation.
  bool isUnchanged(FunctionPair pair) const {
    return unchanged.contains(pair.before);
  }
  /// Those of two functions of the copies, and of all that they call.
  Caveats caveatsOf(FunctionPair pair) const;

private:
  void translate(FunctionPair pair, const Declarations &declarations);

  OwningOpRef<ModuleOp> before, after;
  CaveatTable caveats;
  DenseSet<Operation *> unchanged;
};

/// The names of the ops of `pair` that a declaration could give a meaning.
std::vector<std::string> undeclaredOps(FunctionPair pair);

} // namespace nform::foreign

#endif // NFORM_VERIFY_FOREIGN_TRANSLATION_H
