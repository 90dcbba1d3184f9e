#include "support/Isolate.h"

#include "support/Files.h"
#include "support/ProcessTree.h"

#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nform {
using namespace std::chrono_literals;

/// The time past its deadline in which a child may still report. A child's own
/// children get less, so that it outlives them and can say what they did.
static std::chrono::milliseconds graceOfChild() {
  return 400ms / (Process::depth() + 1);
}

void keepToDeadline(const Budget &budget) {
  itimerval timer{};
  if (budget.deadline) {
    std::chrono::microseconds left =
        budget.timeLeft(24h * 365) + graceOfChild();
    timer.it_value.tv_sec = left / 1s;
    timer.it_value.tv_usec = (left % 1s).count();
  }
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// Stops the largest child if all processes together are past the limit.
static void keepToMemory(ArrayRef<Process *> running, uint64_t limit) {
  auto sizeOf = [](Process *child) { return residentBytesOfTree(child->id()); };
  if (limit && !running.empty() &&
      llvm::none_of(running, std::mem_fn(&Process::isStopping)) &&
      treeExceeds(getpid(), limit))
    if (Process *largest = *std::ranges::max_element(running, {}, sizeOf);
        sizeOf(largest))
      largest->stop(ProcessResult::OutOfMemory);
}

std::vector<ProcessResult>
runProcesses(size_t count, unsigned jobs, const Budget &budget,
             function_ref<void(size_t)> work,
             function_ref<void(size_t, StringRef)> receive) {
  // Two descriptors a child must stay within the usual limit of 1024.
  jobs = std::clamp(jobs, 1U, 256U);
  std::vector<ProcessResult> results(count, {ProcessResult::TimedOut});
  std::map<size_t, Process> running;
  auto children = [&] {
    return llvm::map_to_vector(running, [](auto &one) { return &one.second; });
  };
  auto nextLook = Budget::Clock::now() + Process::interval;
  for (size_t next = 0; next < count || !running.empty();) {
    for (; next < count && running.size() < jobs; ++next)
      if (!budget.pastDeadline())
        running.try_emplace(next, [&] { work(next); });
    if (!running.empty())
      Process::await(children());
    auto now = Budget::Clock::now();
    for (auto &[index, child] : llvm::make_early_inc_range(running)) {
      if (budget.deadline && now > *budget.deadline + graceOfChild())
        child.stop(ProcessResult::TimedOut);
      if (child.attend([&](StringRef bytes) { receive(index, bytes); }))
        continue;
      results[index] = std::move(child.result);
      size_t ended = index;
      running.erase(ended);
    }
    if (now >= nextLook) {
      keepToMemory(children(), budget.memory);
      nextLook = Budget::Clock::now() + Process::interval;
    }
  }
  return results;
}

/// Stays as the program's parent, to end all that it has started once it or the
/// caller is gone.
[[noreturn]] static void keepProgram(ArrayRef<std::string> words) {
  sigset_t wakeUps, usual;
  sigemptyset(&wakeUps);
  sigaddset(&wakeUps, SIGTERM);
  sigaddset(&wakeUps, SIGCHLD);
  sigprocmask(SIG_BLOCK, &wakeUps, &usual);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A signal to the caller's whole group must leave this process to clean up.
  setpgid(0, 0);
  pid_t program = fork();
  if (program == 0) {
    sigprocmask(SIG_SETMASK, &usual, nullptr);
    auto argv = llvm::map_to_vector(words, [](const std::string &word) {
      return const_cast<char *>(word.c_str());
    });
    argv.push_back(nullptr);
    execv(argv.front(), argv.data());
  }
  if (program <= 0) {
    llvm::errs() << "cannot run it: " << strerror(errno);
    _exit(1);
  }
  int status = SIGTERM, number = 0;
  while (sigwait(&wakeUps, &number) == 0 && number == SIGCHLD &&
         waitpid(program, &status, WNOHANG) == 0) {
  }
  endDescendants();
  sigprocmask(SIG_UNBLOCK, &wakeUps, nullptr);
  if (WIFSIGNALED(status))
    (void)raise(WTERMSIG(status));
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

ToolResult runTool(ArrayRef<std::string> words, const Budget &budget,
                   StringRef input) {
  // The files live in memory, so a process that is killed leaves none behind.
  int in = memfd_create("input", MFD_CLOEXEC),
      out = memfd_create("output", MFD_CLOEXEC);
  llvm::raw_fd_ostream given(in, /*shouldClose=*/true),
      taken(out, /*shouldClose=*/true);
  given << input;
  given.seek(0);
  if (std::error_code error = given.error()) {
    given.clear_error();
    throw InputError({}, "cannot write the input of " + words.front() + ": " +
                             error.message());
  }
  auto start = [&](size_t) {
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    keepProgram(words);
  };
  ProcessResult child = runProcesses(1, 1, budget, start, {})[0];
  return {std::move(child),
          readFile("/proc/self/fd/" + std::to_string(out))->getBuffer().str()};
}

} // namespace nform
