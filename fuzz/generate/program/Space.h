#ifndef NFORM_FUZZ_GENERATE_PROGRAM_SPACE_H
#define NFORM_FUZZ_GENERATE_PROGRAM_SPACE_H

#include "nform/LLVM.h"

#include <deque>

/// A program is written for a few valuations of its sizes. The writer lists
/// each iteration that reaches the place where it writes, and knows the value
/// of every index there. So it can tell, with no solver, whether an access is
/// in bounds, a divisor positive, or a parallel loop free of races.
namespace nform::fuzz::synth {

constexpr unsigned valuationCount = 4;
using Values = SmallVector<int64_t, valuationCount>;

class IterationSpace;

/// An integer that is known in each iteration.
struct IntegerNode {
  enum Kind {
    Constant,
    Variable,
    /// Its operand, which a type or an attribute may not show as a number.
    Hidden,
    Add,
    Multiply,
    FloorDiv,
    CeilDiv,
    Mod,
    Min,
    Max
  };
  /// What the affine dialect takes it for. `Opaque` ones only `affine.apply`,
  /// `min` and `max` accept.
  enum Role { Symbol, Dimension, Opaque };

  IterationSpace *space;
  Kind kind;
  Role role = Symbol;
  /// `values` has an entry for each point of this level.
  unsigned level = 0;
  Values values;
  IntegerNode *left = nullptr, *right = nullptr;
  /// Of a variable. A size has none until it is first used.
  std::string name;
  /// It is a size of a buffer that may still be made larger.
  bool grows = false;
};

class KnownInteger {
public:
  KnownInteger(IntegerNode *node = nullptr) : node(node) {}
  IntegerNode *operator->() const { return node; }
  IntegerNode *get() const { return node; }

  bool isStatic() const { return node->kind == IntegerNode::Constant; }
  bool is(int64_t number) const { return isStatic() && value() == number; }
  int64_t value() const { return node->values.front(); }
  /// Its value if it is static, and else `ShapedType::kDynamic`.
  int64_t shown() const { return isStatic() ? value() : ShapedType::kDynamic; }
  /// Over the iterations that reach the current place.
  int64_t least() const;
  int64_t most() const;
  bool equals(KnownInteger other) const;

  KnownInteger with(IntegerNode::Kind kind, KnownInteger other) const;
  KnownInteger with(IntegerNode::Kind kind, int64_t number) const;
  KnownInteger hidden() const;
  KnownInteger operator+(KnownInteger other) const {
    return with(IntegerNode::Add, other);
  }
  KnownInteger operator*(KnownInteger other) const {
    return with(IntegerNode::Multiply, other);
  }
  KnownInteger operator-(KnownInteger other) const {
    return *this + other * -1;
  }
  KnownInteger operator+(int64_t number) const {
    return with(IntegerNode::Add, number);
  }
  KnownInteger operator*(int64_t number) const {
    return with(IntegerNode::Multiply, number);
  }
  KnownInteger operator-(int64_t number) const { return *this + -number; }

private:
  IntegerNode *node;
};
using Exprs = SmallVector<KnownInteger, 4>;

/// The iterations that reach the current place, called its points. Each loop or
/// condition around it is a level; level 0 has a point for each valuation.
class IterationSpace {
public:
  IterationSpace();
  IterationSpace(const IterationSpace &) = delete;
  IterationSpace &operator=(const IterationSpace &) = delete;

  KnownInteger constant(int64_t number);
  /// With a value for each valuation.
  KnownInteger symbol(Values values);
  /// With a value for each current point.
  KnownInteger variable(std::string name, IntegerNode::Role role,
                        Values values);
  KnownInteger combine(IntegerNode::Kind kind, KnownInteger left,
                       KnownInteger right);

  unsigned level() const { return levels.size() - 1; }
  size_t size() const { return levels.back().front().size(); }
  /// The point of an outer level that a current one lies in.
  unsigned ancestor(unsigned outer, size_t point) const {
    return levels.back()[outer][point];
  }
  int64_t at(KnownInteger expr, size_t point) const {
    return expr->values[ancestor(expr->level, point)];
  }
  Values valuesOf(KnownInteger expr) const;

  /// Opens a level whose points lie in these current ones.
  void enter(ArrayRef<unsigned> parents);
  /// The expressions that were made of the level's variables die with it.
  void leave() { levels.pop_back(); }

private:
  std::deque<IntegerNode> nodes;
  /// By level, by each level up to that, by point: the ancestor.
  std::vector<std::vector<std::vector<unsigned>>> levels;
};

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_PROGRAM_SPACE_H
