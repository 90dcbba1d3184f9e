#include "normalforms/loops/IndexExpr.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nform {

// Coefficients wrap as `index` does.
static int64_t wrappingSum(int64_t a, int64_t b) {
  return static_cast<uint64_t>(a) + static_cast<uint64_t>(b);
}
static int64_t wrappingProduct(int64_t a, int64_t b) {
  return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
}

static IndexExpr nonLinear(IndexExpr::Atom::Kind kind, const IndexExpr &lhs,
                           const IndexExpr &rhs) {
  return IndexExpr(IndexExpr::Atom{
      kind, {}, std::make_shared<std::pair<IndexExpr, IndexExpr>>(lhs, rhs)});
}

bool IndexExpr::Atom::operator==(const Atom &other) const {
  return kind == other.kind && value == other.value &&
         (operands == other.operands || *operands == *other.operands);
}

IndexExpr::IndexExpr(Value value) {
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)) &&
      constant.isSignedIntN(64))
    offset = constant.getSExtValue();
  else
    summands.push_back({{Atom::Kind::Leaf, value}, 1});
}

IndexExpr IndexExpr::of(OpFoldResult value) {
  if (auto dynamic = dyn_cast<Value>(value))
    return dynamic;
  return *getConstantIntValue(value);
}

IndexExpr IndexExpr::of(AffineExpr expr, unsigned dims, ValueRange operands) {
  return substitute(expr, [&](AffineExpr variable) -> IndexExpr {
    if (auto dim = dyn_cast<AffineDimExpr>(variable))
      return operands[dim.getPosition()];
    return operands[dims + cast<AffineSymbolExpr>(variable).getPosition()];
  });
}

IndexExpr IndexExpr::substitute(AffineExpr expr,
                                function_ref<IndexExpr(AffineExpr)> valueOf) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return valueOf(expr);
  IndexExpr lhs = substitute(binary.getLHS(), valueOf);
  IndexExpr rhs = substitute(binary.getRHS(), valueOf);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return lhs.mod(rhs);
  case AffineExprKind::FloorDiv:
    return lhs.floorDiv(rhs);
  default:
    return lhs.ceilDiv(rhs);
  }
}

Bound IndexExpr::of(AffineMap map, ValueRange operands) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
    return of(expr, map.getNumDims(), operands);
  });
}

std::optional<int64_t> IndexExpr::asConstant() const {
  return summands.empty() ? std::optional(offset) : std::nullopt;
}

Value IndexExpr::asValue() const {
  bool single = !offset && summands.size() == 1 && summands[0].coefficient == 1;
  return single ? summands[0].atom.value : Value();
}

int64_t IndexExpr::coefficientOf(Value value) const {
  for (const Term &term : summands)
    if (term.atom.value == value)
      return term.coefficient;
  return 0;
}

bool IndexExpr::anyLeaf(function_ref<bool(Value)> test) const {
  return llvm::any_of(summands, [&](const Term &term) {
    const Atom &atom = term.atom;
    return atom.value ? test(atom.value)
                      : atom.operands->first.anyLeaf(test) ||
                            atom.operands->second.anyLeaf(test);
  });
}

bool IndexExpr::uses(Value value) const {
  return anyLeaf([&](Value leaf) { return leaf == value; });
}

bool IndexExpr::isTotal() const {
  return llvm::all_of(summands, [](const Term &term) {
    if (term.atom.value)
      return true;
    const auto &[lhs, rhs] = *term.atom.operands;
    return lhs.isTotal() && (term.atom.kind == Atom::Kind::Product
                                 ? rhs.isTotal()
                                 : rhs.asConstant().value_or(0) > 0);
  });
}

uint64_t IndexExpr::magnitude() const {
  uint64_t largest = 0;
  for (const Term &term : summands)
    largest = std::max(largest, llvm::AbsoluteValue(term.coefficient));
  return largest;
}

