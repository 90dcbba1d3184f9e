#include "normalforms/loops/Distribute.h"

#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Sample.h"
#include "verify/isl/Isl.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/strong_components.hpp>

namespace nform {

using StatementOrder =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

template <typename Edges>
static StatementOrder orderFrom(const Edges &edges, size_t statements) {
  StatementOrder graph(statements);
  for (auto [from, to] : llvm::make_first_range(edges))
    boost::add_edge(from, to, graph);
  return graph;
}

StatementGraph::StatementGraph(Loop loop, PrivateBuffers privateBuffers)
    : root(loop), privateBuffers(std::move(privateBuffers)) {
  if (loop.isParallel() && loop->getNumResults()) {
    nodes.push_back({loop.body()->getTerminator()});
    return;
  }
  findAnchors(*loop.body());
  for (unsigned position = 0; position < loop.carried().size(); ++position)
    nodes.push_back({loop.body()->getTerminator(), position});
  for (unsigned statement = 0; statement < nodes.size(); ++statement)
    addFeeders(statement);
  tieUnknownEffects();
}

bool StatementGraph::findAnchors(Block &block) {
  size_t before = nodes.size();
  for (Operation &op : block.without_terminator()) {
    bool isShell = false;
    if (!op.getNumResults() && (Loop::of(&op) || isBranch(&op)))
      for (Region &region : op.getRegions())
        isShell |= !region.empty() && findAnchors(region.front());
    if (isShell) {
      shells.insert(&op);
      continue;
    }
    // A private buffer would be allocated and freed outside the loop.
    bool managesPrivate =
        isa<memref::DeallocOp>(op)
            ? privateBuffers.contains(op.getOperand(0))
            : op.getNumResults() && privateBuffers.contains(op.getResult(0));
    if (!managesPrivate && (effectOf(&op) > Effect::Reads || hasLoop(&op))) {
      anchors[&op] = nodes.size();
      nodes.push_back({&op});
    }
  }
  return nodes.size() != before;
}

void StatementGraph::addFeeders(unsigned statement) {
  Statement &node = nodes[statement];
  SmallVector<Value> pending;
  auto add = [&](Operation *op) {
    for (; op != root.op() && node.ops.insert(op); op = op->getParentOp())
      llvm::append_range(pending, shells.contains(op)
                                      ? SmallVector<Value>(op->getOperands())
                                      : valuesUsedBy(op));
  };
  if (node.carried)
    pending.push_back(root.yielded()[*node.carried]);
  else
    add(node.anchor);

  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!root.defines(value) || privateBuffers.contains(value))
      continue;
    if (Operation *op = value.getDefiningOp()) {
      if (auto anchor = anchors.find(op); anchor != anchors.end())
        tie(anchor->second, statement, "one uses the result of the other");
      else
        add(op);
    } else if (auto *at = llvm::find(root.carried(), value);
               at != root.carried().end()) {
      tie(nodes.size() - (root.carried().end() - at), statement,
          "they share a value that the loop carries");
    }
  }
}

void StatementGraph::tie(unsigned a, unsigned b, const char *why) {
  if (a == b)
    return;
  edges.try_emplace({a, b}, why);
  edges.try_emplace({b, a}, why);
}

void StatementGraph::tieUnknownEffects() {
  // In a parallel loop such an op may be a barrier, which orders everything.
  bool ordersAll = root.isParallel();
  std::optional<unsigned> first;
  auto isUnknown = [](const Statement &node) {
    return !node.carried && effectOf(node.anchor) == Effect::Unknown;
  };
  if (auto found = llvm::find_if(nodes, isUnknown); found != nodes.end())
    first = found - nodes.begin();
  for (unsigned other = 0; first && other < nodes.size(); ++other)
    if (ordersAll || isUnknown(nodes[other]))
      tie(*first, other, "an op with unknown effects keeps its place");
}

StatementGraph::Holders StatementGraph::statementsByOp() const {
  Holders holders;
  for (auto [statement, node] : llvm::enumerate(nodes))
    for (Operation *op : node.ops)
      if (!shells.contains(op))
        op->walk([&, number = statement](Operation *inner) {
          holders[inner].push_back(number);
        });

  return holders;
}

