#include "support/Crash.h"

#include <array>
#include <cstring>
#include <mutex>
#include <unistd.h>

namespace nform {

static thread_local const CrashSuspect *innermostSuspect;
/// Held to change a thread's suspect, and to read another thread's.
static std::mutex suspectsMutex;
static CrashReporter *activeReporter;

CrashSuspect::CrashSuspect(Operation *step)
    : location(step->getLoc()), name(step->getName().getStringRef()) {
  std::scoped_lock lock(suspectsMutex);
  outer = std::exchange(innermostSuspect, this);
}

CrashSuspect::~CrashSuspect() {
  std::scoped_lock lock(suspectsMutex);
  innermostSuspect = outer;
}

std::function<Finding(const std::string &)> CrashSuspect::ofThisThread() {
  return [&suspect = innermostSuspect](const std::string &what) {
    std::scoped_lock lock(suspectsMutex);
    return suspect
               ? Finding::error(suspect->location, suspect->name + " " + what)
               : Finding::error({}, "the command " + what);
  };
}

Finding CrashSuspect::describe(int number) const {
  Finding finding = Finding::error(
      location, formatv("{0} crashed ({1})", name, strsignal(number)));
  finding.code = "crash";
  return finding;
}

void CrashReporter::onCrash(int number) {
  CrashReporter &reporter = *activeReporter;
  reporter.restoreHandlers();
  if (!innermostSuspect || getpid() != reporter.process) {
    (void)raise(number);
    return;
  }
  // The report allocates, and the crash may have left the heap locked.
  constexpr unsigned patienceSeconds = 5;
  alarm(patienceSeconds);
  _exit(reporter.finish(innermostSuspect->describe(number)));
}

CrashReporter::CrashReporter(std::function<int(Finding)> finish)
    : finish(std::move(finish)), process(getpid()) {
  // A sanitizer's own report says more.
  if (LLVM_ADDRESS_SANITIZER_BUILD)
    return;
  activeReporter = this;
  // The crash may be for want of stack.
  static std::array<char, 1 << 18> spareStack;
  stack_t stack{spareStack.data(), 0, spareStack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{}, earlier{};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK;
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    if (sigaction(number, &action, &earlier) == 0)
      earlierHandlers.emplace_back(number, earlier);
}

CrashReporter::~CrashReporter() { restoreHandlers(); }

void CrashReporter::restoreHandlers() {
  for (const auto &[number, handler] : earlierHandlers)
    sigaction(number, &handler, nullptr);
}

} // namespace nform
