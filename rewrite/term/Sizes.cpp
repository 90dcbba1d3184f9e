#include "rewrite/term/Sizes.h"

#include "rewrite/term/Operators.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::terms {

Size::Size(int64_t number) { add({}, number); }

void Size::add(const Monomial &monomial, uint64_t factor) {
  uint64_t &sum = factors[monomial];
  sum += factor;
  if (!sum)
    factors.erase(monomial);
}

std::optional<int64_t> Size::asNumber() const {
  if (factors.empty())
    return 0;
  const auto &[monomial, factor] = *factors.rbegin();
  return monomial.empty() ? std::optional<int64_t>(factor) : std::nullopt;
}

Size operator+(Size a, const Size &b) {
  for (const auto &[monomial, factor] : b.factors)
    a.add(monomial, factor);
  return a;
}

Size operator*(const Size &a, const Size &b) {
  Size product;
  for (const auto &[left, x] : a.factors)
    for (const auto &[right, y] : b.factors) {
      Size::Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      product.add(monomial, x * y);
    }
  return product;
}

Size Symbols::intern(const Atom &atom) {
  unsigned number = llvm::find(atoms, atom) - atoms.begin();
  if (number == atoms.size())
    atoms.push_back(atom);
  Size size;
  size.add({number}, 1);
  return size;
}

Size Symbols::of(OpFoldResult index) {
  if (std::optional<int64_t> number = getConstantIntValue(index))
    return *number;
  auto value = cast<Value>(index);
  if (auto dim = value.getDefiningOp<tensor::DimOp>()) {
    Sizes shape = shapeOf(dim.getSource());
    if (uint64_t d = dim.getConstantIndex().value_or(-1); d < shape.size())
      return shape[d];
  }
  return intern({.kind = Atom::Index, .value = value});
}

Sizes Symbols::of(ArrayRef<OpFoldResult> indices) {
  return llvm::map_to_vector<4>(indices,
                                [&](OpFoldResult index) { return of(index); });
}

std::optional<Sizes> Symbols::shapeFromProducer(Value tensor) {
  constexpr unsigned maxDepth = 8;
  Operation *op = tensor.getDefiningOp();
  if (!op || depth == maxDepth)
    return std::nullopt;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return of(empty.getMixedSizes());
  if (const Operator *known = operatorFor(op->getName().getStringRef()))
    if (std::optional<Application> applied = known->match(op, *this))
      return known->shapeOf(*applied, *this);
  if (auto styled = dyn_cast<DestinationStyleOpInterface>(op))
    return shapeOf(styled.getTiedOpOperand(cast<OpResult>(tensor))->get());
  if (isa<tensor::CastOp>(op) || signatureOf(op->getName().getStringRef()))
    return shapeOf(op->getOperands().back());
  return std::nullopt;
}

Sizes Symbols::shapeOf(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return {};
  if (type.hasStaticShape())
    return Sizes(type.getShape().begin(), type.getShape().end());
  if (auto known = shapes.find(tensor); known != shapes.end())
    return known->second;
  Sizes shape = shapeFromProducer(tensor).value_or(Sizes());
  bool isResolved = shape.size() == type.getShape().size();
  shape.resize(type.getRank());
  for (auto [d, size, stated] : llvm::enumerate(shape, type.getShape()))
    if (ShapedType::isStatic(stated))
      size = stated;
    else if (!isResolved)
      size = intern({Atom::Dimension, static_cast<int64_t>(d), 0, tensor});
  return shapes[tensor] = shape;
}

Size Symbols::min(const Size &a, const Size &b) {
  if (std::optional<int64_t> isLess = less(a, b).asNumber())
    return *isLess ? a : b;
  return intern({Atom::Min, a, b});
}

Size Symbols::max(const Size &a, const Size &b) {
  if (std::optional<int64_t> isLess = less(a, b).asNumber())
    return *isLess ? b : a;
  return intern({Atom::Max, a, b});
}

Size Symbols::less(const Size &a, const Size &b) {
  // That `b - a` is a number shows nothing, since either may have wrapped.
  if (a.asNumber() && b.asNumber())
    return *a.asNumber() < *b.asNumber();
  return a == b ? 0 : intern({Atom::Less, a, b});
}

Size Symbols::equal(const Size &a, const Size &b) {
  std::optional<int64_t> difference = (a - b).asNumber();
  return difference ? Size(!*difference) : intern({Atom::Equal, a, b});
}

