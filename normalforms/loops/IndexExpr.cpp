#include "normalforms/loops/IndexExpr.h"

#include "normalforms/loops/Clamp.h"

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
    if (Intervals().of(lhs + rhs - 1).fits())
      return lhs.ceilDiv(rhs);
    return lhs.floorDiv(rhs) + lhs.mod(rhs).ceilDiv(rhs);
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

IndexExpr IndexExpr::clamp(int64_t limit) const {
  if (asConstant())
    return std::clamp(offset, -limit, limit);
  return nonLinear(Atom::Kind::Clamp, *this, limit);
}

bool IndexExpr::operator==(const IndexExpr &other) const {
  return offset == other.offset &&
         std::is_permutation(summands.begin(), summands.end(),
                             other.summands.begin(), other.summands.end());
}

/// The operation of `atom` on other operands.
static IndexExpr rebuildAtom(const IndexExpr::Atom &atom, const IndexExpr &lhs,
                             const IndexExpr &rhs) {
  switch (atom.kind) {
  case IndexExpr::Atom::Kind::Product:
    return lhs * rhs;
  case IndexExpr::Atom::Kind::Mod:
    return lhs.mod(rhs);
  case IndexExpr::Atom::Kind::Clamp:
    return lhs.clamp(rhs.constantTerm());
  default:
    return lhs.floorDiv(rhs);
  }
}

IndexExpr IndexExpr::substitute(function_ref<IndexExpr(Value)> replace) const {
  IndexExpr sum = offset;
  for (const auto &[atom, coefficient] : summands)
    sum =
        sum + (atom.value
                   ? replace(atom.value)
                   : rebuildAtom(atom, atom.operands->first.substitute(replace),
                                 atom.operands->second.substitute(replace)))
                  .scaled(coefficient);
  return sum;
}

static Operation *definitionIn(Value value, Operation *scope) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  return op && (!scope || scope->isProperAncestor(op)) ? op : nullptr;
}

static unsigned indexWidthOf(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// The result of `op` in terms of its operands, if that holds modulo 2^64.
static std::optional<IndexExpr> readIndexOp(Operation *op,
                                            Intervals &intervals) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex())
    return std::nullopt;
  Type type = op->getResult(0).getType();
  auto operand = [&](unsigned i) { return IndexExpr(op->getOperand(i)); };
  using Result = std::optional<IndexExpr>;
  auto unlessWrapping = [&](const IndexExpr &expr) {
    auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
    return type.isIndex() || flags.hasNoSignedWrap() ||
                   intervals.of(expr).fits(indexWidthOf(type))
               ? Result(expr)
               : std::nullopt;
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case<arith::AddIOp, index::AddOp>(
          [&](auto) { return unlessWrapping(operand(0) + operand(1)); })
      .Case<arith::SubIOp, index::SubOp>(
          [&](auto) { return unlessWrapping(operand(0) - operand(1)); })
      .Case<arith::MulIOp, index::MulOp>(
          [&](auto) { return unlessWrapping(operand(0) * operand(1)); })
      .Case<arith::FloorDivSIOp, arith::CeilDivSIOp>([&](auto) -> Result {
        if (operand(1).asConstant().value_or(0) < 1)
          return std::nullopt;
        if (isa<arith::FloorDivSIOp>(op))
          return operand(0).floorDiv(operand(1));
        if (!intervals.of(operand(0) + operand(1) - 1).fits())
          return std::nullopt;
        return operand(0).ceilDiv(operand(1));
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

namespace {

class Expander {
public:
  explicit Expander(Operation *scope) : scope(scope) {}

  IndexExpr expand(const IndexExpr &expr) {
    IndexExpr sum = expr.constantTerm();
    for (const auto &[atom, coefficient] : expr.terms())
      sum = sum +
            (atom.value
                 ? expandLeaf(atom.value)
                 : rebuildAtom(atom, expandOperand(atom, atom.operands->first),
                               expandOperand(atom, atom.operands->second))) *
                coefficient;
    return sum;
  }

private:
  IndexExpr expandLeaf(Value leaf) {
    Operation *op = definitionIn(leaf, scope);
    std::optional<IndexExpr> read =
        op && fuel ? readIndexOp(op, intervals) : std::nullopt;
    if (!read)
      return leaf;
    --fuel;
    IndexExpr expanded = expand(*read);
    return expanded.magnitude() <= INT32_MAX ? expanded : leaf;
  }

  /// A division sees more of its operands than their values modulo 2^64.
  IndexExpr expandOperand(const IndexExpr::Atom &atom,
                          const IndexExpr &operand) {
    IndexExpr expanded = expand(operand);
    bool divides = atom.kind == IndexExpr::Atom::Kind::FloorDiv ||
                   atom.kind == IndexExpr::Atom::Kind::Mod;
    return !divides || expanded == operand || intervals.of(expanded).fits()
               ? expanded
               : operand;
  }

  Operation *scope;
  /// Bounds the work, as shared operands make the tree exponential.
  unsigned fuel = 256;
  Intervals intervals;
};

} // namespace

IndexExpr IndexExpr::expand(Operation *scope) const {
  return Expander(scope).expand(*this);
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
  Intervals intervals;
  auto isSmallExpr = [&](const IndexExpr &expr) {
    return isSmall(intervals.of(expr));
  };
  auto split = [&](const IndexExpr &expr) {
    for (const IndexExpr::Term &term : expr.terms()) {
      Operation *op = definitionIn(term.atom.value, scope);
      if (!op)
        continue;
      auto choices = readExtremum(op, term.coefficient > 0 ? side : opposite);
      if (choices.empty())
        continue;
      Bound parts;
      for (const IndexExpr &choice : llvm::reverse(choices))
        parts.push_back(expr + (choice - term.atom.value) * term.coefficient);
      // An extremum that is the whole bound adds nothing that could wrap. But
      // one that clamps a large value is of more use in one piece.
      bool isClamp = isSmallExpr(expr) &&
                     llvm::any_of(choices, [](const IndexExpr &choice) {
                       return choice.asConstant().has_value();
                     });
      bool staysSmall = llvm::all_of(choices, isSmallExpr) &&
                        llvm::all_of(parts, isSmallExpr);
      if (!staysSmall && (!expr.asValue() || isClamp))
        continue;
      pending.append(parts);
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
