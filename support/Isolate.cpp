#include "support/Isolate.h"

#include "support/Files.h"
#include "support/InputError.h"
#include "support/Processes.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <list>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nform {
using namespace std::chrono_literals;

/// How many forks lie between this process and the program's first.
static int forkDepth = 0;

/// The time past its deadline in which a child may still report. A child's own
/// children get less, so that it outlives them and can say what they did.
static std::chrono::milliseconds graceAtDepth(int depth) {
  return 400ms / depth;
}

void Channel::send(StringRef message) const {
  uint64_t size = message.size();
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/false);
  os << StringRef(reinterpret_cast<const char *>(&size), sizeof size)
     << message;
}

void Channel::keepTo(const Budget &budget) {
  itimerval timer{};
  if (budget.deadline) {
    std::chrono::microseconds left =
        budget.timeLeft(24h * 365) + graceAtDepth(forkDepth + 1);
    timer.it_value.tv_sec = left / 1s;
    timer.it_value.tv_usec = (left % 1s).count();
  }
  setitimer(ITIMER_REAL, &timer, nullptr);
}

std::string ChildResult::describe() const {
  switch (ending) {
  case Returned:
    return "finished";
  case TimedOut:
    return "ran out of time (--timeout)";
  case OutOfMemory:
    return "ran out of memory (--memory)";
  case Crashed:
    break;
  }
  return "crashed (" + cause + ")";
}

namespace {
/// The parent's end of a pipe, and what has come through it.
struct Inflow {
  void read() {
    std::array<char, 1 << 16> block;
    ssize_t size = ::read(descriptor, block.data(), block.size());
    if (size > 0)
      bytes.append(block.data(), size);
    else if (size == 0 || errno != EINTR)
      close();
  }
  void close() {
    if (descriptor >= 0)
      ::close(std::exchange(descriptor, -1));
  }

  int descriptor = -1;
  std::string bytes;
};

class ChildProcess {
public:
  ChildProcess(ChildResult &result, function_ref<void(const Channel &)> work);

  /// Reads what is ready, and ends the child if it is past its deadline.
  void watch(ArrayRef<pollfd> ready, const Budget &budget);
  bool hasClosedPipes() const {
    return messages.descriptor < 0 && printed.descriptor < 0;
  }
  void end(ChildResult::Ending why);
  bool isEnding() const { return killedAs.has_value(); }
  uint64_t size() const { return id < 0 ? 0 : residentBytesOfTree(id); }
  /// Waits for the child, and fills in the result.
  void reap();

  Inflow messages, printed;

private:
  [[noreturn]] static void runWork(function_ref<void(const Channel &)> work,
                                   int messagePipe, int printPipe);

  static constexpr int exitOutOfMemory = 101, exitException = 102;
  ChildResult &result;
  pid_t id = -1;
  std::optional<ChildResult::Ending> killedAs;
  Budget::Clock::time_point killedAt;
};
} // namespace

void ChildProcess::runWork(function_ref<void(const Channel &)> work,
                           int messagePipe, int printPipe) {
  ++forkDepth;
  // The host's handlers would print a stack trace, or remove its output files.
  for (int number :
       {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGALRM, SIGTERM})
    signal(number, SIG_DFL);
  rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  dup2(printPipe, STDOUT_FILENO);
  dup2(printPipe, STDERR_FILENO);
  int code = 0;
  try {
    work(Channel(messagePipe));
  } catch (const std::bad_alloc &) {
    code = exitOutOfMemory;
  } catch (const std::exception &error) {
    llvm::errs() << '\n' << error.what();
    code = exitException;
  } catch (...) {
    code = exitException;
  }
  llvm::outs().flush();
  _exit(code);
}

ChildProcess::ChildProcess(ChildResult &result,
                           function_ref<void(const Channel &)> work)
    : result(result) {
  std::array<int, 2> messagePipe{-1, -1}, printPipe{-1, -1};
  pid_t parent = getpid();
  llvm::outs().flush();
  if (pipe2(messagePipe.data(), O_CLOEXEC) == 0 &&
      pipe2(printPipe.data(), O_CLOEXEC) == 0)
    id = fork();
  if (id == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
      _exit(exitException);
    runWork(work, messagePipe[1], printPipe[1]);
  }
  if (id < 0)
    result.cause = std::string("cannot start a process: ") + strerror(errno);
  messages.descriptor = messagePipe[0];
  printed.descriptor = printPipe[0];
  Inflow{messagePipe[1]}.close();
  Inflow{printPipe[1]}.close();
}

