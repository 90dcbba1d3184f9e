#include "lowering/steps/Building.h"

#include "lowering/Lower.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace nform::steps {

Value BuilderAt::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value BuilderAt::integer(Type type, int64_t value) {
  TypedAttr constant = getIntegerAttr(getElementTypeOrSelf(type), value);
  if (auto vector = dyn_cast<VectorType>(type))
    constant = DenseElementsAttr::get(vector, constant);
  return arith::ConstantOp::create(*this, constant);
}

Value BuilderAt::real(Type type, double value) {
  TypedAttr constant = getFloatAttr(getElementTypeOrSelf(type), value);
  if (auto vector = dyn_cast<VectorType>(type))
    constant = DenseElementsAttr::get(vector, constant);
  return arith::ConstantOp::create(*this, constant);
}

Value BuilderAt::compare(arith::CmpIPredicate predicate, Value a, Value b) {
  return arith::CmpIOp::create(*this, predicate, a, b);
}

Value BuilderAt::sizeOf(Value shaped, int64_t dimension) {
  auto type = cast<ShapedType>(shaped.getType());
  if (!type.isDynamicDim(dimension))
    return index(type.getDimSize(dimension));
  if (isa<TensorType>(type))
    return tensor::DimOp::create(*this, shaped, dimension);
  return memref::DimOp::create(*this, shaped, dimension);
}

SmallVector<Value> BuilderAt::sizesOf(Value shaped) {
  SmallVector<Value> sizes;
  for (int64_t i : llvm::seq(cast<ShapedType>(shaped.getType()).getRank()))
    sizes.push_back(sizeOf(shaped, i));
  return sizes;
}

Value BuilderAt::both(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return arith::AndIOp::create(*this, a, b);
}

void BuilderAt::forEach(ValueRange sizes, function_ref<void(ValueRange)> body) {
  InsertionGuard guard(*this);
  Value zero = index(0), one = index(1);
  SmallVector<Value> counters;
  for (Value size : sizes) {
    auto loop = scf::ForOp::create(*this, zero, size, one);
    counters.push_back(loop.getInductionVar());
    setInsertionPointToStart(loop.getBody());
  }
  body(counters);
}

Value BuilderAt::when(Value condition, Value otherwise,
                      function_ref<Value()> then) {
  if (!condition)
    return then();
  InsertionGuard guard(*this);
  if (!otherwise) {
    auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
    setInsertionPointToStart(branch.thenBlock());
    return then();
  }
  auto branch = scf::IfOp::create(*this, otherwise.getType(), condition,
                                  /*withElseRegion=*/true);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, then());
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise);
  return branch.getResult(0);
}

func::CallOp BuilderAt::callExternal(StringRef name, TypeRange results,
                                     ValueRange operands) {
  auto module = getBlock()->getParent()->getParentOfType<ModuleOp>();
  FunctionType type = getFunctionType(operands.getTypes(), results);
  Operation *existing = module.lookupSymbol(name);
  if (auto function = dyn_cast_or_null<func::FuncOp>(existing);
      existing && !(function && function.isExternal() &&
                    function.getFunctionType() == type))
    return callExternal((libraryPrefix + name).str(), results, operands);
  if (!existing) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(module.getBody());
    func::FuncOp::create(*this, name, type).setPrivate();
  }
  return func::CallOp::create(*this, name, results, operands);
}

bool isWholeBytes(Type element) {
  if (!element.isIntOrFloat())
    return element.isIndex();
  unsigned width = element.getIntOrFloatBitWidth();
  return width >= 8 && llvm::isPowerOf2_32(width);
}

void replaceOp(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

void forEachPosition(ArrayRef<int64_t> shape,
                     function_ref<void(ArrayRef<int64_t>)> visit) {
  SmallVector<int64_t> position(shape.size());
  for (int64_t left = ShapedType::getNumElements(shape); left > 0; --left) {
    visit(position);
    for (auto [index, size] : llvm::reverse(llvm::zip(position, shape))) {
      index = (index + 1) % size;
      if (index != 0)
        break;
    }
  }
}

void markArguments(FunctionOpInterface function,
                   function_ref<bool(Type)> isMarked, NamedAttribute mark) {
  // All at once: each change makes a new list for all arguments.
  SmallVector<DictionaryAttr> all;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    NamedAttrList own(function.getArgAttrDict(i));
    if (isMarked(type) && !own.get(mark.getName()))
      own.push_back(mark);
    all.push_back(own.getDictionary(function.getContext()));
  }
  function.setAllArgAttrs(all);
}

} // namespace nform::steps
