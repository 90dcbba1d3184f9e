#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nform::model {

static const SemanticsTable &semanticsTable() {
  static const SemanticsTable table = [] {
    SemanticsTable all;
    for (auto add :
         {addArithSemantics, addAffineSemantics, addBufferizationSemantics,
          addFuncSemantics, addGpuSemantics, addLinalgSemantics,
          addMemRefSemantics, addMemRefViewSemantics, addScfSemantics,
          addScfWhileSemantics, addTensorSemantics, addVectorMemorySemantics,
          addVectorReductionSemantics, addVectorShapeSemantics})
      add(all);
    return all;
  }();
  return table;
}

/// The model has no addresses, so it cannot check what an op promises of one.
static void noteAlignment(Builder &builder, Operation *op) {
  if (!builder.model.isOriginal() && op->getPropertiesStorage() &&
      op->getInherentAttr("alignment").value_or(nullptr) &&
      !hasEffect<MemoryEffects::Allocate>(op))
    builder.model.parameters.noteAssumption(
        formatv("the alignment that '{0}' states is right", op->getName()));
}

bool translateOp(Builder &builder, Operation *op) {
  noteAlignment(builder, op);
  const auto &handlers = semanticsTable().handlers;
  auto found = handlers.find(op->getName().getStringRef());
  if (found != handlers.end() && op->isRegistered())
    found->second(builder, op);
  else if (isa<linalg::LinalgOp>(op))
    translateStructured(builder, op);
  else
    return false;
  return true;
}

std::vector<std::string> modelledOps(MLIRContext &context) {
  std::vector<std::string> names;
  for (StringRef name : semanticsTable().handlers.keys())
    names.push_back(name.str());
  for (RegisteredOperationName name : context.getRegisteredOperations())
    if (name.hasInterface<linalg::LinalgOp>())
      names.push_back(name.getStringRef().str());
  llvm::sort(names);
  return names;
}

Bindings bindArguments(Builder &builder, FunctionOpInterface function,
                       FunctionOpInterface promises, bool mayAlias) {
  Bindings arguments;
  for (BlockArgument argument : function.getArguments()) {
    unsigned position = argument.getArgNumber();
    bool aliases = mayAlias && !promises.getArgAttr(position, "llvm.noalias");
    arguments.push_back(
        builder.argument(position, argument.getType(), aliases));
    builder.bind(argument, arguments.back());
  }
  return arguments;
}

} // namespace nform::model
