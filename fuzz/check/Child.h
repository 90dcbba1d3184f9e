#ifndef NFORM_FUZZ_CHECK_CHILD_H
#define NFORM_FUZZ_CHECK_CHILD_H

#include "fuzz/check/Trial.h"
#include "support/Isolate.h"

#include <atomic>
#include <sys/mman.h>

/// Processes that run subjects. Unlike those of `runIsolated` they live for
/// many programs, and say at all times whom to blame for their death.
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
struct Window {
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
Window &ownWindow();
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

/// Work in a process of its own, which ends with its parent, and takes along
/// all that it starts.
class Child {
public:
  /// Throws an InputError if no process can be started.
  Child(function_ref<void(const Channel &)> work, Limits limits);
  ~Child();
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;

  /// Sleeps until one of `children` has news, but no longer than a moment.
  static void await(ArrayRef<Child *> children);
  /// Passes on what it has sent, and ends it if it is over a limit. Returns
  /// false once it has ended.
  bool attend(function_ref<void(StringRef)> receive);

  /// Ends it if it still runs. Returns `cpuSeconds`.
  double end();

  /// Whether it died. Unless a solver was over a limit, `fault` says of what.
  bool hasDied = false;
  std::optional<Fault> fault;
  double cpuSeconds = 0;
  uint64_t peakBytes = 0;
  Limits limits;
  Shared<Window> window;

private:
  void watch();
  void reap();

  pid_t id = -1;
  int messages = -1, printed = -1;
  std::string unread;
  /// The property that it was ended for.
  StringRef excess;
  uint64_t piece = 0;
  double idle = 0;
  std::optional<double> cpuAtStart;
  Budget::Clock::time_point lastLook = Budget::Clock::now();
};

/// The fault of `actor`, which ended with this status of `wait` after it had
/// printed this and been in these functions.
Fault crashOf(const Actor &actor, int status, StringRef printed,
              StringRef stack);

/// The last part of what the file holds.
std::string readTail(int descriptor, size_t limit);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_CHILD_H
