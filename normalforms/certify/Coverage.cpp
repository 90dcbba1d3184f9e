#include "normalforms/certify/Proofs.h"

#include "verify/scalar/Terms.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::certify {

/// The tree with each choice of predicate for the comparisons that lack one.
static std::vector<Tree> withEachPredicate(const Tree &tree) {
  std::optional<std::pair<Tree, Path>> open;
  forEachSubtree(tree, [&](const Tree &node, const Path &path) {
    if (node->op && node->op->signature && node->predicate.empty() &&
        !node->op->signature->predicates.empty())
      open.emplace(node, path);
  });
  if (!open)
    return {tree};
  std::vector<Tree> all;
  auto &[node, path] = *open;
  for (StringRef predicate : node->op->signature->predicates)
    llvm::append_range(
        all, withEachPredicate(replaceAt(
                 tree, path, remake(*node, predicate, node->operands))));
  return all;
}

static z3::expr anyApplies(Algebra &algebra, ArrayRef<Reduct> reducts) {
  z3::expr applies = algebra.truth(false);
  for (const Reduct &reduct : reducts)
    applies = scalar::either(applies, reduct.condition);
  return applies;
}

/// When one of the patterns matches at the root of `tree`.
static z3::expr anyMatches(Algebra &algebra,
                           ArrayRef<const TermPattern *> patterns,
                           const Tree &tree) {
  z3::expr matches = algebra.truth(false);
  for (const TermPattern *pattern : patterns)
    for (const Instance &match : algebra.match(*pattern, tree, false))
      matches = scalar::either(matches, match.condition);
  return matches;
}

static z3::expr anyMatchesWithin(Algebra &algebra,
                                 ArrayRef<const TermPattern *> patterns,
                                 const Tree &tree) {
  z3::expr matches = algebra.truth(false);
  forEachSubtree(tree, [&](const Tree &subtree, const Path &) {
    matches = scalar::either(matches, anyMatches(algebra, patterns, subtree));
  });
  return matches;
}

Judgement proveCovered(Algebra &algebra, RuleSystem rules,
                       const TermPattern &pattern,
                       ArrayRef<Form::Obstruction> obstructions,
                       Replay replay) {
  rules.sharesOps = false;
  SmallVector<const TermPattern *> excused;
  for (const Form::Obstruction &obstruction : obstructions)
    if (obstruction.pattern)
      excused.push_back(obstruction.pattern.get());

  Judgement verdict(Judgement::Proved);
  if (!pattern.elementwise)
    verdict = {Judgement::Tested, "a rule on other ops than elementwise ones "
                                  "matches, but may be blocked"};
  std::vector<Instance> instances = algebra.instances(pattern, "c", true);
  if (instances.empty())
    return Judgement::undecided(pattern.position,
                                "this matches at none of the types tried");
  // A rule that applies in the most general term applies in all the others.
  for (const Instance &instance : instances)
    for (const Tree &tree : withEachPredicate(instance.tree)) {
      const Decision &stuck =
          algebra.refute(instance.condition &&
                         !anyApplies(algebra, algebra.reducts(rules, tree)) &&
                         !anyMatches(algebra, excused, tree));
      if (stuck.answer == Decision::Valid)
        continue;
      if (stuck.answer == Decision::Unknown)
        return Judgement::undecided(
            pattern.position,
            "cannot decide whether the rules cover this: " + stuck.reason);
      TreeWitness witness(algebra, *stuck.counterexample);
      if (replay) {
        OwningOpRef<ModuleOp> module = witness.materialize(tree);
        if (!module || replay(*module)) {
          verdict.conjoin(
              {Judgement::Tested, "some is left to structural rules"});
          continue;
        }
      }
      if (excused.size() < obstructions.size())
        return {Judgement::NotClaimed, "it declares an obstruction"};
      Finding gap = Finding::error(
          pattern.position, "the rules do not cover '" + pattern.text + "'");
      gap.addNote(pattern.position, witness.atType(tree) +
                                        "no rule applies to " +
                                        witness.show(tree));
      if (!pattern.elementwise && pattern.classes.size() > 1)
        gap.addNote(pattern.position,
                    "its terms may differ in type; to say that they do not, "
                    "write as in 'op(x: T): T'");
      return Judgement::refuted(std::move(gap));
    }
  return verdict;
}

std::optional<Finding> findShadow(Algebra &algebra, const Rule &rule,
                                  ArrayRef<const Rule *> earlier) {
  if (!rule.term->facts.empty())
    return std::nullopt;
  RuleSystem rivals(earlier);
  rivals.sharesOps = false;
  std::set<StringRef> winners;
  for (const Instance &instance : algebra.instances(*rule.term, "c", true)) {
    std::vector<Reduct> reducts = algebra.rootReducts(rivals, instance.tree);
    z3::expr applies = algebra.resultOf(rule, instance).condition;
    if (algebra.refute(applies && !anyApplies(algebra, reducts)).answer !=
        Decision::Valid)
      return std::nullopt;
    for (const Reduct &reduct : reducts)
      if (algebra.refute(applies && reduct.condition).counterexample)
        winners.insert(reduct.rule);
  }
  if (winners.empty())
    return std::nullopt;
  return Finding::warning(rule.position,
                          "rule '" + rule.name +
                              "' is never used: it is shadowed by '" +
                              llvm::join(winners, "' and '") + "'");
}

namespace {

/// Looks at each way in which one rule can bring about a match of a pattern.
class MatchMaker {
public:
  MatchMaker(Algebra &algebra, const RuleSystem &rules,
             const TermPattern &pattern, ArrayRef<const TermPattern *> absent,
             bool wasAbsentAtRoot)
      : algebra(algebra), rules(rules), pattern(pattern), absent(absent),
        wasAbsentAtRoot(wasAbsentAtRoot) {}

