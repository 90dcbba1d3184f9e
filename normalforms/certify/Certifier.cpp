#include "normalforms/certify/Certifier.h"

#include "normalforms/Builtin.h"
#include "normalforms/certify/Proofs.h"
#include "normalforms/certify/Uses.h"
#include "normalforms/certify/instances/Judge.h"
#include "normalforms/certify/instances/Samples.h"
#include "rewrite/Engine.h"

#include "support/Files.h"

namespace nform::certify {

Outcome Certificate::outcome() const {
  Outcome all = Outcome::Proved;
  for (const auto &[property, verdict] : verdicts)
    all = combine(all, verdict.outcome());
  return all;
}

Certifier::Certifier(const Registry &registry, MLIRContext &context,
                     Options options, ArrayRef<Type> types)
    : registry(registry), options(std::move(options)) {
  this->options.testsRules = true;
  SmallVector<Type> standard = standardTypes(&context);
  algebra = std::make_unique<Algebra>(
      context, types.empty() ? ArrayRef(standard) : types,
      this->options.budget);
}

Certifier::~Certifier() = default;

/// Whether the symbolic proofs know all that the rule does.
static bool isModelled(const Rule *rule) {
  return rule->term || rule->evaluatesConstants;
}

Judgement proveEachSound(Algebra &algebra, ArrayRef<const Rule *> rules) {
  Judgement verdict(Judgement::Proved);
  size_t proved = 0;
  SetVector<Type> types;
  for (const Rule *rule : rules) {
    if (rule->isTrusted) {
      verdict.conjoin(
          {Judgement::NotClaimed, "'" + rule->name + "' is trusted"});
    } else if (isElementwise(rule)) {
      Judgement one = proveSound(algebra, *rule);
      verdict.conjoin(one);
      if (one.status != Judgement::Proved)
        continue;
      ++proved;
      for (const Instance &instance : algebra.instances(*rule->term, "c"))
        types.insert_range(instance.types);
    }
  }
  if (proved)
    verdict.details.insert(
        verdict.details.begin(),
        formatv("{0} proved by Z3 at {1:$[, ]}; validated at each use at other "
                "types",
                counted(proved, "term rule"),
                llvm::make_range(types.begin(), types.end())));
  return verdict;
}

class Certifier::FormCheck {
public:
  FormCheck(Certifier &certifier, const Form &form)
      : certifier(certifier), algebra(*certifier.algebra), form(form),
        all(form.allRules()), system(all) {
    for (const Rule *rule : form.rules)
      if (!isElementwise(rule) && !rule->isTrusted && !rule->evaluatesConstants)
        unproved.push_back(rule);
    if (const Form *folded = certifier.registry.forms.find("folded");
        folded && llvm::is_contained(form.lineage(), folded))
      system.evaluator = certifier.registry.rules.find("evaluate-constants");
    hasStructural = !llvm::all_of(all, isModelled);
    // A form with no rule of its own is about how the inherited ones combine.
    isStructural = form.rules.empty() ? hasStructural
                                      : !llvm::all_of(form.rules, isModelled);
  }

  Certificate run() {
    Judgement sound = judgeSound(), terminating = judgeTerminating();
    Judgement confluent = judgeConfluent(terminating);
    Judgement covering = judgeCovering();
    return {form.name,
            {{"sound", sound},
             {"terminating", terminating},
             {"confluent", confluent},
             {"covering", covering}}};
  }

private:
  const TestResults &tested() {
    if (results)
      return *results;
    if (!std::exchange(certifier.hasDeclaredExamples, true))
      for (auto &example : parseExamples(certifier.registry, algebra.context))
        certifier.addExample(std::move(example));
    return results.emplace(
        testOnExamples(form, unproved, certifier.examples, certifier.options));
  }

  NormalizeResult normalizeTerm(ModuleOp module) {
    Workspace workspace(certifier.options);
    return normalize(module, form, workspace, {.restoreOnFailure = false});
  }

  /// Leaves in `unproved` the rules that have no instances.
  Judgement judgeByInstances() {
    Judgement verdict(Judgement::Proved);
    std::map<std::string, size_t> scopes;
    llvm::erase_if(unproved, [&](const Rule *rule) {
      std::optional<Judgement> one =
          rule->term ? judgeOnInstances(*rule, algebra.types, certifier.options,
                                        algebra.context)
                     : std::nullopt;
      if (one && one->status == Judgement::Proved)
        ++scopes[one->details.front()];
      else if (one)
        verdict.conjoin(*one);
      return one.has_value();
    });
    for (const auto &[scope, count] : scopes)
      verdict.details.push_back(counted(count, "term rule") +
                                " proved for all sizes, " + scope);
    return verdict;
  }

