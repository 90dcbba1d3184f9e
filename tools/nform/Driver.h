#ifndef NFORM_TOOLS_NFORM_DRIVER_H
#define NFORM_TOOLS_NFORM_DRIVER_H

#include "tools/nform/Command.h"

namespace nform::cli {

/// Runs `work` on a stack that suits input of any depth that nform accepts, and
/// reports what it throws.
Outcome runGuarded(Invocation &invocation, function_ref<Outcome()> work);

/// Runs the command that the first word names.
Outcome runWords(Invocation &invocation, ArrayRef<StringRef> words);

/// The whole program, with help and exit code. `words` follow its name.
int runProgram(ArrayRef<StringRef> words,
               const DialectRegistry *ownDialects = nullptr);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_DRIVER_H
