#include "normalforms/loops/IndexExpr.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Dominance.h"

namespace nform {

using AtomKind = IndexExpr::Atom::Kind;

Value emitCast(OpBuilder &builder, Location loc, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return arith::IndexCastOp::create(builder, loc, type, value);
}

/// The clamp of `value` that is at hand at the insertion point, or null.
static Value findClamp(OpBuilder &builder, Value value, int64_t limit) {
  for (Operation *inner : value.getUsers()) {
    if (!isa<arith::MaxSIOp>(inner) ||
        !isConstantIntValue(inner->getOperand(1), -limit))
      continue;
    for (Operation *outer : inner->getUsers())
      if (isa<arith::MinSIOp>(outer) &&
          isConstantIntValue(outer->getOperand(1), limit) &&
          DominanceInfo().properlyDominates(
              outer->getBlock(), outer->getIterator(),
              builder.getInsertionBlock(), builder.getInsertionPoint()))
        return outer->getResult(0);
  }
  return {};
}

/// The clamp of a plain value stands beside that, and serves all its users.
static Value emitClamp(OpBuilder &builder, Location loc, const IndexExpr &expr,
                       int64_t limit) {
  OpBuilder::InsertionGuard guard(builder);
  if (Value value = expr.asValue()) {
    if (Value known = value.getType().isIndex()
                          ? findClamp(builder, value, limit)
                          : Value())
      return known;
    builder.setInsertionPointAfterValue(value);
  }
  Value above =
      emitBound(builder, loc, {expr, -limit}, Side::Lower, LoopDialect::Scf);
  return emitBound(builder, loc, {above, limit}, Side::Upper, LoopDialect::Scf);
}

static Value emitAtom(OpBuilder &builder, Location loc,
                      const IndexExpr::Atom &atom) {
  if (atom.value)
    return emitCast(builder, loc, atom.value, builder.getIndexType());
  if (atom.kind == AtomKind::Clamp)
    return emitClamp(builder, loc, atom.operands->first,
                     atom.operands->second.constantTerm());
  Value lhs = emitIndex(builder, loc, atom.operands->first, LoopDialect::Scf);
  Value rhs = emitIndex(builder, loc, atom.operands->second, LoopDialect::Scf);
  if (atom.kind == AtomKind::Product)
    return arith::MulIOp::create(builder, loc, lhs, rhs);
  Value quotient = arith::FloorDivSIOp::create(builder, loc, lhs, rhs);
  if (atom.kind == AtomKind::FloorDiv)
    return quotient;
  Value multiple = arith::MulIOp::create(builder, loc, quotient, rhs);
  return arith::SubIOp::create(builder, loc, lhs, multiple);
}

static Value emitSum(OpBuilder &builder, Location loc, const IndexExpr &expr) {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  Value sum;
  auto add = [&](Value addend) {
    sum = sum ? arith::AddIOp::create(builder, loc, sum, addend) : addend;
  };
  for (const auto &[atom, coefficient] : expr.terms()) {
    if (coefficient == -1)
      continue;
    Value term = emitAtom(builder, loc, atom);
    add(coefficient == 1
            ? term
            : arith::MulIOp::create(builder, loc, term, constant(coefficient)));
  }
  if (!sum || expr.constantTerm())
    add(constant(expr.constantTerm()));
  for (const auto &[atom, coefficient] : expr.terms())
    if (coefficient == -1)
      sum = arith::SubIOp::create(builder, loc, sum,
                                  emitAtom(builder, loc, atom));
  return sum;
}

Value emitIndex(OpBuilder &builder, Location loc, const IndexExpr &expr,
                LoopDialect spelling) {
  if (spelling == LoopDialect::Scf || expr.asConstant() || expr.asValue())
    return emitSum(builder, loc, expr);
  auto [map, operands] = AffineForm::emit(builder, loc, expr);
  return affine::AffineApplyOp::create(builder, loc, map, operands);
}

Value emitBound(OpBuilder &builder, Location loc, const Bound &bound, Side side,
                LoopDialect spelling) {
  if (bound.size() > 1 && spelling == LoopDialect::Affine &&
      AffineForm::accepts(bound)) {
    auto [map, operands] = AffineForm::emit(builder, loc, bound);
    if (side == Side::Lower)
      return affine::AffineMaxOp::create(builder, loc, map, operands);
    return affine::AffineMinOp::create(builder, loc, map, operands);
  }
  Value result = emitIndex(builder, loc, bound.front(), spelling);
  for (const IndexExpr &expr : llvm::drop_begin(bound)) {
    Value next = emitIndex(builder, loc, expr, spelling);
    if (side == Side::Lower)
      result = arith::MaxSIOp::create(builder, loc, result, next);
    else
      result = arith::MinSIOp::create(builder, loc, result, next);
  }
  return result;
}

static bool isAffineSymbolic(const IndexExpr &expr) {
  return !expr.anyLeaf([](Value leaf) { return !affine::isValidSymbol(leaf); });
}

/// Whether an affine map can hold the atom: one factor, or the divisor, must be
/// made of symbols.
static bool fitsAffineMap(const IndexExpr::Atom &atom) {
  const auto &[lhs, rhs] = *atom.operands;
  if (atom.kind == AtomKind::Clamp)
    return false;
  return isAffineSymbolic(rhs) ||
         (atom.kind == AtomKind::Product && isAffineSymbolic(lhs));
}

bool AffineForm::accepts(ArrayRef<IndexExpr> exprs) {
  return llvm::all_of(exprs, [](const IndexExpr &expr) {
    return llvm::all_of(expr.terms(), [](const IndexExpr::Term &term) {
      const IndexExpr::Atom &atom = term.atom;
      if (atom.value)
        return affine::isValidDim(atom.value);
      // Arithmetic on symbols gives a symbol, if it cannot be undefined.
      if (atom.kind == AtomKind::Clamp)
        return isAffineSymbolic(atom.operands->first) &&
               atom.operands->first.isTotal();
      return fitsAffineMap(atom) &&
             accepts({atom.operands->first, atom.operands->second});
    });
  });
}

namespace {

class AffineMapWriter {
public:
  AffineMapWriter(OpBuilder &builder, Location loc)
      : builder(builder), loc(loc) {}

