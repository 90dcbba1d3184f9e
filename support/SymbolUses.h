#ifndef NFORM_SUPPORT_SYMBOLUSES_H
#define NFORM_SUPPORT_SYMBOLUSES_H

#include "nform/LLVM.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/OwningOpRef.h"

namespace nform {

/// Whether this thread is one of those on which MLIR runs nested passes. Others
/// may then be editing the functions beside its own, so it must not read them.
bool isInParallelPass(MLIRContext *context);

/// A copy of a function, in a module with copies of the symbols that it uses.
/// Those come from `home`, by default the table around it.
struct FunctionCopy {
  explicit FunctionCopy(Operation *original, const SymbolTable *home = nullptr);

  IRMapping copies;
  OwningOpRef<ModuleOp> module;
  Operation *function;
};

/// Tells which symbols the ops of their module refer to. It walks each module
/// once.
class ReferencedSymbols {
public:
  /// True also if that cannot be told, as in a parallel pass.
  bool mayInclude(Operation *symbol);
  void forget(Operation *module) { names.erase(module); }

private:
  DenseMap<Operation *, DenseSet<StringAttr>> names;
};

/// While it lives, this thread takes all references to be `known`, and does not
/// look for them again: other threads may be editing the functions.
class FrozenReferences {
public:
  explicit FrozenReferences(const ReferencedSymbols &known);
  ~FrozenReferences();
  FrozenReferences(const FrozenReferences &) = delete;
  static bool areInForce();
};

} // namespace nform

#endif // NFORM_SUPPORT_SYMBOLUSES_H