  /// Normalizes instances of a pattern, until `isFault` holds of one.
  std::optional<Finding> findOnInstances(
      const TermPattern &pattern, const Twine &claim,
      function_ref<bool(ModuleOp, const NormalizeResult &)> isFault) {
    std::optional<Finding> found;
    forSomeMatches(pattern, algebra.types, algebra.context,
                   [&](ProgramInstance &made) {
                     std::string text = printOp(made.function);
                     if (isFault(*made.module, normalizeTerm(*made.module)))
                       found = Finding::error(pattern.position, claim)
                                   .addNote(pattern.position, "on " + text);
                     return !found;
                   });
    return found;
  }

  Judgement testCovered(const TermPattern &pattern) {
    bool hasInstances = false;
    Workspace workspace(certifier.options);
    if (std::optional<Finding> gap = findOnInstances(
            pattern, "the rules do not cover '" + pattern.text + "'",
            [&](ModuleOp module, const NormalizeResult &result) {
              hasInstances = true;
              return result.stop == StopReason::Obstructed &&
                     findUndeclaredObstruction(module, form, workspace);
            }))
      return Judgement::refuted(*gap);
    if (!hasInstances)
      return Judgement::undecided(pattern.position,
                                  "no instance of this can be made");
    return {Judgement::Tested, "tested on instances of its patterns"};
  }

  Judgement judgeSound() {
    Judgement verdict = proveEachSound(algebra, form.rules);
    verdict.conjoin(judgeByInstances());
    if (form.rules.empty() && !llvm::all_of(all, isElementwise))
      return {Judgement::Tested, "it has only inherited rules"};
    if (unproved.empty())
      return verdict;
    for (const Rule *rule : unproved)
      verdict.conjoin(
          tested().uses.contains(rule)
              ? Judgement(Judgement::Tested,
                          rule->isValidated
                              ? "structural rules are validated at each use"
                              : "structural rules are validated at each use "
                                "by --verify")
              : Judgement::undecided(
                    rule->position.file.empty() ? form.position
                                                : rule->position,
                    "rule '" + rule->name +
                        "' can only be tested, and applies in no example: add "
                        "an 'example { ... }'"));
    verdict.conjoin(tested().sound);
    return verdict;
  }

  Judgement judgeTerminating() {
    Judgement verdict = proveTerminating(algebra, system);
    if (verdict.status == Judgement::Refuted)
      return verdict;
    if (verdict.status == Judgement::Undecided)
      for (const Rule *rule : form.rules)
        if (rule->term && !rule->term->isTree)
          if (std::optional<Finding> loop =
                  findOnInstances(*rule->term, "the rules do not stop",
                                  [](ModuleOp, const NormalizeResult &result) {
                                    return result.stop == StopReason::StepLimit;
                                  }))
            return Judgement::refuted(*loop);
    // A declared measure stands in for an ordering that was not found.
    if (verdict.status == Judgement::Undecided && form.measure &&
        llvm::all_of(form.rules,
                     [&](auto *rule) { return tested().uses.contains(rule); }))
      return tested().terminating;
    if (isStructural)
      verdict.conjoin(tested().terminating);
    if (hasStructural)
      for (const Rule *rule : form.rules)
        if (isElementwise(rule) && verdict.status != Judgement::Refuted)
          verdict.conjoin(runOnOwnPattern(*rule));
    return verdict;
  }

  /// A structural rule may undo what a term rule does.
  Judgement runOnOwnPattern(const Rule &rule) {
    for (const Instance &instance : algebra.instances(*rule.term, "c")) {
      const Decision &applies =
          algebra.refute(algebra.resultOf(rule, instance).condition);
      if (!applies.counterexample)
        continue;
      TreeWitness witness(algebra, *applies.counterexample);
      OwningOpRef<ModuleOp> module = witness.materialize(instance.tree);
      if (!module || normalizeTerm(*module).stop != StopReason::StepLimit)
        break;
      return Judgement::refuted(Finding::error(
          rule.position,
          "the rules loop: " + witness.atType(instance.tree) +
              "a structural rule keeps undoing what is done to " +
              witness.show(instance.tree)));
    }
    return {Judgement::Proved, "tested together with the structural rules"};
  }

