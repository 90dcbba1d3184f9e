#include "normalforms/certify/Uses.h"

#include "normalforms/Validation.h"
#include "normalforms/certify/Proofs.h"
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
    for (auto [variable, value] : llvm::zip(rule.term->variables, use.values)) {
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

} // namespace

static std::optional<RuleRefusal> whyNotValid(const Rule &rule, ProvedAt proved,
                                              const RuleUse &use,
                                              Workspace &workspace) {
  auto refuse = [&](const Twine &why) {
    return RuleRefusal{Finding::error(use.root->getLoc(), why)};
  };
  auto types = llvm::map_to_vector(
      use.types, [](Type type) { return getElementTypeOrSelf(type); });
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

} // namespace nform::certify
