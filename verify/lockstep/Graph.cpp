#include "verify/lockstep/Graph.h"

#include "llvm/ADT/PostOrderIterator.h"

template <>
struct llvm::GraphTraits<nform::lockstep::Node *> {
  using NodeRef = nform::lockstep::Node *;
  using ChildIteratorType = NodeRef *;
  static NodeRef getEntryNode(NodeRef node) { return node; }
  // NOLINTBEGIN(readability-identifier-naming)
  static NodeRef *child_begin(NodeRef node) { return node->successors.begin(); }
  static NodeRef *child_end(NodeRef node) { return node->successors.end(); }
  // NOLINTEND(readability-identifier-naming)
};

namespace nform::lockstep {

std::vector<Node *> reversePostOrder(Node *entry) {
  llvm::ReversePostOrderTraversal<Node *> order(entry);
  return {order.begin(), order.end()};
}

void Graph::rankStackMemory() {
  DenseMap<const Term *, Step *> unused;
  unsigned used = 0;
  auto use = [&](auto &self, const Term *term) -> void {
    for (const Term *operand : term->operands) {
      operand = TermTable::baseOf(operand);
      if (operand->kind == Term::Record)
        self(self, operand);
      if (Step *allocation = unused.lookup(operand)) {
        allocation->rank = ++used;
        unused.erase(operand);
      }
    }
  };
  auto visit = [&](auto &self, Node *entry) -> void {
    for (Node *node : reversePostOrder(entry))
      for (Step &step : node->steps) {
        if (step.kind == Step::Allocation && step.term->is("stack"))
          unused[step.results[0]] = &step;
        else if (!unused.empty() &&
                 (step.kind != Step::Requirement || step.term->is("readable")))
          use(use, step.term);
        for (Node *region : step.regions)
          self(self, region);
      }
  };
  visit(visit, &nodes.front());
}

/// Copy propagation that starts from the hope that each has one value.
DenseMap<const Term *, const Term *> Graph::findInvariants() const {
  // Null while nothing is known to reach it, and itself once two values do.
  DenseMap<const Term *, const Term *> values;
  for (const Node &node : nodes)
    if (!node.predecessors.empty())
      for (const Term *parameter : node.parameters)
        values[parameter] = nullptr;
  for (bool changed = true; std::exchange(changed, false);)
    for (const Node &node : nodes)
      for (auto [i, parameter] : llvm::enumerate(node.parameters)) {
        if (node.predecessors.empty() || values[parameter] == parameter)
          continue;
        const Term *only = nullptr;
        for (const Node *from : node.predecessors)
          if (const Term *value =
                  values.lookup_or(from->passed[i], from->passed[i]))
            only = !only || only == value ? value : parameter;
        changed |= std::exchange(values[parameter], only) != only;
      }
  DenseMap<const Term *, const Term *> invariants;
  for (auto [parameter, value] : values)
    if (value && value != parameter)
      invariants[parameter] = value;
  return invariants;
}

} // namespace nform::lockstep
