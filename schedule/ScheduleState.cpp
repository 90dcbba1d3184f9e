#include "schedule/ScheduleState.h"

#include "normalforms/Builtin.h"
#include "normalforms/loops/Loop.h"
#include "rewrite/Engine.h"
#include "rewrite/Scope.h"
#include "rewrite/SolverStop.h"
#include "schedule/apply/Checkpoint.h"
#include "schedule/apply/Runner.h"
#include "schedule/contracts/Load.h"
#include "support/InputError.h"
#include "support/Validity.h"

#include "llvm/ADT/SetVector.h"

#include <isl/cpp.h>

namespace nform {

static constexpr StringLiteral recordedFma = "nform.fma",
                               recordedReassociate = "nform.reassociate",
                               recordedReals = "nform.reals",
                               recordedMayAlias = "nform.may_alias";
static constexpr StringLiteral recordedAssumptions = "nform.assume";

void recordOptions(ModuleOp schedule, const Options &options) {
  Builder builder(schedule.getContext());
  for (auto [name, isSet] : {std::pair(recordedFma, options.mayFuse()),
                             {recordedReassociate, options.mayReassociate()},
                             {recordedReals, options.usesReals()},
                             {recordedMayAlias, options.mayAlias}}) {
    schedule->removeAttr(name);
    if (isSet)
      schedule->setAttr(name, builder.getUnitAttr());
  }
  schedule->removeAttr(recordedAssumptions);
  if (!options.assumptions.empty())
    schedule->setAttr(recordedAssumptions,
                      builder.getStrArrayAttr(
                          llvm::to_vector_of<StringRef>(options.assumptions)));
}

static Options recordedOptions(Operation *step) {
  Options options;
  for (; step; step = step->getParentOp()) {
    options.floats =
        std::max(options.floats, floatModeOf(step->hasAttr(recordedFma),
                                             step->hasAttr(recordedReassociate),
                                             step->hasAttr(recordedReals)));
    options.mayAlias |= step->hasAttr(recordedMayAlias);
    if (auto facts = step->getAttrOfType<ArrayAttr>(recordedAssumptions))
      for (Attribute fact : facts)
        if (auto text = dyn_cast<StringAttr>(fact))
          options.assumptions.push_back(text.str());
  }
  return options;
}

ScheduleState::ScheduleState(transform::TransformState &state,
                             const Registry &forms,
                             const ContractTable &contracts, Options options,
                             Runner *runner)
    : Extension(state), state(state), forms(forms), contracts(contracts),
      options(std::move(options)), known(forms), runner(runner) {}

ScheduleState &ScheduleState::of(transform::TransformState &state,
                                 Operation *step) {
  if (auto *session = state.getExtension<ScheduleState>())
    return *session;
  static const ContractTable builtin = loadContracts(builtinRegistry());
  return state.addExtension<ScheduleState>(builtinRegistry(), builtin,
                                           recordedOptions(step), nullptr);
}

DiagnosedSilenceableFailure ScheduleState::abort(Outcome outcome,
                                                 const Finding &why) {
  if (runner)
    runner->aborted = outcome;
  MLIRContext *context = state.getTopLevel()->getContext();
  context->getDiagEngine().emit(why.toDiagnostic(context));
  return DiagnosedSilenceableFailure::definiteFailure();
}

DiagnosedSilenceableFailure
ScheduleState::guard(Operation *step,
                     function_ref<DiagnosedSilenceableFailure()> work) {
  auto undecided = [&](const Twine &why) {
    return abort(Outcome::Unknown,
                 Finding::error(step->getLoc(), "cannot decide: " + why));
  };
  try {
    return work();
  } catch (const InputError &error) {
    return abort(Outcome::BadInput, error.finding);
  } catch (const std::exception &error) {
    return undecided(limitBehind(error).value_or(error.what()));
  }
}

DiagnosedSilenceableFailure refuseStep(Operation *step, Finding why) {
  if (why.position != Position(step->getLoc()))
    why.addNote(step->getLoc(), "in this step of the schedule");
  return DiagnosedSilenceableFailure::silenceableFailure(
      why.toDiagnostic(step->getContext()));
}

DiagnosedSilenceableFailure
editPayload(transform::TransformState &state, Operation *step,
            ArrayRef<Operation *> roots,
            function_ref<std::optional<Finding>(ScheduleState &)> edit) {
  ScheduleState &session = ScheduleState::of(state, step);
  Checkpoint checkpoint(session, roots);
  checkpoint.detach();
  DiagnosedSilenceableFailure result = session.guard(step, [&] {
    if (std::optional<Finding> refusal = edit(session))
      return refuseStep(step, std::move(*refusal));
    for (Operation *function : checkpoint.functions())
      if (failed(verifyMadeIr(function)))
        return session.abort(
            Outcome::Unknown,
            Finding::error(step->getLoc(), "this step made invalid IR"));
    return DiagnosedSilenceableFailure::success();
  });
  if (!result.succeeded())
    checkpoint.revert();
  checkpoint.reattach();
  return result;
}

SmallVector<Operation *> extentOf(ArrayRef<Operation *> ops, Extent extent) {
  llvm::SetVector<Operation *> named;
  for (Operation *op : ops) {
    if (extent == Extent::Function)
      op = enclosingFunction(op);
    while (extent == Extent::Nest && Loop::around(op))
      op = Loop::around(op).op();
    named.insert(op);
  }
  return llvm::filter_to_vector(named, [&](Operation *op) {
    while ((op = op->getParentOp()))
      if (named.contains(op))
        return false;
    return true;
  });
}

namespace {

/// Keeps lists of ops free of those that are erased.
struct LiveOps : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override {
    for (auto *list : {&pending, &changed, &done})
      llvm::erase(*list, op);
  }

