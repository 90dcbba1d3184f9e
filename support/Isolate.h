#ifndef NFORM_SUPPORT_ISOLATE_H
#define NFORM_SUPPORT_ISOLATE_H

#include "nform/Budget.h"
#include "nform/LLVM.h"

/// Runs work that may crash, hang or grow without bound in child processes. A
/// child sees a copy of the caller's memory, and gives back only messages. No
/// other thread of the caller may hold a lock that the work needs.
namespace nform {

/// A child's line to its parent.
class Channel {
public:
  explicit Channel(int descriptor) : descriptor(descriptor) {}

  /// The message arrives even if the child dies right after.
  void send(StringRef message) const;
  /// Ends the child as timed out if it is still running a little after the
  /// deadline of `budget`. Each call replaces the one before.
  static void keepTo(const Budget &budget);

private:
  int descriptor;
};

struct ChildResult {
  enum Ending { Returned, Crashed, TimedOut, OutOfMemory };

  /// What happened, to follow a subject: "crashed (Segmentation fault)".
  std::string describe() const;

  Ending ending = Crashed;
  /// For a crash, the signal or exception, and the last line of its stderr.
  std::string cause;
  /// -1 if a signal ended it.
  int exitCode = -1;
  std::vector<std::string> messages;
  /// What it wrote to standard output and standard error.
  std::string printed;
};

/// Runs `work(i, channel)` for each `i` below `count`, starting them in order,
/// `jobs` at a time. A child is ended if it is still running a little after the
/// deadline, or is the largest when all processes pass the memory limit.
std::vector<ChildResult>
runIsolated(size_t count, unsigned jobs, const Budget &budget,
            function_ref<void(size_t, const Channel &)> work);

ChildResult runIsolated(const Budget &budget,
                        function_ref<void(const Channel &)> work);

struct ToolResult : ChildResult {
  /// Its standard output, which `printed` then lacks.
  std::string output;
};

/// Runs the program at the path `words[0]` under the same limits. Nothing that
/// it starts outlives it, or this process.
ToolResult runTool(ArrayRef<std::string> words, const Budget &budget,
                   StringRef input = "");

} // namespace nform

#endif // NFORM_SUPPORT_ISOLATE_H
