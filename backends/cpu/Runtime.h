#ifndef NFORM_BACKENDS_CPU_RUNTIME_H
#define NFORM_BACKENDS_CPU_RUNTIME_H

#include "backends/cpu/Executable.h"

/// The part of a run that takes place in the child process.
namespace nform::backend {

/// What a run tells its parent.
struct RunMessage {
  enum Kind {
    /// Why the code cannot be called. The run ends.
    Refusal,
    /// What a driver says of code that it does not accept. The run ends.
    Rejection,
    /// How the code misused memory. The run ends.
    Misuse,
    /// An allocation that cannot be met. The run ends.
    Exhaustion,
    /// The numbers that `faultFunction` got. The run ends.
    FailedCheck,
    /// The elements, and the sizes unless the type has them all. One for each
    /// result.
    Result,
    /// The elements. One for each argument.
    Argument,
    /// The number of bytes.
    Leak,
    /// The seconds of each timed run.
    Times,
  };
  void serialize(auto &archive) { archive(kind, bytes, numbers, seconds); }

  Kind kind;
  std::string bytes;
  std::vector<int64_t> numbers;
  std::vector<double> seconds;
};

/// Loads `object`, calls its entry, and tells the parent what came of it. It
/// changes the state of the process for good.
void runObject(StringRef object, FunctionType type,
               ArrayRef<HostValue> arguments, const RunOptions &options);

/// Tells the parent, and ends the process.
[[noreturn]] void endRun(RunMessage::Kind kind, StringRef text,
                         std::vector<int64_t> numbers = {});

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
