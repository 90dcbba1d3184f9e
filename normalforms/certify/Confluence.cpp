#include "normalforms/certify/Proofs.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nform::certify {
namespace {

/// A term that two rules rewrite in different ways, where `condition` holds.
struct CriticalPair {
  Tree peak, left, right;
  z3::expr condition;
};

/// A rule at one choice of types.
struct Redex {
  const Rule *rule;
  Tree pattern;
  Reduct result;
};

class PairJoiner {
public:
  PairJoiner(Algebra &algebra, const RuleSystem &rules, Replay replay)
      : algebra(algebra), rules(rules), replay(replay) {}

  Judgement run(ArrayRef<const Rule *> settled) {
    std::vector<Redex> inner = redexes("d");
    for (const Redex &outer : redexes("c")) {
      bool isSettled = llvm::is_contained(settled, outer.rule);
      forEachSubtree(outer.pattern, [&](const Tree &subtree, const Path &path) {
        if (subtree->kind != RuleTerm::Op)
          return;
        if (rules.evaluator &&
            !(isSettled && llvm::is_contained(settled, rules.evaluator)))
          if (std::optional<Redex> evaluation = evaluationOf(*subtree))
            overlap(outer, subtree, path, *evaluation);
        for (const Redex &other : inner)
          // Two rules that meet at their roots make one pair, not two.
          if (other.pattern->op->name == subtree->op->name &&
              (!path.empty() || rank[outer.rule] >= rank[other.rule]) &&
              !(isSettled && llvm::is_contained(settled, other.rule)))
            overlap(outer, subtree, path, other);
      });
    }
    if (verdict.status <= Judgement::Tested)
      verdict.details.insert(verdict.details.begin(),
                             counted(pairs, "critical pair") + " joined");
    return verdict;
  }

private:
  std::vector<Redex> redexes(StringRef tag) {
    std::vector<Redex> found;
    for (const Rule *rule : rules.equations) {
      rank.try_emplace(rule, rank.size());
      for (const Instance &instance : algebra.instances(*rule->term, tag))
        found.push_back(
            {rule, instance.tree, algebra.resultOf(*rule, instance)});
    }
    return found;
  }

  /// The op on constants, as a rule that gives its value.
  std::optional<Redex> evaluationOf(const Node &op) {
    if (!op.op->signature)
      return std::nullopt;
    SmallVector<Tree> operands;
    for (const Tree &operand : op.operands)
      operands.push_back(
          algebra.constant(operand->type, "d" + Twine(operands.size())));
    Tree pattern = remake(op, op.predicate, operands);
    std::optional<Reduct> value = algebra.evaluate(pattern);
    if (!value)
      return std::nullopt;
    return Redex{rules.evaluator, pattern, *value};
  }

  void overlap(const Redex &outer, const Tree &subtree, const Path &path,
               const Redex &inner) {
    z3::expr bothApply = both(outer.result.condition, inner.result.condition);
    algebra.unify({{subtree, inner.pattern}}, bothApply,
                  [&](Algebra::Substitute apply, const z3::expr &needs) {
                    if (failed.contains({outer.rule, inner.rule}))
                      return;
                    Tree peak = apply(outer.pattern);
                    CriticalPair pair{
                        peak, apply(outer.result.tree),
                        replaceAt(peak, path, apply(inner.result.tree)), needs};
                    Judgement joined = join(pair, *outer.rule, *inner.rule);
                    if (joined.status > Judgement::Tested)
                      failed.insert({outer.rule, inner.rule});
                    verdict.conjoin(joined);
                  });
  }

