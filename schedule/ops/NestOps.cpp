// The ops that find their own targets in functions.

#include "schedule/apply/Runner.h"
#include "schedule/nests/NestTransforms.h"
#include "schedule/ops/Ops.h"
#include "schedule/reals/RealTransforms.h"
#include "support/IndexWidth.h"

namespace nform::ops {

using transform::TransformResults;
using transform::TransformRewriter;
using transform::TransformState;

/// Runs `change` on each function in the step's first handle. It gets the
/// step's numbers, with `params` filled in; the last one counts threads.
static DiagnosedSilenceableFailure editFunctions(
    Operation *step, TransformState &state, SmallVector<int64_t> amounts,
    function_ref<void(NestEdit &, Operation *, ArrayRef<int64_t>)> change) {
  DiagnosedSilenceableFailure status =
      readAmounts(step, amounts, step->getOperands().drop_front(), 1, state);
  if (!status.succeeded())
    return status;
  SetVector<Operation *> functions;
  for (Operation *target : state.getPayloadOps(step->getOperand(0))) {
    if (!isa<ModuleOp, FunctionOpInterface>(target))
      return emitSilenceableFailure(step)
             << "this needs a handle to modules or functions";
    target->walk([&](func::FuncOp function) {
      if (!function.isExternal() && hasStandardIndex(function))
        functions.insert(function);
    });
  }
  return editPayload(state, step, functions.getArrayRef(),
                     [&](ScheduleState &session) {
                       IRRewriter rewriter(step->getContext());
                       NestEdit edit{rewriter, session.options,
                                     amounts.empty() ? 1 : amounts.back()};
                       for (Operation *function : functions)
                         change(edit, function, amounts);
                       if (session.runner)
                         for (const Finding &note : edit.notes)
                           session.runner->addExplanation(note);
                       return std::nullopt;
                     });
}

static SmallVector<int64_t> numbersOf(ArrayRef<IntegerAttr> attributes) {
  return llvm::map_to_vector(attributes, std::mem_fn(&IntegerAttr::getInt));
}

DiagnosedSilenceableFailure ExposeNestsOp::apply(TransformRewriter &,
                                                 TransformResults &,
                                                 TransformState &state) {
  return editFunctions(*this, state, {},
                       [](NestEdit &edit, Operation *function, auto) {
                         exposeNests(edit, function);
                       });
}

DiagnosedSilenceableFailure UntileOp::apply(TransformRewriter &,
                                            TransformResults &,
                                            TransformState &state) {
  return editFunctions(*this, state, {},
                       [](NestEdit &edit, Operation *function, auto) {
                         untileNests(edit, function);
                       });
}

DiagnosedSilenceableFailure PackContractionsOp::apply(TransformRewriter &,
                                                      TransformResults &,
                                                      TransformState &state) {
  return editFunctions(
      *this, state,
      numbersOf({getStaticVectorBitsAttr(), getStaticRowsAttr(),
                 getStaticVectorsAttr(), getStaticDepthAttr(),
                 getStaticPanelKbAttr(), getStaticThreadsAttr()}),
      [](NestEdit &edit, Operation *function, ArrayRef<int64_t> sizes) {
        // A tile is unrolled in full, and no processor has a larger one.
        auto capped = [&](size_t i, int64_t most) {
          return std::min(sizes[i], most);
        };
        packContractions(edit, function,
                         {capped(0, 2048), capped(1, 32), capped(2, 8),
                          capped(3, 1 << 14), sizes[4] << 10});
      });
}

DiagnosedSilenceableFailure FuseRowsOp::apply(TransformRewriter &,
                                              TransformResults &,
                                              TransformState &state) {
  return editFunctions(
      *this, state, numbersOf({getStaticRowsAttr(), getStaticThreadsAttr()}),
      [](NestEdit &edit, Operation *function, ArrayRef<int64_t> sizes) {
        fuseRows(edit, function, sizes[0]);
      });
}

DiagnosedSilenceableFailure SplitReductionsOp::apply(TransformRewriter &,
                                                     TransformResults &,
                                                     TransformState &state) {
  return editFunctions(
      *this, state, numbersOf({getStaticTermsAttr(), getStaticThreadsAttr()}),
      [](NestEdit &edit, Operation *function, ArrayRef<int64_t> sizes) {
        splitReductions(edit, function, sizes[0]);
      });
}

DiagnosedSilenceableFailure RescheduleOp::apply(TransformRewriter &,
                                                TransformResults &,
                                                TransformState &state) {
  return editFunctions(
      *this, state,
      numbersOf(
          {getStaticTileAttr(), getStaticJamAttr(), getStaticThreadsAttr()}),
      [](NestEdit &edit, Operation *function, ArrayRef<int64_t> sizes) {
        rescheduleNests(edit, function, sizes[0], sizes[1]);
      });
}

/// The same, for a change that holds only for real numbers.
template <typename Op>
static DiagnosedSilenceableFailure editAsReals(
    Op step, TransformState &state, SmallVector<int64_t> amounts,
    function_ref<void(NestEdit &, Operation *, ArrayRef<int64_t>)> change) {
  if (ScheduleState::of(state, step).options.usesReals())
    return editFunctions(step, state, std::move(amounts), change);
  if (step.getIfPossible())
    return DiagnosedSilenceableFailure::success();
  return emitSilenceableFailure(step)
         << "this holds only for real numbers, and so needs --reals";
}

DiagnosedSilenceableFailure MoveScalesOp::apply(TransformRewriter &,
                                                TransformResults &,
                                                TransformState &state) {
  return editAsReals(*this, state, {},
                     [](NestEdit &edit, Operation *function, auto) {
                       moveScales(edit.rewriter, function);
                     });
}

DiagnosedSilenceableFailure MakeOnlineOp::apply(TransformRewriter &,
                                                TransformResults &,
                                                TransformState &state) {
  return editAsReals(
      *this, state, numbersOf({getStaticBlockAttr()}),
      [](NestEdit &edit, Operation *function, ArrayRef<int64_t> sizes) {
        makeOnline(edit.rewriter, function, sizes[0]);
      });
}

} // namespace nform::ops