  SmallVector<Operation *> pending, changed, done;
};

} // namespace

void addReasons(Finding &why, ArrayRef<Finding> reasons) {
  for (const Finding &reason : reasons) {
    why.addNote(reason.position, reason.message);
    addReasons(why, reason.notes);
  }
}

DiagnosedSilenceableFailure reachForm(ScheduleState &session, Operation *step,
                                      ArrayRef<Operation *> targets,
                                      const FormClause &clause,
                                      Reached &reached) {
  const Form *form = session.forms.forms.find(clause.form);
  if (!form)
    return session.abort(
        Outcome::BadInput,
        Finding::error(step->getLoc(),
                       session.forms.forms.unknown(clause.form)));
  LiveOps live;
  live.pending = extentOf(targets, clause.extent);
  std::ranges::reverse(live.pending);
  std::optional<Outcome> stopped;
  // Upstream's `foreach` holds on to ops, so under its interpreter a failure
  // has to leave the very same ones, and not a copy.
  NormalizeOptions how{.listener = &live,
                       .restoreOnFailure =
                           !session.runner && !clause.preferred};

  auto edit = [&](ScheduleState &) -> std::optional<Finding> {
    Workspace workspace(session.options);
    while (!live.pending.empty()) {
      Operation *root = live.pending.pop_back_val();
      Position position = root->getLoc();
      Operation *function = enclosingFunction(root);
      NormalizeResult result = normalize(root, *form, workspace, how);
      reached.steps += result.steps;
      if (result.reached()) {
        llvm::append_range(live.done, result.roots);
        if (result.steps)
          llvm::append_range(live.changed, result.roots);
        continue;
      }
      reached.obstruction =
          Finding::error(position, "cannot reach '" + form->name + "'");
      addReasons(*reached.obstruction, result.findings);
      if (result.outcome() != Outcome::Refuted)
        stopped = result.outcome();
      if (stopped || !clause.preferred)
        return reached.obstruction;
      if (result.steps)
        live.changed.push_back(function);
    }
    return std::nullopt;
  };
  DiagnosedSilenceableFailure result =
      editPayload(session.state, step, targets, edit);
  if (stopped) {
    (void)result.silence();
    return session.abort(*stopped, *reached.obstruction);
  }
  if (!result.succeeded())
    return result;
  for (Operation *root : live.changed)
    session.known.weaken(root, [&](const Form &f) { return form->implies(f); });
  for (Operation *root : live.done)
    session.known.learn(root, *form, step->getLoc());
  return result;
}

} // namespace nform
