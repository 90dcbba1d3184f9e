#include "schedule/apply/Runner.h"

#include "rewrite/Scope.h"
#include "schedule/apply/Checkpoint.h"
#include "schedule/apply/Foreach.h"
#include "schedule/apply/Safeguards.h"
#include "schedule/contracts/Load.h"
#include "schedule/ops/Ops.h"
#include "support/Crash.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"

#include <list>

namespace nform {

static bool editsPayload(Operation *op) {
  return transform::doesModifyPayload(
      cast<transform::TransformOpInterface>(op));
}

SmallVector<Operation *> Runner::Call::targets(unsigned operand) const {
  if (operand >= op->getNumOperands())
    return {};
  return opsOf(payloadOf(session.state, op->getOperand(operand)).front());
}

static void exchangeInPayload(ArrayRef<Operation *> present,
                              ArrayRef<Operation *> absent) {
  for (auto [out, in] : llvm::zip(present, absent)) {
    out->getBlock()->getOperations().insert(out->getIterator(), in);
    out->remove();
  }
}

DiagnosedSilenceableFailure Runner::run(ScheduleState &session, Operation *op,
                                        PayloadLists &results) {
  if (session.options.budget.exhausted())
    return session.abort(
        Outcome::Unknown,
        Finding::error(op->getLoc(), "out of time or memory before this step"));
  Call call{session, op, session.contracts.of(op), results};
  fitContract(call);
  if (attempts.empty() || attempts.back().copiesInPlace)
    return dispatch(call);

  // Upstream tries a branch on copies that are in no module. While a step runs
  // they stand in for the originals, so that symbols resolve and the observer
  // sees a whole program.
  Attempt &attempt = attempts.back();
  Region *branch = op->getParentRegion();
  while (branch && branch->getParentOp() != attempt.op)
    branch = branch->getParentRegion();
  if (!branch)
    return dispatch(call);
  if (branch != attempt.branch) {
    attempt.branch = branch;
    attempt.copies =
        llvm::to_vector(session.state.getPayloadOps(branch->getArgument(0)));
    session.known = attempt.knownBefore;
    for (auto [original, copy] : llvm::zip(attempt.originals, attempt.copies))
      session.known.copy(original, copy);
  }
  exchangeInPayload(attempt.originals, attempt.copies);
  attempt.copiesInPlace = true;
  DiagnosedSilenceableFailure status = dispatch(call);
  attempt.copiesInPlace = false;
  exchangeInPayload(attempt.copies, attempt.originals);
  return status;
}

DiagnosedSilenceableFailure Runner::dispatch(Call &call) {
  if (isa<transform::AlternativesOp>(call.op))
    return runAlternatives(call);
  if (isa<transform::IncludeOp>(call.op))
    return runInclude(call);
  if (isForeach(call.op))
    return applyOp(call.session, call.op, call.results);
  return runLeaf(call);
}

DiagnosedSilenceableFailure Runner::runForeach(ScheduleState &session,
                                               Operation *op,
                                               const PayloadLists &inputs,
                                               PayloadLists &results) {
  loops.push_back(origins.lookup(op));
  DiagnosedSilenceableFailure status =
      applyForeach(session, op, inputs, results);
  loops.pop_back();
  return status;
}

namespace {
/// Takes the place and the contents of an op for a while. An `alternatives`
/// frees its scope, which must not be the copy that an outer one still holds.
class Placeholder {
public:
  Placeholder(ScheduleState &session, Operation *op, PayloadLists &results)
      : session(session), op(op), results(results), block(op->getBlock()),
        position(std::distance(block->begin(), op->getIterator())) {
    handOver(op, OpBuilder(op).cloneWithoutRegions(*op));
    op->remove();
  }
  Placeholder(const Placeholder &) = delete;
  ~Placeholder() {
    Operation *replacement = &*std::next(block->begin(), position);
    block->getOperations().insert(replacement->getIterator(), op);
    handOver(replacement, op);
    for (MutableArrayRef<transform::MappedValue> list : results)
      llvm::replace(list, transform::MappedValue(replacement),
                    transform::MappedValue(op));
    replacement->erase();
  }

private:
  void handOver(Operation *from, Operation *to) {
    swapContents(from, to);
    from->replaceAllUsesWith(to);
    (void)session.replacePayloadOp(from, to);
  }

