#ifndef NFORM_SCHEDULE_SCHEDULESTATE_H
#define NFORM_SCHEDULE_SCHEDULESTATE_H

#include "nform/Options.h"
#include "schedule/ContractTable.h"
#include "schedule/apply/KnownForms.h"
#include "support/Report.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace nform {

class Runner;

/// The payload of some handles: one list for each.
using PayloadLists = SmallVector<SmallVector<transform::MappedValue>>;

/// What the steps of one run of a schedule share.
class ScheduleState : public transform::TransformState::Extension {
public:
  ScheduleState(transform::TransformState &state, const Registry &forms,
                const ContractTable &contracts, Options options,
                Runner *runner);

  /// The session of the run that `step` is part of. Under an interpreter other
  /// than nform's it has the built-in forms and contracts, and the options that
  /// `recordOptions` left on a module around the step.
  static ScheduleState &of(transform::TransformState &state, Operation *step);

  /// Lists of payload that follow edits as handles do, while this lives. An
  /// entry that is gone becomes null.
  class Pin {
  public:
    Pin(ScheduleState &session, PayloadLists &lists) : session(session) {
      session.pinned.push_back(&lists);
    }
    ~Pin() { session.pinned.pop_back(); }
    Pin(const Pin &) = delete;
    Pin &operator=(const Pin &) = delete;

  private:
    ScheduleState &session;
  };

  /// Runs `work`, and turns what it throws into a definite failure.
  DiagnosedSilenceableFailure
  guard(Operation *step, function_ref<DiagnosedSilenceableFailure()> work);
  /// Ends the run, which no `alternatives` may then go on with: a choice must
  /// not depend on the budget.
  DiagnosedSilenceableFailure abort(Outcome outcome, const Finding &why);

  using Extension::replacePayloadOp;

  transform::TransformState &state;
  const Registry &forms;
  const ContractTable &contracts;
  const Options options;
  KnownForms known;
  /// Null under another interpreter.
  Runner *const runner;

private:
  friend class Checkpoint;

  std::vector<PayloadLists *> pinned;
  unsigned openCheckpoints = 0;
};

/// Stores the options that change what is legal as attributes of a schedule.
void recordOptions(ModuleOp schedule, const Options &options);

/// Adds findings and their notes as one flat list of notes, which is all that
/// an MLIR diagnostic can hold.
void addReasons(Finding &why, ArrayRef<Finding> reasons);

/// The silenceable failure of `step`.
DiagnosedSilenceableFailure refuseStep(Operation *step, Finding why);

/// Runs `edit` for `step`. It may change anything inside the functions around
/// `roots`, or inside a root that is a module, with any rewriter or pass.
///
/// Afterwards each handle holds the op that took over the location and the kind
/// of its old one, as a loop does in bufferization; an op with no such
/// replacement leaves its handles. If `edit` returns a finding, the payload is
/// put back as it was and the step fails silenceably. It may throw.
DiagnosedSilenceableFailure
editPayload(transform::TransformState &state, Operation *step,
            ArrayRef<Operation *> roots,
            function_ref<std::optional<Finding>(ScheduleState &)> edit);

/// The location that an op had before the edit in progress. An op that is made
/// with it inherits no handles.
Location plainLocation(Operation *op);

/// The outermost of the ops that `extent` names, from each of `ops`.
SmallVector<Operation *> extentOf(ArrayRef<Operation *> ops, Extent extent);

/// What came of `reachForm`.
struct Reached {
  size_t steps = 0;
  /// For a preferred form, why it was not reached.
  std::optional<Finding> obstruction;
};

/// Normalizes the code that `clause` names, from `targets`, and records that.
DiagnosedSilenceableFailure reachForm(ScheduleState &session, Operation *step,
                                      ArrayRef<Operation *> targets,
                                      const FormClause &clause,
                                      Reached &reached);

} // namespace nform

#endif // NFORM_SCHEDULE_SCHEDULESTATE_H
