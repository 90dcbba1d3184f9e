#ifndef NFORM_FUZZ_SHRINK_SHRINK_H
#define NFORM_FUZZ_SHRINK_SHRINK_H

#include "fuzz/check/Program.h"

namespace nform::fuzz {

enum class Answer { Fails, Passes, GiveUp };

/// A smaller valid program for which `test` answers `Fails`, or the same one.
/// It edits the IR, so it suits the user's programs as it does generated ones.
/// A candidate may be undefined on some inputs, and `test` has to allow for
/// that.
Program shrink(const Program &program,
               function_ref<Answer(const Program &)> test);

/// One way to make a program smaller at `op`, of which there may be several
/// variants. Returns false if there is none with this number or a greater one.
/// It may leave the IR unchanged or invalid.
using Edit = bool (*)(Operation *op, unsigned variant, Program &program);

/// Those that take off the most come first.
ArrayRef<Edit> allEdits();

} // namespace nform::fuzz

#endif // NFORM_FUZZ_SHRINK_SHRINK_H
