// The ops of `complex` that are a few exact steps on the two parts.

#include "verify/spell/Speller.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

namespace nform::spell {

namespace {
struct Parts {
  Parts(Speller &s, Value number)
      : re(s.make<complex::ReOp>(number)), im(s.make<complex::ImOp>(number)) {}
  Value re, im;
};
} // namespace

template <typename OpType>
static Value spellSum(Speller &s, OpType op) {
  StringRef name =
      std::is_same_v<OpType, complex::AddOp> ? "arith.addf" : "arith.subf";
  Parts x(s, op.getLhs()), y(s, op.getRhs());
  Value re = s.apply(name, {x.re, y.re}, op.getFastmath());
  return s.make<complex::CreateOp>(
      op.getType(), re, s.apply(name, {x.im, y.im}, op.getFastmath()));
}

static Value spellProduct(Speller &s, complex::MulOp op) {
  Parts x(s, op.getLhs()), y(s, op.getRhs());
  auto apply = [&](StringRef name, ValueRange operands) {
    return s.apply(name, operands, op.getFastmath());
  };
  Value re = apply("arith.subf", {apply("arith.mulf", {x.re, y.re}),
                                  apply("arith.mulf", {x.im, y.im})});
  return s.make<complex::CreateOp>(
      op.getType(), re,
      apply("arith.addf", {apply("arith.mulf", {x.im, y.re}),
                           apply("arith.mulf", {x.re, y.im})}));
}

template <typename OpType>
static Value spellNegation(Speller &s, OpType op) {
  Parts x(s, op.getComplex());
  Value re = std::is_same_v<OpType, complex::NegOp>
                 ? s.apply("arith.negf", x.re, op.getFastmath())
                 : x.re;
  return s.make<complex::CreateOp>(
      op.getType(), re, s.apply("arith.negf", x.im, op.getFastmath()));
}

template <typename OpType>
static Value spellEquality(Speller &s, OpType op) {
  constexpr bool isEqual = std::is_same_v<OpType, complex::EqualOp>;
  auto predicate =
      isEqual ? arith::CmpFPredicate::OEQ : arith::CmpFPredicate::UNE;
  Parts x(s, op.getLhs()), y(s, op.getRhs());
  return s.apply(isEqual ? "arith.andi" : "arith.ori",
                 {s.make<arith::CmpFOp>(predicate, x.re, y.re),
                  s.make<arith::CmpFOp>(predicate, x.im, y.im)});
}

static Value spellConstant(Speller &s, complex::ConstantOp op) {
  Value re = s.constant(cast<TypedAttr>(op.getValue()[0]));
  return s.make<complex::CreateOp>(
      op.getType(), re, s.constant(cast<TypedAttr>(op.getValue()[1])));
}

void addComplexSpellings(SpellingTable &table) {
  table.add(spellSum<complex::AddOp>);
  table.add(spellSum<complex::SubOp>);
  table.add(spellProduct);
  table.add(spellNegation<complex::NegOp>);
  table.add(spellNegation<complex::ConjOp>);
  table.add(spellEquality<complex::EqualOp>);
  table.add(spellEquality<complex::NotEqualOp>);
  table.add(spellConstant);
}

} // namespace nform::spell
