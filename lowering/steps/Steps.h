#ifndef NFORM_LOWERING_STEPS_STEPS_H
#define NFORM_LOWERING_STEPS_STEPS_H

#include "lowering/Lower.h"

/// The bodies of the steps. Their contracts are in contracts.nf, and
/// docs/lowering.md says what each does.
namespace nform::steps {

using StepBody = LogicalResult(ModuleOp, const LoweringOptions &);

StepBody expandPacks, elementwiseToLinalg, bufferize;
StepBody expandSoftmax, linalgToLoops;
StepBody expandBufferOps, placeBuffers, copiesToLoops, hoistStackSlots;
StepBody expandTransfers, expandReductions, expandLanes, unrollVectors;
StepBody gpuToLoops, serializeLoops, parallelToThreads;
StepBody checkAccesses, expandArithmetic, expandAtomics;
StepBody lowerAffine, expandViews, lowerComplex, loopsToBranches, convertToLlvm;

/// Keeps the meaning, and avoids the known faults of upstream's bufferization.
void prepareToBufferize(ModuleOp module);
/// Where a slice drops only some of its dimensions of size 1, bufferization and
/// the verifier may disagree on which. Rewrites the subviews that it rejects.
void repairSubviews(ModuleOp module);

/// Spell out conversions to `f16` and `bf16`, and `fma` on those, so that only
/// conversions from `f32` are left and each result is rounded once.
void expandHalfConversions(ModuleOp module);
void expandHalfFma(ModuleOp module);

/// Makes the `vector.mask` around a transfer an operand of it.
void absorbTransferMasks(ModuleOp module);

/// Makes the body of a `gpu.launch` take its ids from its arguments, and its
/// sizes from the operands.
void replaceGpuIds(Operation *launch);

/// Runs a pass pipeline, given as text.
LogicalResult runUpstreamPasses(ModuleOp module, StringRef pipeline);

/// Calls `run` with some ops out of the reach of folders and patterns.
LogicalResult runHiding(ModuleOp module,
                        function_ref<bool(Operation *)> isHidden,
                        function_ref<LogicalResult()> run);

/// Whether `op` is arithmetic or on vectors, and no constant. Some of the
/// folders of such ops change results.
bool isFoldableArithmetic(Operation *op);

/// Runs passes that convert other ops than those, and would fold them on their
/// way.
LogicalResult runConversionPasses(ModuleOp module, ArrayRef<StringRef> passes);

/// Whether `bufferize` can take this op on tensors.
bool isBufferizable(Operation *op);

} // namespace nform::steps

#endif // NFORM_LOWERING_STEPS_STEPS_H