IndexExpr IndexExpr::operator+(const IndexExpr &other) const {
  IndexExpr sum = *this;
  sum.offset = wrappingSum(offset, other.offset);
  for (const Term &term : other.summands) {
    auto same = llvm::find_if(
        sum.summands, [&](const Term &own) { return own.atom == term.atom; });
    if (same == sum.summands.end())
      sum.summands.push_back(term);
    else
      same->coefficient = wrappingSum(same->coefficient, term.coefficient);
  }
  llvm::erase_if(sum.summands,
                 [](const Term &term) { return !term.coefficient; });
  return sum;
}

IndexExpr IndexExpr::scaled(int64_t factor) const {
  IndexExpr product = wrappingProduct(offset, factor);
  for (const Term &term : summands)
    if (int64_t coefficient = wrappingProduct(term.coefficient, factor))
      product.summands.push_back({term.atom, coefficient});
  return product;
}

IndexExpr IndexExpr::operator-(const IndexExpr &other) const {
  return *this + other.scaled(-1);
}

IndexExpr IndexExpr::operator*(const IndexExpr &other) const {
  if (auto factor = other.asConstant())
    return scaled(*factor);
  if (auto factor = asConstant())
    return other.scaled(*factor);
  return nonLinear(Atom::Kind::Product, *this, other);
}

IndexExpr IndexExpr::floorDiv(const IndexExpr &divisor) const {
  int64_t by = divisor.asConstant().value_or(0);
  if (by < 1)
    return nonLinear(Atom::Kind::FloorDiv, *this, divisor);
  IndexExpr whole, rest = offset;
  for (const Term &term : summands)
    if (term.coefficient % by)
      rest.summands.push_back(term);
    else
      whole.summands.push_back({term.atom, term.coefficient / by});
  if (rest.asConstant())
    return whole + llvm::divideFloorSigned(offset, by);
  return whole + nonLinear(Atom::Kind::FloorDiv, rest, divisor);
}

IndexExpr IndexExpr::ceilDiv(const IndexExpr &divisor) const {
  return (*this + divisor - 1).floorDiv(divisor);
}

IndexExpr IndexExpr::mod(const IndexExpr &divisor) const {
  int64_t by = divisor.asConstant().value_or(0);
  if (by < 1)
    return nonLinear(Atom::Kind::Mod, *this, divisor);
  IndexExpr rest = *this;
  llvm::erase_if(rest.summands,
                 [&](const Term &term) { return term.coefficient % by == 0; });
  if (rest.asConstant())
    return llvm::mod(offset, by);
  return nonLinear(Atom::Kind::Mod, rest, divisor);
}

bool IndexExpr::operator==(const IndexExpr &other) const {
  return offset == other.offset &&
         std::is_permutation(summands.begin(), summands.end(),
                             other.summands.begin(), other.summands.end());
}

IndexExpr IndexExpr::substitute(function_ref<IndexExpr(Value)> replace) const {
  auto rebuild = [&](const Atom &atom) {
    if (atom.value)
      return replace(atom.value);
    IndexExpr lhs = atom.operands->first.substitute(replace);
    IndexExpr rhs = atom.operands->second.substitute(replace);
    return atom.kind == Atom::Kind::Product ? lhs * rhs
           : atom.kind == Atom::Kind::Mod   ? lhs.mod(rhs)
                                            : lhs.floorDiv(rhs);
  };
  IndexExpr sum = offset;
  for (const Term &term : summands)
    sum = sum + rebuild(term.atom).scaled(term.coefficient);
  return sum;
}

static Operation *definitionIn(Value value, Operation *scope) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  return op && (!scope || scope->isProperAncestor(op)) ? op : nullptr;
}