  Judgement judgeConfluent(const Judgement &terminating) {
    if (!form.confluent)
      return {Judgement::NotClaimed};
    if (isStructural)
      return Judgement::undecided(
          form.position, "confluence can be shown only for term rules");
    if (llvm::any_of(system.equations,
                     [](auto *rule) { return !isPlainTree(*rule->term); }))
      return Judgement::undecided(
          form.position,
          "confluence is not decided for rules with lists, regions or facts");
    if (terminating.status > Judgement::Tested)
      return Judgement::undecided(
          form.position,
          "confluence is not decided, since termination is not shown");
    // The built-in forms are certified when nform is tested.
    std::vector<const Rule *> settled;
    for (const Form *base : form.lineage())
      if (base != &form && base->confluent && isBuiltin(*base) &&
          base->allRules().size() > settled.size())
        settled = base->allRules();
    auto replay = [&](ModuleOp module) {
      return normalizeTerm(module).reached();
    };
    Judgement verdict = joinCriticalPairs(
        algebra, system, settled, hasStructural ? Replay(replay) : nullptr);
    verdict.status = std::max(verdict.status, terminating.status);
    return verdict;
  }

  Judgement judgeCovering() {
    Judgement verdict(Judgement::Proved);
    auto replay = [&](ModuleOp module) {
      return normalizeTerm(module).reached();
    };
    bool needsTests =
        !form.weaker.empty() || (form.rules.empty() && hasStructural);
    size_t covered = 0;
    for (const Predicate *predicate : form.predicates) {
      if (predicate->isIrreducibility) {
        verdict.details.emplace_back("the form holds where no rule applies");
        needsTests |= !llvm::all_of(form.rules, isModelled);
      } else if (llvm::is_contained(llvm::map_range(all,
                                                    [](const Rule *rule) {
                                                      return StringRef(
                                                          rule->name);
                                                    }),
                                    predicate->repairedBy)) {
        verdict.conjoin({Judgement::Proved,
                         "one search finds each violation and its repair"});
        if (tested().covering.status == Judgement::Refuted)
          verdict.conjoin(tested().covering);
      } else if (const TermPattern *pattern = predicate->forbidden.get()) {
        if (!pattern->isTree) {
          verdict.conjoin(testCovered(*pattern));
          continue;
        }
        Judgement one =
            proveCovered(algebra, system, *pattern, form.obstructions,
                         mayRewrite(*pattern) ? Replay(replay) : nullptr);
        covered += one.status == Judgement::Proved;
        needsTests |= one.status == Judgement::Tested;
        verdict.conjoin(one);
      } else {
        needsTests = true;
        verdict.conjoin(judgeOpaque(*predicate));
      }
    }
    if (covered)
      verdict.details.push_back(counted(covered, "forbidden pattern") +
                                " covered");
    if (needsTests && verdict.status != Judgement::Refuted)
      verdict.conjoin(tested().covering);
    for (const Rule *rule : form.rules)
      if (rule->term)
        if (auto shadow = findShadow(
                algebra, *rule,
                ArrayRef(all).take_until([&](auto *r) { return r == rule; })))
          verdict.findings.push_back(*shadow);
    return verdict;
  }

  /// Whether a structural rule may remove a match of the pattern. Where that
  /// cannot be tried, an inherited one is not given the benefit of the doubt.
  bool mayRewrite(const TermPattern &pattern) const {
    return llvm::any_of(system.equations,
                        [](auto *rule) { return !rule->term->isTree; }) ||
           (pattern.elementwise ? hasStructural
                                : !llvm::all_of(form.rules, isModelled));
  }

  /// A test says nothing about a predicate that no example violates.
  Judgement judgeOpaque(const Predicate &predicate) {
    (void)tested();
    Form alone{.predicates = {&predicate}};
    for (auto &example : certifier.examples) {
      Workspace workspace(example.adjust(certifier.options));
      if (check(*example.module, alone, workspace, 1).outcome ==
          Outcome::Refuted)
        return {Judgement::Tested};
    }
    if (llvm::any_of(form.obstructions, [](auto &o) { return !o.pattern; }))
      return {Judgement::Tested};
    return Judgement::undecided(
        form.position, "whether the rules reach '" + predicate.summary +
                           "' can only be tested, and no example violates it: "
                           "add an 'example { ... }'");
  }

  Certifier &certifier;
  Algebra &algebra;
  const Form &form;
  std::vector<const Rule *> all;
  RuleSystem system;
  /// Its own rules whose soundness can only be tested.
  std::vector<const Rule *> unproved;
  bool hasStructural = false, isStructural = false;
  std::optional<TestResults> results;
};

Certificate Certifier::certify(const Form &form) {
  return FormCheck(*this, form).run();
}

std::optional<Finding> Certifier::findLoop(const Form &a, const Form &b) {
  Form together{.extends = {&a, &b}};
  return certify::findLoop(*algebra, RuleSystem(together.allRules()));
}

} // namespace nform::certify
