#ifndef NFORM_NORMALFORMS_LOOPS_DISTRIBUTE_H
#define NFORM_NORMALFORMS_LOOPS_DISTRIBUTE_H

#include "normalforms/loops/Loop.h"
#include "verify/facts/Facts.h"

#include <map>

namespace nform {

/// A unit attribute on a loop that is distributed only on request, and that the
/// steps of the default schedule leave alone, with all in it.
constexpr StringLiteral scheduledAttrName = "nform.scheduled";

/// An op that must run exactly once, at any depth in a loop, with the ops that
/// feed it. Statements may share those: each gets its own copy.
struct Statement {
  /// A store, a call, an inner loop with results, and the like. For the update
  /// of a value that the loop carries, the loop's terminator.
  Operation *anchor;
  /// Which carried value it updates, if it does.
  std::optional<unsigned> carried;
  /// The anchor, what feeds it, and the loops and branches around those.
  SetVector<Operation *> ops;
};

/// Statements that stay in one loop, by their numbers.
using StatementGroup = SmallVector<unsigned>;

/// Buffers to be taken as fresh on each iteration of a loop, by that loop.
using PrivateBuffers = llvm::SmallMapVector<Value, Loop, 4>;

/// The statements of a loop, and which must run before which.
class StatementGraph {
public:
  /// Finds the statements, and the ties between them that need no analysis.
  explicit StatementGraph(Loop loop, PrivateBuffers privateBuffers = {});

  Loop loop() const { return root; }
  ArrayRef<Statement> statements() const { return nodes; }

  /// The finest groups into which the loop can be distributed, in an order that
  /// keeps every dependence, and the source order where that is free. It asks
  /// for facts only if the ties leave more than one group.
  std::vector<StatementGroup> components(FactsCache &facts);
  /// The same, but faster where a few sampled iterations show one cycle.
  std::vector<StatementGroup> components(Workspace &workspace);

  /// Notes that follow a cycle through two statements of one component, with
  /// sizes and iterations for each dependence on it.
  std::vector<Finding> explainCycle(unsigned a, unsigned b, FactsCache &cache);

  /// Replaces the loop by one for each group, and returns those. Each group
  /// must be a run of consecutive components. The graph is then stale.
  SmallVector<Loop> distribute(RewriterBase &rewriter,
                               ArrayRef<StatementGroup> groups);

private:
  /// Through memory, or else a tie for the reason given.
  using Edge = std::variant<Dependence, const char *>;

  bool findAnchors(Block &block);
  void addFeeders(unsigned statement);
  void tie(unsigned a, unsigned b, const char *why);
  void tieUnknownEffects();
  using Holders = DenseMap<Operation *, SmallVector<unsigned, 2>>;
  Holders statementsByOp() const;
  bool isSeenToBeOneCycle(const Options &options) const;
  void addDependences(Facts &facts);
  std::vector<StatementGroup> orderedComponents() const;
  SmallVector<unsigned> shortestPath(unsigned from, unsigned to) const;
  void copyOps(RewriterBase &rewriter, Block &block,
               const DenseSet<Operation *> &needed, IRMapping &copies) const;

  Loop root;
  PrivateBuffers privateBuffers;
  std::vector<Statement> nodes;
  DenseMap<Operation *, unsigned> anchors;
  /// The loops and branches that statements are taken out of.
  DenseSet<Operation *> shells;
  std::map<std::pair<unsigned, unsigned>, Edge> edges;
  bool hasDependences = false;
};

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_DISTRIBUTE_H
