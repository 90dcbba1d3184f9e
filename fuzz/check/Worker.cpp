#include "fuzz/check/Worker.h"
#include "support/DeepStack.h"
#include "support/ProcessTree.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nform::fuzz {

static constexpr StringLiteral overflowMark = "a stack overflow";

static WorkerStatus unwatched;
static WorkerStatus *currentWindow = &unwatched;

WorkerStatus &ownWindow() { return *currentWindow; }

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

static void runWorker(function_ref<void()> work, WorkerStatus *window,
                      int printed) {
  setpgid(0, 0);
  for (int number : {SIGTERM, SIGPIPE})
    signal(number, [](int) { kill(0, SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  fcntl(printed, F_SETFL, O_APPEND);
  dup2(printed, STDERR_FILENO);
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  currentWindow = window;
  announce({"a worker"});

  // The first call loads a library, which a signal handler must not.
  void *frame = nullptr;
  backtrace(&frame, 1);
  constexpr size_t stackSize = 64 << 20, signalStackSize = 1 << 17;
  std::vector<char> spare(signalStackSize);
  stack_t signalStack{spare.data(), 0, spare.size()};
  sigaltstack(&signalStack, nullptr);
  struct sigaction action{};
  action.sa_handler = recordCrash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
  for (int number : {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
    sigaction(number, &action, nullptr);
  runOnDeepStack(stackSize, work);
}

Worker::Worker(function_ref<void()> work, Limits limits)
    : limits(limits), printed(memfd_create("printed", MFD_CLOEXEC)),
      process([&] { runWorker(work, window.get(), printed); }) {
  if (process.id() > 0)
    return;
  close(printed);
  throw InputError({}, "cannot start a worker: " + process.result.printed);
}

Worker::~Worker() { close(printed); }

bool Worker::attend(function_ref<void(StringRef)> receive) {
  bool runs = process.attend(receive);
  if (runs)
    watch();
  else
    fault = blame();
  return runs;
}

void Worker::watch() {
  auto now = Budget::Clock::now();
  if (now - lastLook < Process::interval || process.isStopping())
    return;
  // If this process was held up too, so was the child.
  std::chrono::duration<double> passed =
      std::min<Budget::Clock::duration>(now - lastLook, 5 * Process::interval);
  lastLook = now;
  uint64_t was = std::exchange(piece, window->pieces);
  if (was != piece || window->isWatching) {
    cpuAtStart.reset();
    idle = 0;
    return;
  }
  TreeUsage usage = usageOfTree(process.id());
  cpuAtStart = cpuAtStart.value_or(usage.cpuSeconds);
  idle += usage.canRun ? 0 : passed.count();
  if (window->pieces != piece)
    return;
  if (limits.bytes && usage.largestBytes > limits.bytes)
    process.stop(ProcessResult::OutOfMemory);
  else if (usage.cpuSeconds - *cpuAtStart + idle >= limits.seconds)
    process.stop(ProcessResult::TimedOut);
}

static std::string readTail(int descriptor, size_t limit) {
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

std::optional<Fault> Worker::blame() const {
  const ProcessResult &end = process.result;
  if (end.ending == ProcessResult::Returned)
    return std::nullopt;
  window->name.back() = window->stack.back() = 0;
  Actor actor{window->name.data(), window->kind};
  if (end.ending == ProcessResult::Crashed || window->stack.front()) {
    Fault crash = crashOf(actor, end.status, readTail(printed, 1 << 14),
                          window->stack.data());
    crash.isSubtle = actor.kind == Actor::Solver;
    return crash;
  }
  if (actor.kind == Actor::Solver)
    return std::nullopt;
  bool hangs = end.ending == ProcessResult::TimedOut;
  std::string limit =
      hangs ? formatv("{0:F1} s (--timeout)", limits.seconds).str()
            : formatv("{0} MB (--memory)", limits.bytes >> 20).str();
  return Fault{hangs ? "hang" : "memory", actor.name,
               Finding::error({}, actor.name + " takes more than " + limit),
               actor.kind != Actor::Foreign};
}

} // namespace nform::fuzz
