#include "schedule/apply/Foreach.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "llvm/ADT/SetVector.h"

namespace nform {

using transform::MappedValue;

PayloadLists payloadOf(const transform::TransformState &state,
                       ValueRange handles) {
  PayloadLists lists;
  transform::detail::prepareValueMappings(lists, handles, state);
  return lists;
}

SmallVector<Operation *> opsOf(ArrayRef<MappedValue> entries) {
  SmallVector<Operation *> ops;
  for (MappedValue entry : entries)
    if (auto *op = dyn_cast_if_present<Operation *>(entry))
      ops.push_back(op);
  return ops;
}

DiagnosedSilenceableFailure applyOp(ScheduleState &session, Operation *op,
                                    PayloadLists &results) {
  DiagnosedSilenceableFailure result =
      session.state.applyTransform(cast<transform::TransformOpInterface>(op));
  if (result.succeeded())
    results = payloadOf(session.state, op->getResults());
  return result;
}

bool isForeach(Operation *op) {
  return isa<transform::ForeachOp, transform::ForeachMatchOp>(op);
}

/// Runs the ops of `block` on `arguments`, and gives what it yields.
static DiagnosedSilenceableFailure runBlock(ScheduleState &session,
                                            Block &block,
                                            const PayloadLists &arguments,
                                            PayloadLists &yielded) {
  transform::TransformState &state = session.state;
  auto scope = state.make_region_scope(*block.getParent());
  if (failed(state.mapBlockArguments(block.getArguments(), arguments)))
    return DiagnosedSilenceableFailure::definiteFailure();
  for (Operation &op : block.without_terminator()) {
    DiagnosedSilenceableFailure result =
        state.applyTransform(cast<transform::TransformOpInterface>(op));
    if (!result.succeeded())
      return result;
  }
  yielded = payloadOf(state, block.getTerminator()->getOperands());
  return DiagnosedSilenceableFailure::success();
}

/// The outermost ops around those in `lists`. Inside `alternatives` they need
/// not be the payload's root.
static SmallVector<Operation *> outermostAround(const PayloadLists &lists) {
  llvm::SetVector<Operation *> outermost;
  for (ArrayRef<MappedValue> list : lists)
    for (Operation *op : opsOf(list)) {
      while (op->getParentOp())
        op = op->getParentOp();
      outermost.insert(op);
    }
  return outermost.takeVector();
}

/// Upstream's steps do not update pins, so what they erased is found by a walk.
static void clearErased(PayloadLists &lists, ArrayRef<Operation *> outermost) {
  DenseSet<Operation *> live;
  for (Operation *top : outermost)
    top->walk([&](Operation *op) { live.insert(op); });
  for (MutableArrayRef<MappedValue> list : lists)
    for (MappedValue &entry : list)
      if (auto *op = dyn_cast_if_present<Operation *>(entry))
        entry = live.contains(op) ? op : nullptr;
}

static void dropNulls(PayloadLists &lists) {
  for (SmallVector<MappedValue> &list : lists)
    llvm::erase_if(list, [](MappedValue entry) { return entry.isNull(); });
}

static DiagnosedSilenceableFailure applyToEach(ScheduleState &session,
                                               transform::ForeachOp op,
                                               PayloadLists &pending,
                                               PayloadLists &results) {
  SmallVector<size_t> sizes = llvm::map_to_vector(
      pending, [](const auto &list) { return list.size(); });
  if (!op.getWithZipShortest() && !llvm::all_equal(sizes))
    return emitSilenceableFailure(op.getLoc())
           << "the targets differ in their number of payload entries";
  SmallVector<Operation *> outermost = outermostAround(pending);
  ScheduleState::Pin pinPending(session, pending), pinResults(session, results);
  size_t count = sizes.empty() ? 0 : *llvm::min_element(sizes);
  for (size_t index = 0; index < count; ++index) {
    PayloadLists arguments, yielded;
    for (SmallVector<MappedValue> &list : pending)
      arguments.push_back({std::exchange(list[index], MappedValue())});
    if (llvm::any_of(arguments, [](auto &one) { return one[0].isNull(); }))
      continue;
    DiagnosedSilenceableFailure result =
        runBlock(session, op.getBody().front(), arguments, yielded);
    if (!result.succeeded())
      return result;
    for (auto [all, more] : llvm::zip(results, yielded))
      llvm::append_range(all, more);
    clearErased(pending, outermost);
  }
  return DiagnosedSilenceableFailure::success();
}

static DiagnosedSilenceableFailure applyToMatches(ScheduleState &session,
                                                  transform::ForeachMatchOp op,
                                                  PayloadLists &inputs,
                                                  PayloadLists &results) {
  auto bodyOf = [&](Attribute name) -> Block * {
    auto callee = SymbolTable::lookupNearestSymbolFrom<FunctionOpInterface>(
        op, cast<SymbolRefAttr>(name));
    return callee && !callee.isExternal() ? &callee.front() : nullptr;
  };
  SmallVector<std::pair<Block *, Block *>> cases;
  for (auto [matcher, action] : llvm::zip(op.getMatchers(), op.getActions())) {
    cases.emplace_back(bodyOf(matcher), bodyOf(action));
    if (!cases.back().first || !cases.back().second)
      return emitDefiniteFailure(op) << "unresolved external symbol";
  }

  // The first list is the ops to visit, and the others the forwarded inputs.
  results[0] = std::exchange(inputs[0], {});
  for (Operation *root : opsOf(results[0]))
    root->walk([&](Operation *candidate) {
      if (candidate != root || op.getRestrictRoot())
        inputs[0].push_back(candidate);
    });
  SmallVector<Operation *> outermost = outermostAround(inputs);
  ScheduleState::Pin pinInputs(session, inputs), pinResults(session, results);

  SmallVector<Diagnostic> failures;
  for (MappedValue &slot : inputs[0]) {
    MappedValue candidate = std::exchange(slot, MappedValue());
    if (candidate.isNull())
      continue;
    PayloadLists arguments{{candidate}}, matched, yielded;
    llvm::append_range(arguments, llvm::drop_begin(inputs));
    dropNulls(arguments);
    for (auto [matcher, action] : cases) {
      DiagnosedSilenceableFailure result =
          runBlock(session, *matcher, arguments, matched);
      if (result.isDefiniteFailure())
        return result;
      if (!result.succeeded()) {
        (void)result.silence();
        continue;
      }
      result = runBlock(session, *action, matched, yielded);
      if (result.isDefiniteFailure())
        return result;
      if (!result.succeeded())
        result.takeDiagnostics(failures);
      (void)result.silence();
      for (auto [all, more] : llvm::zip(llvm::drop_begin(results), yielded)) {
        if (more.size() != 1 && !op.getFlattenResults())
          return emitDefiniteFailure(op)
                 << "an action has results associated with multiple payload "
                    "entities, but flattening was not requested";
        llvm::append_range(all, more);
      }
      clearErased(inputs, outermost);
      break;
    }
  }
  if (!failures.empty())
    return DiagnosedSilenceableFailure::silenceableFailure(std::move(failures));
  return DiagnosedSilenceableFailure::success();
}

DiagnosedSilenceableFailure applyForeach(ScheduleState &session, Operation *op,
                                         PayloadLists inputs,
                                         PayloadLists &results) {
  results.assign(op->getNumResults(), {});
  DiagnosedSilenceableFailure result =
      isa<transform::ForeachOp>(op)
          ? applyToEach(session, cast<transform::ForeachOp>(op), inputs,
                        results)
          : applyToMatches(session, cast<transform::ForeachMatchOp>(op), inputs,
                           results);
  dropNulls(results);
  return result;
}

} // namespace nform
