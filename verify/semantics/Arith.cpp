// arith, math, index and ub, on scalars, vectors and tensors.

#include "verify/scalar/Primitive.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "verify/driver/Convention.h"
#include "verify/scalar/Spelling.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {
using Predicate = arith::CmpIPredicate;

static void addDivisionConditions(Builder &b, Term *division) {
  Term *x = division->operands[0], *y = division->operands[1];
  unsigned width = bitWidthOf(y->type);
  auto is = [&](Term *term, const APInt &value) {
    if (term->kind == Term::Constant)
      return b.boolean(term->constant.bits == value);
    return b.compare(Predicate::eq, term,
                     b.constant(IntegerAttr::get(term->type, value)));
  };
  b.undefinedIf(is(y, APInt::getZero(width)), "a division by zero", division);
  if (!division->op->name.getStringRef().ends_with("si"))
    return;
  Term *byMinusOne = is(y, APInt::getAllOnes(width));
  if (byMinusOne->asInteger() != 0)
    b.undefinedIf(b.select(byMinusOne, is(x, APInt::getSignedMinValue(width)),
                           b.boolean(false)),
                  "a division that overflows", division);
}

/// Only a negative exponent divides.
static void addPowerCondition(Builder &b, Term *power) {
  Term *zero = b.constant(IntegerAttr::get(power->type, 0));
  b.undefinedIf(b.select(b.compare(Predicate::slt, power->operands[1], zero),
                         b.compare(Predicate::eq, power->operands[0], zero),
                         b.boolean(false)),
                "a negative power of zero", power);
}

static Term *computeElement(Builder &b, const ScalarOp &op,
                            ArrayRef<Term *> operands) {
  if (op.is("arith.select"))
    return b.select(operands[0], operands[1], operands[2]);
  if (op.is("arith.bitcast") && operands[0]->is("arith.bitcast") &&
      operands[0]->operands[0]->type == op.type)
    return operands[0]->operands[0];
  size_t next = b.model.terms.size();
  Term *term = b.compute(op, operands);
  if (term->id < next || !canBeUndefined(op))
    return term;
  std::optional<Primitive> primitive = Primitive::of(op);
  if (primitive && primitive->isDivision())
    addDivisionConditions(b, term);
  else if (primitive && primitive->kind == Primitive::IPowI)
    addPowerCondition(b, term);
  else
    b.unsupported("it is not known where '" + op.name.getStringRef() +
                  "' is undefined");
  return term;
}

/// Whether it picks one of two memrefs, or of two tensors whose shapes may
/// differ.
static bool choosesWhole(Builder &b, arith::SelectOp op) {
  if (isa<ShapedType>(op.getCondition().getType()))
    return false;
  return isa<BaseMemRefType>(op.getType()) ||
         (isa<TensorType>(op.getType()) &&
          !llvm::equal(b.sizesOf(op.getTrueValue()),
                       b.sizesOf(op.getFalseValue()),
                       [&](Term *x, Term *y) { return b.areEqual(x, y); }));
}

static void translateElementwise(Builder &b, Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && choosesWhole(b, select)) {
    // A poison condition gives poison here, and is not undefined at once.
    llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
    return b.bind(select, b.merge(b.decide(b.scalar(select.getCondition())),
                                  b.get(select.getTrueValue()),
                                  b.get(select.getFalseValue())));
  }
  if (auto test = dyn_cast<arith::CmpIOp>(op);
      test &&
      llvm::is_contained({Predicate::eq, Predicate::ne}, test.getPredicate()))
    if (Term *same = haveOneAddress(b, test.getLhs(), test.getRhs()))
      return b.bind(
          test, test.getPredicate() == Predicate::eq ? same : b.negate(same));
  if (isa<BaseMemRefType>(op->getResult(0).getType()))
    b.unsupported("'" + op->getName().getStringRef() +
                  "' has no semantics on memrefs");
  std::optional<Terms> sizes;
  for (Value operand : op->getOperands()) {
    if (!isa<ShapedType>(operand.getType()))
      continue;
    if (sizes)
      b.requireEqual(*sizes, b.sizesOf(operand), "shapes that disagree");
    else
      sizes = b.sizesOf(operand);
  }
  for (OpResult result : op->getResults()) {
    ScalarOp scalarOp = *standardSpelling(result);
    b.bind(result,
           b.generate(sizes.value_or(Terms()), [&](ArrayRef<Term *> at) {
             Terms operands;
             for (Value operand : op->getOperands())
               operands.push_back(isa<ShapedType>(operand.getType())
                                      ? b.read(b.shaped(operand), at)
                                      : b.scalar(operand));
             return computeElement(b, scalarOp, operands);
           }));
  }
}

