#include "schedule/apply/Runner.h"
#include "schedule/gpu/Mapping.h"
#include "schedule/ops/Ops.h"
#include "schedule/parameters/Knob.h"
#include "support/IndexWidth.h"

namespace nform::ops {

using transform::TransformResults;
using transform::TransformRewriter;
using transform::TransformState;

using GpuMapping =
    function_ref<Refusal(Operation *root, Workspace &, ArrayRef<int64_t>)>;

/// Applies `map` to each op of the step's handle. It gets the step's numbers:
/// `given`, with the params in its gaps. The last `threadAxes` of them count
/// threads.
static DiagnosedSilenceableFailure
mapEach(Operation *step, SmallVector<int64_t> given, size_t threadAxes,
        TransformState &state, GpuMapping map) {
  ValueRange params = step->getOperands().drop_front();
  int64_t threads = 1;
  for (auto [position, number] : llvm::enumerate(given)) {
    if (ShapedType::isDynamic(number) && !params.empty()) {
      ArrayRef<Attribute> values = state.getParams(params.front());
      params = params.drop_front();
      number = values.size() == 1 ? numberIn(values.front()).value_or(0) : 0;
    }
    if (number < 1 || kernels::maxThreads % number != 0)
      return emitSilenceableFailure(step)
             << number << " is not a power of two from 1 to "
             << kernels::maxThreads;
    threads *= position + threadAxes < given.size() ? 1 : number;
  }
  if (threads > kernels::maxThreads)
    return emitSilenceableFailure(step)
           << "a block cannot have " << threads << " threads";
  SmallVector<Operation *> roots =
      extentOf(llvm::to_vector(state.getPayloadOps(step->getOperand(0))),
               Extent::Target);
  return editPayload(
      state, step, roots, [&](ScheduleState &session) -> Refusal {
        for (Operation *root : roots) {
          if (!hasStandardIndex(root))
            return cannot(root, "map this to the GPU", nonStandardIndex);
          Workspace workspace(session.options);
          if (Refusal refusal = map(root, workspace, given))
            return refusal;
        }
        return std::nullopt;
      });
}

template <auto Map, typename OpType>
static DiagnosedSilenceableFailure mapWithThreads(OpType op,
                                                  TransformState &state) {
  return mapEach(op, llvm::to_vector(op.getStaticThreads()), 1, state,
                 [](Operation *root, Workspace &workspace,
                    ArrayRef<int64_t> threads) -> Refusal {
                   Map(root, workspace, threads[0]);
                   return std::nullopt;
                 });
}

DiagnosedSilenceableFailure MapContractionsOp::apply(TransformRewriter &,
                                                     TransformResults &,
                                                     TransformState &state) {
  SmallVector<int64_t> numbers(getStaticSizes());
  llvm::append_range(numbers, getStaticThreads());
  return mapEach(
      *this, numbers, 2, state,
      [&](Operation *root, Workspace &workspace,
          ArrayRef<int64_t> n) -> Refusal {
        kernels::ContractionTiling tiling{n[0], n[1], n[2], n[3], n[4]};
        // A thread has no more registers than that.
        constexpr int64_t mostTotals = 256;
        if (tiling.rows * tiling.columns >
            mostTotals * tiling.threadRows * tiling.threadColumns)
          return cannot(*this, "tile",
                        "a thread would have more than 256 elements");
        kernels::mapContractions(root, workspace, tiling);
        return std::nullopt;
      });
}

DiagnosedSilenceableFailure MapRowsOp::apply(TransformRewriter &,
                                             TransformResults &,
                                             TransformState &state) {
  return mapWithThreads<kernels::mapRows>(*this, state);
}

DiagnosedSilenceableFailure MapElementwiseOp::apply(TransformRewriter &,
                                                    TransformResults &,
                                                    TransformState &state) {
  return mapWithThreads<kernels::mapElementwise>(*this, state);
}

DiagnosedSilenceableFailure MapLoopsOp::apply(TransformRewriter &,
                                              TransformResults &,
                                              TransformState &state) {
  return mapEach(*this, llvm::to_vector(getStaticThreads()), 1, state,
                 [&](Operation *root, Workspace &workspace,
                     ArrayRef<int64_t> threads) -> Refusal {
                   Runner *runner = ScheduleState::of(state, *this).runner;
                   for (const Finding &note :
                        kernels::mapLoops(root, workspace, threads[0]))
                     if (runner)
                       runner->addExplanation(note);
                   return std::nullopt;
                 });
}

DiagnosedSilenceableFailure MapForallsOp::apply(TransformRewriter &,
                                                TransformResults &,
                                                TransformState &state) {
  return mapEach(*this, {}, 0, state,
                 [](Operation *root, Workspace &, ArrayRef<int64_t>) {
                   return kernels::mapForalls(root);
                 });
}

} // namespace nform::ops
