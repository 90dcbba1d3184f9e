#include "support/Alias.h"

#include "support/SymbolUses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {

Value baseOfViews(Value value) {
  while (auto view = value.getDefiningOp<ViewLikeOpInterface>())
    value = view.getViewSource();
  return value;
}

/// The function of which `buffer` is an argument, or null.
static FunctionOpInterface receiverOf(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return nullptr;
  return dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
}

bool mayShareMemory(Value a, Value b, const Options &options,
                    function_ref<bool(FunctionOpInterface)> isReferenced) {
  a = baseOfViews(a);
  b = baseOfViews(b);
  auto isNew = [](Value buffer) {
    return isa_and_present<memref::AllocOp, memref::AllocaOp>(
        buffer.getDefiningOp());
  };
  auto globalOf = [](Value buffer) {
    return buffer.getDefiningOp<memref::GetGlobalOp>();
  };
  auto isNamed = [&](Value buffer) {
    return isNew(buffer) || globalOf(buffer) || receiverOf(buffer);
  };
  if (a == b || !isNamed(a) || !isNamed(b))
    return true;
  if (isNew(a) || isNew(b))
    return false;
  if (globalOf(a) && globalOf(b))
    return globalOf(a).getName() == globalOf(b).getName();
  // Nothing is assumed about the arguments of a call within the module.
  FunctionOpInterface function = receiverOf(a) ? receiverOf(a) : receiverOf(b);
  return options.mayAlias || !function.isPublic() || isReferenced(function);
}

bool mayShareMemory(Value a, Value b, const Options &options) {
  return mayShareMemory(a, b, options, [](FunctionOpInterface function) {
    Operation *module = function->getParentOp();
    if (module && FrozenReferences::areInForce())
      return ReferencedSymbols().mayInclude(function);
    return !module || isInParallelPass(module->getContext()) ||
           !SymbolTable::symbolKnownUseEmpty(function, module);
  });
}

} // namespace nform
