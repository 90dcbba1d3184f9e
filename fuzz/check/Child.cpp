#include "fuzz/check/Child.h"
#include "support/DeepStack.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nform::fuzz {
using namespace std::chrono_literals;

static constexpr auto lookInterval = 20ms;
static constexpr int outOfMemoryCode = 101, exceptionCode = 102;
static constexpr StringLiteral overflowMark = "a stack overflow";

static Window unwatched;
static Window *currentWindow = &unwatched;

Window &ownWindow() { return *currentWindow; }

template <size_t Size>
static void store(std::array<char, Size> &into, StringRef text) {
  *llvm::copy(text.take_front(Size - 1), into.begin()) = 0;
}

void handOver(StringRef name) { store(currentWindow->name, name); }

void announce(const Actor &actor) {
  handOver(actor.name);
  currentWindow->kind = actor.kind;
  ++currentWindow->pieces;
}

/// Not all of this is safe in a signal handler. If it locks up, the parent sees
/// a child that sleeps.
static void recordCrash(int number) {
  std::array<void *, 512> frames;
  int count = backtrace(frames.data(), frames.size());
  auto &stack = currentWindow->stack;
  size_t used = 0;
  if (static_cast<size_t>(count) == frames.size()) {
    store(stack, overflowMark);
    count = 0;
  }
  for (void *frame : ArrayRef(frames).take_front(count)) {
    Dl_info symbol;
    if (!dladdr(frame, &symbol) || !symbol.dli_sname)
      continue;
    StringRef name(symbol.dli_sname);
    if (used + name.size() + 2 > stack.size())
      break;
    llvm::copy(name, &stack[used]);
    used += name.size();
    stack[used++] = '\n';
  }
  raise(number);
}

