#include "support/SymbolUses.h"

#include "llvm/Support/ThreadPool.h"

namespace nform {

bool isInParallelPass(MLIRContext *context) {
  if (!context->isMultithreadingEnabled())
    return false;
  auto *pool = dynamic_cast<llvm::StdThreadPool *>(&context->getThreadPool());
  return !pool || pool->isWorkerThread();
}

bool ReferencedSymbols::mayInclude(Operation *symbol) {
  Operation *module = symbol->getParentOp();
  if (!module)
    return false;
  if (isInParallelPass(symbol->getContext()))
    return true;
  auto [entry, isNew] = names.try_emplace(module);
  if (isNew)
    module->walk([&, &found = entry->second](SymbolUserOpInterface user) {
      user->getAttrDictionary().walk(
          [&](SymbolRefAttr name) { found.insert(name.getLeafReference()); });
    });
  return entry->second.contains(SymbolTable::getSymbolName(symbol));
}

} // namespace nform
