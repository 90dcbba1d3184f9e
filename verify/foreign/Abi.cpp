#include "verify/foreign/Sources.h"
#include "verify/foreign/Uniform.h"

#include "verify/driver/Convention.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::foreign {

/// The memref whose buffer begins at `base`, in row-major order.
static Value describeBuffer(const Instance &source, Value base,
                            OpBuilder &builder) {
  auto type = cast<MemRefType>(source.op->getResult(0).getType());
  Location loc = source.op->getLoc();
  SmallVector<Value> sizes = source.operands(source.declaration.sizes);
  if (!type.isStrided() || !loweredType(type) ||
      !type.getElementType().isIntOrFloat() ||
      sizes.size() != type.getNumDynamicDims())
    source.refuse("it gives no strided buffer of numbers");
  auto [strides, start] = type.getStridesAndOffset();

  Type word = builder.getI64Type();
  auto number = [&](int64_t value) -> Value {
    return LLVM::ConstantOp::create(builder, loc, word, value);
  };
  auto asWord = [&](Value index) {
    return UnrealizedConversionCastOp::create(builder, loc, word, index)
        .getResult(0);
  };
  Value descriptor = LLVM::PoisonOp::create(builder, loc, loweredType(type));
  auto set = [&](ArrayRef<int64_t> field, Value value) {
    descriptor =
        LLVM::InsertValueOp::create(builder, loc, descriptor, value, field);
  };
  set(0, base);
  set(1, base);
  set(2, number(ShapedType::isStatic(start) ? start : 0));
  Value stride = number(1);
  for (int64_t d = type.getRank() - 1; d >= 0; --d) {
    Value size = type.isDynamicDim(d) ? asWord(sizes.pop_back_val())
                                      : number(type.getDimSize(d));
    if (ShapedType::isStatic(strides[d]))
      stride = number(strides[d]);
    set({3, d}, size);
    set({4, d}, stride);
    stride = LLVM::MulOp::create(builder, loc, stride, size);
  }
  return UnrealizedConversionCastOp::create(builder, loc, type, descriptor)
      .getResult(0);
}

FunctionOpInterface lowerSources(FunctionPair pair,
                                 const Declarations &declarations,
                                 Caveats &caveats) {
  auto after = dyn_cast<LLVM::LLVMFuncOp>(pair.after.getOperation());
  const std::optional<AbiDeclaration> &abi = declarations.abi;
  if (!abi || !after || !isa<func::FuncOp>(pair.before) ||
      pair.before.getNumArguments() || pair.before.getNumResults() ||
      after.getNumArguments() != abi->arguments.size() ||
      (after.getNumResults() != 0) != abi->status.has_value() ||
      (abi->status && !after.getResultTypes()[0].isSignlessInteger()))
    return nullptr;
  UniformValues uniform(declarations);
  SmallVector<Operation *> sources, returns;
  pair.before->walk([&](Operation *op) {
    if (uniform.asSource(op))
      sources.push_back(op);
    else if (isa<func::ReturnOp>(op))
      returns.push_back(op);
  });

  Block &entry = pair.before.front();
  for (Type type : after.getArgumentTypes())
    entry.addArgument(type, after.getLoc());
  OpBuilder builder(pair.before);
  for (Operation *op : sources) {
    Instance source(op, *uniform.asSource(op));
    if (!source.declaration.lowered)
      source.refuse("it has no clause 'lowered'");
    for (auto [group, argument] :
         llvm::zip(abi->arguments, entry.getArguments()))
      source.values[group.name] = {argument};
    builder.setInsertionPoint(op);
    bool isBuffer = isa<MemRefType>(op->getResult(0).getType());
    Value value = source.build(
        builder, *source.declaration.lowered,
        isBuffer ? LLVM::LLVMPointerType::get(op->getContext()) : Type())[0];
    op->getResult(0).replaceAllUsesWith(
        isBuffer ? describeBuffer(source, value, builder) : value);
    caveats.assume(source.declaration.assumption());
    op->erase();
  }
  for (Operation *op : returns) {
    builder.setInsertionPoint(op);
    SmallVector<Value> status;
    if (abi->status)
      status.push_back(LLVM::ConstantOp::create(
          builder, op->getLoc(), after.getResultTypes()[0], *abi->status));
    LLVM::ReturnOp::create(builder, op->getLoc(), status);
    op->erase();
  }
  builder.setInsertionPoint(pair.before);
  auto lowered = builder.cloneWithoutRegions(after);
  lowered->setLoc(pair.before.getLoc());
  lowered.getBody().takeBody(pair.before.getFunctionBody());
  pair.before.erase();
  caveats.assume(declaredAt("the function is called by the ABI '" + abi->name +
                                "', as its attributes in AFTER promise",
                            abi->position));
  return lowered;
}

} // namespace nform::foreign
