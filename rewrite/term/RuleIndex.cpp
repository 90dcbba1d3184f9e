#include "rewrite/term/RuleIndex.h"

#include "rewrite/term/Match.h"

namespace nform {

RuleIndex::Node *RuleIndex::insert(Node *node, const RuleTerm &term) {
  auto follow = [&](Node *&edge) {
    return edge ? edge : edge = &nodes.emplace_back();
  };
  if (term.kind == RuleTerm::Variable)
    return follow(node->anything);
  if (term.kind == RuleTerm::Constant) {
    if (!term.value || term.value->kind != Expr::Integer)
      return follow(node->anyConstant);
    return follow(
        node->literals[term.value->integer.sextOrTrunc(64).getZExtValue()]);
  }
  auto &edges = node->ops[term.name];
  OpEdge *edge = llvm::find_if(edges, [&](const OpEdge &known) {
    return known.predicate == term.predicate &&
           known.arity == term.operands.size();
  });
  if (edge == edges.end())
    edge = &edges.emplace_back(term.predicate, term.operands.size(), nullptr);
  node = follow(edge->next);
  for (const RuleTerm &operand : term.operands)
    node = insert(node, operand);
  return node;
}

void RuleIndex::add(const Rule *rule) {
  unsigned number = rules.size();
  rules.push_back(rule);
  if (rule->term && rule->term->isTree) {
    for (const RuleTerm &variant : rule->term->variants)
      insert(&nodes.front(), variant)->rules.push_back(number);
    return;
  }
  if (rule->roots.empty())
    opaque[""].push_back(number);
  for (const std::string &root : rule->roots)
    opaque[root].push_back(number);
}

RuleIndex::Start RuleIndex::startFor(OperationName name) const {
  Start start;
  auto edges = nodes.front().ops.find(name.getStringRef());
  if (edges != nodes.front().ops.end())
    start.edges = edges->second;
  for (StringRef root : {name.getStringRef(), StringRef("")})
    if (auto entry = opaque.find(root); entry != opaque.end())
      llvm::append_range(start.others, entry->second);
  return start;
}

struct RuleIndex::Search {
  void atOp(ArrayRef<OpEdge> edges, Operation *op) {
    for (const OpEdge &edge : edges) {
      if (edge.arity != op->getNumOperands() ||
          (!edge.predicate.empty() && edge.predicate != predicateOf(op)))
        continue;
      llvm::append_range(pending, llvm::reverse(op->getOperands()));
      at(edge.next);
      pending.pop_back_n(edge.arity);
    }
  }

  void atLiteral(const Node &node, const APInt &bits) {
    uint64_t asSigned = bits.sextOrTrunc(64).getZExtValue();
    uint64_t asUnsigned = bits.zextOrTrunc(64).getZExtValue();
    auto follow = [&](uint64_t key) {
      if (auto edge = node.literals.find(key); edge != node.literals.end())
        at(edge->second);
    };
    follow(asSigned);
    if (asUnsigned != asSigned)
      follow(asUnsigned);
  }

  void at(const Node *node) {
    if (!node)
      return;
    if (pending.empty()) {
      llvm::append_range(found, node->rules);
      return;
    }
    Value value = pending.pop_back_val();
    at(node->anything);
    if (Operation *op = value.getDefiningOp()) {
      if (!node->ops.empty())
        if (auto edges = node->ops.find(op->getName().getStringRef());
            edges != node->ops.end())
          atOp(edges->second, op);
      if (!op->getNumOperands() &&
          (node->anyConstant || !node->literals.empty()))
        if (TypedAttr constant = scalarConstantOf(value)) {
          at(node->anyConstant);
          if (auto integer = dyn_cast<IntegerAttr>(constant))
            atLiteral(*node, integer.getValue());
        }
    }
    pending.push_back(value);
  }

  /// The values that are yet to be read, the next one last.
  SmallVector<Value, 8> pending;
  SmallVector<unsigned, 8> found;
};

void RuleIndex::lookup(const Start &start, Operation *op,
                       SmallVectorImpl<const Rule *> &found) const {
  if (start.edges.empty() && start.others.size() == 1) {
    found.push_back(rules[start.others.front()]);
    return;
  }
  Search search;
  search.atOp(start.edges, op);
  llvm::append_range(search.found, start.others);
  llvm::sort(search.found);
  for (unsigned number :
       llvm::make_range(search.found.begin(), llvm::unique(search.found)))
    found.push_back(rules[number]);
}

} // namespace nform
