#include "verify/spell/Speller.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace nform::spell {
using Predicate = arith::CmpIPredicate;

Value Speller::apply(StringRef name, ValueRange operands,
                     arith::FastMathFlags flags) {
  Operation *op = OpBuilder::create(getLoc(), getStringAttr(name), operands,
                                    operands.back().getType());
  if (flags != arith::FastMathFlags::none)
    op->setAttr("fastmath", arith::FastMathFlagsAttr::get(getContext(), flags));
  return op->getResult(0);
}

Value Speller::number(Type type, int64_t value) {
  if (isa<FloatType>(type))
    return constant(getFloatAttr(type, static_cast<double>(value)));
  return constant(IntegerAttr::get(
      type, APInt(64, value).sextOrTrunc(
                type.isIndex() ? 64 : type.getIntOrFloatBitWidth())));
}

Value Speller::index(OpFoldResult value) {
  return isa<Value>(value) ? cast<Value>(value)
                           : index(*getConstantIntValue(value));
}

Value Speller::resize(Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() || type.isIndex())
    return make<arith::IndexCastOp>(type, value);
  bool widens = from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth();
  if (type.isInteger())
    return widens ? make<arith::ExtSIOp>(type, value)
                  : make<arith::TruncIOp>(type, value);
  if (from.getIntOrFloatBitWidth() == type.getIntOrFloatBitWidth())
    return resize(resize(value, getF64Type()), type);
  return widens ? make<arith::ExtFOp>(type, value)
                : make<arith::TruncFOp>(type, value);
}

Value Speller::affine(AffineExpr expr, ValueRange operands) {
  return make<affine::AffineApplyOp>(AffineMap::get(operands.size(), 0, expr),
                                     operands);
}

Value Speller::within(Value i, OpFoldResult size) {
  return apply("arith.andi", {compare(Predicate::sge, i, index(0)),
                              compare(Predicate::slt, i, index(size))});
}

Value Speller::choose(Value condition, function_ref<Value()> taken,
                      function_ref<Value()> otherwise) {
  auto arm = [&](function_ref<Value()> value) {
    return [this, value](OpBuilder &, Location) {
      scf::YieldOp::create(*this, value());
    };
  };
  return scf::IfOp::create(*this, condition, arm(taken), arm(otherwise))
      .getResult(0);
}

Sizes Speller::sizesOf(Value tensor) {
  Sizes sizes;
  for (auto [d, size] :
       llvm::enumerate(cast<RankedTensorType>(tensor.getType()).getShape())) {
    if (ShapedType::isStatic(size)) {
      sizes.push_back(getIndexAttr(size));
      continue;
    }
    Value open = make<tensor::DimOp>(tensor, index(static_cast<int64_t>(d)));
    cf::AssertOp::create(*this, compare(Predicate::sgt, open, index(0)),
                         "a tensor of TOSA is not empty");
    sizes.push_back(open);
  }
  return sizes;
}

Value Speller::at(Value tensor, ValueRange indices) {
  return make<tensor::ExtractOp>(tensor, indices);
}

Value Speller::generate(Type type, ArrayRef<OpFoldResult> sizes,
                        function_ref<Value(Values)> element) {
  Values open;
  for (auto [stated, size] :
       llvm::zip_equal(cast<RankedTensorType>(type).getShape(), sizes))
    if (ShapedType::isDynamic(stated))
      open.push_back(index(size));
  return tensor::GenerateOp::create(
      *this, type, open, [&](OpBuilder &, Location, ValueRange indices) {
        tensor::YieldOp::create(*this, element(indices));
      });
}

Values Speller::reduce(ArrayRef<OpFoldResult> box, ValueRange initial,
                       function_ref<Values(Values, ValueRange)> step,
                       Values point) {
  if (box.empty())
    return step(point, initial);
  return scf::ForOp::create(
             *this, index(0), index(box.front()), index(1), initial,
             [&](OpBuilder &, Location, Value i, ValueRange carried) {
               point.push_back(i);
               scf::YieldOp::create(
                   *this, reduce(box.drop_front(), carried, step, point));
             })
      .getResults();
}

const SpellingTable &spellingTable() {
  static const SpellingTable table = [] {
    SpellingTable all;
    for (auto add : {addComplexSpellings, addTosaElementwiseSpellings,
                     addTosaLayoutSpellings, addTosaReductionSpellings})
      add(all);
    return all;
  }();
  return table;
}

/// Quantized and unsigned elements have no spelling, nor have unranked tensors.
static bool isPlain(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return !tensor ||
         (tensor.hasRank() && !cast<RankedTensorType>(type).getEncoding() &&
          !llvm::is_contained(tensor.getShape(), 0) &&
          (tensor.getElementType().isSignlessInteger() ||
           isa<FloatType>(tensor.getElementType())));
}

bool spellOut(Operation *op) {
  auto spelling = spellingTable().find(op->getName().getStringRef());
  std::string called = mathOpCalledBy(op);
  if ((spelling == spellingTable().end() && called.empty()) ||
      !op->isRegistered() || !llvm::all_of(op->getOperandTypes(), isPlain) ||
      !llvm::all_of(op->getResultTypes(), isPlain))
    return false;
  op->getContext()
      ->loadDialect<affine::AffineDialect, arith::ArithDialect,
                    cf::ControlFlowDialect, math::MathDialect, scf::SCFDialect,
                    tensor::TensorDialect, ub::UBDialect>();
  Speller speller(op);
  Operation *previous = op->getPrevNode();
  std::optional<Values> results =
      called.empty() ? spelling->second(speller, op)
                     : Values{speller.apply(called, op->getOperands())};
  if (!results) {
    while (op->getPrevNode() != previous)
      op->getPrevNode()->erase();
    return false;
  }
  for (auto [result, value] : llvm::zip_equal(op->getResults(), *results))
    result.replaceAllUsesWith(
        value.getType() == result.getType()
            ? value
            : speller.make<tensor::CastOp>(result.getType(), value));
  SetVector<Operation *> shapes;
  for (Value operand : op->getOperands())
    if (Operation *shape = operand.getDefiningOp();
        shape && shape->getName().getStringRef() == "tosa.const_shape")
      shapes.insert(shape);
  op->erase();
  for (Operation *shape : shapes)
    if (shape->use_empty())
      shape->erase();
  return true;
}

} // namespace nform::spell
