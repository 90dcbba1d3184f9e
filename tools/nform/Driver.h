#ifndef NFORM_TOOLS_NFORM_DRIVER_H
#define NFORM_TOOLS_NFORM_DRIVER_H

#include "tools/nform/Command.h"

namespace nform::cli {

/// Runs the command that the first word names, in a process that is nform's
/// own, and returns what `finish` makes of it. If a step crashes, or runs on
/// past a limit, the process ends with that as its exit code.
int runWords(Invocation &invocation, ArrayRef<StringRef> words,
             function_ref<int(Invocation &, Outcome)> finish);

/// The whole program, with help and exit code. `words` follow its name.
int runProgram(ArrayRef<StringRef> words,
               const DialectRegistry *ownDialects = nullptr);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_DRIVER_H
