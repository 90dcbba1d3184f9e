#ifndef NFORM_SUPPORT_PROCESS_H
#define NFORM_SUPPORT_PROCESS_H

#include "nform/Budget.h"
#include "nform/LLVM.h"

#include <sys/types.h>

namespace nform {

struct ProcessResult {
  enum Ending { Returned, Crashed, TimedOut, OutOfMemory };

  /// What happened, to follow a subject: "crashed (Segmentation fault)".
  std::string describe() const;
  /// -1 if a signal ended it.
  int exitCode() const;

  Ending ending = Crashed;
  /// As `wait` gives it.
  int status = -1;
  /// The last part of what it wrote to standard output and standard error.
  std::string printed;
  /// With that of the processes that it waited for.
  double cpuSeconds = 0;
  uint64_t peakBytes = 0;
};

/// Work in a forked process, which ends with its parent. It sees a copy of the
/// caller's memory, and gives back only messages. No other thread of the caller
/// may hold a lock that the work needs. The limits are up to the caller.
class Process {
public:
  explicit Process(function_ref<void()> work);
  ~Process() { kill(); }
  Process(const Process &) = delete;

  /// From the work to its parent. It arrives even if the work dies right after.
  static void send(StringRef message);
  /// How many forks lie between the caller and the program's first process.
  static int depth();

  /// Sleeps until one of `processes` has news, for `interval` at most.
  static void await(ArrayRef<Process *> processes);
  static constexpr std::chrono::milliseconds interval{20};
  /// Passes on what it has sent. Returns false once it has ended, and `result`
  /// is complete.
  bool attend(function_ref<void(StringRef)> receive);

  /// Asks it to end, which lets it end what it has started, and insists soon
  /// after.
  void stop(ProcessResult::Ending why);
  bool isStopping() const { return stoppedAs.has_value(); }
  /// Ends it at once, and its process group if it leads one.
  void kill();
  /// -1 once it has ended.
  pid_t id() const { return child; }

  ProcessResult result;

private:
  pid_t child = -1;
  int messagePipe = -1, printPipe = -1;
  std::string unread;
  std::optional<ProcessResult::Ending> stoppedAs;
  Budget::Clock::time_point stoppedAt;
};

} // namespace nform

#endif // NFORM_SUPPORT_PROCESS_H
