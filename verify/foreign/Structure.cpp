#include "verify/foreign/Structure.h"

#include "verify/foreign/Reader.h"

namespace nform::foreign {

static FunctionType signatureOf(Operation *op) {
  auto type = op->getAttrOfType<TypeAttr>("function_type");
  return type ? dyn_cast<FunctionType>(type.getValue()) : nullptr;
}

bool isFunctionLike(Operation *op) {
  if (op->isRegistered())
    return isa<FunctionOpInterface>(op);
  return signatureOf(op) && op->getNumRegions() == 1 && !op->getNumOperands() &&
         !op->getNumResults() &&
         (op->getRegion(0).empty() ||
          llvm::equal(op->getRegion(0).getArgumentTypes(),
                      signatureOf(op).getInputs()));
}

bool isContainer(Operation *op) {
  if (op->isRegistered())
    return op->hasTrait<OpTrait::SymbolTable>() && op->getNumRegions() == 1;
  return !isFunctionLike(op) && op->getNumRegions() == 1 &&
         !op->getNumOperands() && !op->getNumResults() &&
         op->getRegion(0).hasOneBlock() &&
         !op->getRegion(0).getNumArguments() &&
         llvm::any_of(op->getRegion(0).getOps(), [](Operation &inner) {
           return isFunctionLike(&inner) || isContainer(&inner);
         });
}

StringRef symbolNameOf(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  return name ? name.getValue() : "";
}

/// Whether `op` uses no value from around it.
static bool isIsolated(Operation *op) {
  return !op->walk([&](Operation *inner) {
              return llvm::all_of(inner->getOperands(),
                                  [&](Value value) {
                                    return op->getRegion(0).isAncestor(
                                        value.getParentRegion());
                                  })
                         ? WalkResult::advance()
                         : WalkResult::interrupt();
            }).wasInterrupted();
}

static void adoptFunction(Operation *op, CaveatTable &caveats) {
  SmallVector<Operation *> returns;
  for (Block &block : op->getRegion(0)) {
    if (block.empty())
      return;
    Operation *last = &block.back();
    if (!last->isRegistered() && ownNameOf(last).ends_with(".return") &&
        !last->getNumSuccessors() && !last->getNumResults() &&
        llvm::equal(last->getOperandTypes(), signatureOf(op).getResults()))
      returns.push_back(last);
  }
  std::string assumption = formatv("'{0}' is a function", ownNameOf(op));
  if (!returns.empty())
    assumption += formatv(", and '{0}' returns from it", ownNameOf(returns[0]));

  MLIRContext *context = op->getContext();
  OperationName name(func::FuncOp::getOperationName(), context);
  NamedAttrList known, unread;
  for (NamedAttribute attribute : propertiesOf(op))
    (llvm::is_contained(name.getAttributeNames(), attribute.getName()) ? known
                                                                       : unread)
        .push_back(attribute);
  for (Operation *last : returns)
    rename(last, OperationName(func::ReturnOp::getOperationName(), context));
  auto function = cast<func::FuncOp>(rename(op, name));
  for (NamedAttribute attribute : known)
    function->setAttr(attribute.getName(), attribute.getValue());
  if (!unread.empty())
    function->setAttr(unreadAttribute, unread.getDictionary(context));
  if (function.isExternal())
    function.setPrivate();
  caveats[function].assume(assumption);
}

/// What is left of the container stays in it, so that a change to it is seen.
static ModuleOp adoptContainer(Operation *op) {
  OpBuilder builder(op);
  auto module = ModuleOp::create(builder, op->getLoc());
  if (!symbolNameOf(op).empty())
    module.setName(symbolNameOf(op));
  module.getBodyRegion().takeBody(op->getRegion(0));
  op->removeAttr(SymbolTable::getSymbolAttrName());
  op->moveBefore(module.getBody(), module.getBody()->begin());
  return module;
}

static void adoptMembers(Operation *table, CaveatTable &caveats) {
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(table->getRegion(0).getOps())))
    if (isContainer(op) && isIsolated(op))
      adoptMembers(op->isRegistered() ? op : adoptContainer(op), caveats);
    else if (!op->isRegistered() && isFunctionLike(op) &&
             !symbolNameOf(op).empty() && isIsolated(op))
      adoptFunction(op, caveats);
}

void adoptStructure(ModuleOp module, CaveatTable &caveats) {
  module.getContext()->loadDialect<func::FuncDialect>();
  adoptMembers(module, caveats);
}

} // namespace nform::foreign
