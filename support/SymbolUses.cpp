#include "support/SymbolUses.h"

#include "llvm/Support/ThreadPool.h"

namespace nform {

bool isInParallelPass(MLIRContext *context) {
  if (!context->isMultithreadingEnabled())
    return false;
  auto *pool = dynamic_cast<llvm::StdThreadPool *>(&context->getThreadPool());
  return !pool || pool->isWorkerThread();
}

FunctionCopy::FunctionCopy(Operation *original, const SymbolTable *home)
    : module(ModuleOp::create(original->getLoc())),
      function(original->clone(copies)) {
  Operation *table = home ? home->getOp() : original->getParentOp();
  if (table)
    table = SymbolTable::getNearestSymbolTable(table);
  module->push_back(function);
  if (!table)
    return;
  // Among them is the data layout.
  if (auto around =
          isa<ModuleOp>(table) ? table : table->getParentOfType<ModuleOp>())
    module.get()->setAttrs(around->getAttrDictionary());
  // A body that another thread may be editing is left out.
  bool isShared = !home && isInParallelPass(table->getContext());
  DenseSet<StringAttr> named{original->getAttrOfType<StringAttr>("sym_name")};
  std::vector<Operation *> copied{function};
  auto add = [&](SymbolRefAttr use) {
    StringAttr name = use.getRootReference();
    if (!named.insert(name).second)
      return;
    Operation *symbol =
        home ? home->lookup(name) : SymbolTable::lookupSymbolIn(table, name);
    if (!symbol)
      return;
    bool declares = isShared && isa<FunctionOpInterface>(symbol);
    module->push_back(copied.emplace_back(
        declares ? symbol->cloneWithoutRegions() : symbol->clone()));
    if (declares)
      SymbolTable::setSymbolVisibility(copied.back(),
                                       SymbolTable::Visibility::Private);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the walk adds to it.
  for (size_t next = 0; next < copied.size(); ++next)
    copied[next]->walk(
        [&](Operation *op) { op->getAttrDictionary().walk(add); });
}

static thread_local const ReferencedSymbols *frozen = nullptr;

FrozenReferences::FrozenReferences(const ReferencedSymbols &known) {
  frozen = &known;
}

FrozenReferences::~FrozenReferences() { frozen = nullptr; }

bool FrozenReferences::areInForce() { return frozen; }

bool ReferencedSymbols::mayInclude(Operation *symbol) {
  Operation *module = symbol->getParentOp();
  if (!module)
    return false;
  if (frozen) {
    auto known = frozen->names.find(module);
    return known == frozen->names.end() ||
           known->second.contains(SymbolTable::getSymbolName(symbol));
  }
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
