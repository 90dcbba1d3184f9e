// The guard and the result of a general instance.

#include "normalforms/certify/instances/Writer.h"
#include "rewrite/term/Arithmetic.h"
#include "rewrite/term/Lists.h"

#include "mlir/IR/IRMapping.h"

namespace nform::certify {
namespace {

/// A scalar whose operators make ops.
struct Emitted {
  template <typename Op, typename... Operands>
  Emitted make(Operands... operands) const {
    return {Op::create(*builder, builder->getUnknownLoc(), operands...),
            builder};
  }
  template <typename IntegerOp, typename FloatOp = IntegerOp>
  Emitted with(const Emitted &other) const {
    return value.getType().isFloat() ? make<FloatOp>(value, other.value)
                                     : make<IntegerOp>(value, other.value);
  }
  Emitted number(int64_t bits) const {
    unsigned width = value.getType().getIntOrFloatBitWidth();
    return make<arith::ConstantOp>(IntegerAttr::get(
        value.getType(), APInt(64, bits, true).sextOrTrunc(width)));
  }

  Emitted operator+(const Emitted &b) const {
    return with<arith::AddIOp, arith::AddFOp>(b);
  }
  Emitted operator-(const Emitted &b) const {
    return with<arith::SubIOp, arith::SubFOp>(b);
  }
  Emitted operator*(const Emitted &b) const {
    return with<arith::MulIOp, arith::MulFOp>(b);
  }
  Emitted operator/(const Emitted &b) const { return with<arith::DivFOp>(b); }
  Emitted operator&(const Emitted &b) const { return with<arith::AndIOp>(b); }
  Emitted operator|(const Emitted &b) const { return with<arith::OrIOp>(b); }
  Emitted operator^(const Emitted &b) const { return with<arith::XOrIOp>(b); }
  Emitted operator&&(const Emitted &b) const { return *this & b; }
  Emitted operator||(const Emitted &b) const { return *this | b; }
  Emitted operator~() const { return *this ^ number(-1); }
  Emitted operator!() const { return ~*this; }
  Emitted operator-() const {
    return value.getType().isFloat() ? make<arith::NegFOp>(value)
                                     : number(0) - *this;
  }
  Emitted operator==(const Emitted &b) const {
    return make<arith::CmpIOp>(arith::CmpIPredicate::eq, value, b.value);
  }

  Value value;
  OpBuilder *builder;
};

/// The domain of Arithmetic in which it writes a program.
struct EmittedNumbers {
  using Int = Emitted;
  using Real = Emitted;
  using Bool = Emitted;

  Type typeOf(unsigned slot) { return getElementTypeOrSelf(values[slot]); }
  Real realOf(unsigned slot) { return {scalars[slot], start.builder}; }
  Int integerOf(unsigned slot) {
    if (!scalars[slot].getType().isIndex())
      return realOf(slot);
    return start.make<arith::IndexCastOp>(Type(start.builder->getI64Type()),
                                          scalars[slot]);
  }
  Bool truth(bool value) { return integer(APInt(1, value)); }
  Int integer(const APInt &value) {
    return start.make<arith::ConstantOp>(IntegerAttr::get(
        start.builder->getIntegerType(value.getBitWidth()), value));
  }
  Real real(const APFloat &value, Type type) {
    return start.make<arith::ConstantOp>(FloatAttr::get(type, value));
  }
  static unsigned width(const Int &a) {
    return a.value.getType().getIntOrFloatBitWidth();
  }
  static Int resize(const Int &a, unsigned bits) {
    Type type = a.builder->getIntegerType(bits);
    return bits == width(a)  ? a
           : bits < width(a) ? a.make<arith::TruncIOp>(type, a.value)
                             : a.make<arith::ExtSIOp>(type, a.value);
  }
  static Int withZeroOnTop(const Int &a) {
    return a.make<arith::ExtUIOp>(Type(a.builder->getIntegerType(width(a) + 1)),
                                  a.value);
  }
  static Bool less(const Int &a, const Int &b) {
    return a.make<arith::CmpIOp>(arith::CmpIPredicate::slt, a.value, b.value);
  }
  static Int select(const Bool &first, const Int &a, const Int &b) {
    return a.make<arith::SelectOp>(first.value, a.value, b.value);
  }
  /// These two give some number, and no poison, where the rule does not apply.
  static Int shift(Expr::Kind kind, const Int &a, const Int &by) {
    Int amount = by.with<arith::MinUIOp>(by.number(width(a) - 1));
    return kind == Expr::ShiftLeft ? a.with<arith::ShLIOp>(amount)
                                   : a.with<arith::ShRSIOp>(amount);
  }
  static Int divide(Expr::Kind kind, const Int &a, const Int &b) {
    Int divisor = select(b == b.number(0), b.number(1), b);
    return kind == Expr::Divide ? a.with<arith::DivSIOp>(divisor)
                                : a.with<arith::RemSIOp>(divisor);
  }
  static Bool compare(Expr::Kind kind, const Real &a, const Real &b) {
    using Predicate = arith::CmpFPredicate;
    return a.make<arith::CmpFOp>(kind == Expr::Less    ? Predicate::OLT
                                 : kind == Expr::Equal ? Predicate::OEQ
                                                       : Predicate::OLE,
                                 a.value, b.value);
  }