static void translateConstant(Builder &b, Operation *op) {
  Attribute value = op->getAttr("value");
  if (auto elements = dyn_cast<ElementsAttr>(value);
      elements && !isa<MemRefType>(elements.getType()))
    b.bind(op->getResult(0), b.constant(elements));
  else
    b.bind(op->getResult(0), b.constant(cast<TypedAttr>(value)));
}

/// One that has the type of its attribute, but for `index`.
static void translateLlvmConstant(Builder &b, LLVM::ConstantOp op) {
  if (auto number = dyn_cast<IntegerAttr>(op.getValue()))
    return b.bind(
        op, b.constant(IntegerAttr::get(op.getType(), number.getValue())));
  translateConstant(b, op);
}

static void translatePoison(Builder &b, Operation *op) {
  Type type = op->getResult(0).getType();
  auto shaped = dyn_cast<ShapedType>(type);
  if (isa<BaseMemRefType>(type) || (shaped && !shaped.hasStaticShape()))
    b.unsupported("poison of this type has no semantics");
  if (auto poison = dyn_cast<ub::PoisonOp>(op);
      poison && !isa<ub::PoisonAttr>(poison.getValue()))
    b.unsupported("this kind of poison has no semantics");
  Type element = getElementTypeOrSelf(type);
  b.bind(op->getResult(0),
         b.splat(op->getName().getStringRef() == "llvm.mlir.undef"
                     ? b.undef(element)
                     : b.poison(element),
                 shaped ? b.sizesOf(shaped) : Terms()));
}

void addArithSemantics(SemanticsTable &table) {
  for (const auto &name : coveredScalarOps()) {
    table.handlers[name] = translateElementwise;
    table.attributes[name].assign(Primitive::attributesRead());
  }
  for (StringRef name : llvmScalarOps()) {
    table.handlers[name] = translateElementwise;
    table.attributes[name].assign(attributesOfLlvmScalarOps());
    table.conditions[name] = [](Operation *op) {
      return standardSpelling(op->getResult(0)).has_value();
    };
  }
  table.handlers["vector.fma"] = translateElementwise;
  for (StringRef name :
       {"arith.constant", "index.constant", "index.bool.constant"})
    table.handlers[name] = translateConstant;
  for (StringRef name : {"ub.poison", "llvm.mlir.undef", "llvm.mlir.poison"})
    table.handlers[name] = translatePoison;
  table.add(translateLlvmConstant);
  table.reads<LLVM::ConstantOp>({"value"});
  table.onlyIf<LLVM::ConstantOp>(isPlainLlvmConstant);
  table.add<UnrealizedConversionCastOp>([](Builder &b,
                                           UnrealizedConversionCastOp op) {
    Shaped value = b.shaped(op.getOperand(0));
    b.bind(op.getResult(0), b.generate(value.sizes, [&](ArrayRef<Term *> at) {
      return b.compute("arith.index_cast", getElementTypeOrSelf(op.getType(0)),
                       b.read(value, at));
    }));
  });
  table.onlyIf<UnrealizedConversionCastOp>([](Operation *op) {
    auto isLowered = [](Type index, Type number) {
      return getElementTypeOrSelf(index).isIndex() &&
             !isa<BaseMemRefType>(index) && loweredType(index) == number &&
             succeeded(verifyCompatibleShape(index, number));
    };
    return op->getNumOperands() == 1 && op->getNumResults() == 1 &&
           (isLowered(op->getOperand(0).getType(),
                      op->getResult(0).getType()) ||
            isLowered(op->getResult(0).getType(), op->getOperand(0).getType()));
  });
  table.add<vector::VectorScaleOp>(
      [](Builder &b, vector::VectorScaleOp op) { b.bind(op, b.vscale()); });
  table.add<index::SizeOfOp>(
      [](Builder &b, index::SizeOfOp op) { b.bind(op, b.index(64)); });
}

} // namespace nform::model
