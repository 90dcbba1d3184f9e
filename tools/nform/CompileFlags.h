#ifndef NFORM_TOOLS_NFORM_COMPILEFLAGS_H
#define NFORM_TOOLS_NFORM_COMPILEFLAGS_H

#include "backends/compile/Compilation.h"
#include "tools/nform/Command.h"

namespace nform::cli {

/// The flags that `readCompileJob` reads, followed by `own`.
std::vector<Flag> programFlags(ArrayRef<Flag> own);

/// What `--target`, `--device`, `--cpu` and `--serial` say.
backend::ScheduleTarget scheduleTargetOf(const Invocation &invocation);

/// Reads the payload into `payload`, and the schedule and the rest from the
/// flags.
backend::CompileJob readCompileJob(Invocation &invocation,
                                   OwningOpRef<ModuleOp> &payload);

/// The same, with the schedule applied.
backend::Compilation startCompilation(Invocation &invocation,
                                      bool denseInterface = false);

/// The outcome of a command that has no code to give. It does not exit with 0,
/// whatever `--unknown` says.
Outcome withoutCode(Invocation &invocation, Outcome outcome);

/// Runs `command`, and reports a failure of LLVM or the linker as unknown.
Outcome catchToolFailure(Invocation &invocation,
                         Outcome (*command)(Invocation &));

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_COMPILEFLAGS_H