Size Symbols::both(const Size &a, const Size &b) {
  if (a == 0 || b == 0)
    return 0;
  if (a.asNumber() && b.asNumber())
    return 1;
  if (const Size &other = a.asNumber() ? b : a;
      (a.asNumber() || b.asNumber()) && asTest(other))
    return other;
  return intern({Atom::Both, a, b});
}

std::optional<Numbers> Symbols::numbersOf(ArrayRef<Size> sizes) {
  Numbers numbers;
  for (const Size &size : sizes) {
    if (!size.asNumber()) {
      metUnknown = true;
      return std::nullopt;
    }
    numbers.push_back(*size.asNumber());
  }
  return numbers;
}

const Symbols::Atom *Symbols::asTest(const Size &size) const {
  if (size.factors.size() != 1)
    return nullptr;
  const auto &[monomial, factor] = *size.factors.begin();
  return factor == 1 && monomial.size() == 1 &&
                 atoms[monomial.front()].kind >= Atom::Less
             ? &atoms[monomial.front()]
             : nullptr;
}

Value Symbols::emit(OpBuilder &builder, Location location, const Atom &atom) {
  if (atom.kind == Atom::Index)
    return atom.value;
  if (atom.kind == Atom::Dimension)
    return tensor::DimOp::create(builder, location, atom.value,
                                 *atom.a.asNumber());
  if (atom.kind >= Atom::Less)
    return arith::IndexCastUIOp::create(
        builder, location, builder.getIndexType(),
        emitTest(builder, location, intern(atom)));
  Value a = emit(builder, location, atom.a),
        b = emit(builder, location, atom.b);
  if (atom.kind == Atom::Min)
    return arith::MinSIOp::create(builder, location, a, b);
  return arith::MaxSIOp::create(builder, location, a, b);
}

Value Symbols::emitTest(OpBuilder &builder, Location location,
                        const Size &test) {
  if (std::optional<int64_t> number = test.asNumber())
    return arith::ConstantIntOp::create(builder, location, *number != 0, 1);
  const Atom *atom = asTest(test);
  if (atom && atom->kind == Atom::Both) {
    Value a = emitTest(builder, location, atom->a);
    return arith::AndIOp::create(builder, location, a,
                                 emitTest(builder, location, atom->b));
  }
  if (atom && atom->kind == Atom::Equal && atom->b == 0 && asTest(atom->a)) {
    Value a = emitTest(builder, location, atom->a);
    return arith::XOrIOp::create(builder, location, a,
                                 emitTest(builder, location, 1));
  }
  using Predicate = arith::CmpIPredicate;
  Value a = emit(builder, location, atom ? atom->a : test);
  return arith::CmpIOp::create(builder, location,
                               !atom                      ? Predicate::ne
                               : atom->kind == Atom::Less ? Predicate::slt
                                                          : Predicate::eq,
                               a, emit(builder, location, atom ? atom->b : 0));
}

Value Symbols::emit(OpBuilder &builder, Location location, const Size &size) {
  auto number = [&](uint64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, location,
                                          static_cast<int64_t>(value));
  };
  Value sum;
  for (bool subtracts : {false, true})
    for (const auto &[monomial, factor] : llvm::reverse(size.factors)) {
      if ((factor == UINT64_MAX && !monomial.empty()) != subtracts)
        continue;
      Value product;
      if (!subtracts && (factor != 1 || monomial.empty()))
        product = number(factor);
      for (unsigned atom : monomial) {
        Value next = emit(builder, location, atoms[atom]);
        product = product
                      ? arith::MulIOp::create(builder, location, next, product)
                      : next;
      }
      if (subtracts)
        sum = arith::SubIOp::create(builder, location, sum ? sum : number(0),
                                    product);
      else
        sum = sum ? arith::AddIOp::create(builder, location, sum, product)
                  : product;
    }
  return sum ? sum : number(0);
}

SmallVector<OpFoldResult> Symbols::emit(OpBuilder &builder, Location location,
                                        ArrayRef<Size> sizes) {
  return llvm::map_to_vector(sizes, [&](const Size &size) -> OpFoldResult {
    // MLIR refuses some negative attributes, and reads one as "dynamic".
    if (int64_t number = size.asNumber().value_or(-1); number >= 0)
      return builder.getIndexAttr(number);
    return emit(builder, location, size);
  });
}

} // namespace nform::terms
