#include "normalforms/Verified.h"

#include "support/Validity.h"
#include "verify/Verify.h"
#include "verify/pipeline/ProofChain.h"

namespace nform {

Outcome verifyNormalization(ModuleOp before, ModuleOp after, const Form &form,
                            const Options &options, Report &report) {
  Options first = options;
  first.budget = options.budget.share(0.5);
  Verdict whole = verifyModules(before, after, first);
  if (whole.isProved()) {
    whole.addTo(report);
    return Outcome::Proved;
  }

  OwningOpRef<ModuleOp> module = before.clone();
  ProofChain chain(*module, options);
  auto check = [&](const RewriteStep &step,
                   Operation *) -> std::optional<Finding> {
    if (succeeded(verifyMadeIr(*module)) &&
        chain.step(step.rule->name, step.location, *module,
                   step.rule->name == "lower-to-llvm"
                       ? ProofChain::Author::Lowering
                       : ProofChain::Author::User))
      return std::nullopt;
    return Finding();
  };
  Workspace workspace(options);
  NormalizeResult again = normalize(
      *module, form, workspace, {.validate = check, .restoreOnFailure = false});
  // The steps prove nothing about `after` unless they lead to it again.
  bool leadsThere = again.reached() && again.steps &&
                    OperationEquivalence::isEquivalentTo(
                        *module, after, OperationEquivalence::IgnoreLocations);
  if (chain.decide() == Outcome::Refuted || (leadsThere && !whole.isRefuted()))
    return chain.finish(report);
  whole.addTo(report);
  return whole.outcome();
}

} // namespace nform