static unsigned indexWidthOf(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// The result of `op` in terms of its operands, if that holds over the
/// integers: an `index` is taken not to overflow, and `nsw` says so.
static std::optional<IndexExpr> readIndexOp(Operation *op) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex())
    return std::nullopt;
  Type type = op->getResult(0).getType();
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  if (flags && !type.isIndex() && !flags.hasNoSignedWrap())
    return std::nullopt;
  auto operand = [&](unsigned i) { return IndexExpr(op->getOperand(i)); };
  using Result = std::optional<IndexExpr>;
  return TypeSwitch<Operation *, Result>(op)
      .Case<arith::AddIOp, index::AddOp>(
          [&](auto) { return operand(0) + operand(1); })
      .Case<arith::SubIOp, index::SubOp>(
          [&](auto) { return operand(0) - operand(1); })
      .Case<arith::MulIOp, index::MulOp>(
          [&](auto) { return operand(0) * operand(1); })
      .Case<arith::FloorDivSIOp, arith::CeilDivSIOp>([&](auto) -> Result {
        if (operand(1).asConstant().value_or(0) < 1)
          return std::nullopt;
        return isa<arith::FloorDivSIOp>(op) ? operand(0).floorDiv(operand(1))
                                            : operand(0).ceilDiv(operand(1));
      })
      .Case<arith::IndexCastOp, arith::ExtSIOp>([&](auto) -> Result {
        if (indexWidthOf(op->getOperand(0).getType()) > indexWidthOf(type) ||
            indexWidthOf(type) > 64)
          return std::nullopt;
        return operand(0);
      })
      .Case([](affine::AffineApplyOp apply) {
        return IndexExpr::of(apply.getMap(), apply.getOperands()).front();
      })
      .Default(std::nullopt);
}

/// `fuel` bounds the work, as shared operands make the tree exponential.
static IndexExpr expandLeaf(Value leaf, Operation *scope, unsigned &fuel) {
  Operation *op = definitionIn(leaf, scope);
  std::optional<IndexExpr> read = op && fuel ? readIndexOp(op) : std::nullopt;
  if (!read)
    return leaf;
  --fuel;
  IndexExpr expanded = read->substitute(
      [&](Value operand) { return expandLeaf(operand, scope, fuel); });
  return expanded.magnitude() <= INT32_MAX ? expanded : leaf;
}

IndexExpr IndexExpr::expand(Operation *scope) const {
  unsigned fuel = 256;
  return substitute([&](Value leaf) { return expandLeaf(leaf, scope, fuel); });
}

/// The expressions of which `op` takes the greatest (for a lower bound) or the
/// least. Empty if it does no such thing.
static Bound readExtremum(Operation *op, Side side) {
  if (side == Side::Lower ? isa<arith::MaxSIOp, index::MaxSOp>(op)
                          : isa<arith::MinSIOp, index::MinSOp>(op))
    return {op->getOperand(0), op->getOperand(1)};
  if (side == Side::Lower ? isa<affine::AffineMaxOp>(op)
                          : isa<affine::AffineMinOp>(op))
    return IndexExpr::of(op->getAttrOfType<AffineMapAttr>("map").getValue(),
                         op->getOperands());
  return {};
}

Bound expandBound(const Bound &bound, Side side, Operation *scope) {
  Side opposite = side == Side::Lower ? Side::Upper : Side::Lower;
  unsigned splitsLeft = 32;
  Bound done, pending(llvm::reverse(bound));
  auto split = [&](const IndexExpr &expr) {
    for (const IndexExpr::Term &term : expr.terms()) {
      Operation *op = definitionIn(term.atom.value, scope);
      if (!op)
        continue;
      auto choices = readExtremum(op, term.coefficient > 0 ? side : opposite);
      for (const IndexExpr &choice : llvm::reverse(choices))
        pending.push_back(expr + (choice - term.atom.value) * term.coefficient);
      if (!choices.empty())
        return true;
    }
    return false;
  };
  while (!pending.empty()) {
    IndexExpr expr = pending.pop_back_val().expand(scope);
    if (splitsLeft && split(expr))
      --splitsLeft;
    else if (!llvm::is_contained(done, expr))
      done.push_back(expr);
  }
  return done;
}

} // namespace nform
