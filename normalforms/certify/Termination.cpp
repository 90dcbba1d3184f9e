#include "normalforms/certify/Proofs.h"

#include "rewrite/term/Facts.h"
#include "rewrite/term/Operators.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::certify {
namespace {

/// A term without its types, flags and guard, and with one symbol for all
/// constants. That only adds rewrites, so an ordering for these is one for the
/// rules.
struct Skeleton {
  /// If `mergesOps`, all elementwise ops of one arity are one symbol, so that a
  /// variable can stand for them.
  Skeleton(const RuleTerm &term, const TermPattern &pattern, bool mergesOps) {
    if (term.kind == RuleTerm::Rest ||
        (term.kind == RuleTerm::Variable &&
         !pattern.variables[term.slot].isConstant)) {
      variable = term.slot;
      isNoConstant = terms::demandsInvariance(pattern, true, term.slot);
      return;
    }
    for (const RuleTerm &operand : term.operands)
      operands.emplace_back(operand, pattern, mergesOps);
    if (mergesOps && (term.signature || term.isOpVariable())) {
      symbol = "elementwise " + llvm::utostr(operands.size());
      isCommutative = operands.size() == 2;
      return;
    }
    StringRef predicate = term.predicate;
    if (isGreaterPredicate(predicate)) {
      predicate = mirrorPredicate(predicate);
      std::swap(operands[0], operands[1]);
    }
    isCommutative = Node{.op = &term, .predicate = predicate}.isCommutative();
    symbol = term.kind == RuleTerm::Op ? term.name : "const";
    if (!predicate.empty())
      symbol += "<" + predicate.str() + ">";
    if (term.kind == RuleTerm::Op && !term.signature)
      symbol += "/" + llvm::utostr(operands.size());
  }

  bool operator==(const Skeleton &other) const {
    return variable == other.variable && symbol == other.symbol &&
           (operands == other.operands ||
            (isCommutative && operands[0] == other.operands[1] &&
             operands[1] == other.operands[0]));
  }
  void countVariables(std::map<unsigned, int> &counts, int each) const {
    if (variable)
      counts[*variable] += each;
    for (const Skeleton &operand : operands)
      operand.countVariables(counts, each);
  }

  std::optional<unsigned> variable;
  std::string symbol;
  bool isCommutative = false, isNoConstant = false;
  std::vector<Skeleton> operands;
};

/// Terms compare by the sum of the weights of their symbols, and then by a
/// recursive path order, in which commutative operands are a multiset. Z3 finds
/// the weights and the precedence. Evaluating constants lowers any such order.
class PrecedenceSearch {
public:
  PrecedenceSearch(z3::context &context, bool mergesOps)
      : context(context), mergesOps(mergesOps) {}

  z3::expr lowers(const TermRule &rule) {
    Skeleton from(rule.root, rule, mergesOps), to(rule.result, rule, mergesOps);
    std::map<unsigned, int> surplus;
    from.countVariables(surplus, 1);
    to.countVariables(surplus, -1);
    // A copied variable may stand for a term of any weight.
    copiesVariable |= llvm::any_of(
        surplus, [](const auto &entry) { return entry.second < 0; });
    memo.clear();
    z3::expr before = weight(from), after = weight(to);
    // The path order needs a fixed number of operands.
    if (rule.has(
            [](const RuleTerm &term) { return term.kind == RuleTerm::Rest; }))
      return before > after;
    return before > after || (before == after && greater(from, to));
  }

  z3::expr sideConditions() {
    z3::expr all = context.bool_val(true);
    for (const std::string &symbol : symbols)
      all = all &&
            (copiesVariable ? weightOf(symbol) == 0 : weightOf(symbol) >= 0) &&
            z3::implies(constantsAreLeast() &&
                            context.bool_val(symbol != "const"),
                        rankOf(symbol) > rankOf("const"));
    return all;
  }

private:
  z3::expr weightOf(StringRef symbol) {
    return context.int_const(
        ("weight " + symbol.split('/').first).str().c_str());
  }
  z3::expr rankOf(const std::string &symbol) {
    return context.int_const(("rank " + symbol).c_str());
  }
  z3::expr constantsAreLeast() { return context.bool_const("least"); }

