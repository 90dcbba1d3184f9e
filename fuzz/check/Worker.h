#ifndef NFORM_FUZZ_CHECK_WORKER_H
#define NFORM_FUZZ_CHECK_WORKER_H

#include "fuzz/check/Trial.h"
#include "support/Isolate.h"

#include <atomic>
#include <sys/mman.h>

/// Processes that run subjects. They live for many programs, each with its own
/// limits, and say at all times whom to blame for their death.
namespace nform::fuzz {

/// A `T` that forked processes share.
template <typename T>
class Shared {
public:
  Shared() {
    void *page = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
      throw std::bad_alloc();
    value = new (page) T();
  }
  ~Shared() { munmap(value, sizeof(T)); }
  Shared(const Shared &) = delete;
  Shared &operator=(const Shared &) = delete;

  T *operator->() const { return value; }
  T *get() const { return value; }

private:
  T *value;
};

/// What a child shows its parent.
struct WorkerStatus {
  /// Counts the pieces of work, each of which has the whole time limit.
  std::atomic<uint64_t> pieces;
  /// While it is set, the child watches one of its own and has no limits.
  std::atomic<bool> isWatching;
  std::atomic<Actor::Kind> kind;
  std::array<char, 200> name;
  /// Where it crashed, a function to a line.
  std::array<char, 4000> stack;
  /// Two words that the work may use as it likes.
  std::atomic<uint64_t> task, stage;
};

/// That of this process. Without a parent, nobody looks at it.
WorkerStatus &ownWindow();
/// Says that `actor` starts a piece of work.
void announce(const Actor &actor);
/// Says that one of nform's own goes on with the piece.
void handOver(StringRef name);

struct Limits {
  /// CPU time, and time in which none of its threads and processes can run.
  double seconds;
  /// The resident size of it, or of one of its processes. 0 is no limit.
  uint64_t bytes;
};

/// A `Process` that takes along all that it starts.
class Worker {
public:
  /// Throws an InputError if no process can be started.
  Worker(function_ref<void()> work, Limits limits);
  ~Worker();

  /// As for a `Process`, and ends it if it is over a limit.
  bool attend(function_ref<void(StringRef)> receive);

  /// What it died of. Nothing if it returned, or a solver was over a limit.
  std::optional<Fault> fault;
  Limits limits;
  Shared<WorkerStatus> window;

private:
  void watch();
  std::optional<Fault> blame() const;

  /// A file for its standard error, which it empties before each program.
  int printed;
  uint64_t piece = 0;
  double idle = 0;
  std::optional<double> cpuAtStart;
  Budget::Clock::time_point lastLook = Budget::Clock::now();

public:
  Process process;
};

/// The fault of `actor`, which ended with this status of `wait` after it had
/// printed this and been in these functions.
Fault crashOf(const Actor &actor, int status, StringRef printed,
              StringRef stack);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_WORKER_H