bool StatementGraph::isSeenToBeOneCycle(const Options &options) const {
  StatementOrder graph = orderFrom(edges, nodes.size());
  Holders holders = statementsByOp();
  for (const SeenDependence &seen : sampleDependences(root, options))
    for (unsigned from : holders.lookup(seen.source))
      for (unsigned to : holders.lookup(seen.sink))
        boost::add_edge(from, to, graph);
  std::vector<unsigned> componentOf(nodes.size());
  return boost::strong_components(graph, componentOf.data()) == 1;
}

void StatementGraph::addDependences(Facts &facts) {
  Holders holders = statementsByOp();
  // The first dependence of an edge explains it. A flow of data says most.
  std::vector<Dependence> dependences = facts.dependences(root.op());
  auto isFlow = [](const Dependence &dependence) {
    return dependence.exact && !dependence.sink->isWrite;
  };
  for (Dependence dependence : llvm::concat<Dependence>(
           llvm::make_filter_range(dependences, isFlow),
           llvm::make_filter_range(dependences, std::not_fn(isFlow)))) {
    // An op without semantics may seem to touch the buffer from elsewhere.
    if (Loop fresh = privateBuffers.lookup(dependence.source->memref);
        fresh && dependence.sink->memref == dependence.source->memref) {
      dependence.instances = poly::equalAt(
          dependence.instances, 0, facts.depth(fresh.op()) + fresh.rank());
      if (dependence.instances.is_empty())
        continue;
    }
    for (unsigned from : holders.lookup(dependence.source->op))
      for (unsigned to : holders.lookup(dependence.sink->op))
        if (from != to)
          edges.try_emplace({from, to}, dependence);
  }
  hasDependences = true;
}

std::vector<StatementGroup> StatementGraph::orderedComponents() const {
  std::vector<unsigned> componentOf(nodes.size());
  size_t count = boost::strong_components(orderFrom(edges, nodes.size()),
                                          componentOf.data());
  std::vector<StatementGroup> members(count), successors(count);
  std::vector<unsigned> waitsFor(count);
  for (auto [statement, component] : llvm::enumerate(componentOf))
    members[component].push_back(statement);
  for (auto [from, to] : llvm::make_first_range(edges))
    if (componentOf[from] != componentOf[to]) {
      successors[componentOf[from]].push_back(componentOf[to]);
      ++waitsFor[componentOf[to]];
    }

  // The components that wait for nothing, by their first statements.
  std::set<unsigned> ready;
  for (size_t component = 0; component < count; ++component)
    if (!waitsFor[component])
      ready.insert(members[component].front());
  std::vector<StatementGroup> ordered;
  while (!ready.empty()) {
    unsigned component = componentOf[ready.extract(ready.begin()).value()];
    ordered.push_back(members[component]);
    for (unsigned next : successors[component])
      if (--waitsFor[next] == 0)
        ready.insert(members[next].front());
  }
  return ordered;
}

std::vector<StatementGroup> StatementGraph::components(FactsCache &facts) {
  if (nodes.size() <= 1)
    return std::vector<StatementGroup>(nodes.size(), {0});
  std::vector<StatementGroup> groups = orderedComponents();
  if (groups.size() == 1 || hasDependences)
    return groups;
  addDependences(facts.of(root.op()));
  return orderedComponents();
}

std::vector<StatementGroup> StatementGraph::components(Workspace &workspace) {
  if (nodes.size() > 1 && privateBuffers.empty() &&
      isSeenToBeOneCycle(workspace.options))
    return {llvm::to_vector(llvm::seq<unsigned>(nodes.size()))};
  return components(workspace.get<FactsCache>());
}

SmallVector<unsigned> StatementGraph::shortestPath(unsigned from,
                                                   unsigned to) const {
  std::vector<size_t> previous(nodes.size());
  boost::breadth_first_search(
      orderFrom(edges, nodes.size()), from,
      boost::visitor(boost::make_bfs_visitor(
          boost::record_predecessors(previous.data(), boost::on_tree_edge()))));
  SmallVector<unsigned> path{to};
  while (path.back() != from)
    path.push_back(previous[path.back()]);
  std::reverse(path.begin(), path.end());
  return path;
}

