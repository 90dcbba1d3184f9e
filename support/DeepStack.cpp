#include "support/DeepStack.h"

#include "llvm/ADT/ScopeExit.h"

#include <exception>
#include <sys/mman.h>
#include <ucontext.h>

#if LLVM_ADDRESS_SANITIZER_BUILD
#include <sanitizer/common_interface_defs.h>
#endif

namespace nform {
namespace {
/// One call on another stack. ASan must be told of both switches.
struct StackSwitch {
  static void enter();

  function_ref<void()> work;
  std::exception_ptr thrown;
  ucontext_t caller;
  volatile bool hasStarted = false;
};
} // namespace

/// `makecontext` passes no pointer.
static thread_local StackSwitch *pendingSwitch;

void StackSwitch::enter() {
  StackSwitch &call = *pendingSwitch;
#if LLVM_ADDRESS_SANITIZER_BUILD
  const void *oldStack = nullptr;
  size_t oldSize = 0;
  __sanitizer_finish_switch_fiber(nullptr, &oldStack, &oldSize);
#endif
  try {
    call.work();
  } catch (...) {
    call.thrown = std::current_exception();
  }
  ucontext_t *caller = &call.caller;
#if LLVM_ADDRESS_SANITIZER_BUILD
  __sanitizer_start_switch_fiber(nullptr, oldStack, oldSize);
#endif
  setcontext(caller);
}

void runOnDeepStack(size_t bytes, function_ref<void()> work) {
  constexpr size_t guardBytes = 1 << 16;
  void *stack =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED)
    throw std::bad_alloc();
  llvm::scope_exit unmap([&] { munmap(stack, bytes); });
  mprotect(stack, guardBytes, PROT_NONE);

  StackSwitch call{work};
  pendingSwitch = &call;
  [[maybe_unused]] void *fakeStack = nullptr;
  // It returns a second time when the work is done.
  getcontext(&call.caller);
  if (!call.hasStarted) {
    call.hasStarted = true;
    ucontext_t deep;
    getcontext(&deep);
    deep.uc_stack = {stack, 0, bytes};
    deep.uc_link = nullptr;
    makecontext(&deep, StackSwitch::enter, 0);
#if LLVM_ADDRESS_SANITIZER_BUILD
    __sanitizer_start_switch_fiber(&fakeStack, stack, bytes);
#endif
    setcontext(&deep);
  }
#if LLVM_ADDRESS_SANITIZER_BUILD
  __sanitizer_finish_switch_fiber(fakeStack, nullptr, nullptr);
#endif
  if (call.thrown)
    std::rethrow_exception(call.thrown);
}

} // namespace nform
