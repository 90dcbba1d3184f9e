// The ops that pick and transform loops.

#include "normalforms/loops/Loop.h"
#include "schedule/ScheduleState.h"
#include "schedule/loops/LoopTransforms.h"
#include "schedule/loops/Microkernel.h"
#include "schedule/ops/Ops.h"
#include "schedule/parameters/Knob.h"
#include "support/IndexWidth.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nform::ops {

using transform::TransformResults;
using transform::TransformRewriter;
using transform::TransformState;

/// The loops in `scope` in source order, or only the outermost ones.
static SmallVector<Operation *> loopsIn(Operation *scope, bool outermostOnly) {
  SmallVector<Operation *> loops;
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!Loop::of(op))
      return WalkResult::advance();
    loops.push_back(op);
    return outermostOnly ? WalkResult::skip() : WalkResult::advance();
  });
  return loops;
}

LogicalResult LoopsOp::verify() {
  if (getPositions() && getPositions()->size() != getNumResults())
    return emitOpError("needs one result for each position after 'at'");
  return success();
}

DiagnosedSilenceableFailure LoopsOp::apply(TransformRewriter &,
                                           TransformResults &results,
                                           TransformState &state) {
  ArrayAttr positions = getPositionsAttr();
  std::vector<SmallVector<Operation *>> found(getNumResults());
  for (Operation *scope : state.getPayloadOps(getScope())) {
    auto missing = [&](const Twine &what) {
      return refuseStep(*this, Finding::error(getLoc(), "there is no " + what)
                                   .addNote(scope->getLoc(), "in this code"));
    };
    if (getFunction()) {
      Operation *named = nullptr;
      scope->walk([&](FunctionOpInterface function) {
        if (!named && function.getName() == *getFunction())
          named = function;
      });
      if (!named)
        return missing("function @" + *getFunction());
      scope = named;
    }
    if (std::optional<uint64_t> nest = getNest()) {
      SmallVector<Operation *> nests = loopsIn(scope, true);
      if (*nest >= nests.size())
        return missing(
            formatv("nest {0}: the count is {1}, from 0", *nest, nests.size()));
      scope = nests[*nest];
    }
    SmallVector<Operation *> loops = loopsIn(scope, false);
    for (auto [index, handle] : llvm::enumerate(found)) {
      int64_t at = positions ? cast<IntegerAttr>(positions[index]).getInt()
                             : static_cast<int64_t>(index);
      if (static_cast<size_t>(at) >= loops.size())
        return missing(
            formatv("loop {0}: the count is {1}, from 0", at, loops.size()));
      handle.push_back(loops[at]);
    }
  }
  for (auto [result, handle] : llvm::zip((*this)->getOpResults(), found))
    results.set(result, handle);
  return DiagnosedSilenceableFailure::success();
}

static size_t nestingDepth(ArrayRef<Operation *> tuple) {
  size_t least = SIZE_MAX;
  for (Operation *op : tuple) {
    size_t depth = 0;
    while ((op = op->getParentOp()))
      ++depth;
    least = std::min(least, depth);
  }
  return least;
}

using TupleEdit = function_ref<Refusal(LoopEdit &, ArrayRef<Operation *>)>;

