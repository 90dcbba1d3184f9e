#ifndef NFORM_VERIFY_LOCKSTEP_GRAPH_H
#define NFORM_VERIFY_LOCKSTEP_GRAPH_H

#include "verify/lockstep/Terms.h"

namespace nform::lockstep {

struct Node;

/// Something that a function does, in its place.
struct Step {
  enum Kind : uint8_t {
    /// The function may be undefined, by `term` alone: a load, a division, a
    /// claim. It changes nothing.
    Requirement,
    /// These three return, and BEFORE need not run those that AFTER lacks if
    /// they are about a buffer that AFTER lacks.
    Allocation,
    Store,
    Free,
    /// The start or the end of the life of some stack memory.
    Scope,
    /// A call, or an op without semantics. It may not return.
    Event,
  };
  Kind kind;
  /// For a Requirement or a Store, what it needs of its address: one that needs
  /// more implies one that needs less. For an Allocation, what it gives.
  uint64_t alignment;
  Operation *op;
  /// An effect is an Apply of its operands. The first operand of a Store or a
  /// Free is its address, and that of an Allocation its size.
  const Term *term;
  /// A Requirement counts only where this is true, if it is set.
  const Term *mask = nullptr;
  /// Of stack memory: its place in the order of first uses, from 1, and whether
  /// its address is never kept.
  unsigned rank = 0;
  bool isLocal = false;
  /// The state of memory before and after an effect that changes it.
  const Term *oldMemory = nullptr, *newMemory = nullptr;
  /// Symbols.
  Terms results;
  /// The entries of the regions of an op without semantics.
  SmallVector<Node *, 0> regions;
};

/// A run of steps with no branch in it. A join has only predecessors that jump,
/// and the head of a loop has two: the way in, and then the way back.
struct Node {
  /// Symbols for what is passed to it.
  Terms parameters;
  SmallVector<Node *, 2> predecessors;
  std::vector<Step> steps;

  /// It branches if this is set: to the first successor where it holds.
  const Term *condition = nullptr;
  SmallVector<Node *, 2> successors;
  /// What it passes to its one successor or, with none, returns.
  Terms passed;
  /// The op that ends it.
  Operation *op = nullptr;
};

/// A function as terms, over a flow graph whose shape does not depend on how
/// the control flow is written.
struct Graph {
  /// The first is the entry.
  std::deque<Node> nodes;
  /// Sets `Step::rank`.
  void rankStackMemory();
  /// The parameters that have one value however they are reached, with that.
  DenseMap<const Term *, const Term *> findInvariants() const;
};

/// The nodes that `entry` reaches, each before those that it dominates.
std::vector<Node *> reversePostOrder(Node *entry);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_GRAPH_H
