#include "python/native/Guard.h"

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <memory>
#include <mutex>

namespace nform::python {
namespace {

struct RunningCall {
  const Entry &entry;
  sigjmp_buf exit;
};

/// Where a handler runs once the thread's own stack is used up.
class SignalStack {
public:
  SignalStack() {
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
      return;
    memory = std::make_unique<Memory>();
    stack = {.ss_sp = memory->data(), .ss_size = memory->size()};
    sigaltstack(&stack, nullptr);
  }
  SignalStack(const SignalStack &) = delete;
  ~SignalStack() {
    stack_t off{.ss_flags = SS_DISABLE};
    if (memory)
      sigaltstack(&off, nullptr);
  }

private:
  using Memory = std::array<char, 1 << 16>;
  std::unique_ptr<Memory> memory;
};

} // namespace

static thread_local RunningCall *runningCall = nullptr;
static thread_local KernelFault lastFault;
static std::array<struct sigaction, NSIG> earlierActions;

static bool canLeave() {
  const RunningCall *call = runningCall;
  return call && !(call->entry.parallelLevel && call->entry.parallelLevel());
}

/// Compiled code calls this by name, and holds no lock then.
extern "C" [[gnu::visibility("default"), noreturn]] void
leaveKernel(int64_t check, int64_t value, int64_t size) asm("nform.fault");

void leaveKernel(int64_t check, int64_t value, int64_t size) {
  if (!canLeave())
    std::abort();
  lastFault = {check, value, size};
  siglongjmp(runningCall->exit, 1);
}

static void handleSignal(int number, siginfo_t *info, void *context) {
  bool isFromProcessor = info->si_code > 0;
  if (isFromProcessor && canLeave())
    leaveKernel(-number, 0, 0);
  const struct sigaction &earlier = earlierActions[number];
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    sigaction(number, &earlier, nullptr);
    raise(number);
  } else if (earlier.sa_flags & SA_SIGINFO) {
    earlier.sa_sigaction(number, info, context);
  } else {
    earlier.sa_handler(number);
  }
}

void prepareGuard() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Python loads this module privately.
    Dl_info self{};
    dladdr(reinterpret_cast<void *>(leaveKernel), &self);
    dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    // With no signal blocked in the handler, a jump out of it restores nothing.
    struct sigaction action{};
    action.sa_sigaction = handleSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP})
      sigaction(number, &action, &earlierActions[number]);
  });
}

std::optional<KernelFault> callGuarded(const Entry &entry,
                                       const char *arguments, char *results) {
  static thread_local SignalStack stack;
  RunningCall call{entry};
  if (sigsetjmp(call.exit, /*savemask=*/0)) {
    runningCall = nullptr;
    return lastFault;
  }
  runningCall = &call;
  entry.function(arguments, results);
  runningCall = nullptr;
  return std::nullopt;
}

} // namespace nform::python
