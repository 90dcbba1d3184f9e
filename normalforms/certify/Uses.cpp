#include "normalforms/certify/Uses.h"

#include "normalforms/Upstream.h"
#include "normalforms/Validation.h"
#include "normalforms/certify/Proofs.h"
#include "normalforms/certify/instances/Pointwise.h"
#include "rewrite/Withheld.h"
#include "rewrite/term/Match.h"
#include "support/IndexWidth.h"

namespace nform::certify {

SmallVector<Type> standardTypes(MLIRContext *context) {
  // The first that fails is shown, and small numbers are easy to check.
  Builder b(context);
  return {b.getI8Type(),  b.getI16Type(),   b.getI32Type(),
          b.getI64Type(), b.getIndexType(), b.getI1Type(),
          b.getF32Type(), b.getF64Type(),   b.getF16Type()};
}

namespace {

/// Proves uses of rules, each once.
class UseProver : public Memo {
public:
  explicit UseProver(const Options &options)
      : budget(validationBudget(options.budget, scalarProofSteps)) {}

  const Judgement &judge(const Rule &rule, const RuleUse &use,
                         ArrayRef<Type> types) {
    std::vector<const void *> key{rule.term.get()};
    for (Type type : types)
      key.push_back(type.getAsOpaquePointer());
    SmallVector<TypedAttr> constants;
    for (auto [variable, value] :
         llvm::zip(rule.term->variables, use.bound.values)) {
      constants.push_back(variable.isConstant ? scalarConstantOf(value)
                                              : nullptr);
      key.push_back(constants.back().getAsOpaquePointer());
    }
    if (auto known = verdicts.find(key); known != verdicts.end())
      return known->second;
    if (!algebra)
      algebra.emplace(*use.root->getContext(), ArrayRef<Type>(), budget);
    Judgement verdict = proveSoundAt(
        *algebra, rule, algebra->instanceAt(*rule.term, types, constants));
    if (verdict.status == Judgement::Undecided)
      stopIfExhausted(budget, use.root);
    return verdicts.emplace(key, std::move(verdict)).first->second;
  }

private:
  Budget budget;
  std::optional<Algebra> algebra;
  std::map<std::vector<const void *>, Judgement> verdicts;
};

/// Proves the general instances that uses of rules belong to, each once.
class InstanceProver : public Memo {
public:
  explicit InstanceProver(const Options &) {}

  bool proves(const TermRule &rule, const RuleUse &use) {
    auto loop = dyn_cast<scf::ForOp>(use.root);
    if (rule.isTree || !hasStandardIndex(use.root) ||
        (loop && loop.getUnsignedCmp()) ||
        rule.result.has([](const RuleTerm &term) { return term.isForeign(); }))
      return false;
    auto [known, isNew] = verdicts.try_emplace(keyOf(rule, use));
    if (!isNew)
      return known->second;
    bool isGuessed = false;
    auto guess = [&](unsigned) -> unsigned {
      isGuessed = true;
      return 0;
    };
    ProgramInstance general = instantiateRule(
        rule, {.choose = guess, .like = &use.bound}, *use.root->getContext());
    return known->second = !isGuessed && general.choice &&
                           general.gap.empty() &&
                           provePointwise(general, context);
  }

private:
  using Key = std::vector<std::variant<const void *, int64_t>>;

  /// All that an instance takes from the match that it is like.
  static Key keyOf(const TermRule &rule, const RuleUse &use) {
    const terms::Bindings &bound = use.bound;
    Key key = {&rule, int64_t{use.root->getNumResults()}};
    for (const auto &[number, value] : bound.terms) {
      Type type = value.getType();
      auto tensor = dyn_cast<RankedTensorType>(type);
      bool isPlain = tensor && !tensor.getEncoding();
      key.emplace_back(
          (isPlain ? tensor.getElementType() : type).getAsOpaquePointer());
      key.emplace_back(isPlain ? tensor.getRank() : -1);
    }
    for (const auto &[name, op] : bound.ops)
      llvm::append_values(key, op.name.getAsOpaquePointer(),
                          op.attributes.getAsOpaquePointer(),
                          op.type.getAsOpaquePointer());
    for (const auto &[slot, values] : bound.rests)
      key.emplace_back(static_cast<int64_t>(values.size()));
    rule.root.walk([&](const RuleTerm &term) {
      for (auto [i, list] : llvm::enumerate(term.lists))
        if (list.kind == Expr::List && term.tensorOperator->lists[i] != 'i') {
          for (const terms::Size &axis : bound.lists.at(list.name))
            key.emplace_back(*axis.asNumber());
          key.emplace_back(&term);
        }
    });
    return key;
  }

