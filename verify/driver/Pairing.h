#ifndef NFORM_VERIFY_DRIVER_PAIRING_H
#define NFORM_VERIFY_DRIVER_PAIRING_H

#include "nform/Finding.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

/// The functions that can be called from outside `module`, in source order,
/// each under a name such as `@inner::@f`. Transform scripts are not among
/// them, nor are kernels that the module launches itself.
std::vector<std::pair<std::string, FunctionOpInterface>>
entryPoints(ModuleOp module);

struct FunctionPair {
  FunctionOpInterface before, after;
};

/// What there is to compare in two modules.
struct Pairing {
  Pairing(ModuleOp before, ModuleOp after);

  /// The entry points, and the other functions of both sides that are not
  /// checked through their callers: they have none, or their address is taken.
  std::vector<FunctionPair> pairs;
  /// Functions that have callers in BEFORE, of which none is checked on both
  /// sides. They need a proof, but a witness is no fault: it may be an input
  /// that no caller gave.
  std::vector<FunctionPair> orphans;
  /// Differences that comparing the pairs would not see. Each rules out a
  /// proof.
  std::vector<Finding> gaps;
  /// What it takes for the other differences not to matter.
  std::vector<std::string> assumptions;
};

/// Why no call can be made of both functions, if that is plain from the types.
std::optional<std::string> signatureMismatch(FunctionPair pair);

/// Whether two ops are the same but for their locations.
bool isSameOp(Operation *a, Operation *b);

/// The attributes around `op` that can change what it means: data layouts.
SmallVector<NamedAttribute> layoutAround(Operation *op);

/// Finds symbols that are unchanged, with all that they name. The IR must not
/// change while it lives.
class ChangeDetector {
public:
  bool isUnchanged(FunctionPair pair) {
    return isUnchanged(pair.before, pair.after);
  }
  bool isUnchanged(Operation *before, Operation *after);

private:
  using OpPair = std::pair<Operation *, Operation *>;
  /// The pairs of symbols that two equal ops name, or nothing if they differ.
  std::optional<SmallVector<OpPair>> compare(OpPair ops);

  SymbolTableCollection symbols;
  DenseMap<OpPair, std::optional<SmallVector<OpPair>>> compared;
  DenseSet<OpPair> unchanged;
};

} // namespace nform

#endif // NFORM_VERIFY_DRIVER_PAIRING_H