  /// Takes constants for which the pair is not known to join, rewrites both
  /// sides for those, and so covers all constants that allow the same steps.
  Judgement join(const CriticalPair &pair, const Rule &outer,
                 const Rule &inner) {
    constexpr unsigned maxCases = 64;
    auto undecided = [&](const Twine &reason) {
      return Judgement::undecided(
          outer.position, "cannot decide whether '" + outer.name + "' and '" +
                              inner.name + "' join: " + reason);
    };
    if (algebra.equal(pair.left, pair.right).is_true())
      return {Judgement::Proved};
    z3::expr open = pair.condition;
    for (unsigned cases = 0; cases < maxCases; ++cases) {
      const Decision &decision = algebra.refute(open);
      if (decision.answer == Decision::Valid) {
        pairs += cases > 0;
        return {Judgement::Proved};
      }
      if (decision.answer == Decision::Unknown)
        return undecided(decision.reason);
      const z3::model &model = *decision.counterexample;
      z3::expr needs = algebra.truth(true);
      Tree left = algebra.normalize(rules, pair.left, model, needs);
      Tree right = algebra.normalize(rules, pair.right, model, needs);
      if (!left || !right)
        return undecided("rewriting their overlap does not stop");
      z3::expr same = algebra.equal(left, right);
      if (!Algebra::holdsIn(model, same))
        return explain({pair.peak, left, right, open}, model, outer, inner);
      open = open && !both(needs, same);
    }
    return undecided("their constants fall into too many cases");
  }

  Judgement explain(const CriticalPair &ends, const z3::model &model,
                    const Rule &outer, const Rule &inner) {
    TreeWitness witness(algebra, model);
    if (OwningOpRef<ModuleOp> module =
            replay ? witness.materialize({ends.left, ends.right}) : nullptr;
        module && replay(*module)) {
      Operation *last =
          cast<func::FuncOp>(module->front()).front().getTerminator();
      if (last->getOperand(0) == last->getOperand(1))
        return {Judgement::Tested, "some joined only by structural rules"};
    }
    std::string peak = witness.show(ends.peak), left = witness.show(ends.left),
                right = witness.show(ends.right);
    Finding finding =
        Finding::error(outer.position, "the rules are not confluent: " +
                                           witness.atType(ends.peak) + peak +
                                           " has two normal forms");
    finding.addNote(outer.position, "'" + outer.name + "' leads to " + left);
    finding.addNote(inner.position.file.empty() ? outer.position
                                                : inner.position,
                    "'" + inner.name + "' leads to " + right);
    if (canOrient(ends.right, ends.left) &&
        (!canOrient(ends.left, ends.right) || right.size() > left.size()))
      std::swap(left, right);
    else if (!canOrient(ends.left, ends.right))
      return Judgement::refuted(
          finding.addNote(outer.position, "no rule can join them: give one of "
                                          "the two a guard"));
    return Judgement::refuted(finding.addNote(
        outer.position, "this would join them: rule " + outer.name +
                            "-joined: " + left + " => " + right));
  }

  /// Whether `from => to` would be a well-formed rule.
  static bool canOrient(const Tree &from, const Tree &to) {
    DenseSet<const Node *> bound;
    forEachSubtree(from, [&](const Tree &node, const Path &) {
      bound.insert(node.get());
    });
    bool isBound = from->kind == RuleTerm::Op;
    forEachSubtree(to, [&](const Tree &node, const Path &) {
      isBound &= node->kind != RuleTerm::Variable || bound.contains(node.get());
    });
    return isBound;
  }

  Algebra &algebra;
  const RuleSystem &rules;
  Replay replay;
  Judgement verdict{Judgement::Proved};
  size_t pairs = 0;
  DenseMap<const Rule *, unsigned> rank;
  /// One witness is enough for two rules.
  DenseSet<std::pair<const Rule *, const Rule *>> failed;
};

} // namespace

Judgement joinCriticalPairs(Algebra &algebra, const RuleSystem &rules,
                            ArrayRef<const Rule *> settled, Replay replay) {
  Judgement verdict = PairJoiner(algebra, rules, replay).run(settled);
  for (const Rule *rule : rules.equations) {
    bool needsFlag = false;
    rule->term->root.walk(
        [&](const RuleTerm &term) { needsFlag |= term.flags != 0; });
    // Terms that count as equal here would then not rewrite alike.
    if (needsFlag || !rule->term->elementwise)
      verdict.conjoin(
          {Judgement::Tested,
           "flags, attributes and shapes are left out of the pairs"});
  }
  return verdict;
}

} // namespace nform::certify
