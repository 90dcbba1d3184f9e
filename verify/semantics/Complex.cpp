// A complex number is one value with two parts. The ops that IEEE 754 fixes are
// spelled out before a proof, in verify/spell/Complex.cpp.

#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

namespace nform::model {

static Term *partOf(Builder &b, Term *number, bool isImaginary) {
  if (number->kind == Term::Opaque && number->name == complexNumber)
    return number->operands[isImaginary];
  return b.opaque(isImaginary ? "the imaginary part" : "the real part",
                  cast<ComplexType>(number->type).getElementType(), number);
}

static Term *angleOf(Builder &b, Term *number) {
  Term *real = partOf(b, number, false);
  return b.compute("math.atan2", real->type, {partOf(b, number, true), real});
}

/// A function of the library, whose last bits no standard fixes.
static void translateFunction(Builder &b, Operation *op) {
  b.bind(op->getResult(0),
         b.opaque("'" + op->getName().getStringRef() + "'",
                  op->getResult(0).getType(), b.scalars(op->getOperands())));
}

template <typename... OpTypes>
static void withoutFlags(SemanticsTable &table) {
  table.reads<OpTypes...>({"fastmath"});
  table.onlyIf<OpTypes...>([](Operation *op) {
    auto flags = op->getAttrOfType<arith::FastMathFlagsAttr>("fastmath");
    return !flags || flags.getValue() == arith::FastMathFlags::none;
  });
}

template <typename... OpTypes>
static void addFunctions(SemanticsTable &table) {
  (table.add<OpTypes>(translateFunction), ...);
  withoutFlags<OpTypes...>(table);
}

void addComplexSemantics(SemanticsTable &table) {
  using namespace complex;
  table.add<CreateOp>([](Builder &b, CreateOp op) {
    b.bind(op,
           b.opaque(complexNumber, op.getType(), b.scalars(op->getOperands())));
  });
  table.add<ReOp>([](Builder &b, ReOp op) {
    b.bind(op, partOf(b, b.scalar(op.getComplex()), false));
  });
  table.add<ImOp>([](Builder &b, ImOp op) {
    b.bind(op, partOf(b, b.scalar(op.getComplex()), true));
  });
  table.add<AngleOp>([](Builder &b, AngleOp op) {
    b.bind(op, angleOf(b, b.scalar(op.getComplex())));
  });
  table.add<LogOp>([](Builder &b, LogOp op) {
    Term *number = b.scalar(op.getComplex()), *angle = angleOf(b, number);
    b.bind(op, b.opaque(complexNumber, op.getType(),
                        {b.opaque("the logarithm of the modulus", angle->type,
                                  number),
                         angle}));
  });
  withoutFlags<ReOp, ImOp, AngleOp, LogOp>(table);
  addFunctions<AbsOp, CosOp, DivOp, ExpOp, PowOp, SinOp, SqrtOp, TanOp, TanhOp>(
      table);
}

} // namespace nform::model
