// Constants, and ops that work lane by lane, in any dialect.

#include "verify/lockstep/Scalars.h"

#include "verify/scalar/Spelling.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::lockstep {
using Predicate = arith::CmpIPredicate;

bool hasLanes(TypeRange types) {
  return llvm::all_of(types, [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? !vector.isScalable() &&
                        vector.getElementType().isIntOrIndexOrFloat()
                  : type.isIntOrIndexOrFloat();
  });
}

/// In terms of the division that rounds to zero, since no solver can relate two
/// divisions by a variable.
static const Term *floorDivide(TermTable &terms, const Term *x, const Term *y) {
  const Term *quotient = terms.compute("arith.divsi", {x, y}),
             *zero = terms.constant(x->type, 0);
  const Term *isRounded =
                 terms.compare(Predicate::ne, x, terms.multiply(quotient, y)),
             *isNegative = terms.compare(
                 Predicate::ne, terms.compare(Predicate::slt, x, zero),
                 terms.compare(Predicate::slt, y, zero));
  return terms.select(terms.compute("arith.andi", {isRounded, isNegative}),
                      terms.add(quotient, terms.constant(x->type, -1)),
                      quotient);
}

const Term *compute(Translator &t, const Operator *function, Parts operands) {
  const Primitive &op = function->primitive;
  t.pair.hasWrapFlags |=
      t.side == Target && (op.noSignedWrap || op.noUnsignedWrap);
  if (op.kind == Primitive::IPowI)
    t.require("the power is defined", operands);
  if (op.isDivision()) {
    std::optional<int64_t> divisor = operands[1]->asInteger();
    if (divisor.value_or(0) == 0)
      t.require("the divisor is not zero", operands[1]);
    if (op.isSignedDivision() && divisor.value_or(-1) == -1)
      t.require("the quotient fits", operands);
    if (op.kind == Primitive::FloorDivS && !divisor)
      return floorDivide(t.terms, operands[0], operands[1]);
  }
  return t.terms.compute(function, operands);
}

const Term *fold(Translator &t, StringRef combiner, Parts values) {
  const Term *total = values.front();
  for (const Term *value : values.drop_front())
    total = t.terms.compute(combiner, {total, value});
  return total;
}

