#include "verify/semantics/Semantics.h"

#include "support/IndexWidth.h"
#include "verify/semantics/Memory.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace nform::model {

static const SemanticsTable &semanticsTable() {
  static const SemanticsTable table = [] {
    SemanticsTable all;
    for (auto add :
         {addAddressSemantics, addArithSemantics, addAffineSemantics,
          addBufferizationSemantics, addComplexSemantics, addFuncSemantics,
          addPrintSemantics, addGpuSemantics, addLinalgSemantics,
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

static StringAttr unreadAttribute(Operation *op) {
  ArrayRef<StringAttr> names = op->getName().getAttributeNames();
  ArrayRef<StringRef> read =
      names.empty() ? ArrayRef<StringRef>() : attributesRead(op->getName());
  for (StringAttr name : names)
    if (name != "operandSegmentSizes" &&
        !llvm::is_contained(read, name.getValue()) && op->getAttr(name))
      return name;
  return nullptr;
}

static bool hasEncoding(Operation *op) {
  auto isEncoded = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getEncoding();
  };
  return llvm::any_of(op->getOperandTypes(), isEncoded) ||
         llvm::any_of(op->getResultTypes(), isEncoded);
}

static bool isKnownOp(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!op->isRegistered() || !semanticsTable().handlers.contains(name))
    return isa<linalg::LinalgOp>(op);
  auto holds = semanticsTable().conditions.lookup(name);
  return !holds || holds(op);
}

void requireUnderstood(Builder &builder, Operation *op) {
  if (StringAttr name = unreadAttribute(op))
    builder.unsupported(formatv("the attribute {0} of '{1}' has no semantics",
                                name, op->getName()));
  // Facts are about memory, and tensors have none.
  if (!builder.model.isForFacts() && hasEncoding(op))
    builder.unsupported("the encoding of a tensor has no semantics");
}

bool hasSemantics(Operation *op) {
  if (isKnownOp(op))
    return !unreadAttribute(op) && !hasEncoding(op);
  Operation *parent = op->getParentOp();
  return isa<func::ReturnOp, gpu::ReturnOp, cf::BranchOp, cf::CondBranchOp,
             cf::SwitchOp>(op) ||
         ((op->hasTrait<OpTrait::IsTerminator>() ||
           isa<tensor::ParallelInsertSliceOp>(op)) &&
          parent && !isa<FunctionOpInterface>(parent) && hasSemantics(parent));
}

std::string changedWithoutSemantics(Operation *op) {
  if (!isKnownOp(op))
    return formatv("'{0}' has no semantics, and is not the same on both sides",
                   op->getName());
  if (StringAttr name = unreadAttribute(op))
    return formatv("the attribute {0} of '{1}' has no semantics", name,
                   op->getName());
  return "the encoding of a tensor has no semantics";
}

bool translateOp(Builder &builder, Operation *op) {
  if (!builder.model.isForFacts()) {
    if (!hasSemantics(op)) {
      translateEvent(builder, op);
      return true;
    }
    // In a loop, what comes before an event in the text may come after it.
    if (op->getNumRegions() && !builder.scope->depth() &&
        !builder.model.mayHaveEnded)
      op->walk([&](Operation *inner) {
        builder.model.mayHaveEnded |= isEffectfulEvent(inner);
      });
  }
  if (!isKnownOp(op))
    return false;
  requireUnderstood(builder, op);
  const auto &handlers = semanticsTable().handlers;
  if (auto found = handlers.find(op->getName().getStringRef());
      found != handlers.end())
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

/// An unranked argument that BEFORE is sure to cast has the shape of that cast.
static Type rankedTypeOf(BlockArgument argument, FunctionOpInterface before) {
  auto type = dyn_cast<ShapedType>(argument.getType());
  if (!type || type.hasRank() || before.isExternal())
    return argument.getType();
  Value original = before.getArgument(argument.getArgNumber());
  for (Operation &op : before.front()) {
    if (op.getNumRegions() || isa<CallOpInterface>(op) || isEffectfulEvent(&op))
      break;
    if (!isa<memref::CastOp, tensor::CastOp>(op) ||
        op.getOperand(0) != original)
      continue;
    auto cast = llvm::cast<ShapedType>(op.getResult(0).getType());
    if (!cast.hasRank() || isa<TensorType>(type) == isa<TensorType>(cast))
      return cast;
    // A tensor that has become a buffer may have any strides.
    return MemRefType::get(
        cast.getShape(), cast.getElementType(),
        StridedLayoutAttr::get(
            type.getContext(), ShapedType::kDynamic,
            SmallVector<int64_t>(cast.getRank(), ShapedType::kDynamic)),
        llvm::cast<BaseMemRefType>(type).getMemorySpace());
  }
  return type;
}

Bindings bindArguments(Builder &builder, ArrayRef<BlockArgument> values,
                       FunctionOpInterface promises, bool mayAlias) {
  if (uint64_t width = indexWidthAt(builder.callStack.front());
      width != 64 && !builder.model.isForFacts())
    builder.unsupported("the data layout gives 'index' " + Twine(width) +
                        " bits, and only 64 have semantics");
  Bindings arguments;
  for (BlockArgument argument : values) {
    unsigned position = argument.getArgNumber();
    bool aliases = mayAlias && !promises.getArgAttr(position, "llvm.noalias");
    arguments.push_back(builder.argument(position,
                                         builder.model.isForFacts() ||
                                                 builder.model.parameters.cut
                                             ? argument.getType()
                                             : rankedTypeOf(argument, promises),
                                         aliases));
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
