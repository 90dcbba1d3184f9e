#ifndef NFORM_VERIFY_PROVE_OBLIGATIONS_H
#define NFORM_VERIFY_PROVE_OBLIGATIONS_H

#include "verify/model/Builder.h"
#include "verify/prove/Walk.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

/// What a proof must show: that each output is the same, and that no hazard of
/// AFTER can occur.
namespace nform::prover {

/// One function of the pair, translated.
struct Program {
  Program(Model::Role role, FunctionOpInterface function,
          FunctionOpInterface before, Parameters &parameters,
          const Options &options);

  FunctionOpInterface function;
  Model model;
  Builder builder;
  Bindings results;
};

/// Something that the caller can see, as a claim.
struct Output {
  std::string name;
  Term *before, *after;
  isl::map pairs;
};

/// Lists the outputs, and adds the hazards of races and lifetimes. Throws
/// Unsupported if the two cannot be compared.
std::vector<Output> collectOutputs(Program &before, Program &after);

/// These throw Unsupported if AFTER takes other arguments than BEFORE, or if it
/// or a callee promises more by its attributes (Interface.cpp).
void compareSignatures(FunctionOpInterface before, FunctionOpInterface after,
                       const Options &options);
void compareCallees(Program &before, Program &after);
/// Whether bufferization must not overwrite this tensor.
bool isReadOnlyTensor(FunctionOpInterface function, unsigned argument);

/// These throw Unsupported if a proof would say nothing, or less than it seems
/// to (Coverage.cpp). The last two are for when the outputs are proved.
void requireCoveredInputs(Program &before, Program &after);
void requireDefinedOutputs(Walk &walk, Program &after,
                           ArrayRef<Output> outputs);
void compareNaNs(Walk &walk, ArrayRef<Output> outputs);

/// Whether the outputs are the same because AFTER runs BEFORE's own stores, in
/// an order that keeps each dependence (Reschedule.cpp).
bool isRescheduled(Walk &walk, ArrayRef<Output> outputs);

/// Some instances at which a hazard of AFTER is not ruled out; empty if none.
isl::set unprovedPart(Walk &walk, Program &before, const Hazard &hazard);

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_OBLIGATIONS_H
