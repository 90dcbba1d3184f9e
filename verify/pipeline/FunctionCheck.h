#ifndef NFORM_VERIFY_PIPELINE_FUNCTIONCHECK_H
#define NFORM_VERIFY_PIPELINE_FUNCTIONCHECK_H

#include "verify/Verify.h"

namespace nform {

/// What became of one function under one pass, for the totals and the pages of
/// a report.
struct FunctionCheck {
  void serialize(auto &archive) {
    archive(pass, function, position, status, changed, finding, undeclaredOps,
            before, after, isKnown);
  }
  bool hasFailed() const {
    return status == ProofStep::Refuted || status == ProofStep::Unknown;
  }

  /// Either is empty if the check is of no one pass, or of no one function.
  std::string pass, function;
  Position position;
  ProofStep::Status status = ProofStep::Unknown;
  bool changed = true;
  /// The rest is there if it has failed.
  std::optional<Finding> finding;
  std::vector<std::string> undeclaredOps;
  /// The function, as text.
  std::string before, after;
  /// Whether a baseline lists the finding.
  bool isKnown = false;
};

/// A check that has failed for this reason.
FunctionCheck failedCheck(StringRef pass, Finding finding);

/// The finding on a step that is refuted or not proved, for these `details`.
Finding describeFailure(StringRef step, const Position &position, bool isWrong,
                        ArrayRef<Finding> details);
/// The same for one function. It stands there if the step has no position.
Finding describeFailure(const ProofStep &step, const FunctionVerdict &function);

/// The checks of each function of `step`. `modules` is asked only if one
/// failed.
std::vector<FunctionCheck> checksOf(StringRef pass, const ProofStep &step,
                                    function_ref<ModulePair()> modules);

StringRef statusName(ProofStep::Status status);
ProofStep::Status statusOf(Outcome outcome);

/// Makes `unknown` of a refutation that need not be a fault, for this reason.
Verdict doubted(const Verdict &verdict, const Finding &reason);
/// The same where the options declare that `pass` approximates.
Verdict allowingApproximation(Verdict verdict, StringRef pass,
                              const Options &options);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_FUNCTIONCHECK_H
