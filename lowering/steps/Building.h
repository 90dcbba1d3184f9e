#ifndef NFORM_LOWERING_STEPS_BUILDING_H
#define NFORM_LOWERING_STEPS_BUILDING_H

#include "nform/LLVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform::steps {

/// A builder that puts ops before `op`, and gives them its location.
class BuilderAt : public ImplicitLocOpBuilder {
public:
  explicit BuilderAt(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value index(int64_t value);
  /// An integer constant of a scalar or vector type.
  Value integer(Type type, int64_t value);
  /// The same for a float.
  Value real(Type type, double value);
  Value compare(arith::CmpIPredicate predicate, Value a, Value b);
  /// The size of a dimension of a memref or tensor.
  Value sizeOf(Value shaped, int64_t dimension);
  SmallVector<Value> sizesOf(Value shaped);
  /// `a and b`, where null stands for true.
  Value both(Value a, Value b);

  /// Builds loops from 0 to each of `sizes`, with `body` inside.
  void forEach(ValueRange sizes, function_ref<void(ValueRange)> body);
  /// Runs `then` if `condition` holds or is null. The result is that of `then`,
  /// or else `otherwise`; both are null if there is none.
  Value when(Value condition, Value otherwise, function_ref<Value()> then);
  /// Calls an external function, which is declared if need be.
  func::CallOp callExternal(StringRef name, TypeRange results,
                            ValueRange operands);
};

/// The ops of these types in `root`, inner ones first.
template <typename First, typename... Rest>
auto collect(Operation *root) {
  SmallVector<std::conditional_t<sizeof...(Rest) == 0, First, Operation *>> ops;
  root->walk([&](Operation *op) {
    if constexpr (sizeof...(Rest) == 0) {
      if (auto found = dyn_cast<First>(op))
        ops.push_back(found);
    } else if (isa<First, Rest...>(op)) {
      ops.push_back(op);
    }
  });
  return ops;
}

/// Whether LLVM lays out a vector of these as it does an array. It packs i1.
bool isWholeBytes(Type element);

void replaceOp(Operation *op, ValueRange values);

/// Visits each index of a static shape, in row-major order.
void forEachPosition(ArrayRef<int64_t> shape,
                     function_ref<void(ArrayRef<int64_t>)> visit);

/// Gives each argument of such a type `mark`, unless it has one of that name.
void markArguments(FunctionOpInterface function,
                   function_ref<bool(Type)> isMarked, NamedAttribute mark);

} // namespace nform::steps

#endif // NFORM_LOWERING_STEPS_BUILDING_H
