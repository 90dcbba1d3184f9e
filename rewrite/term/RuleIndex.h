#ifndef NFORM_REWRITE_TERM_RULEINDEX_H
#define NFORM_REWRITE_TERM_RULEINDEX_H

#include "nform/Form.h"

#include <deque>

namespace nform {

struct RuleTerm;

/// Finds the rules that may apply at an op, in time that does not grow with the
/// number of those that do not. It is a discrimination tree over op names,
/// predicates and integer literals; guards, types and flags are left to the
/// rule.
class RuleIndex {
  struct Node;
  struct OpEdge {
    StringRef predicate;
    size_t arity;
    Node *next;
  };

public:
  /// The part of a search that is the same for all ops of one name. It is valid
  /// until a rule is added.
  struct Start {
    bool empty() const { return edges.empty() && others.empty(); }
    ArrayRef<OpEdge> edges;
    /// The rules for such ops that are not trees.
    SmallVector<unsigned, 2> others;
  };

  RuleIndex() = default;
  RuleIndex(const RuleIndex &) = delete;

  void add(const Rule *rule);
  Start startFor(OperationName name) const;
  /// Appends them in the order in which they were added.
  void lookup(const Start &start, Operation *op,
              SmallVectorImpl<const Rule *> &found) const;

private:
  /// The patterns that agree on their symbols so far, read root first.
  struct Node {
    llvm::StringMap<SmallVector<OpEdge, 1>> ops;
    std::unordered_map<uint64_t, Node *> literals;
    Node *anyConstant = nullptr;
    Node *anything = nullptr;
    /// Those that end here.
    SmallVector<unsigned, 1> rules;
  };
  struct Search;

  Node *insert(Node *node, const RuleTerm &term);

  std::vector<const Rule *> rules;
  /// The first is the root of the tree.
  std::deque<Node> nodes = std::deque<Node>(1);
  /// Rules that are not trees, by the name of their root; "" is for any op.
  llvm::StringMap<SmallVector<unsigned, 1>> opaque;
};

} // namespace nform

#endif // NFORM_REWRITE_TERM_RULEINDEX_H
