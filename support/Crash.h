#ifndef NFORM_SUPPORT_CRASH_H
#define NFORM_SUPPORT_CRASH_H

#include "nform/Finding.h"

#include <csignal>
#include <functional>

/// Turns a crash in code that is not nform's into an error with a location.
namespace nform {

/// While it lives, a crash of this thread is attributed to `step`.
class CrashSuspect {
public:
  explicit CrashSuspect(Operation *step);
  CrashSuspect(const CrashSuspect &) = delete;
  ~CrashSuspect();

  /// The error for a crash by the signal `number`.
  Finding describe(int number) const;

  /// A function that any thread may call. It gives the error that this thread's
  /// suspect of that moment, or else the command, did `what`.
  static std::function<Finding(const std::string &what)> ofThisThread();

private:
  Location location;
  StringRef name;
  const CrashSuspect *outer = nullptr;
};

/// While it lives, a crash that has a suspect calls `finish`, and ends the
/// process with the exit code that it returns. Other crashes, and those of
/// child processes, take their usual course. Signal handlers belong to a
/// program, so this is for a process that is nform's own.
class CrashReporter {
public:
  explicit CrashReporter(std::function<int(Finding)> finish);
  CrashReporter(const CrashReporter &) = delete;
  ~CrashReporter();

private:
  static void onCrash(int number);
  void restoreHandlers();

  std::function<int(Finding)> finish;
  pid_t process;
  std::vector<std::pair<int, struct sigaction>> earlierHandlers;
};

} // namespace nform

#endif // NFORM_SUPPORT_CRASH_H
