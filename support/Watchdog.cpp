#include "support/Watchdog.h"

#include "support/Crash.h"
#include "support/ProcessTree.h"

#include <condition_variable>
#include <csignal>
#include <unistd.h>

namespace nform {
using namespace std::chrono_literals;

/// Returns the limit that was passed, or nothing once `stop` is set.
static StringRef awaitOverrun(const Budget &budget,
                              const std::stop_token &stop) {
  using Clock = Budget::Clock;
  Clock::duration grace =
      std::clamp<Clock::duration>(budget.timeLeft(1h) / 20, 1500ms, 10s);
  uint64_t ceiling = budget.memory + budget.memory / 8 + (128 << 20);
  Clock::time_point lastWithinMemory = Clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, 20ms,
                           [&] { return stop.stop_requested(); })) {
    Clock::time_point now = Clock::now();
    if (budget.deadline && now > *budget.deadline + grace)
      return "time (--timeout)";
    if (!budget.pastMemory())
      lastWithinMemory = now;
    else if (now > lastWithinMemory + grace ||
             residentBytes(getpid()) > ceiling)
      return "memory (--memory)";
  }
  return "";
}

Watchdog::Watchdog(const Budget &budget, std::function<int(Finding)> finish) {
  // Signals are for the thread that does the work.
  sigset_t all, usual;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual);
  thread = std::jthread(
      [budget, finish = std::move(finish),
       suspects = CrashSuspect::ofThisThread()](const std::stop_token &stop) {
        StringRef limit = awaitOverrun(budget, stop);
        if (limit.empty())
          return;
        Finding overrun = suspects("ran out of " + limit.str());
        overrun.code = "unknown";
        _exit(finish(overrun));
      });
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}

} // namespace nform
