#ifndef NFORM_VERIFY_PROVE_OBLIGATIONS_H
#define NFORM_VERIFY_PROVE_OBLIGATIONS_H

#include "verify/model/Builder.h"
#include "verify/prove/Walk.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

/// What a proof must show: that each output is the same, and that no UB
/// condition of AFTER can occur.
namespace nform::prover {

/// One function of the pair, translated.
struct ModelledFunction {
  ModelledFunction(Model::Role role, FunctionOpInterface function,
                   FunctionOpInterface before, Parameters &parameters,
                   const Options &options);

  FunctionOpInterface function;
  Model model;
  Builder builder;
  Bindings results;
};

/// Something that the caller can see, as a claim.
struct OutputClaim {
  std::string name;
  Term *before, *after;
  isl::map pairs;
};

/// Lists the outputs, and adds the UB conditions of races and lifetimes. Throws
/// Unsupported if the two cannot be compared.
std::vector<OutputClaim> collectOutputs(ModelledFunction &before,
                                        ModelledFunction &after);

/// These throw Unsupported if AFTER takes other arguments than BEFORE, or if it
/// or a callee promises more by its attributes (Interface.cpp).
void compareSignatures(FunctionOpInterface before, FunctionOpInterface after,
                       const Options &options);
void compareCallees(ModelledFunction &before, ModelledFunction &after);
/// These throw Unsupported if an op without semantics is not the same on both
/// sides, or if AFTER touches memory that a fragment may not (Interface.cpp).
void compareEvents(ModelledFunction &before, ModelledFunction &after);
void requireSameFootprint(ModelledFunction &before, ModelledFunction &after);
/// Whether bufferization must not overwrite this tensor.
bool isReadOnlyTensor(FunctionOpInterface function, unsigned argument);

/// These throw Unsupported if a proof would say nothing, or less than it seems
/// to (Coverage.cpp). The last two are for when the outputs are proved.
void requireCoveredInputs(ModelledFunction &before, ModelledFunction &after);
void requireDefinedOutputs(Walk &walk, ModelledFunction &after,
                           ArrayRef<OutputClaim> outputs);
void compareNaNs(Walk &walk, ArrayRef<OutputClaim> outputs);

/// Whether the outputs are the same because AFTER runs BEFORE's own stores, in
/// an order that keeps each dependence (Reschedule.cpp).
bool isRescheduled(Walk &walk, ArrayRef<OutputClaim> outputs);

/// Some instances at which a UB condition of AFTER is not ruled out; empty if
/// none.
isl::set unprovedPart(Walk &walk, ModelledFunction &before,
                      const UBCondition &ub);

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_OBLIGATIONS_H