  AffineForm write(ArrayRef<IndexExpr> exprs) {
    SmallVector<AffineExpr> results;
    for (const IndexExpr &expr : exprs)
      results.push_back(convert(expr));
    auto map = AffineMap::get(dims.size(), symbols.size(), results,
                              builder.getContext());
    return {map, llvm::to_vector(llvm::concat<Value>(dims, symbols))};
  }

private:
  AffineExpr convert(const IndexExpr &expr) {
    AffineExpr sum = builder.getAffineConstantExpr(0);
    for (const auto &[atom, coefficient] : expr.terms())
      sum = sum + convert(atom) * coefficient;
    return sum + expr.constantTerm();
  }

  AffineExpr convert(const IndexExpr::Atom &atom) {
    if (atom.value || !fitsAffineMap(atom))
      return operand(emitAtom(builder, loc, atom));
    AffineExpr lhs = convert(atom.operands->first);
    AffineExpr rhs = convert(atom.operands->second);
    return atom.kind == AtomKind::Product ? lhs * rhs
           : atom.kind == AtomKind::Mod   ? lhs % rhs
                                          : lhs.floorDiv(rhs);
  }

  AffineExpr operand(Value value) {
    bool isSymbol = affine::isValidSymbol(value);
    SmallVector<Value> &list = isSymbol ? symbols : dims;
    unsigned position = llvm::find(list, value) - list.begin();
    if (position == list.size())
      list.push_back(value);
    return isSymbol ? builder.getAffineSymbolExpr(position)
                    : builder.getAffineDimExpr(position);
  }

  OpBuilder &builder;
  Location loc;
  SmallVector<Value> dims, symbols;
};

} // namespace

AffineForm AffineForm::emit(OpBuilder &builder, Location loc,
                            ArrayRef<IndexExpr> exprs) {
  return AffineMapWriter(builder, loc).write(exprs);
}

} // namespace nform
