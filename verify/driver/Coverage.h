#ifndef NFORM_VERIFY_DRIVER_COVERAGE_H
#define NFORM_VERIFY_DRIVER_COVERAGE_H

#include "nform/LLVM.h"

#include "mlir/IR/SymbolTable.h"

namespace nform {

/// Visits each reference to a symbol in `root`, with the op that holds it.
void forEachSymbolUse(Operation *root,
                      function_ref<void(Operation *, SymbolRefAttr)> use);

/// Which symbols of a module are checked through the functions that use them.
class Coverage {
public:
  /// `members` are the ops in the module's symbol tables. None is checked yet.
  explicit Coverage(ArrayRef<Operation *> members);

  /// Records that `function` is checked, and with it all that it uses.
  void add(Operation *function);
  /// Whether a checked function uses `symbol`, and each use of it is in sight.
  bool covers(Operation *symbol) const {
    return reached.contains(symbol) && !escaped.contains(symbol);
  }
  /// Whether its address is taken, or it is named outside functions.
  bool escapes(Operation *symbol) const { return escaped.contains(symbol); }
  /// Whether other functions call `function`, and nothing else can. A pass may
  /// then have fitted it to those calls.
  bool hasOnlyKnownCallers(Operation *function) const {
    return used.contains(function) && !escaped.contains(function);
  }

private:
  DenseMap<Operation *, SmallVector<Operation *>> uses;
  DenseSet<Operation *> used, reached, escaped;
};

} // namespace nform

#endif // NFORM_VERIFY_DRIVER_COVERAGE_H