  z3::context context;
  std::map<Key, bool> verdicts;
};

} // namespace

static std::optional<RuleRefusal> whyNotValid(const Rule &rule, ProvedAt proved,
                                              const RuleUse &use,
                                              Workspace &workspace) {
  auto refuse = [&](const Twine &why) {
    return RuleRefusal{Finding::error(use.root->getLoc(), why)};
  };
  auto types = llvm::map_to_vector(
      use.bound.types, [](Type type) { return getElementTypeOrSelf(type); });
  if (llvm::any_of(types, llvm::IsaPred<IndexType>) &&
      !hasStandardIndex(use.root))
    return refuse(nonStandardIndex);
  bool isStandard = llvm::all_of(
      types, [standard = standardTypes(use.root->getContext())](Type type) {
        return llvm::is_contained(standard, type);
      });
  if (isStandard &&
      (proved == ProvedAt::StandardTypes || workspace.options.testsRules))
    return std::nullopt;
  for (Type type : types)
    if (!Encoder::supports(type))
      return refuse(formatv("{0} has no semantics", type));

  const Judgement &verdict = workspace.get<UseProver>().judge(rule, use, types);
  if (verdict.status == Judgement::Proved)
    return std::nullopt;
  // A rule need not hold at other types than those of a certificate.
  bool isWrong = isStandard && verdict.status == Judgement::Refuted;
  RuleRefusal refusal =
      refuse(isWrong ? rule.name + " changes what the program computes"
                     : "it is not proved at these types and constants");
  refusal.isWrong = isWrong;
  if (isWrong)
    refusal.why.code = "miscompile";
  for (const Finding &finding : verdict.findings) {
    refusal.why.addNote(finding.position, finding.message);
    llvm::append_range(refusal.why.notes, finding.notes);
  }
  return refusal;
}

Rule validatedEquation(const Rule &rule, ProvedAt proved) {
  Rule validated =
      makeTermRule(rule.name, rule.term,
                   [rule, proved](const RuleUse &use, Workspace &workspace) {
                     return whyNotValid(rule, proved, use, workspace);
                   });
  validated.position = rule.position;
  return validated;
}

Rule validatedTermRule(const Rule &rule) {
  auto slow = std::make_shared<const Rule>(validatedRule(rule));
  auto quick = std::make_shared<const Rule>(makeTermRule(
      rule.name, rule.term,
      [term = rule.term](const RuleUse &use,
                         Workspace &workspace) -> std::optional<RuleRefusal> {
        if (workspace.options.testsRules ||
            workspace.get<InstanceProver>().proves(*term, use))
          return std::nullopt;
        return RuleRefusal();
      }));
  Rule validated = *slow;
  validated.wouldApply = [=, matches = rule.wouldApply](Operation *op,
                                                        Workspace &workspace) {
    if (!matches(op, workspace))
      return false;
    if (quick->wouldApply(op, workspace) || slow->wouldApply(op, workspace))
      return true;
    workspace.get<WithheldRewrites>().warnings.push_back(Finding::warning(
        op->getLoc(), "rule '" + slow->name +
                          "' matches here, but is not applied: its result is "
                          "not proved equal"));
    return false;
  };
  validated.apply = [=](Operation *op, RewriterBase &rewriter,
                        Workspace &workspace) {
    RuleResult result = quick->apply(op, rewriter, workspace);
    return result.obstruction ? slow->apply(op, rewriter, workspace) : result;
  };
  return validated;
}

} // namespace nform::certify