  ScheduleState &session;
  Operation *op;
  PayloadLists &results;
  Block *block;
  /// The placeholder may be replaced, and so may its neighbours.
  ptrdiff_t position;
};
} // namespace

DiagnosedSilenceableFailure Runner::runAlternatives(Call &call) {
  KnownForms &known = call.session.known;
  SmallVector<Operation *> scope = call.targets(0);
  if (!call.op->getNumOperands() || llvm::is_contained(scope, payload))
    return call.session.abort(
        Outcome::BadInput,
        Finding::error(call.op->getLoc(),
                       "the scope of 'alternatives' cannot be the whole "
                       "payload: match a function first"));
  std::list<Placeholder> placeholders;
  for (Operation *op : llvm::SetVector<Operation *>(llvm::from_range, scope))
    if (llvm::any_of(attempts, [&](const Attempt &outer) {
          return llvm::is_contained(outer.copies, op);
        }))
      placeholders.emplace_back(call.session, op, call.results);
  attempts.push_back({call.op, call.targets(0), known});
  DiagnosedSilenceableFailure status =
      applyOp(call.session, call.op, call.results);
  placeholders.clear();
  if (status.succeeded())
    known.keepOnly(payload);
  else
    known = attempts.back().knownBefore;
  attempts.pop_back();
  return status;
}

/// Records the forms that a step which has run promises.
static void learnPromises(ScheduleState &session, Operation *op,
                          const Contract &contract,
                          const PayloadLists &operands,
                          const PayloadLists &results) {
  for (const FormClause &clause : contract.established) {
    const PayloadLists &lists = clause.onResult ? results : operands;
    const Form *form = session.forms.forms.find(clause.form);
    if (form && clause.handle < lists.size())
      for (Operation *root :
           extentOf(opsOf(lists[clause.handle]), clause.extent))
        if (!skipsPartOf(contract, root))
          session.known.learn(root, *form, op->getLoc());
  }
}

/// What the operands of a step that has run hold; nothing if it consumed them.
static PayloadLists survivingOperands(ScheduleState &session, Operation *op) {
  PayloadLists lists;
  for (Value handle : op->getOperands())
    if (transform::isHandleConsumed(handle,
                                    cast<transform::TransformOpInterface>(op)))
      lists.emplace_back();
    else
      lists.push_back(payloadOf(session.state, handle).front());
  return lists;
}

DiagnosedSilenceableFailure Runner::runInclude(Call &call) {
  DiagnosedSilenceableFailure status = runEnablers(call);
  if (!status.succeeded())
    return status;
  StepObserver *observer = call.contract ? how.observer : nullptr;
  ScheduleStep seen{origins.lookup(call.op),
                    observer ? &*call.contract : nullptr};
  if (observer)
    observer->beforeSequence(seen, payload);
  callers.push_back(seen.op);
  status = applyOp(call.session, call.op, call.results);
  callers.pop_back();
  if (observer) {
    PayloadLists operands;
    if (status.succeeded())
      seen.operands = operands = survivingOperands(call.session, call.op);
    seen.results = call.results;
    observer->afterSequence(seen, payload, status.succeeded());
  }
  if (status.succeeded() && call.contract && !how.strict)
    learnPromises(call.session, call.op, *call.contract,
                  survivingOperands(call.session, call.op), call.results);
  return status;
}

DiagnosedSilenceableFailure Runner::runLeaf(Call &call) {
  std::vector<FormClause> enablers = enablersOf(call);
  if (enablers.empty())
    return runTracked(call);

  SmallVector<Operation *> roots;
  for (const FormClause &clause : enablers)
    llvm::append_range(roots, call.targets(clause.handle));
  std::optional<Checkpoint> start(std::in_place, call.session, roots);
  PayloadLists given = payloadOf(call.session.state, call.op->getOperands());
  DiagnosedSilenceableFailure status = runEnablers(call);
  // nform's steps take their handles in lockstep, so none may lose an op.
  for (auto [operand, list] : llvm::enumerate(given))
    if (status.succeeded() && call.op->getNumOperands() > 1 &&
        isOwnStep(call.op) &&
        call.targets(operand).size() != opsOf(list).size())
      status = refuseStep(
          call.op,
          Finding::error(call.op->getLoc(),
                         formatv("cannot go on: operand {0} holds an op "
                                 "without effect, which normalizing removes",
                                 operand)));
  if (status.succeeded()) {
    // One of upstream's steps may free the very functions that are saved.
    if (!isOwnStep(call.op))
      start.reset();
    status = runTracked(call);
  }
  if (start && status.isSilenceableFailure()) {
    start->detach();
    start->revert();
    start->reattach();
    for (Operation *function : start->functions())
      call.session.known.weaken(function, [](const Form &) { return false; });
  }
  return status;
}

DiagnosedSilenceableFailure Runner::runTracked(Call &call) {
  ScheduleState &session = call.session;
  if (call.op->getNumOperands())
    if (std::optional<Finding> why = whyUnsafe(call.op, call.targets(0)))
      return refuseStep(call.op, *why);
  // `normalize` keeps the records itself, as it knows what it changed.
  bool tracked =
      !how.strict && editsPayload(call.op) && !isa<ops::NormalizeOp>(call.op);
  Knowledge kept = tracked ? weaken(call) : Knowledge();
  auto apply = [&] { return applyOp(session, call.op, call.results); };
  // An observer judges each step itself.
  DiagnosedSilenceableFailure status = observe(call, "", [&] {
    return how.observer
               ? apply()
               : applySafeguarded(session, call.op, call.targets(0), apply);
  });
  if (how.strict || !status.succeeded() || !call.contract)
    return status;
  PayloadLists operands = survivingOperands(session, call.op);
  for (ArrayRef<transform::MappedValue> list :
       llvm::concat<SmallVector<transform::MappedValue>>(operands,
                                                         call.results))
    for (Operation *op : opsOf(list))
      session.known.learn(op, kept);
  learnPromises(session, call.op, *call.contract, operands, call.results);
  return status;
}

DiagnosedSilenceableFailure
Runner::observe(Call &call, StringRef enabler,
                function_ref<DiagnosedSilenceableFailure()> step) {
  ScheduleState &session = call.session;
  PayloadLists operands;
  ScheduleStep seen{origins.lookup(call.op),
                    call.contract ? &*call.contract : nullptr,
                    callers,
                    enabler,
                    {},
                    {},
                    !enabler.empty() || editsPayload(call.op)};
  if (how.observer) {
    seen.operands = operands = payloadOf(session.state, call.op->getOperands());
    DiagnosedSilenceableFailure status = session.guard(call.op, [&] {
      how.observer->beforeStep(seen, payload);
      return DiagnosedSilenceableFailure::success();
    });
    if (!status.succeeded())
      return status;
  }

  size_t reported = result.findings.size();
  DiagnosedSilenceableFailure status = [&] {
    CrashSuspect suspect(call.op);
    return step();
  }();
  if (!status.succeeded())
    result.failedStep = seen.op;
  if (!how.observer || aborted)
    return status;

  // A silenceable failure holds its diagnostics; a definite one has sent them.
  std::optional<Finding> failure;
  if (status.isSilenceableFailure()) {
    SmallVector<Diagnostic> diagnostics;
    status.takeDiagnostics(diagnostics);
    (void)status.silence();
    failure = Finding::fromDiagnostic(diagnostics.front());
    status =
        DiagnosedSilenceableFailure::silenceableFailure(std::move(diagnostics));
  } else if (status.isDefiniteFailure()) {
    failure = reported < result.findings.size()
                  ? result.findings[reported]
                  : Finding::error(call.op->getLoc(), "the step failed");
  }
  operands = failure ? PayloadLists(operands.size())
             : enabler.empty()
                 ? survivingOperands(session, call.op)
                 : payloadOf(session.state, call.op->getOperands());
  seen.operands = operands;
  if (!failure && enabler.empty())
    seen.results = call.results;
  DiagnosedSilenceableFailure verdict = session.guard(call.op, [&] {
    if (how.observer->afterStep(seen, payload, failure ? &*failure : nullptr))
      return DiagnosedSilenceableFailure::success();
    aborted = Outcome::Unknown;
    return DiagnosedSilenceableFailure::definiteFailure();
  });
  if (verdict.succeeded())
    return status;
  if (status.isSilenceableFailure())
    (void)status.silence();
  return verdict;
}

} // namespace nform
