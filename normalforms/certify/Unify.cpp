#include "normalforms/certify/Algebra.h"

#include "verify/scalar/Terms.h"

namespace nform::certify {

bool Node::isCommutative() const {
  if (!op || !op->signature)
    return false;
  return op->signature->commutative ||
         (!predicate.empty() && mirrorPredicate(predicate) == predicate);
}

Tree remake(const Node &op, StringRef predicate, ArrayRef<Tree> operands) {
  auto node = std::make_shared<Node>(op);
  node->predicate = predicate;
  node->operands.assign(operands.begin(), operands.end());
  if (isGreaterPredicate(predicate)) {
    node->predicate = mirrorPredicate(predicate);
    std::swap(node->operands[0], node->operands[1]);
  }
  return node;
}

Tree replaceAt(const Tree &tree, ArrayRef<unsigned> path, const Tree &with) {
  if (path.empty())
    return with;
  SmallVector<Tree, 3> operands = tree->operands;
  operands[path[0]] = replaceAt(operands[path[0]], path.drop_front(), with);
  return remake(*tree, tree->predicate, operands);
}

static void
visitSubtrees(const Tree &tree, Path &path,
              function_ref<void(const Tree &, const Path &)> visit) {
  for (auto [position, operand] : llvm::enumerate(tree->operands)) {
    path.push_back(position);
    visitSubtrees(operand, path, visit);
    path.pop_back();
  }
  visit(tree, path);
}

void forEachSubtree(const Tree &tree,
                    function_ref<void(const Tree &, const Path &)> visit) {
  Path path;
  visitSubtrees(tree, path, visit);
}

/// Whether one op can be both `a` and `b`, their operands apart.
static bool canBeOneOp(const Node &a, const Node &b) {
  if (a.op->name != b.op->name ||
      (a.operands.size() != b.operands.size() && !a.op->isOpen &&
       !b.op->isOpen) ||
      (a.predicate != b.predicate && !a.predicate.empty() &&
       !b.predicate.empty()))
    return false;
  for (const RuleTerm::Attribute &x : a.op->attributes)
    for (const RuleTerm::Attribute &y : b.op->attributes)
      if (x.name == y.name && x.value != y.value && !x.isVariable() &&
          !y.isVariable())
        return false;
  return true;
}

z3::expr Algebra::equal(const Tree &a, const Tree &b, bool sharesOps) {
  if (a == b)
    return truth(true);
  if (a->kind != b->kind || a->type != b->type || a->kind == RuleTerm::Variable)
    return truth(false);
  if (a->kind == RuleTerm::Constant) {
    z3::expr same = *a->value == *b->value;
    bool isKnown = z3::eq(*a->value, *b->value) ||
                   (scalar::isNumber(*a->value) && scalar::isNumber(*b->value));
    return isKnown ? same.simplify() : same;
  }
  if (!sharesOps || !canBeOneOp(*a, *b))
    return truth(false);
  z3::expr inOrder = truth(true);
  for (auto [x, y] : llvm::zip(a->operands, b->operands))
    inOrder = both(inOrder, equal(x, y));
  if (!a->isCommutative() || inOrder.is_true())
    return inOrder;
  return scalar::either(inOrder, both(equal(a->operands[0], b->operands[1]),
                                      equal(a->operands[1], b->operands[0])));
}

namespace {

/// Unification modulo commutativity: it tries both orders of such operands.
struct Unifier {
  using Pairs = SmallVector<std::pair<Tree, Tree>>;

  Tree resolve(Tree tree) const {
    while (bound.contains(tree.get()))
      tree = bound.at(tree.get());
    return tree;
  }

  bool occurs(const Tree &variable, const Tree &in) const {
    Tree tree = resolve(in);
    return tree == variable ||
           llvm::any_of(tree->operands, [&](const Tree &operand) {
             return occurs(variable, operand);
           });
  }

  z3::expr withNumbers(z3::expr term) const {
    for (const auto &[symbol, value] : numbers)
      term = certify::substitute(term, symbol, value);
    return term;
  }

  Tree substitute(const Tree &given, std::map<Tree, Tree> &done) const {
    Tree tree = resolve(given);
    if (tree->kind == RuleTerm::Constant)
      return std::make_shared<Node>(RuleTerm::Constant, tree->type,
                                    withNumbers(*tree->value));
    if (tree->kind != RuleTerm::Op)
      return tree;
    Tree &result = done[tree];
    if (!result)
      result = remake(*tree, tree->predicate,
                      llvm::map_to_vector(tree->operands, [&](const Tree &x) {
                        return substitute(x, done);
                      }));
    return result;
  }

  void solve(Pairs pairs, const z3::expr &needs) {
    if (needs.is_false())
      return;
    if (pairs.empty()) {
      std::map<Tree, Tree> done;
      found([&](const Tree &tree) { return substitute(tree, done); },
            withNumbers(needs));
      return;
    }
    Tree a = resolve(pairs.back().first), b = resolve(pairs.back().second);
    pairs.pop_back();
    if (b->kind == RuleTerm::Variable)
      std::swap(a, b);
    if (a->type != b->type)
      return;
    if (a == b) {
      solve(pairs, needs);
    } else if (a->kind == RuleTerm::Constant && b->kind == RuleTerm::Constant) {
      solveConstants(withNumbers(*a->value), withNumbers(*b->value), pairs,
                     needs);
    } else if (a->kind == RuleTerm::Variable) {
      if (occurs(a, b))
        return;
      bound[a.get()] = b;
      solve(pairs, needs);
      bound.erase(a.get());
    } else if (a->kind == b->kind) {
      solveOps(*a, *b, pairs, needs);
    }
  }

  /// A symbol is replaced, which leaves the solver less to do than an equation.
  void solveConstants(z3::expr a, z3::expr b, Pairs &pairs,
                      const z3::expr &needs) {
    if (scalar::isVariable(b))
      std::swap(a, b);
    if (!scalar::isVariable(a) || !b.is_const()) {
      solve(pairs, both(needs, (a == b).simplify()));
      return;
    }
    numbers.emplace_back(a, b);
    solve(pairs, needs);
    numbers.pop_back();
  }

  void solveOps(const Node &a, const Node &b, Pairs &pairs,
                const z3::expr &needs) {
    if (!canBeOneOp(a, b) || (a.isNew && (b.op->flags & ~a.op->flags)) ||
        (b.isNew && (a.op->flags & ~b.op->flags)))
      return;
    for (auto [x, y] : llvm::zip(a.operands, b.operands))
      pairs.emplace_back(x, y);
    solve(pairs, needs);
    // A comparison with no predicate may be a "greater" one.
    bool isOpenComparison = a.predicate != b.predicate;
    if (a.isCommutative() || isOpenComparison ||
        (a.op->signature && a.predicate.empty() &&
         !a.op->signature->predicates.empty())) {
      std::swap(pairs.end()[-1].second, pairs.end()[-2].second);
      solve(pairs, needs);
    }
  }

  Algebra &algebra;
  function_ref<void(Algebra::Substitute, const z3::expr &)> found;
  std::map<const Node *, Tree> bound;
  std::vector<std::pair<z3::expr, z3::expr>> numbers;
};

} // namespace

void Algebra::unify(ArrayRef<std::pair<Tree, Tree>> pairs,
                    const z3::expr &condition,
                    function_ref<void(Substitute, const z3::expr &)> found) {
  Unifier{*this, found}.solve(Unifier::Pairs(pairs), condition);
}

} // namespace nform::certify