/// Applies `change` to the first ops of all `handles`, to the second, and so
/// on. If it refuses one, all is undone. Result `k` gets the `k`-th loop that
/// each makes; the last one gets the rest too.
static DiagnosedSilenceableFailure editEach(Operation *step, ValueRange handles,
                                            TransformResults &results,
                                            TransformState &state,
                                            TupleEdit change) {
  std::vector<SmallVector<Operation *>> tuples;
  SmallVector<Operation *> all;
  for (auto [position, handle] : llvm::enumerate(handles)) {
    auto targets = llvm::to_vector(state.getPayloadOps(handle));
    if (position && targets.size() != tuples.size())
      return emitSilenceableFailure(step)
             << "the handles hold " << tuples.size() << " and "
             << targets.size() << " ops, but must hold equally many";
    tuples.resize(targets.size());
    for (auto [tuple, target] : llvm::zip(tuples, targets))
      tuple.push_back(target);
    llvm::append_range(all, targets);
  }
  // An edit may replace the ops in its loops, so inner tuples go first.
  auto order = llvm::to_vector(llvm::seq(tuples.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(nestingDepth(tuples[b]), a) <
           std::pair(nestingDepth(tuples[a]), b);
  });
  DenseSet<Operation *> touched;
  for (size_t index : order) {
    for (Operation *op : tuples[index])
      if (touched.contains(op))
        return refuseStep(step, Finding::error(op->getLoc(),
                                               "this is in two of the groups "
                                               "of ops that the step changes"));
    for (Operation *op : tuples[index])
      op->walk([&](Operation *inner) { touched.insert(inner); });
  }

  /// What one edit made, a later edit of a loop around it may erase.
  struct Made : RewriterBase::Listener {
    void notifyOperationErased(Operation *op) override { erased.insert(op); }
    DenseSet<Operation *> erased;
  } listener;
  std::vector<SmallVector<Operation *>> made(tuples.size());
  DiagnosedSilenceableFailure status =
      editPayload(state, step, all, [&](ScheduleState &session) -> Refusal {
        IRRewriter rewriter(step->getContext(), &listener);
        for (size_t index : order) {
          if (Operation *first = tuples[index].front();
              !hasStandardIndex(first))
            return cannot(first, "transform this", nonStandardIndex);
          Workspace workspace(session.options);
          LoopEdit edit{rewriter, workspace, {}};
          listener.erased.clear();
          if (Refusal refusal = change(edit, tuples[index]))
            return refusal;
          if (!listener.erased.empty())
            for (MutableArrayRef<Operation *> earlier : made)
              for (Operation *&op : earlier)
                op = listener.erased.contains(op) ? nullptr : op;
          made[index] = edit.made;
        }
        return std::nullopt;
      });
  if (!status.succeeded() || !step->getNumResults())
    return status;
  std::vector<SmallVector<Operation *>> lists(step->getNumResults());
  for (ArrayRef<Operation *> ops : made)
    for (auto [index, op] : llvm::enumerate(ops))
      if (op)
        lists[std::min(index, lists.size() - 1)].push_back(op);
  for (auto [result, list] : llvm::zip(step->getOpResults(), lists))
    results.set(result, list);
  return status;
}

DiagnosedSilenceableFailure readAmounts(Operation *step,
                                        MutableArrayRef<int64_t> amounts,
                                        ValueRange params, int64_t least,
                                        TransformState &state) {
  for (int64_t &amount : amounts) {
    if (ShapedType::isDynamic(amount) && !params.empty()) {
      ArrayRef<Attribute> values = state.getParams(params.front());
      params = params.drop_front();
      std::optional<int64_t> value =
          values.size() == 1 ? numberIn(values.front()) : std::nullopt;
      if (!value)
        return emitSilenceableFailure(step) << "a param must hold one number";
      amount = *value;
    }
    if (amount < least || amount > maxLoopFactor)
      return emitSilenceableFailure(step)
             << amount << " is not from " << least << " to " << maxLoopFactor;
  }
  return DiagnosedSilenceableFailure::success();
}

/// editEach for an op with one number, `constant` or else its last operand.
static DiagnosedSilenceableFailure editEachBy(
    Operation *step, ValueRange handles, int64_t constant, int64_t least,
    TransformResults &results, TransformState &state,
    function_ref<Refusal(LoopEdit &, ArrayRef<Operation *>, int64_t)> change) {
  DiagnosedSilenceableFailure status =
      readAmounts(step, constant,
                  step->getOperands().drop_front(handles.size()), least, state);
  if (!status.succeeded())
    return status;
  return editEach(step, handles, results, state,
                  [&](LoopEdit &edit, ArrayRef<Operation *> loops) {
                    return change(edit, loops, constant);
                  });
}

DiagnosedSilenceableFailure InterchangeOp::apply(TransformRewriter &,
                                                 TransformResults &results,
                                                 TransformState &state) {
  return editEach(*this, getOperands(), results, state,
                  [](LoopEdit &edit, ArrayRef<Operation *> loops) {
                    return interchangeLoops(edit, loops[0], loops[1]);
                  });
}

static std::optional<TilePolicy> policyOf(TileOp op) {
  return llvm::StringSwitch<std::optional<TilePolicy>>(
             op.getPolicy().value_or("clamp"))
      .Case("clamp", TilePolicy::Clamp)
      .Case("peel", TilePolicy::Peel)
      .Case("pad", TilePolicy::Pad)
      .Case("mask", TilePolicy::Mask)
      .Default(std::nullopt);
}