void ChildProcess::end(ChildResult::Ending why) {
  killedAs = why;
  killedAt = Budget::Clock::now();
  // One that runs a program must first end what that has started.
  kill(id, SIGTERM);
}

void ChildProcess::watch(ArrayRef<pollfd> ready, const Budget &budget) {
  for (Inflow *inflow : {&messages, &printed})
    for (const pollfd &entry : ready)
      if (entry.revents && entry.fd == inflow->descriptor)
        inflow->read();
  constexpr size_t printLimit = 16 << 20;
  if (printed.bytes.size() > printLimit)
    printed.bytes.erase(0, printLimit / 2);
  if (id < 0 || hasClosedPipes())
    return;
  Budget::Clock::time_point now = Budget::Clock::now();
  if (killedAs && now > killedAt + 500ms)
    kill(id, SIGKILL);
  else if (!killedAs && budget.deadline &&
           now > *budget.deadline + graceAtDepth(forkDepth + 1))
    end(ChildResult::TimedOut);
}

void ChildProcess::reap() {
  if (id < 0)
    return;
  int status = -1;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  uint64_t size = 0;
  for (StringRef rest = messages.bytes; rest.size() >= sizeof size;) {
    std::memcpy(&size, rest.data(), sizeof size);
    rest = rest.drop_front(sizeof size);
    if (size > rest.size())
      break;
    result.messages.push_back(rest.take_front(size).str());
    rest = rest.drop_front(size);
  }
  result.printed = std::move(printed.bytes);

  int code = result.exitCode = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  StringRef text = StringRef(result.printed).rtrim();
  if (code == 0) {
    result.ending = ChildResult::Returned;
  } else if (killedAs) {
    result.ending = *killedAs;
  } else if (number == SIGALRM) {
    result.ending = ChildResult::TimedOut;
  } else if (code == exitOutOfMemory) {
    result.ending = ChildResult::OutOfMemory;
  } else {
    result.cause = number                  ? strsignal(number)
                   : code == exitException ? "internal error"
                                           : "exit " + std::to_string(code);
    if (!text.empty())
      result.cause += ": " + text.substr(text.rfind('\n') + 1, 300).str();
  }
}

/// Ends the largest child if all processes together are past the limit.
static void keepToMemory(std::list<ChildProcess> &running, uint64_t limit) {
  if (limit && !running.empty() &&
      llvm::none_of(running, std::mem_fn(&ChildProcess::isEnding)) &&
      treeExceeds(getpid(), limit))
    if (auto largest =
            std::ranges::max_element(running, {}, &ChildProcess::size);
        largest->size())
      largest->end(ChildResult::OutOfMemory);
}

std::vector<ChildResult>
runIsolated(size_t count, unsigned jobs, const Budget &budget,
            function_ref<void(size_t, const Channel &)> work) {
  // Two descriptors a child must stay within the usual limit of 1024.
  jobs = std::clamp(jobs, 1U, 256U);
  std::vector<ChildResult> results(count);
  std::list<ChildProcess> running;
  constexpr auto watchInterval = 20ms;
  Budget::Clock::time_point nextLook = Budget::Clock::now() + watchInterval;
  for (size_t next = 0; next < count || !running.empty();) {
    for (; next < count && running.size() < jobs; ++next) {
      if (budget.pastDeadline())
        results[next].ending = ChildResult::TimedOut;
      else
        running.emplace_back(
            results[next], [&](const Channel &parent) { work(next, parent); });
    }
    std::vector<pollfd> pipes;
    for (ChildProcess &child : running)
      for (Inflow *inflow : {&child.messages, &child.printed})
        if (inflow->descriptor >= 0)
          pipes.push_back({inflow->descriptor, POLLIN, 0});
    if (!pipes.empty())
      poll(pipes.data(), pipes.size(), watchInterval.count());
    running.remove_if([&](ChildProcess &child) {
      child.watch(pipes, budget);
      if (!child.hasClosedPipes())
        return false;
      child.reap();
      return true;
    });
    if (Budget::Clock::now() >= nextLook) {
      keepToMemory(running, budget.memory);
      nextLook = Budget::Clock::now() + watchInterval;
    }
  }
  return results;
}

ChildResult runIsolated(const Budget &budget,
                        function_ref<void(const Channel &)> work) {
  return std::move(
      runIsolated(1, 1, budget, [&](size_t, const Channel &parent) {
        work(parent);
      }).front());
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
  ChildResult child = runIsolated(budget, [&](const Channel &) {
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    keepProgram(words);
  });
  return {std::move(child),
          readFile("/proc/self/fd/" + std::to_string(out))->getBuffer().str()};
}

} // namespace nform
