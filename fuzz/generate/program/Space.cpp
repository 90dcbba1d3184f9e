#include "fuzz/generate/program/Space.h"

#include <numeric>

namespace nform::fuzz::synth {

/// Where no iteration arrives, those of the expression's own level count: the
/// verifier checks constants in dead code too.
static Values reachedValues(Expr expr) {
  Values values = expr->space->valuesOf(expr);
  if (values.empty())
    values = expr->values;
  return values.empty() ? Values{0} : values;
}

int64_t Expr::least() const {
  return isStatic() ? value() : *llvm::min_element(reachedValues(*this));
}

int64_t Expr::most() const {
  return isStatic() ? value() : *llvm::max_element(reachedValues(*this));
}

bool Expr::equals(Expr other) const {
  if (isStatic() && other.isStatic())
    return value() == other.value();
  return node == other.node ||
         node->space->valuesOf(*this) == node->space->valuesOf(other);
}

Expr Expr::with(Node::Kind kind, Expr other) const {
  return node->space->combine(kind, *this, other);
}

Expr Expr::with(Node::Kind kind, int64_t number) const {
  return with(kind, node->space->constant(number));
}

Expr Expr::hidden() const {
  return isStatic() ? with(Node::Hidden, *this) : *this;
}

Space::Space() : levels(1) {
  std::vector<unsigned> &own = levels.back().emplace_back(valuationCount);
  std::iota(own.begin(), own.end(), 0);
}

Expr Space::constant(int64_t number) {
  return &nodes.emplace_back(Node{this, Node::Constant, Node::Symbol, 0,
                                  Values(valuationCount, number)});
}

Expr Space::symbol(Values values) {
  return &nodes.emplace_back(
      Node{this, Node::Variable, Node::Symbol, 0, std::move(values)});
}

Expr Space::variable(std::string name, Node::Role role, Values values) {
  Node &node = nodes.emplace_back(
      Node{this, Node::Variable, role, level(), std::move(values)});
  node.name = std::move(name);
  return &node;
}

/// A divisor below 1 gives 0. The writer never lets one be reached.
static int64_t evaluateNode(Node::Kind kind, int64_t a, int64_t b) {
  switch (kind) {
  case Node::Add:
    return a + b;
  case Node::Multiply:
    return a * b;
  case Node::FloorDiv:
    return b < 1 ? 0 : llvm::divideFloorSigned(a, b);
  case Node::CeilDiv:
    return b < 1 ? 0 : llvm::divideCeilSigned(a, b);
  case Node::Mod:
    return b < 1 ? 0 : llvm::mod(a, b);
  case Node::Min:
    return std::min(a, b);
  case Node::Max:
    return std::max(a, b);
  default:
    return a;
  }
}

Expr Space::combine(Node::Kind kind, Expr left, Expr right) {
  if (kind != Node::Hidden && left.isStatic() && right.isStatic())
    return constant(evaluateNode(kind, left.value(), right.value()));
  bool isRing = kind == Node::Add || kind == Node::Multiply;
  if (isRing && left.isStatic())
    std::swap(left, right);
  if (isRing && right.is(kind == Node::Add ? 0 : 1))
    return left;

  Node &node = nodes.emplace_back(Node{this, kind});
  node.left = left.get();
  node.right = right.get();
  node.level = std::max(left->level, right->level);
  node.role = std::max(left->role, right->role);
  bool isLinear = kind == Node::Add || right->role == Node::Symbol ||
                  (kind == Node::Multiply && left->role == Node::Symbol);
  if (!isLinear || kind >= Node::Min)
    node.role = Node::Opaque;
  const std::vector<std::vector<unsigned>> &ancestors = levels[node.level];
  for (auto [a, b] : llvm::zip(ancestors[left->level], ancestors[right->level]))
    node.values.push_back(
        evaluateNode(kind, left->values[a], right->values[b]));
  return &node;
}

Values Space::valuesOf(Expr expr) const {
  return llvm::map_to_vector<valuationCount>(
      levels.back()[expr->level],
      [&](unsigned point) { return expr->values[point]; });
}

void Space::enter(ArrayRef<unsigned> parents) {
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