[[noreturn]] static void runChild(function_ref<void(const Channel &)> work,
                                  int messages) {
  constexpr size_t stackSize = 64 << 20, signalStackSize = 1 << 17;
  std::vector<char> spare(signalStackSize);
  stack_t signalStack{spare.data(), 0, spare.size()};
  sigaltstack(&signalStack, nullptr);
  struct sigaction action{};
  action.sa_handler = recordCrash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
  for (int number : {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
    sigaction(number, &action, nullptr);
  try {
    runOnDeepStack(stackSize, [&] { work(Channel(messages)); });
  } catch (const std::bad_alloc &) {
    _exit(outOfMemoryCode);
  } catch (const std::exception &error) {
    llvm::errs() << "\nexception: " << error.what();
    _exit(exceptionCode);
  } catch (...) {
    _exit(exceptionCode);
  }
  _exit(0);
}

Child::Child(function_ref<void(const Channel &)> work, Limits limits)
    : limits(limits), printed(memfd_create("printed", MFD_CLOEXEC)) {
  // The first call loads a library, which a signal handler must not.
  void *frame = nullptr;
  backtrace(&frame, 1);
  std::array<int, 2> ends{-1, -1};
  pid_t parent = getpid();
  llvm::outs().flush();
  if (printed >= 0 && pipe2(ends.data(), O_CLOEXEC) == 0)
    id = fork();
  if (id < 0) {
    std::string why = strerror(errno);
    for (int descriptor : {printed, ends[0], ends[1]})
      close(descriptor);
    throw InputError({}, "cannot start a worker: " + why);
  }
  setpgid(id, id);
  if (id == 0) {
    signal(SIGTERM, [](int) { kill(0, SIGKILL); });
    signal(SIGPIPE, [](int) { kill(0, SIGKILL); });
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
      _exit(0);
    rlimit noCore{};
    setrlimit(RLIMIT_CORE, &noCore);
    fcntl(printed, F_SETFL, O_APPEND);
    dup2(printed, STDERR_FILENO);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    currentWindow = window.get();
    announce({"a worker"});
    runChild(work, ends[1]);
  }
  close(ends[1]);
  messages = ends[0];
  fcntl(messages, F_SETFL, O_NONBLOCK);
}

double Child::end() {
  if (id > 0) {
    kill(-id, SIGKILL);
    reap();
  }
  return cpuSeconds;
}

Child::~Child() {
  end();
  close(messages);
  close(printed);
}

void Child::await(ArrayRef<Child *> children) {
  auto pipes = llvm::map_to_vector(children, [](Child *child) {
    return pollfd{child->messages, POLLIN, 0};
  });
  poll(pipes.data(), pipes.size(), lookInterval / 1ms);
}

bool Child::attend(function_ref<void(StringRef)> receive) {
  // Another process may hold the pipe open, so its end is not waited for.
  siginfo_t state{};
  bool hasEnded = waitid(P_PID, id, &state, WEXITED | WNOHANG | WNOWAIT) != 0 ||
                  state.si_pid != 0;
  std::array<char, 1 << 16> block;
  ssize_t size = 0;
  while ((size = read(messages, block.data(), block.size())) > 0)
    unread.append(block.data(), size);
  hasEnded |= size == 0;

  StringRef rest = unread;
  for (uint64_t length = 0; rest.size() >= sizeof length;
       rest = rest.drop_front(sizeof length + length)) {
    std::memcpy(&length, rest.data(), sizeof length);
    if (length > rest.size() - sizeof length)
      break;
    receive(rest.substr(sizeof length, length));
  }
  unread.erase(0, unread.size() - rest.size());
  if (hasEnded)
    reap();
  else
    watch();
  return !hasEnded;
}

namespace {
/// What a process and those below it use.
struct Usage {
  void add(const std::string &process);

  double cpuSeconds = 0;
  uint64_t bytes = 0;
  bool canRun = false;
};
} // namespace

/// The fields of a `stat` file after the name, which may hold anything.
static std::vector<std::string> statFields(const std::string &path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  auto fields = llvm::split(StringRef(line).rsplit(") ").second, ' ');
  return {fields.begin(), fields.end()};
}

void Usage::add(const std::string &process) {
  constexpr size_t firstTime = 11, residentPages = 21;
  std::vector<std::string> fields = statFields("/proc/" + process + "/stat");
  if (fields.size() <= residentPages)
    return;
  for (const std::string &ticks : ArrayRef(fields).slice(firstTime, 4))
    cpuSeconds += std::stod(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
  bytes = std::max<uint64_t>(bytes, std::stoull(fields[residentPages]) *
                                        sysconf(_SC_PAGESIZE));
  std::error_code gone;
  for (std::filesystem::directory_iterator
           thread("/proc/" + process + "/task", gone),
       end;
       !gone && thread != end; thread.increment(gone)) {
    fields = statFields(thread->path() / "stat");
    canRun |= !fields.empty() && (fields[0] == "R" || fields[0] == "D");
    std::ifstream children(thread->path() / "children");
    for (std::string child; children >> child;)
      add(child);
  }
}

void Child::watch() {
  auto now = Budget::Clock::now();
  if (now - lastLook < lookInterval || !excess.empty())
    return;
  // If this process was held up too, so was the child.
  std::chrono::duration<double> passed =
      std::min<Budget::Clock::duration>(now - lastLook, 5 * lookInterval);
  lastLook = now;
  uint64_t was = std::exchange(piece, window->pieces);
  if (was != piece || window->isWatching) {
    cpuAtStart.reset();
    idle = 0;
    return;
  }
  Usage usage;
  usage.add(std::to_string(id));
  cpuAtStart = cpuAtStart.value_or(usage.cpuSeconds);
  idle += usage.canRun ? 0 : passed.count();
  if (limits.bytes && usage.bytes > limits.bytes)
    excess = "memory";
  else if (usage.cpuSeconds - *cpuAtStart + idle >= limits.seconds)
    excess = "hang";
  if (window->pieces != piece)
    excess = "";
  if (!excess.empty())
    kill(-id, SIGKILL);
}

std::string readTail(int descriptor, size_t limit) {
  off_t end = std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0);
  std::string text(std::min<size_t>(end, limit), 0);
  text.resize(std::max<ssize_t>(pread(descriptor, text.data(), text.size(),
                                      end - static_cast<off_t>(text.size())),
                                0));
  return text;
}

/// A function's qualified name, without arguments of either kind. Nothing for
/// one that is not MLIR's, LLVM's or nform's, or that only reports a crash.
static std::string frameName(StringRef symbol) {
  std::string plain, full = llvm::demangle(symbol);
  int depth = 0;
  for (char c : full) {
    if (c == '(' && depth == 0)
      break;
    depth += c == '<';
    if (depth == 0)
      plain += c;
    depth -= c == '>' && depth > 0;
  }
  StringRef name = StringRef(plain).substr(plain.rfind(' ') + 1);
  bool isOfInterest =
      (name.contains("::") && !name.starts_with("std::") &&
       !name.starts_with("__") && !name.starts_with("llvm::sys::") &&
       !name.starts_with("llvm::report_")) ||
      name.starts_with("isl_") || name.starts_with("Z3_");
  return isOfInterest ? name.str() : "";
}

/// What the last words of a process say of the cause, if anything.
static std::string lastWords(StringRef printed) {
  for (StringRef mark :
       {"Assertion ", "LLVM ERROR: ", "exception: ", "what():"})
    if (size_t at = printed.rfind(mark); at != StringRef::npos)
      return gistOf(printed.substr(at));
  return "";
}

Fault crashOf(const Actor &actor, int status, StringRef printed,
              StringRef stack) {
  constexpr size_t namingFrames = 2, shownFrames = 8, shownText = 2000;
  std::string how = WIFSIGNALED(status)
                        ? strsignal(WTERMSIG(status))
                        : "exit code " + std::to_string(WEXITSTATUS(status));
  std::vector<std::string> frames;
  for (StringRef symbol : llvm::split(stack, '\n'))
    if (std::string name =
            symbol == overflowMark ? symbol.str() : frameName(symbol);
        !name.empty() && frames.size() < shownFrames)
      frames.push_back(name);

  std::string why = lastWords(printed);
  if (why.empty() && !frames.empty())
    why = "in " + llvm::join(ArrayRef(frames).take_front(namingFrames), " < ");
  Fault fault{"crash", actor.name + ": " + (why.empty() ? how : why),
              Finding::error({}, actor.name + " crashes (" + how + ")"),
              actor.kind != Actor::Foreign,
              /*isPinned=*/!why.empty() || actor.kind != Actor::Foreign};
  if (!frames.empty())
    fault.finding.addNote({}, "in " + llvm::join(frames, " < "));
  if (StringRef text = printed.trim(); !text.empty())
    fault.finding.addNote({}, "it printed: " + text.take_back(shownText));
  return fault;
}

void Child::reap() {
  int status = 0;
  rusage used{};
  // What it leaves running goes too. As a zombie it still holds its group.
  siginfo_t state{};
  while (waitid(P_PID, id, &state, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
  kill(-id, SIGKILL);
  wait4(std::exchange(id, -1), &status, 0, &used);
  for (timeval time : {used.ru_utime, used.ru_stime})
    cpuSeconds += static_cast<double>(time.tv_sec) +
                  static_cast<double>(time.tv_usec) / 1e6;
  hasDied = status != 0;
  if (!hasDied) {
    peakBytes = used.ru_maxrss << 10;
    return;
  }
  window->name.back() = window->stack.back() = 0;
  Actor actor{window->name.data(), window->kind};
  if (WIFEXITED(status) && WEXITSTATUS(status) == outOfMemoryCode)
    excess = "memory";
  if (excess.empty() || window->stack.front()) {
    fault = crashOf(actor, status, readTail(printed, 1 << 14),
                    window->stack.data());
    fault->isSubtle = actor.kind == Actor::Solver;
  } else if (actor.kind != Actor::Solver) {
    std::string what =
        excess == "hang"
            ? formatv("takes more than {0:F1} s (--timeout)", limits.seconds)
                  .str()
            : formatv("takes more than {0} MB (--memory)", limits.bytes >> 20)
                  .str();
    fault = {excess.str(), actor.name,
             Finding::error({}, actor.name + " " + what),
             actor.kind != Actor::Foreign};
  }
}

} // namespace nform::fuzz