  z3::expr weight(const Skeleton &term) {
    if (term.variable)
      return context.int_val(0);
    symbols.insert(term.symbol);
    z3::expr sum = weightOf(term.symbol);
    for (const Skeleton &operand : term.operands)
      sum = sum + weight(operand);
    return sum;
  }

  z3::expr greater(const Skeleton &s, const Skeleton &t) {
    if (s.variable)
      return s.isNoConstant && t.symbol == "const" ? constantsAreLeast()
                                                   : context.bool_val(false);
    if (auto known = memo.find({&s, &t}); known != memo.end())
      return known->second;
    z3::expr result = context.bool_val(false);
    for (const Skeleton &operand : s.operands)
      result = result || context.bool_val(operand == t) || greater(operand, t);
    if (!t.variable) {
      z3::expr byRoot = s.symbol == t.symbol
                            ? greaterOperands(s, t)
                            : rankOf(s.symbol) > rankOf(t.symbol);
      for (const Skeleton &operand : t.operands)
        byRoot = byRoot && greater(s, operand);
      result = result || byRoot;
    }
    return memo.try_emplace({&s, &t}, result).first->second;
  }

  z3::expr greaterOperands(const Skeleton &s, const Skeleton &t) {
    if (!s.isCommutative) {
      for (auto [a, b] : llvm::zip(s.operands, t.operands))
        if (a != b)
          return greater(a, b);
      return context.bool_val(false);
    }
    for (unsigned i : {0, 1})
      for (unsigned j : {0, 1})
        if (s.operands[i] == t.operands[j])
          return greater(s.operands[1 - i], t.operands[1 - j]);
    auto isBeaten = [&](const Skeleton &b) {
      return greater(s.operands[0], b) || greater(s.operands[1], b);
    };
    return isBeaten(t.operands[0]) && isBeaten(t.operands[1]);
  }

  z3::context &context;
  bool mergesOps;
  std::set<std::string> symbols;
  bool copiesVariable = false;
  std::map<std::pair<const Skeleton *, const Skeleton *>, z3::expr> memo;
};

/// Rewrites one term in all ways, nearest first, until it comes back.
class LoopSearch {
public:
  LoopSearch(Algebra &algebra, const RuleSystem &rules, const z3::model &model)
      : algebra(algebra), rules(rules), model(model), witness(algebra, model) {}

  std::optional<Finding> run(const Rule &first, const Tree &start) {
    // Enough for a constant of 8 bits to count round.
    constexpr size_t maxTerms = 300, maxNodes = 40;
    reached.push_back({witness.concrete(start), "", 0});
    llvm::StringSet<> seen;
    for (size_t i = 0; i < reached.size() && reached.size() < maxTerms; ++i)
      for (const Reduct &reduct : algebra.reducts(rules, reached[i].tree)) {
        if (!Algebra::holdsIn(model, reduct.condition))
          continue;
        Tree next = witness.concrete(reduct.tree);
        size_t nodes = 0;
        bool isBack = false;
        forEachSubtree(next, [&](const Tree &subtree, const Path &) {
          ++nodes;
          isBack |= isInstance(reached.front().tree, subtree);
        });
        if (isBack ||
            (nodes < maxNodes && seen.insert(witness.show(next)).second))
          reached.push_back({next, reduct.rule, i});
        if (isBack)
          return describe(first);
      }
    return std::nullopt;
  }

private:
  using Pairs = SmallVector<std::pair<Tree, Tree>>;

  bool isInstance(const Tree &general, const Tree &specific) {
    return matchAll({{general, specific}}, {});
  }

  bool matchAll(Pairs pairs, std::map<const Node *, Tree> bound) {
    if (pairs.empty())
      return true;
    auto [general, specific] = pairs.pop_back_val();
    if (general->type != specific->type)
      return false;
    if (general->kind != RuleTerm::Op) {
      if (general->kind == RuleTerm::Variable)
        general = bound.try_emplace(general.get(), specific).first->second;
      return Algebra::holdsIn(model, algebra.equal(general, specific)) &&
             matchAll(pairs, bound);
    }
    if (!specific->op ||
        !isAtLeast(*specific, *general->op, general->predicate))
      return false;
    for (auto [a, b] : llvm::zip(general->operands, specific->operands))
      pairs.emplace_back(a, b);
    if (matchAll(pairs, bound))
      return true;
    if (!general->isCommutative())
      return false;
    std::swap(pairs.end()[-1].second, pairs.end()[-2].second);
    return matchAll(pairs, bound);
  }

