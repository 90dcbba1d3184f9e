#include "verify/driver/Coverage.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

void forEachSymbolUse(Operation *root,
                      function_ref<void(Operation *, SymbolRefAttr)> use) {
  root->walk([&](Operation *op) {
    op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
      use(op, name);
      return WalkResult::skip();
    });
  });
}

static bool callsByName(Operation *op, SymbolRefAttr name) {
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return launch.getKernel() == name;
  auto call = dyn_cast<CallOpInterface>(op);
  return call && dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) == name;
}

Coverage::Coverage(ArrayRef<Operation *> members) {
  SymbolTableCollection symbols;
  for (Operation *member : members)
    forEachSymbolUse(member, [&](Operation *user, SymbolRefAttr name) {
      Operation *symbol = symbols.lookupNearestSymbolFrom(user, name);
      if (!symbol)
        return;
      if (!isa<FunctionOpInterface>(member) ||
          (isa<FunctionOpInterface>(symbol) && !callsByName(user, name))) {
        escaped.insert(symbol);
      } else if (symbol != member) {
        uses[member].push_back(symbol);
        used.insert(symbol);
      }
    });
}

void Coverage::add(Operation *function) {
  for (SmallVector<Operation *> pending{function}; !pending.empty();)
    if (Operation *next = pending.pop_back_val(); reached.insert(next).second)
      llvm::append_range(pending, uses.lookup(next));
}

} // namespace nform