LogicalResult TileOp::verify() {
  if (!policyOf(*this))
    return emitOpError("has a policy that is not clamp, peel, pad or mask");
  if (getTargets().empty())
    return emitOpError("needs something to tile");
  if (getTargets().size() > 1 && getTargets().size() != getStaticSizes().size())
    return emitOpError("needs one size for each loop");
  size_t loops = getStaticSizes().size() - llvm::count(getStaticSizes(), 0);
  if (getNumResults() && getNumResults() != loops)
    return emitOpError("needs no result, or one for each size that is not 0");
  return verifyListOfOperandsOrIntegers(*this, "size", getStaticSizes().size(),
                                        getStaticSizes(), getSizes());
}

DiagnosedSilenceableFailure TileOp::apply(TransformRewriter &,
                                          TransformResults &results,
                                          TransformState &state) {
  Tiling tiling{llvm::to_vector(getStaticSizes()),
                policyOf(*this).value_or(TilePolicy::Clamp), getIntoForall()};
  DiagnosedSilenceableFailure status =
      readAmounts(*this, tiling.sizes, getSizes(), 0, state);
  if (!status.succeeded())
    return status;
  return editEach(*this, getTargets(), results, state,
                  [&](LoopEdit &edit, ArrayRef<Operation *> targets) {
                    if (targets.size() == 1 &&
                        isa<linalg::LinalgOp>(targets[0]))
                      return tileStructuredOp(edit, targets[0], tiling);
                    return tileLoops(edit, targets, tiling);
                  });
}

DiagnosedSilenceableFailure SkewOp::apply(TransformRewriter &,
                                          TransformResults &results,
                                          TransformState &state) {
  return editEachBy(*this, {getInner(), getOuter()},
                    getStaticFactorAttr().getInt(), -maxLoopFactor, results,
                    state, [](LoopEdit &edit, auto loops, int64_t factor) {
                      return skewLoop(edit, loops[0], loops[1], factor);
                    });
}

DiagnosedSilenceableFailure ReverseOp::apply(TransformRewriter &,
                                             TransformResults &results,
                                             TransformState &state) {
  return editEach(
      *this, getLoop(), results, state,
      [](LoopEdit &edit, auto loops) { return reverseLoop(edit, loops[0]); });
}

DiagnosedSilenceableFailure FuseOp::apply(TransformRewriter &,
                                          TransformResults &results,
                                          TransformState &state) {
  return editEachBy(*this, getOperands(),
                    static_cast<int64_t>(getShift().value_or(0)),
                    -maxLoopFactor, results, state,
                    [](LoopEdit &edit, auto loops, int64_t shift) {
                      return fuseLoops(edit, loops[0], loops[1], shift);
                    });
}

DiagnosedSilenceableFailure DistributeOp::apply(TransformRewriter &,
                                                TransformResults &results,
                                                TransformState &state) {
  return editEach(*this, getLoop(), results, state,
                  [](LoopEdit &edit, auto loops) {
                    return distributeLoop(edit, loops[0]);
                  });
}

DiagnosedSilenceableFailure UnrollOp::apply(TransformRewriter &,
                                            TransformResults &results,
                                            TransformState &state) {
  return editEachBy(
      *this, getLoop(), static_cast<int64_t>(getStaticFactor().value_or(1)), 1,
      results, state, [&](LoopEdit &edit, auto loops, int64_t factor) {
        return unrollLoop(edit, loops[0],
                          getStaticFactor() ? std::optional(factor)
                                            : std::nullopt);
      });
}

DiagnosedSilenceableFailure UnrollAndJamOp::apply(TransformRewriter &,
                                                  TransformResults &results,
                                                  TransformState &state) {
  return editEachBy(*this, getLoop(), getStaticFactorAttr().getInt(), 1,
                    results, state,
                    [](LoopEdit &edit, auto loops, int64_t factor) {
                      return unrollAndJamLoop(edit, loops[0], factor);
                    });
}

DiagnosedSilenceableFailure ParallelizeOp::apply(TransformRewriter &,
                                                 TransformResults &results,
                                                 TransformState &state) {
  return editEach(*this, getLoop(), results, state,
                  [&](LoopEdit &edit, auto loops) {
                    return parallelizeLoop(edit, loops[0], getIntoForall());
                  });
}

DiagnosedSilenceableFailure MicrokernelOp::apply(TransformRewriter &,
                                                 TransformResults &results,
                                                 TransformState &state) {
  Microkernel kernel(*this, getKernel(), getReference().value_or(getKernel()));
  DiagnosedSilenceableFailure status = editEach(
      *this, getTarget(), results, state, [&](LoopEdit &edit, auto targets) {
        return kernel.replace(edit, targets[0]);
      });
  if (status.succeeded())
    kernel.commit();
  return status;
}

} // namespace nform::ops
