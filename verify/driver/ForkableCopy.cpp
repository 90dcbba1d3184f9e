#include "verify/driver/ForkableCopy.h"

#include "rewrite/Scope.h"
#include "support/Dialects.h"
#include "support/InputError.h"
#include "verify/Semantics.h"
#include "verify/driver/Wire.h"

namespace nform {

ForkableCopy::ForkableCopy(MLIRContext &original)
    : context(original.getDialectRegistry(), MLIRContext::Threading::DISABLED) {
  DialectRegistry upstream;
  registerUpstream(upstream);
  context.appendDialectRegistry(upstream);
  context.allowUnregisteredDialects();
  context.getDiagEngine().registerHandler([](Diagnostic &) {});
}

Operation *ForkableCopy::of(Operation *op, bool expands) {
  Operation *top = topLevelOp(op);
  if (!isa<ModuleOp>(top) || !tried.insert(top).second)
    return twins.lookup(op);
  IRMapping clones;
  OwningOpRef<ModuleOp> clone = cast<ModuleOp>(top->clone(clones));
  try {
    if (expands && needsExpansion(*clone))
      expandSemantics(*clone);
    modules.push_back(decodeModule(encodeModule(*clone), context));
  } catch (const InputError &) {
    return nullptr;
  }
  std::vector<Operation *> written = opsIn(*clone),
                           read = opsIn(*modules.back());
  if (written.size() != read.size())
    return nullptr;
  DenseMap<Operation *, Operation *> decoded;
  for (auto [from, to] : llvm::zip(written, read))
    decoded[from] = to;
  // An expansion may have erased an op, but no function.
  for (auto [original, cloned] : clones.getOperationMap())
    if (!expands || isa<FunctionOpInterface>(original))
      twins[original] = decoded.lookup(cloned);
  return twins.lookup(op);
}

} // namespace nform
