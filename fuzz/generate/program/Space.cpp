#include "fuzz/generate/program/Space.h"

#include <numeric>

namespace nform::fuzz::synth {

/// Where no iteration arrives, those of the expression's own level count: the
/// verifier checks constants in dead code too.
static Values reachedValues(KnownInteger expr) {
  Values values = expr->space->valuesOf(expr);
  if (values.empty())
    values = expr->values;
  return values.empty() ? Values{0} : values;
}

int64_t KnownInteger::least() const {
  return isStatic() ? value() : *llvm::min_element(reachedValues(*this));
}

int64_t KnownInteger::most() const {
  return isStatic() ? value() : *llvm::max_element(reachedValues(*this));
}

bool KnownInteger::equals(KnownInteger other) const {
  if (isStatic() && other.isStatic())
    return value() == other.value();
  return node == other.node ||
         node->space->valuesOf(*this) == node->space->valuesOf(other);
}

KnownInteger KnownInteger::with(IntegerNode::Kind kind,
                                KnownInteger other) const {
  return node->space->combine(kind, *this, other);
}

KnownInteger KnownInteger::with(IntegerNode::Kind kind, int64_t number) const {
  return with(kind, node->space->constant(number));
}

KnownInteger KnownInteger::hidden() const {
  return isStatic() ? with(IntegerNode::Hidden, *this) : *this;
}

IterationSpace::IterationSpace() : levels(1) {
  std::vector<unsigned> &own = levels.back().emplace_back(valuationCount);
  std::iota(own.begin(), own.end(), 0);
}

KnownInteger IterationSpace::constant(int64_t number) {
  return &nodes.emplace_back(IntegerNode{this, IntegerNode::Constant,
                                         IntegerNode::Symbol, 0,
                                         Values(valuationCount, number)});
}

KnownInteger IterationSpace::symbol(Values values) {
  return &nodes.emplace_back(IntegerNode{
      this, IntegerNode::Variable, IntegerNode::Symbol, 0, std::move(values)});
}

KnownInteger IterationSpace::variable(std::string name, IntegerNode::Role role,
                                      Values values) {
  IntegerNode &node = nodes.emplace_back(IntegerNode{
      this, IntegerNode::Variable, role, level(), std::move(values)});
  node.name = std::move(name);
  return &node;
}

/// A divisor below 1 gives 0. The writer never lets one be reached.
static int64_t evaluateNode(IntegerNode::Kind kind, int64_t a, int64_t b) {
  switch (kind) {
  case IntegerNode::Add:
    return a + b;
  case IntegerNode::Multiply:
    return a * b;
  case IntegerNode::FloorDiv:
    return b < 1 ? 0 : llvm::divideFloorSigned(a, b);
  case IntegerNode::CeilDiv:
    return b < 1 ? 0 : llvm::divideCeilSigned(a, b);
  case IntegerNode::Mod:
    return b < 1 ? 0 : llvm::mod(a, b);
  case IntegerNode::Min:
    return std::min(a, b);
  case IntegerNode::Max:
    return std::max(a, b);
  default:
    return a;
  }
}

KnownInteger IterationSpace::combine(IntegerNode::Kind kind, KnownInteger left,
                                     KnownInteger right) {
  if (kind != IntegerNode::Hidden && left.isStatic() && right.isStatic())
    return constant(evaluateNode(kind, left.value(), right.value()));
  bool isRing = kind == IntegerNode::Add || kind == IntegerNode::Multiply;
  if (isRing && left.isStatic())
    std::swap(left, right);
  if (isRing && right.is(kind == IntegerNode::Add ? 0 : 1))
    return left;

  IntegerNode &node = nodes.emplace_back(IntegerNode{this, kind});
  node.left = left.get();
  node.right = right.get();
  node.level = std::max(left->level, right->level);
  node.role = std::max(left->role, right->role);
  bool isLinear =
      kind == IntegerNode::Add || right->role == IntegerNode::Symbol ||
      (kind == IntegerNode::Multiply && left->role == IntegerNode::Symbol);
  if (!isLinear || kind >= IntegerNode::Min)
    node.role = IntegerNode::Opaque;
  const std::vector<std::vector<unsigned>> &ancestors = levels[node.level];
  for (auto [a, b] : llvm::zip(ancestors[left->level], ancestors[right->level]))
    node.values.push_back(
        evaluateNode(kind, left->values[a], right->values[b]));
  return &node;
}

Values IterationSpace::valuesOf(KnownInteger expr) const {
  return llvm::map_to_vector<valuationCount>(
      levels.back()[expr->level],
      [&](unsigned point) { return expr->values[point]; });
}

void IterationSpace::enter(ArrayRef<unsigned> parents) {
  std::vector<std::vector<unsigned>> ancestors;
  for (const std::vector<unsigned> &outer : levels.back()) {
    std::vector<unsigned> &row = ancestors.emplace_back(parents.size());
    llvm::transform(parents, row.begin(),
                    [&](unsigned parent) { return outer[parent]; });
  }
  std::vector<unsigned> &own = ancestors.emplace_back(parents.size());
  std::iota(own.begin(), own.end(), 0);
  levels.push_back(std::move(ancestors));
}

} // namespace nform::fuzz::synth