static const Term *evaluate(Translator &t, AffineExpr expr, Parts dims,
                            Parts symbols) {
  TermTable &terms = t.terms;
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return terms.integer(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  const Term *x = evaluate(t, binary.getLHS(), dims, symbols),
             *y = evaluate(t, binary.getRHS(), dims, symbols);
  if (expr.getKind() == AffineExprKind::Add)
    return terms.add(x, y);
  if (expr.getKind() == AffineExprKind::Mul)
    return terms.multiply(x, y);
  t.requireThat(terms.compare(Predicate::sgt, y, terms.integer(0)));
  const Term *quotient =
      compute(t,
              terms.operatorOf(expr.getKind() == AffineExprKind::CeilDiv
                                   ? "arith.ceildivsi"
                                   : "arith.floordivsi",
                               terms.i64),
              {x, y});
  return expr.getKind() == AffineExprKind::Mod
             ? terms.compute("arith.subi", {x, terms.multiply(quotient, y)})
             : quotient;
}

Terms evaluate(Translator &t, AffineMap map, ValueRange operands) {
  Terms values = t.get(operands);
  return llvm::map_to_vector<4>(map.getResults(), [&](AffineExpr expr) {
    return evaluate(t, expr, values,
                    Parts(values).drop_front(map.getNumDims()));
  });
}

/// Only two indices, of which the second has a size that is not constant.
static bool translateDelinearize(Translator &t,
                                 affine::AffineDelinearizeIndexOp op) {
  TermTable &terms = t.terms;
  Terms basis = t.scalars(op.getMixedBasis());
  if (op.getNumResults() != 2 || basis.back()->asInteger())
    return false;
  const Term *whole = t.scalar(op.getLinearIndex()), *zero = terms.integer(0);
  for (const Term *size : basis)
    t.requireThat(terms.compare(Predicate::sgt, size, zero));
  auto divide = [&](StringRef name) {
    return compute(t, terms.operatorOf(name, terms.i64), {whole, basis.back()});
  };
  const Term *quotient = divide("arith.floordivsi"),
             *rest = divide("arith.remsi");
  // A negative number and a positive one have a sum that fits.
  t.bind(
      op.getResults(),
      {quotient,
       terms.select(terms.compare(Predicate::slt, rest, zero),
                    terms.add(rest, basis.back(), Term::NoSignedWrap), rest)});
  return true;
}

Terms bitcast(Translator &t, Parts lanes, Type type) {
  type = t.pair.partsOf(type).front();
  unsigned from = bitWidthOf(lanes.front()->type), to = bitWidthOf(type);
  t.terms.seesNaNBits |= type != lanes.front()->type;
  Terms result;
  if (type == lanes.front()->type)
    result = Terms(lanes);
  else if (from == to)
    for (const Term *lane : lanes)
      result.push_back(
          t.terms.compute(t.terms.operatorOf("arith.bitcast", type), lane));
  else if (from % to == 0)
    for (const Term *lane : lanes)
      for (unsigned piece = 0; piece < from / to; ++piece)
        result.push_back(t.terms.apply("bits", type, lane, piece));
  else if (to % from == 0)
    for (; !lanes.empty(); lanes = lanes.drop_front(to / from))
      result.push_back(
          t.terms.apply("bits", type, lanes.take_front(to / from)));
  return result;
}

static bool translateLanewise(Translator &t, Operation *op) {
  if (!hasLanes(op->getOperandTypes()) || !hasLanes(op->getResultTypes()))
    return false;
  SmallVector<const Operator *, 1> functions;
  for (OpResult result : op->getResults()) {
    std::optional<ScalarOp> spelled = standardSpelling(result);
    if (!functions.emplace_back(spelled ? t.terms.operatorOf(*spelled)
                                        : nullptr))
      return false;
  }
  auto operands = llvm::map_to_vector<3>(
      op->getOperands(), [&](Value value) { return t.get(value); });
  for (auto [result, function] : llvm::zip(op->getResults(), functions)) {
    Terms lanes(t.pair.partsOf(result.getType()).size()), own(operands.size());
    for (auto [i, lane] : llvm::enumerate(lanes)) {
      for (auto [value, operand] : llvm::zip(own, operands))
        value = operand[operand.size() == 1 ? 0 : i];
      lane = compute(t, function, own);
    }
    t.bind(result, lanes);
  }
  return true;
}

/// One condition picks a whole value of any type.
static bool translateSelect(Translator &t, Operation *op) {
  if (auto flagged = dyn_cast<LLVM::SelectOp>(op);
      flagged && flagged.getFastmathFlags() != LLVM::FastmathFlags::none)
    return false;
  if (isa<ShapedType>(op->getOperand(0).getType()))
    return translateLanewise(t, op);
  const Term *condition = t.scalar(op->getOperand(0));
  Terms parts;
  for (auto [x, y] :
       llvm::zip(t.get(op->getOperand(1)), t.get(op->getOperand(2))))
    parts.push_back(x->type.isIntOrFloat() ? t.terms.select(condition, x, y)
                    : condition->kind != Term::Constant
                        ? t.terms.apply("select", x->type, {condition, x, y})
                    : condition->asInteger() == 0 ? y
                                                  : x);
  t.bind(op->getResult(0), parts);
  return true;
}

static bool translateConstant(Translator &t, Operation *op) {
  Attribute value = op->getAttr("value");
  if (isa<TensorType, BaseMemRefType>(op->getResult(0).getType()))
    return false;
  ArrayRef<Type> types = t.pair.partsOf(op->getResult(0).getType());
  SmallVector<Attribute> elements{value};
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value);
  if (dense && dense.size() != static_cast<int64_t>(types.size()))
    return false;
  if (dense)
    elements.assign(dense.value_begin<Attribute>(),
                    dense.value_begin<Attribute>() +
                        (dense.isSplat() ? 1 : dense.size()));
  else if (auto array = dyn_cast<ArrayAttr>(value))
    elements.assign(array.begin(), array.end());
  if (!dense && elements.size() != types.size())
    return false;
  Terms parts;
  for (auto [element, type] : llvm::zip(elements, types)) {
    if (!isa<IntegerAttr, FloatAttr>(element))
      return false;
    const Term *part = t.terms.constant(cast<TypedAttr>(element));
    // The LLVM dialect lets an integer be written with another type.
    if (std::optional<int64_t> number = part->asInteger();
        number >= 0 && type.isInteger())
      part = t.terms.resize(part, type);
    if (parts.emplace_back(part)->type != type)
      return false;
  }
  parts.resize(types.size(), parts.empty() ? nullptr : parts.front());
  t.bind(op->getResult(0), parts);
  return true;
}