  Judgement run() {
    std::vector<Instance> matches = algebra.instances(pattern, "d");
    for (const Rule *rule : rules.equations)
      for (const Instance &instance : algebra.instances(*rule->term, "c")) {
        Reduct result = algebra.resultOf(*rule, instance);
        for (const Instance &match : matches) {
          if (verdict.status == Judgement::Refuted)
            return verdict;
          Rewrite rewrite{*rule, instance.tree, result.tree, match.tree,
                          both(result.condition, match.condition)};
          inResult(rewrite);
          SmallVector<std::pair<Tree, Path>> places = placesFor(rewrite);
          SmallVector<std::pair<Tree, Path>> chosen;
          aboveResult(rewrite, places, chosen);
        }
      }
    return verdict;
  }

private:
  struct Rewrite {
    const Rule &rule;
    Tree before, after, match;
    z3::expr condition;
  };

  /// The match starts at an op that the rule makes.
  void inResult(const Rewrite &rewrite) {
    forEachSubtree(rewrite.after, [&](const Tree &made, const Path &) {
      if (made->kind == RuleTerm::Op)
        examine(rewrite, {{made, rewrite.match}}, rewrite.before);
    });
  }

  /// Where in the match the result of the rule can matter. A variable matters
  /// only if the result can be an old value, which it then shares with another.
  static SmallVector<std::pair<Tree, Path>> placesFor(const Rewrite &rewrite) {
    DenseMap<const Node *, unsigned> uses;
    forEachSubtree(rewrite.match,
                   [&](const Tree &node, const Path &) { ++uses[node.get()]; });
    SmallVector<std::pair<Tree, Path>> places;
    forEachSubtree(rewrite.match, [&](const Tree &node, const Path &path) {
      bool isShared =
          uses[node.get()] > 1 && rewrite.after->kind != RuleTerm::Op;
      if (!path.empty() && node->type == rewrite.after->type &&
          (node->kind != RuleTerm::Variable || isShared))
        places.emplace_back(node, path);
    });
    return places;
  }

  /// The match starts above the rewritten op, which it uses at one or more of
  /// `places`. Those are in post-order, so one inside another comes first.
  void aboveResult(const Rewrite &rewrite,
                   ArrayRef<std::pair<Tree, Path>> places,
                   SmallVectorImpl<std::pair<Tree, Path>> &chosen) {
    for (auto [index, place] : llvm::enumerate(places)) {
      ArrayRef<unsigned> path = place.second;
      if (llvm::any_of(chosen, [&](const auto &earlier) {
            return ArrayRef(earlier.second).take_front(path.size()) == path;
          }))
        continue;
      chosen.push_back(place);
      SmallVector<std::pair<Tree, Tree>> pairs;
      Tree before = rewrite.match;
      for (auto &[node, where] : chosen) {
        pairs.emplace_back(node, rewrite.after);
        before = replaceAt(before, where, rewrite.before);
      }
      if (examine(rewrite, pairs, before))
        aboveResult(rewrite, places.drop_front(index + 1), chosen);
      chosen.pop_back();
    }
  }

  /// Returns whether the pairs unify.
  bool examine(const Rewrite &rewrite, ArrayRef<std::pair<Tree, Tree>> pairs,
               const Tree &general) {
    bool unifies = false;
    algebra.unify(pairs, rewrite.condition,
                  [&](Algebra::Substitute apply, const z3::expr &needs) {
                    unifies = true;
                    for (const Tree &before : withEachPredicate(apply(general)))
                      if (verdict.status != Judgement::Refuted)
                        judge(rewrite.rule, before, needs);
                  });
    return unifies;
  }

  void judge(const Rule &rule, const Tree &before, const z3::expr &condition) {
    const Decision &possible = algebra.refute(
        condition && !anyMatchesWithin(algebra, absent, before) &&
        !(wasAbsentAtRoot ? anyMatches(algebra, &pattern, before)
                          : algebra.truth(false)));
    if (possible.answer == Decision::Valid)
      return;
    std::string claim =
        "rule '" + rule.name + "' can make '" + pattern.text + "'";
    if (const std::optional<z3::model> &model = possible.counterexample) {
      z3::expr needs = algebra.truth(true);
      Tree after = algebra.normalize(rules, before, *model, needs);
      if (after && Algebra::holdsIn(
                       *model, anyMatchesWithin(algebra, &pattern, after))) {
        TreeWitness witness(algebra, *model);
        std::string start = witness.atType(before) + witness.show(before);
        verdict = Judgement::refuted(
            Finding::error(rule.position, claim)
                .addNote(rule.position,
                         start + " becomes " + witness.show(after)));
        return;
      }
    }
    if (verdict.status == Judgement::Proved)
      verdict = Judgement::undecided(
          rule.position, claim + ", and it is not shown that this never stays");
  }

  Algebra &algebra;
  const RuleSystem &rules;
  const TermPattern &pattern;
  ArrayRef<const TermPattern *> absent;
  bool wasAbsentAtRoot;
  Judgement verdict{Judgement::Proved};
};

} // namespace

Judgement proveNeverMade(Algebra &algebra, RuleSystem rules,
                         const TermPattern &pattern,
                         ArrayRef<const TermPattern *> absent,
                         bool wasAbsentAtRoot) {
  rules.sharesOps = false;
  return MatchMaker(algebra, rules, pattern, absent, wasAbsentAtRoot).run();
}

} // namespace nform::certify
