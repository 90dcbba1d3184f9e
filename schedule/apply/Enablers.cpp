// The part of the runner that tracks forms, inserts enablers and says why.

#include "schedule/apply/Foreach.h"
#include "schedule/apply/Runner.h"
#include "schedule/contracts/Load.h"
#include "schedule/loops/Band.h"
#include "schedule/ops/Ops.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

/// "scf.for at file:line", or "the module".
static std::string nameInPayload(Operation *op) {
  if (isa<ModuleOp>(op))
    return "the module";
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return ("@" + function.getName()).str();
  Position at = op->getLoc();
  if (!at.line)
    return op->getName().getStringRef().str();
  return formatv("{0} at {1}:{2}", op->getName(), at.file, at.line);
}

static std::string namesInPayload(ArrayRef<Operation *> ops) {
  constexpr size_t shown = 3;
  std::string text =
      llvm::join(llvm::map_range(ops.take_front(shown), nameInPayload), ", ");
  if (ops.size() > shown)
    text += formatv(" and {0} more", ops.size() - shown);
  return text;
}

void Runner::explain(const Call &call, const Twine &message) {
  result.explanation.push_back(Finding::note(call.op->getLoc(), message));
}

void Runner::fitContract(Call &call) {
  auto tile = dyn_cast<ops::TileOp>(call.op);
  if (!tile || !call.contract)
    return;
  // The loops of a linalg op land among the other ops of its block, and a
  // forall may land inside a sequential loop.
  auto breaksNest = [&](Operation *target) {
    Loop around = Loop::around(target);
    return isa<linalg::LinalgOp>(target) ||
           (tile.getIntoForall() && around && !around.isParallel());
  };
  if (llvm::any_of(call.targets(0), breaksNest))
    llvm::erase_if(call.contract->preserved, [](StringRef form) {
      return form == "forall-nest" || form == "perfect-nest";
    });
}

Knowledge Runner::weaken(Call &call) {
  KnownForms &known = call.session.known;
  SmallVector<Operation *> targets;
  for (unsigned operand = 0; operand < call.op->getNumOperands(); ++operand)
    llvm::append_range(targets, call.targets(operand));
  if (!call.op->getNumOperands())
    targets.push_back(payload);
  bool isCovered = call.contract && llvm::none_of(targets, [&](Operation *op) {
                     return skipsPartOf(*call.contract, op);
                   });
  auto preserved = [&](const Form &form) {
    return isCovered && call.contract->preserves(form.name);
  };

  std::optional<Knowledge> common;
  for (Operation *changed :
       extentOf(targets,
                call.contract ? call.contract->changes : Extent::Function)) {
    Knowledge before = known.of(changed);
    SmallVector<Operation *> losers;
    for (Operation *op = changed; op; op = op->getParentOp())
      if (!llvm::all_of(llvm::make_pointee_range(known.of(op).keys()),
                        preserved))
        losers.push_back(op);
    Knowledge kept = known.weaken(changed, preserved);
    if (!losers.empty())
      explain(call, formatv("{0} weakens {1} to {2} on {3}{4}",
                            call.op->getName(), strongestNames(before),
                            strongestNames(kept), namesInPayload(losers),
                            call.contract ? "" : ": it has no contract"));
    if (!common)
      common = kept;
    common->remove_if([&](auto &entry) { return !kept.contains(entry.first); });
  }
  return common.value_or(Knowledge());
}

std::vector<FormClause> Runner::enablersOf(const Call &call) const {
  std::vector<FormClause> clauses;
  if (call.contract && !how.strict)
    clauses = call.contract->required;
  for (const auto &[step, clause] : how.extraEnablers)
    if (step == origins.lookup(call.op))
      clauses.push_back(clause);
  return clauses;
}

DiagnosedSilenceableFailure Runner::runEnablers(Call &call) {
  for (auto [place, clause] : llvm::enumerate(enablersOf(call))) {
    DiagnosedSilenceableFailure status = runEnabler(call, place, clause);
    if (!status.succeeded())
      return status;
  }
  return DiagnosedSilenceableFailure::success();
}

/// Whether the loops of a step are nested as it needs, above deeper loops that
/// `perfect-nest` would take apart for nothing.
static bool needsOnlyItsBand(ScheduleState &session, Operation *op) {
  if (!isa<ops::InterchangeOp, ops::TileOp>(op))
    return false;
  SmallVector<SmallVector<Operation *>> handles;
  for (Value handle : op->getOperands())
    if (isa<transform::TransformHandleTypeInterface>(handle.getType()))
      handles.push_back(llvm::to_vector(session.state.getPayloadOps(handle)));
  for (size_t index = 0; index < handles.front().size(); ++index) {
    SmallVector<Operation *> tuple;
    for (ArrayRef<Operation *> handle : handles)
      if (index < handle.size())
        tuple.push_back(handle[index]);
    if (!isBandAboveLoops(tuple))
      return false;
  }
  return true;
}

DiagnosedSilenceableFailure Runner::runEnabler(Call &call, size_t place,
                                               const FormClause &clause) {
  ScheduleState &session = call.session;
  SmallVector<Operation *> roots =
      extentOf(call.targets(clause.handle), clause.extent);
  if (roots.empty())
    return DiagnosedSilenceableFailure::success();
  std::string subject =
      formatv("'{0}' on {1}", clause.form, namesInPayload(roots));
  const Form *form = session.forms.forms.find(clause.form);
  if (!form && clause.preferred)
    return DiagnosedSilenceableFailure::success();
  if (!how.strict && llvm::all_of(roots, [&](Operation *root) {
        return session.known.of(root).contains(form);
      })) {
    explain(call, formatv("skipped {0}: known since line {1}", subject,
                          session.known.of(roots[0]).lookup(form).line));
    return DiagnosedSilenceableFailure::success();
  }
  if (!how.strict && needsOnlyItsBand(session, call.op)) {
    explain(call,
            "skipped " + subject +
                ": the loops of this step are already nested as it needs");
    return DiagnosedSilenceableFailure::success();
  }

  inserted[origins.lookup(call.op)].emplace(place, clause);
  enabledLoops.insert_range(loops);
  reached = {};
  DiagnosedSilenceableFailure status = observe(call, clause.form, [&] {
    // It runs as an op, since only then does upstream clear erased ops out of
    // the handles.
    OpBuilder builder(call.op);
    OwningOpRef<ops::NormalizeOp> enabler = ops::NormalizeOp::create(
        builder, call.op->getLoc(), call.op->getOperand(clause.handle), clause);
    PayloadLists none;
    return applyOp(session, *enabler, none);
  });
  std::string effect =
      formatv("{0} rewrite{1}", reached.steps, reached.steps == 1 ? "" : "s");
  explain(call,
          formatv("inserted {0}: {1} {2} it ({3})", subject, call.op->getName(),
                  clause.preferred ? "prefers" : "requires",
                  !status.succeeded()   ? "not reached"
                  : reached.obstruction ? effect + ", not reached"
                                        : effect));
  if (status.succeeded() && reached.obstruction)
    result.explanation.back().notes = reached.obstruction->notes;
  return status;
}

} // namespace nform