template <const Term *(TermTable::*Make)(Type)>
static void translateUndefined(Translator &t, Operation *op) {
  Terms parts;
  for (Type type : t.pair.partsOf(op->getResult(0).getType()))
    parts.push_back(!parts.empty() && parts.back()->type == type
                        ? parts.back()
                        : (t.terms.*Make)(type));
  t.bind(op->getResult(0), parts);
}

void addScalarMeanings(MeaningTable &table) {
  for (StringRef name :
       llvm::concat<const StringRef>(coveredScalarOps(), llvmScalarOps()))
    table.meanings[name] = translateLanewise;
  table.add<vector::FMAOp>(translateLanewise);
  table.add<arith::SelectOp, LLVM::SelectOp>(translateSelect);
  table.add<arith::ConstantOp, index::ConstantOp, index::BoolConstantOp,
            LLVM::ConstantOp, complex::ConstantOp>(translateConstant);
  table.reads<LLVM::ConstantOp, complex::ConstantOp>({"value"});
  table.add<LLVM::UndefOp>(translateUndefined<&TermTable::undef>);
  table.add<LLVM::PoisonOp>(translateUndefined<&TermTable::poison>);
  table.add<ub::PoisonOp>([](Translator &t, ub::PoisonOp op) {
    bool isPlain = isa<ub::PoisonAttr>(op.getValue());
    if (isPlain)
      translateUndefined<&TermTable::poison>(t, op);
    return isPlain;
  });
  table.add<index::SizeOfOp>([](Translator &t, index::SizeOfOp op) {
    t.bind(op, t.terms.integer(64));
  });
  table.add<LLVM::BitcastOp, vector::BitCastOp>([](Translator &t,
                                                   Operation *op) {
    Terms lanes;
    if (hasLanes(op->getOperandTypes()) && hasLanes(op->getResultTypes()))
      lanes = bitcast(t, t.get(op->getOperand(0)), op->getResult(0).getType());
    if (!lanes.empty())
      t.bind(op->getResult(0), lanes);
    return !lanes.empty();
  });
  table.add<affine::AffineApplyOp>([](Translator &t, affine::AffineApplyOp op) {
    t.bind(op, evaluate(t, op.getMap(), op.getOperands()));
  });
  table.add<affine::AffineMinOp, affine::AffineMaxOp>([](Translator &t,
                                                         auto op) {
    t.bind(op,
           fold(t,
                isa<affine::AffineMinOp>(*op) ? "arith.minsi" : "arith.maxsi",
                evaluate(t, op.getMap(), op.getOperands())));
  });
  table.add(translateDelinearize);
  table.add<complex::CreateOp>([](Translator &t, complex::CreateOp op) {
    t.bind(op, t.get(op->getOperands()));
  });
  table.add<complex::ReOp, complex::ImOp>([](Translator &t, auto op) {
    t.bind(op, t.get(op.getComplex())[isa<complex::ImOp>(*op)]);
  });
  table.reads<complex::ReOp, complex::ImOp>({"fastmath"});
}

} // namespace nform::lockstep