  Finding describe(const Rule &first) {
    constexpr size_t maxShown = 8;
    SmallVector<size_t> steps;
    for (size_t i = reached.size() - 1; i; i = reached[i].parent)
      steps.insert(steps.begin(), i);
    const Tree &start = reached.front().tree;
    Finding finding = Finding::error(
        first.position, "the rules loop: " + witness.atType(start) +
                            witness.show(start) + " comes back after " +
                            counted(steps.size(), "step"));
    for (size_t i : ArrayRef(steps).take_front(maxShown))
      finding.addNote(first.position, "'" + reached[i].rule + "' gives " +
                                          witness.show(reached[i].tree));
    return finding;
  }

  struct Reached {
    Tree tree;
    StringRef rule;
    size_t parent;
  };
  Algebra &algebra;
  const RuleSystem &rules;
  z3::model model;
  TreeWitness witness;
  std::vector<Reached> reached;
};

} // namespace

static bool anyTerm(const RuleSystem &rules,
                    function_ref<bool(const RuleTerm &)> test) {
  return llvm::any_of(rules.equations,
                      [&](const Rule *rule) { return rule->term->has(test); });
}

static bool hasOrdering(Algebra &algebra, const RuleSystem &rules) {
  // An operator comes with ops that no skeleton shows: destinations, sizes and
  // casts. They must not be what another rule matches.
  if (anyTerm(rules,
              [](const RuleTerm &term) { return term.tensorOperator; }) &&
      anyTerm(rules, [](const RuleTerm &term) {
        return term.isForeign() && (term.name.starts_with("tensor.") ||
                                    terms::operatorFor(term.name));
      }))
    return false;
  PrecedenceSearch search(algebra.solverContext,
                          anyTerm(rules, std::mem_fn(&RuleTerm::isOpVariable)));
  z3::expr_vector demands(algebra.solverContext);
  // No rule makes or copies a branch or a loop, so those that remove one can
  // apply only so many times.
  for (const Rule *rule : rules.equations)
    if (rule->term->root.regions.empty())
      demands.push_back(search.lowers(*rule->term));
  demands.push_back(search.sideConditions());

  constexpr unsigned defaultSteps = 20'000'000;
  z3::solver solver(algebra.solverContext, z3::solver::simple());
  solver.set("rlimit", algebra.budget.steps
                           ? static_cast<unsigned>(std::min<uint64_t>(
                                 algebra.budget.steps, UINT32_MAX))
                           : defaultSteps);
  solver.add(z3::mk_and(demands));
  return solver.check() == z3::sat;
}

std::optional<Finding> findLoop(Algebra &algebra, const RuleSystem &rules) {
  // A fact may cease to hold in a way that no tree shows.
  if (hasOrdering(algebra, rules) ||
      llvm::any_of(rules.equations,
                   [](const Rule *rule) { return !rule->term->facts.empty(); }))
    return std::nullopt;
  for (const Rule *rule : rules.equations)
    for (const Instance &instance : algebra.instances(*rule->term, "c")) {
      if (algebra.budget.exhausted())
        return std::nullopt;
      const Decision &applies =
          algebra.refute(algebra.resultOf(*rule, instance).condition);
      if (!applies.counterexample)
        continue;
      if (auto loop = LoopSearch(algebra, rules, *applies.counterexample)
                          .run(*rule, instance.tree))
        return loop;
    }
  return std::nullopt;
}

Judgement proveTerminating(Algebra &algebra, const RuleSystem &rules) {
  if (rules.equations.empty())
    return {Judgement::Proved};
  if (hasOrdering(algebra, rules))
    return {Judgement::Proved,
            "weights and a path order fall with " +
                counted(rules.equations.size(), "term rule")};
  if (std::optional<Finding> loop = findLoop(algebra, rules))
    return Judgement::refuted(std::move(*loop));
  // Name the first rule that does not fit with those before it.
  RuleSystem some = rules;
  some.equations.clear();
  for (const Rule *rule : rules.equations) {
    some.equations.push_back(rule);
    if (!hasOrdering(algebra, some))
      break;
  }
  const Rule &misfit = *some.equations.back();
  return Judgement::undecided(
      misfit.position,
      "no weights or path order were found that rule '" + misfit.name +
          "' and those before it all lower, and no loop either");
}

} // namespace nform::certify