std::vector<Finding> StatementGraph::explainCycle(unsigned a, unsigned b,
                                                  FactsCache &cache) {
  Facts &facts = cache.of(root.op());
  if (!hasDependences)
    addDependences(facts);
  SmallVector<unsigned> cycle = shortestPath(a, b);
  llvm::append_range(cycle, llvm::drop_begin(shortestPath(b, a)));
  std::vector<Finding> notes;
  for (auto [from, to] : llvm::zip(cycle, llvm::drop_begin(cycle))) {
    Location here = nodes[from].anchor->getLoc();
    unsigned line = Position(nodes[to].anchor->getLoc()).line;
    const Edge &edge = edges.at({from, to});
    if (const auto *why = std::get_if<const char *>(&edge)) {
      notes.push_back(Finding::note(
          here, formatv("this statement stays with the one on line {0}: {1}",
                        line, *why)));
      continue;
    }
    notes.push_back(Finding::note(
        here,
        formatv("this statement must run before the one on line {0}", line)));
    llvm::append_range(notes, facts.explain(std::get<Dependence>(edge)));
  }
  return notes;
}

void StatementGraph::copyOps(RewriterBase &rewriter, Block &block,
                             const DenseSet<Operation *> &needed,
                             IRMapping &copies) const {
  auto isNeeded = [&](Operation &op) { return needed.contains(&op); };
  for (Operation &op : llvm::make_filter_range(block, isNeeded)) {
    if (&op != root.op() && !shells.contains(&op)) {
      rewriter.clone(op, copies);
      continue;
    }
    Operation *shell = rewriter.cloneWithoutRegions(op, copies);
    OpBuilder::InsertionGuard guard(rewriter);
    for (auto [from, to] : llvm::zip(op.getRegions(), shell->getRegions())) {
      if (from.getRegionNumber() > 0 && llvm::none_of(from.getOps(), isNeeded))
        continue;
      Block *body = rewriter.createBlock(&to);
      for (BlockArgument argument : from.getArguments())
        copies.map(argument,
                   body->addArgument(argument.getType(), argument.getLoc()));
      copyOps(rewriter, from.front(), needed, copies);
      rewriter.clone(*from.front().getTerminator());
    }
  }
}

SmallVector<Loop> StatementGraph::distribute(RewriterBase &rewriter,
                                             ArrayRef<StatementGroup> groups) {
  assert(privateBuffers.empty() && "the buffers are not private yet");
  SmallVector<Loop> loops;
  SmallVector<Value> results(root->getNumResults());
  for (const StatementGroup &group : groups) {
    DenseSet<Operation *> needed{root.op()};
    SmallVector<unsigned> kept;
    for (unsigned statement : group) {
      needed.insert_range(nodes[statement].ops);
      if (nodes[statement].carried)
        kept.push_back(*nodes[statement].carried);
    }
    IRMapping copies;
    rewriter.setInsertionPoint(root.op());
    if (results.empty()) {
      copyOps(rewriter, *root->getBlock(), needed, copies);
      loops.push_back(Loop::of(copies.lookup(root.op())));
      continue;
    }

    auto inits = llvm::map_to_vector(
        kept, [&](unsigned position) { return root.inits()[position]; });
    Loop part = loops.emplace_back(createLoopLike(rewriter, root, inits));
    copies.map(root.inductionVar(), part.inductionVar());
    for (auto [place, position] : llvm::enumerate(kept)) {
      copies.map(root.carried()[position], part.carried()[place]);
      results[position] = part->getResult(place);
    }
    Operation *yield = part.body()->getTerminator();
    rewriter.setInsertionPoint(yield);
    copyOps(rewriter, *root.body(), needed, copies);
    rewriter.modifyOpInPlace(yield, [&] {
      for (auto [place, position] : llvm::enumerate(kept))
        yield->setOperand(place,
                          copies.lookupOrDefault(root.yielded()[position]));
    });
  }
  rewriter.replaceOp(root.op(), results);
  return loops;
}

} // namespace nform
