#ifndef NFORM_SUPPORT_DEEPSTACK_H
#define NFORM_SUPPORT_DEEPSTACK_H

#include "nform/LLVM.h"

namespace nform {

/// Runs `work` in this thread, on a new stack of `bytes`. Passes on what it
/// throws.
///
/// Use this in place of a thread with a large stack. In a forked child, glibc
/// reuses and unmaps the stacks of all other threads, and with them whatever
/// `work` has borrowed from its callers.
void runOnDeepStack(size_t bytes, function_ref<void()> work);

} // namespace nform

#endif // NFORM_SUPPORT_DEEPSTACK_H
