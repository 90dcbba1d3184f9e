#ifndef NFORM_SCHEDULE_APPLY_RUNNER_H
#define NFORM_SCHEDULE_APPLY_RUNNER_H

#include "schedule/Apply.h"
#include "schedule/ScheduleState.h"

#include "llvm/ADT/SetVector.h"

namespace nform {

/// Runs the steps of a schedule: tracks forms, inserts enablers, and tells the
/// observer. Upstream's interpreter drives it through `transform.nform.step`.
class Runner {
public:
  Runner(ModuleOp payload, const ApplyOptions &how, ApplyResult &result)
      : payload(payload), how(how), result(result) {}

  /// Runs `op`, the op that a `transform.nform.step` holds.
  DiagnosedSilenceableFailure run(ScheduleState &session, Operation *op,
                                  PayloadLists &results);

  /// The same for a `foreach` or `foreach_match`, if enablers may be inserted.
  DiagnosedSilenceableFailure runForeach(ScheduleState &session, Operation *op,
                                         const PayloadLists &inputs,
                                         PayloadLists &results);
  bool mayInsert() const { return !how.strict || !how.extraEnablers.empty(); }
  /// Adds a note for `--explain`.
  void addExplanation(const Finding &note) {
    result.explanation.push_back(note);
  }

  /// What came of the last `transform.nform.normalize`.
  Reached reached;
  /// From the ops that run to those of the caller's schedule.
  DenseMap<Operation *, Operation *> origins;
  /// The enablers that ran before each op of the caller's schedule, by their
  /// places among those that it could have had.
  llvm::MapVector<Operation *, std::map<size_t, FormClause>> inserted;
  /// Its `foreach` and `foreach_match` ops during which one ran.
  llvm::SetVector<Operation *> enabledLoops;
  /// `Unknown` or `BadInput`, once the run was aborted.
  std::optional<Outcome> aborted;

private:
  /// A `transform.alternatives` that is running.
  struct Attempt {
    Operation *op;
    SmallVector<Operation *> originals;
    KnownForms knownBefore;
    /// The branch that is being tried, and the copies that it works on.
    Region *branch = nullptr;
    SmallVector<Operation *> copies;
    bool copiesInPlace = false;
  };
  /// One run of an op.
  struct Call {
    ScheduleState &session;
    Operation *op;
    std::optional<Contract> contract;
    PayloadLists &results;

    SmallVector<Operation *> targets(unsigned operand) const;
  };

  DiagnosedSilenceableFailure dispatch(Call &call);
  DiagnosedSilenceableFailure runAlternatives(Call &call);
  DiagnosedSilenceableFailure runInclude(Call &call);
  DiagnosedSilenceableFailure runLeaf(Call &call);
  DiagnosedSilenceableFailure runTracked(Call &call);
  DiagnosedSilenceableFailure runEnablers(Call &call);
  DiagnosedSilenceableFailure runEnabler(Call &call, size_t place,
                                         const FormClause &clause);
  DiagnosedSilenceableFailure
  observe(Call &call, StringRef enabler,
          function_ref<DiagnosedSilenceableFailure()> step);

  std::vector<FormClause> enablersOf(const Call &call) const;
  /// Takes back the promises that do not hold for these targets, which a
  /// contract cannot say.
  static void fitContract(Call &call);
  Knowledge weaken(Call &call);
  void explain(const Call &call, const Twine &message);

  ModuleOp payload;
  const ApplyOptions &how;
  ApplyResult &result;
  std::deque<Attempt> attempts;
  SmallVector<Operation *> callers;
  SmallVector<Operation *> loops;
};

} // namespace nform

#endif // NFORM_SCHEDULE_APPLY_RUNNER_H
