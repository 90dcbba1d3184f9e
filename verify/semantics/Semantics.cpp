#include "verify/semantics/Semantics.h"

#include "support/IndexWidth.h"
#include "verify/semantics/Memory.h"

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

ArrayRef<StringRef> attributesRead(OperationName name) {
  const auto &declared = semanticsTable().attributes;
  if (auto found = declared.find(name.getStringRef()); found != declared.end())
    return found->second;
  return name.hasInterface<linalg::LinalgOp>() ? attributesOfStructured()
                                               : ArrayRef<StringRef>();
}

void requireUnderstood(Builder &builder, Operation *op) {
  for (StringAttr name : op->getName().getAttributeNames())
    if (name != "operandSegmentSizes" && op->getAttr(name) &&
        !llvm::is_contained(attributesRead(op->getName()), name.getValue()))
      builder.unsupported(formatv("the attribute {0} of '{1}' has no semantics",
                                  name, op->getName()));
  // Facts are about memory, and tensors have none.
  auto check = [&](Type type) {
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor && tensor.getEncoding() && !builder.model.isForFacts())
      builder.unsupported("the encoding of a tensor has no semantics");
  };
  llvm::for_each(op->getOperandTypes(), check);
  llvm::for_each(op->getResultTypes(), check);
}

bool translateOp(Builder &builder, Operation *op) {
  const auto &handlers = semanticsTable().handlers;
  auto found = handlers.find(op->getName().getStringRef());
  bool hasHandler = found != handlers.end() && op->isRegistered();
  if (!hasHandler && !isa<linalg::LinalgOp>(op))
    return false;
  requireUnderstood(builder, op);
  if (hasHandler)
    found->second(builder, op);
  else
    translateStructured(builder, op);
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
  if (uint64_t width = indexWidthAt(function);
      width != 64 && !builder.model.isForFacts())
    builder.unsupported("the data layout gives 'index' " + Twine(width) +
                        " bits, and only 64 have semantics");
  Bindings arguments;
  for (BlockArgument argument : function.getArguments()) {
    unsigned position = argument.getArgNumber();
    bool aliases = mayAlias && !promises.getArgAttr(position, "llvm.noalias");
    arguments.push_back(
        builder.argument(position, argument.getType(), aliases));
    builder.bind(argument, arguments.back());
    if (auto memref = dyn_cast<MemRefType>(argument.getType()))
      alignArray(std::get<ViewRef>(arguments.back())->array, memref, {});
    if (auto bytes =
            promises.getArgAttrOfType<IntegerAttr>(position, "llvm.align"))
      builder.model.parameters.alignments.emplace(formatv("arg{0}", position),
                                                  bytes.getInt());
  }
  return arguments;
}

} // namespace nform::model