  Emitted start;
  ArrayRef<Value> values, scalars;
};

} // namespace

Value InstanceWriter::makeConstant(const RuleTerm &term) {
  Type element = elementOf(term);
  if (!element || !element.isIntOrIndexOrFloat())
    return {};
  Value scalar;
  const Expr &value = *term.value;
  if (value.kind == Expr::Constant &&
      scalars[value.slot].getType() == element) {
    scalar = scalars[value.slot];
  } else {
    // The guard needs to know whether it has a value.
    OpBuilder early(made.choice);
    EmittedNumbers numbers{{{}, &early}, bound.values, scalars};
    Arithmetic arithmetic(numbers);
    scalar = (element.isFloat() ? arithmetic.real(value, element)
                                : arithmetic.wrapped(value, bitWidth(element)))
                 .value;
    if (element.isIndex())
      scalar = arith::IndexCastOp::create(early, location, element, scalar);
    if (!matchPattern(arithmetic.defined.value, m_One()))
      defined = (arithmetic.defined && Emitted{defined, &early}).value;
  }
  Value like = pattern.isTree ? examples[term.typeClass] : Value();
  if (!like && isa_and_present<ShapedType>(fixedType(term)))
    made.gap = "a new constant has a shape of its own";
  return like ? splat(scalar, like) : scalar;
}

Value InstanceWriter::emitGuard() {
  Value holds = bound.symbols.emitTest(
      builder, location, terms::evaluateConditions(pattern.conditions, bound));
  if (!pattern.guard || matchPattern(holds, m_Zero()))
    return holds;
  EmittedNumbers numbers{{{}, &builder}, bound.values, scalars};
  Arithmetic arithmetic(numbers);
  Emitted passes = arithmetic.test(*pattern.guard);
  return (passes && arithmetic.defined && Emitted{holds, &builder}).value;
}

void InstanceWriter::writeChoice(const TermRule &rule) {
  Operation *root = made.root;
  defined = emitGuard();
  if (matchPattern(defined, m_Zero()))
    return;
  auto choice = made.choice = scf::IfOp::create(
      builder, location, root->getResultTypes(), defined, true, true);
  builder.setInsertionPointToEnd(choice.thenBlock());
  SmallVector<Value> results;
  if (!buildResult(rule.result, root, results)) {
    if (StringRef(problem).contains("needs a size") ||
        (results.size() == 1 && isa<VectorType>(results[0].getType())))
      made.gap = problem;
    made.choice = {};
    choice.erase();
    return;
  }
  if (rule.result.kind == RuleTerm::Inline) {
    Region &region = *bound.regions.at(rule.result.name);
    IRMapping copies;
    copies.map(region.getArguments(), results);
    for (Operation &op : region.front().without_terminator())
      builder.clone(op, copies);
    results = llvm::map_to_vector(terms::yieldsOf(region), [&](Value value) {
      return copies.lookup(value);
    });
  }
  scf::YieldOp::create(builder, location, results);
  choice.getConditionMutable().assign(defined);
  builder.setInsertionPointToEnd(choice.elseBlock());
  // An op with no effect may stay where it is: the guard may use its sizes.
  if (!rule.root.regions.empty())
    root->moveBefore(choice.elseBlock(), choice.elseBlock()->end());
  scf::YieldOp::create(builder, location, root->getResults());
}

} // namespace nform::certify
