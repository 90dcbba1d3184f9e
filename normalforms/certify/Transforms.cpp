// The promises of a transform that is made of term rules.

#include "normalforms/certify/Certifier.h"
#include "normalforms/certify/Proofs.h"
#include "rewrite/language/Predicates.h"
#include "rewrite/language/TermParser.h"
#include "rewrite/term/Facts.h"

namespace nform::certify {

static bool isEquation(const Rule *rule) {
  return isElementwise(rule) && isPlainTree(*rule->term);
}

/// The names of the ops that a rule may make.
static SmallVector<StringRef> opsMadeBy(const TermRule &rule) {
  SmallVector<StringRef> names;
  rule.result.walk([&](const RuleTerm &term) {
    if (term.kind == RuleTerm::Constant)
      names.push_back("arith.constant");
    if (term.kind != RuleTerm::Op)
      return;
    names.push_back(term.name);
    // Bodies, destinations and sizes.
    if (!rule.elementwise)
      names.append({"arith.*", "math.*", "linalg.yield", "tensor.yield"});
  });
  if (!rule.isTree && rule.root.regions.empty())
    names.append({"tensor.empty", "tensor.cast", "tensor.dim", "linalg.fill",
                  "linalg.yield", "affine.apply", "arith.*",
                  "vector.broadcast"});
  return names;
}

/// Whether the rule cannot give the site a new op to select. It puts its ops
/// where its root was, so it is no worse if the root was selected there.
static bool selectsNoMore(const TermRule &rule, const Site &site) {
  bool movesOps = !rule.root.regions.empty() ||
                  terms::demandsInvariance(rule, /*isNegated=*/false);
  if (site.seesOperands() ||
      (movesOps &&
       llvm::any_of(site.nestings, [](const Site::Nesting &nesting) {
         return nesting.kind == Site::Nesting::Outside;
       })))
    return false;
  // An elementwise rule makes a tensor only of a tensor.
  Site onAnyType = site;
  onAnyType.isOnTensors &= !rule.elementwise;
  return llvm::none_of(opsMadeBy(rule),
                       [&](StringRef name) { return site.maySee(name); }) ||
         (!movesOps && llvm::all_of(rule.roots(), [&](StringRef root) {
           return onAnyType.selectsAll(root);
         }));
}

namespace {
/// Whether a form holds once the rules are done.
class FormKeeper {
public:
  FormKeeper(Algebra &algebra, const RuleTransform &transform, const Form &form,
             bool holdsBefore)
      : algebra(algebra), transform(transform), system(transform.rules),
        form(form), holdsBefore(holdsBefore) {
    for (const Predicate *predicate : form.allPredicates())
      if (predicate->forbidden && isPlainTree(*predicate->forbidden))
        absent.push_back(predicate->forbidden.get());
  }

  Judgement run() {
    Judgement verdict(Judgement::Proved);
    size_t count = 0;
    for (const Form *part : form.lineage())
      for (const Predicate *predicate : part->predicates) {
        ++count;
        for (const auto &site : predicate->sites)
          verdict.conjoin(keeps(*site));
        if (predicate->isIrreducibility)
          for (const Rule *rule : part->rules)
            // A rule whose result has no value does not apply, though it
            // matches.
            verdict.conjoin(rule->term ? keeps(*rule->term, Scope::Unknown)
                                       : notShown(rule->name));
        else if (predicate->sites.empty())
          verdict.conjoin(notShown(predicate->name));
      }
    if (verdict.status == Judgement::Proved)
      verdict.details.push_back(counted(count, "predicate"));
    return verdict;
  }

private:
  /// Where the form, before the rules, has no match of a pattern.
  enum class Scope { Everywhere, AtItsPlaces, Unknown };

  Judgement notShown(const Twine &what) const {
    return Judgement::undecided(transform.position, "nothing is proved of '" +
                                                        what + "' in '" +
                                                        form.name + "'");
  }

  Judgement keeps(const Site &site) {
    if (holdsBefore && llvm::all_of(transform.rules, [&](const Rule *rule) {
          return rule->term && selectsNoMore(*rule->term, site);
        }))
      return {Judgement::Proved};
    if (!site.pattern || site.isOnTensors || !(site.exceptions == OpSet()) ||
        llvm::any_of(site.nestings, [](const Site::Nesting &nesting) {
          return nesting.kind == Site::Nesting::Holding;
        }))
      return notShown(site.text);
    return keeps(*site.pattern, site.nestings.empty() ? Scope::Everywhere
                                                      : Scope::AtItsPlaces);
  }

  Judgement keeps(const TermPattern &pattern, Scope scope) {
    if (!isPlainTree(pattern) || !llvm::all_of(transform.rules, isEquation))
      return notShown(pattern.text);
    Judgement verdict = proveCovered(algebra, system, pattern, {}, nullptr);
    if (verdict.status != Judgement::Proved && holdsBefore) {
      std::vector<const TermPattern *> all = absent;
      if (scope != Scope::Unknown)
        all.push_back(&pattern);
      verdict = proveNeverMade(algebra, system, pattern, all,
                               /*wasAbsentAtRoot=*/false);
      // The operands of an op in a loop may be made outside it, where a match
      // is allowed.
      if (verdict.status == Judgement::Proved && scope == Scope::AtItsPlaces &&
          proveNeverMade(algebra, system, pattern, absent,
                         /*wasAbsentAtRoot=*/true)
                  .status != Judgement::Proved)
        return notShown(pattern.text);
    }
    if (!pattern.elementwise)
      verdict.conjoin(
          {Judgement::Tested, "attributes and shapes are left out"});
    return verdict;
  }

  Algebra &algebra;
  const RuleTransform &transform;
  RuleSystem system;
  const Form &form;
  bool holdsBefore;
  std::vector<const TermPattern *> absent;
};
} // namespace

Certificate Certifier::certify(const RuleTransform &transform) {
  Certificate certificate{transform.name};
  auto &verdicts = certificate.verdicts;
  Form asForm{.name = transform.name,
              .rules = transform.rules,
              .position = transform.position};
  verdicts = certify(asForm).verdicts;
  // Sound and terminating.
  verdicts.erase(verdicts.begin() + 2, verdicts.end());
  for (const Form *form : transform.established)
    verdicts.emplace_back("establishes " + form->name,
                          FormKeeper(*algebra, transform, *form,
                                     llvm::any_of(transform.required,
                                                  [&](const Form *required) {
                                                    return required->implies(
                                                        *form);
                                                  }))
                              .run());
  for (const Form *form : transform.preserved)
    verdicts.emplace_back("preserves " + form->name,
                          FormKeeper(*algebra, transform, *form, true).run());
  for (const std::string &name : transform.removed) {
    Lexer lexer(transform.position.file, name);
    Judgement verdict = Judgement::undecided(
        transform.position, "'" + name + "' is not one elementwise op");
    if (signatureOf(name) && llvm::all_of(transform.rules, isEquation))
      verdict = proveCovered(*algebra, RuleSystem(transform.rules),
                             *parsePattern(lexer, nullptr), {}, nullptr);
    for (Finding &finding : verdict.findings) {
      finding.position = transform.position;
      for (Finding &note : finding.notes)
        note.position = transform.position;
    }
    verdicts.emplace_back("removes " + name, verdict);
  }
  return certificate;
}

} // namespace nform::certify
