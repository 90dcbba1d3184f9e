#ifndef NFORM_BACKENDS_CPU_RUNTIME_H
#define NFORM_BACKENDS_CPU_RUNTIME_H

#include "backends/cpu/Executable.h"
#include "support/Isolate.h"

/// The part of a run that takes place in the child process.
namespace nform::backend {

/// The first byte of each message to the parent.
enum class RunMessage : char {
  /// Text: why the code cannot be called. The run ends.
  Refusal,
  /// Text: what a driver says of code that it does not accept. The run ends.
  Rejection,
  /// Text: how the code misused memory. The run ends.
  Misuse,
  /// Text: an allocation that cannot be met. The run ends.
  Exhaustion,
  /// Three `int64_t`, as `faultFunction` got them. The run ends.
  FailedCheck,
  /// The sizes as `int64_t`, then the elements. One for each result.
  Result,
  /// The elements. One for each argument.
  Argument,
  /// A `uint64_t`.
  Leak,
  /// A `double` for each timed run.
  Times,
};

/// Loads `object`, calls its entry, and tells the parent what came of it. It
/// changes the state of the process for good.
void runObject(StringRef object, FunctionType type, ArrayRef<Datum> arguments,
               const RunOptions &options, const Channel &parent);

/// Tells the parent, and ends the process.
[[noreturn]] void endRun(RunMessage kind, StringRef contents);

template <typename T>
StringRef bytesOf(ArrayRef<T> values) {
  return {reinterpret_cast<const char *>(values.data()),
          values.size() * sizeof(T)};
}

/// Takes `count` values off the front of `bytes`.
template <typename T>
SmallVector<T> takeValues(StringRef &bytes, size_t count) {
  SmallVector<T> values(count);
  llvm::copy(bytes.take_front(count * sizeof(T)),
             reinterpret_cast<char *>(values.data()));
  bytes = bytes.drop_front(count * sizeof(T));
  return values;
}

} // namespace nform::backend

#endif // NFORM_BACKENDS_CPU_RUNTIME_H
