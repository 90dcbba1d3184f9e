#ifndef NFORM_TOOLS_NFORM_RUNREPORT_H
#define NFORM_TOOLS_NFORM_RUNREPORT_H

#include "backends/cpu/Executable.h"
#include "tools/nform/Command.h"

/// What `nform run` says about the runs that it made, as text and as JSON.
namespace nform::cli {

/// A result, or the final contents of a memref argument.
struct RunOutput {
  /// `result0` or `arg2`.
  std::string name;
  const backend::HostValue *datum;
  /// False for an argument that is as it was.
  bool changed;
};

/// The outputs of a run of a function that has, or was made from, this type.
std::vector<RunOutput> listOutputs(FunctionType type,
                                   ArrayRef<backend::HostValue> arguments,
                                   const backend::NativeRun &execution);

void reportCall(Invocation &invocation, StringRef function,
                ArrayRef<backend::HostValue> arguments);

/// Shows the outputs that changed, in full under `--print`, and writes all of
/// them under `--save`.
void reportOutputs(Invocation &invocation, ArrayRef<RunOutput> outputs);

/// Says whether the outputs agree. `tolerance` gives what is allowed for a
/// type.
bool reportAgreement(Invocation &invocation, const Position &position,
                     ArrayRef<RunOutput> original,
                     ArrayRef<RunOutput> scheduled,
                     function_ref<double(Type)> tolerance);

/// `scheduled` is empty if there is no schedule.
void reportTimes(Invocation &invocation, ArrayRef<double> original,
                 ArrayRef<double> scheduled);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_RUNREPORT_H
