#include "support/Process.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nform {
using namespace std::chrono_literals;

static constexpr int exitOutOfMemory = 101, exitException = 102;
static int forkDepth = 0, pipeToParent = -1;

int ProcessResult::exitCode() const {
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string ProcessResult::describe() const {
  if (ending != Crashed)
    return ending == Returned   ? "finished"
           : ending == TimedOut ? "ran out of time (--timeout)"
                                : "ran out of memory (--memory)";
  std::string cause = status == -1          ? "cannot start a process"
                      : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                      : exitCode() == exitException
                          ? "internal error"
                          : "exit " + std::to_string(exitCode());
  if (StringRef text = StringRef(printed).rtrim(); !text.empty())
    cause += ": " + text.substr(text.rfind('\n') + 1, 300).str();
  return "crashed (" + cause + ")";
}

int Process::depth() { return forkDepth; }

void Process::send(StringRef message) {
  uint64_t size = message.size();
  llvm::raw_fd_ostream(pipeToParent, /*shouldClose=*/false)
      << StringRef(reinterpret_cast<const char *>(&size), sizeof size)
      << message;
}

static int runWork(function_ref<void()> work) {
  // The host's handlers would print a stack trace, or remove its output files.
  for (int number :
       {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGALRM, SIGTERM})
    signal(number, SIG_DFL);
  rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  try {
    work();
    llvm::outs().flush();
    return 0;
  } catch (const std::bad_alloc &) {
    return exitOutOfMemory;
  } catch (const std::exception &error) {
    llvm::errs() << "\nexception: " << error.what();
    return exitException;
  } catch (...) {
    return exitException;
  }
}

Process::Process(function_ref<void()> work) {
  std::array<int, 2> messages{-1, -1}, printed{-1, -1};
  pid_t parent = getpid();
  llvm::outs().flush();
  if (pipe2(messages.data(), O_CLOEXEC) == 0 &&
      pipe2(printed.data(), O_CLOEXEC) == 0)
    child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ++forkDepth;
    pipeToParent = messages[1];
    dup2(printed[1], STDOUT_FILENO);
    dup2(printed[1], STDERR_FILENO);
    _exit(getppid() == parent ? runWork(work) : exitException);
  }
  if (child < 0)
    result.printed = strerror(errno);
  messagePipe = messages[0];
  printPipe = printed[0];
  for (const std::array<int, 2> &ends : {messages, printed}) {
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    close(ends[1]);
  }
}

void Process::await(ArrayRef<Process *> processes) {
  std::vector<pollfd> pipes;
  for (Process *process : processes)
    for (int descriptor : {process->messagePipe, process->printPipe})
      pipes.push_back({descriptor, POLLIN, 0});
  poll(pipes.data(), pipes.size(), interval / 1ms);
}

/// Appends what the pipe holds, and closes it at its end. The number of reads
/// is limited, since a child may write without end.
static void drainPipe(int &pipe, std::string &bytes) {
  std::array<char, 1 << 16> block;
  ssize_t size = 1;
  for (int reads = 0; reads < 64 && size > 0; ++reads) {
    size = read(pipe, block.data(), block.size());
    if (size > 0)
      bytes.append(block.data(), size);
  }
  if (size == 0)
    close(std::exchange(pipe, -1));
}

bool Process::attend(function_ref<void(StringRef)> receive) {
  // Another process may hold the pipes open, so their end is not waited for.
  siginfo_t state{};
  bool hasEnded =
      child < 0 ||
      waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 ||
      state.si_pid != 0;
  drainPipe(messagePipe, unread);
  drainPipe(printPipe, result.printed);
  constexpr size_t printLimit = 16 << 20;
  if (result.printed.size() > printLimit)
    result.printed.erase(0, printLimit / 2);

  StringRef rest = unread;
  for (uint64_t size = 0; rest.size() >= sizeof size;
       rest = rest.drop_front(sizeof size + size)) {
    std::memcpy(&size, rest.data(), sizeof size);
    if (size > rest.size() - sizeof size)
      break;
    receive(rest.substr(sizeof size, size));
  }
  unread.erase(0, unread.size() - rest.size());

  if (!hasEnded && messagePipe < 0 && printPipe < 0) {
    while (waitid(P_PID, child, &state, WEXITED | WNOWAIT) < 0 &&
           errno == EINTR) {
    }
    hasEnded = true;
  }
  if (hasEnded)
    kill();
  else if (stoppedAs && Budget::Clock::now() > stoppedAt + 500ms)
    ::kill(child, SIGKILL);
  return !hasEnded;
}

void Process::stop(ProcessResult::Ending why) {
  if (stoppedAs || child < 0)
    return;
  stoppedAs = why;
  stoppedAt = Budget::Clock::now();
  ::kill(child, SIGTERM);
}

void Process::kill() {
  close(std::exchange(messagePipe, -1));
  close(std::exchange(printPipe, -1));
  if (child < 0)
    return;
  // Until it is waited for, its id names no other process or group.
  ::kill(child, SIGKILL);
  ::kill(-child, SIGKILL);
  rusage used{};
  while (wait4(child, &result.status, 0, &used) < 0 && errno == EINTR) {
  }
  child = -1;
  for (timeval time : {used.ru_utime, used.ru_stime})
    result.cpuSeconds += static_cast<double>(time.tv_sec) +
                         static_cast<double>(time.tv_usec) / 1e6;
  result.peakBytes = used.ru_maxrss << 10;
  result.ending =
      result.status == 0                     ? ProcessResult::Returned
      : stoppedAs                            ? *stoppedAs
      : result.exitCode() == exitOutOfMemory ? ProcessResult::OutOfMemory
      : WIFSIGNALED(result.status) && WTERMSIG(result.status) == SIGALRM
          ? ProcessResult::TimedOut
          : ProcessResult::Crashed;
}

} // namespace nform
