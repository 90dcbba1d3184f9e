// The ops that are about forms and about the run itself.

#include "rewrite/Engine.h"
#include "schedule/Parameters.h"
#include "schedule/apply/Foreach.h"
#include "schedule/apply/Runner.h"
#include "schedule/ops/Ops.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"

namespace nform::ops {

using transform::TransformResults;
using transform::TransformRewriter;
using transform::TransformState;

FormClause NormalizeOp::getClause() {
  Extent extent = getInNest() ? Extent::Nest : Extent::Target;
  return {.form = getForm().str(),
          .extent = getInFunction() ? Extent::Function : extent,
          .preferred = getIfPossible()};
}

DiagnosedSilenceableFailure NormalizeOp::apply(TransformRewriter &,
                                               TransformResults &,
                                               TransformState &state) {
  ScheduleState &session = ScheduleState::of(state, *this);
  Reached unread;
  return reachForm(session, *this,
                   llvm::to_vector(state.getPayloadOps((*this)->getOperand(0))),
                   getClause(),
                   session.runner ? session.runner->reached : unread);
}

DiagnosedSilenceableFailure
CheckOp::apply(TransformRewriter &, TransformResults &, TransformState &state) {
  ScheduleState &session = ScheduleState::of(state, *this);
  return session.guard(*this, [&] {
    const Form &form = session.forms.forms.get(getForm(), getLoc());
    Workspace workspace(session.options);
    for (Operation *target : state.getPayloadOps(getTarget())) {
      CheckResult result = check(target, form, workspace, /*limit=*/1);
      if (result.outcome == Outcome::Refuted)
        return refuseStep(*this, result.findings.front());
      if (result.outcome != Outcome::Passed)
        return session.abort(result.outcome, result.findings.back());
    }
    return DiagnosedSilenceableFailure::success();
  });
}

DiagnosedSilenceableFailure RequireOp::apply(TransformRewriter &,
                                             TransformResults &,
                                             TransformState &state) {
  ScheduleState &session = ScheduleState::of(state, *this);
  return session.guard(*this, [&] {
    std::vector<Finding> findings;
    // With no contracts, only the constraints are checked.
    if (checkParameters((*this)->getParentOfType<ModuleOp>(), {},
                        session.options, findings,
                        Space::Selected) == Outcome::Passed)
      return DiagnosedSilenceableFailure::success();
    return session.abort(Outcome::Refuted, findings.front());
  });
}

void StepOp::wrap(Operation *op) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  auto step =
      StepOp::create(builder, loc, op->getResultTypes(), op->getOperands());
  op->replaceAllUsesWith(step);
  Block *body =
      builder.createBlock(&step.getBody(), {}, op->getOperandTypes(),
                          SmallVector<Location>(op->getNumOperands(), loc));
  op->setOperands(body->getArguments());
  op->moveBefore(body, body->end());
  transform::YieldOp::create(builder, loc, op->getResults());
}

LogicalResult StepOp::verifyRegions() {
  Block &body = getBody().front();
  if (!llvm::hasNItems(body, 2) ||
      !isa<transform::TransformOpInterface>(body.front()) ||
      !isa<transform::YieldOp>(body.back()) ||
      !llvm::equal(body.getArgumentTypes(), getOperandTypes()) ||
      !llvm::equal(body.front().getOperands(), body.getArguments()) ||
      !llvm::equal(body.front().getResults(), body.back().getOperands()) ||
      !llvm::equal(body.front().getResultTypes(), getResultTypes()))
    return emitOpError("must hold one transform op, which takes the step's "
                       "arguments, and yield its results");
  return success();
}

void StepOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  Block &body = getBody().front();
  auto inner = body.empty()
                   ? nullptr
                   : dyn_cast<transform::TransformOpInterface>(body.front());
  if (!inner || !isa<MemoryEffectOpInterface>(*inner))
    return;
  for (auto [input, argument] :
       llvm::zip(getInputsMutable(), body.getArguments())) {
    if (transform::isHandleConsumed(argument, inner))
      transform::consumesHandle(input, effects);
    else
      transform::onlyReadsHandle(input, effects);
  }
  transform::producesHandle((*this)->getOpResults(), effects);
  if (transform::doesModifyPayload(inner))
    transform::modifiesPayload(effects);
  else
    transform::onlyReadsPayload(effects);
}

DiagnosedSilenceableFailure StepOp::apply(TransformRewriter &,
                                          TransformResults &results,
                                          TransformState &state) {
  ScheduleState &session = ScheduleState::of(state, *this);
  PayloadLists inputs = payloadOf(state, getInputs()), outputs;
  Operation *inner = &getBody().front().front();
  Runner *runner = session.runner;
  DiagnosedSilenceableFailure status = [&] {
    // Upstream expects an op of its own to be running in each open scope, so
    // there is none for a loop that we run.
    if (isForeach(inner) && (!runner || runner->mayInsert()))
      return runner ? runner->runForeach(session, inner, inputs, outputs)
                    : applyForeach(session, inner, inputs, outputs);
    auto scope = state.make_region_scope(getBody());
    if (failed(state.mapBlockArguments(getBody().getArguments(), inputs)))
      return DiagnosedSilenceableFailure::definiteFailure();
    return runner ? runner->run(session, inner, outputs)
                  : applyOp(session, inner, outputs);
  }();
  for (auto [result, output] : llvm::zip((*this)->getOpResults(), outputs))
    results.setMappedValues(result, output);
  return status;
}

} // namespace nform::ops
