#include "backends/cpu/Runtime.h"

#include "backends/Toolchain.h"
#include "backends/cpu/Buffer.h"
#include "backends/cpu/Codegen.h"
#include "support/Isolate.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ExecutionEngine/RuntimeDyld.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

namespace nform::backend {
namespace {

/// What the functions that compiled code calls need. There is one run in a
/// process, and those functions get no context.
struct RunState {
  uint64_t memoryLimit = 0;
  std::map<std::string, void *> symbols;
  /// Whether a library may have allocated what the code frees.
  bool hasForeignBuffers = false;
  /// Off while runs are timed.
  bool tracking = true;
  std::mutex mutex;
  DenseMap<void *, size_t> liveBlocks;
} runState;

} // namespace

constexpr const char *openMpLibrary = NFORM_LLVM_LIBRARIES "/libomp.so";

static void tell(const RunMessage &message) {
  Channel<RunMessage>().send(message);
}

void endRun(RunMessage::Kind kind, StringRef text,
            std::vector<int64_t> numbers) {
  static std::mutex first;
  first.lock();
  tell({kind, text.str(), std::move(numbers)});
  fflush(stdout);
  _exit(0);
}

static void *allocateAligned(size_t alignment, size_t size) {
  void *block = nullptr;
  if (static_cast<ptrdiff_t>(size) < 0)
    endRun(RunMessage::Misuse, "allocated a buffer of negative size");
  if ((runState.memoryLimit && size > runState.memoryLimit) ||
      posix_memalign(&block, std::max<size_t>(alignment, 16), size))
    endRun(RunMessage::Exhaustion,
           formatv("ran out of memory (--memory) asking for {0} MB", size >> 20)
               .str());
  if (runState.tracking) {
    std::memset(block, 0xFF, size);
    std::scoped_lock lock(runState.mutex);
    runState.liveBlocks[block] = size;
  }
  return block;
}

static void *allocate(size_t size) { return allocateAligned(1, size); }

static void *allocateZeros(size_t count, size_t size) {
  return std::memset(allocate(count * size), 0, count * size);
}

static void release(void *block) {
  if (runState.tracking && block) {
    std::scoped_lock lock(runState.mutex);
    if (!runState.liveBlocks.erase(block) && !runState.hasForeignBuffers)
      endRun(RunMessage::Misuse,
             "freed a buffer twice, or one that it did not allocate");
  }
  free(block);
}

static void reportFault(int64_t check, int64_t value, int64_t size) {
  endRun(RunMessage::FailedCheck, "", {check, value, size});
}

namespace {

/// Links an object into this process.
class LibraryLoader : public llvm::SectionMemoryManager {
public:
  LibraryLoader(StringRef object, ArrayRef<std::string> libraries);

  template <typename T>
  T *find(StringRef name) {
    return reinterpret_cast<T *>(linker.getSymbolLocalAddress(name));
  }

  uint64_t getSymbolAddress(const std::string &name) override;

  bool usesThreads = false;

private:
  llvm::RuntimeDyld linker{*this, *this};
  SmallVector<void *> givenLibraries;
};

} // namespace

LibraryLoader::LibraryLoader(StringRef object, ArrayRef<std::string> libraries)
    : SectionMemoryManager(nullptr, /*ReserveAlloc=*/true) {
  for (const std::string &path : libraries) {
    // Without a slash, the loader would search the system's folders.
    std::string file = StringRef(path).contains('/') ? path : "./" + path;
    givenLibraries.push_back(dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL));
    if (!givenLibraries.back())
      endRun(RunMessage::Refusal, std::string("cannot load ") + dlerror());
  }
  auto file = llvm::cantFail(
      llvm::object::ObjectFile::createObjectFile({object, "object"}));
  linker.loadObject(*file);
  linker.finalizeWithMemoryManagerLocking();
  if (linker.hasError())
    endRun(RunMessage::Refusal, linker.getErrorString());
}

uint64_t LibraryLoader::getSymbolAddress(const std::string &name) {
  const std::pair<StringRef, void *> own[] = {
      {"malloc", reinterpret_cast<void *>(allocate)},
      {"calloc", reinterpret_cast<void *>(allocateZeros)},
      {"aligned_alloc", reinterpret_cast<void *>(allocateAligned)},
      {"free", reinterpret_cast<void *>(release)},
      {faultFunction, reinterpret_cast<void *>(reportFault)}};
  for (auto [known, address] : own)
    if (name == known)
      return reinterpret_cast<uint64_t>(address);
  if (auto given = runState.symbols.find(name); given != runState.symbols.end())
    return reinterpret_cast<uint64_t>(given->second);
  usesThreads |= StringRef(name).starts_with("__kmpc_");
  for (void *library : givenLibraries)
    if (void *address = dlsym(library, name.c_str()))
      return reinterpret_cast<uint64_t>(address);
  for (const char *path : {"libm.so.6", "libgcc_s.so.1", openMpLibrary,
                           NFORM_LLVM_LIBRARIES "/libmlir_c_runner_utils.so",
                           NFORM_LLVM_LIBRARIES "/libmlir_runner_utils.so"})
    if (void *library = dlopen(path, RTLD_NOW))
      if (void *address = dlsym(library, name.c_str()))
        return reinterpret_cast<uint64_t>(address);
  endRun(RunMessage::Refusal, "nothing defines the external function '" + name +
                                  "'; name its library with --library");
}

/// Starts OpenMP, and removes the file by which it registers this process. It
/// would do that itself only at an orderly exit, which a run never makes.
static void startThreads() {
  void *query = dlsym(dlopen(openMpLibrary, RTLD_NOW), "omp_get_max_threads");
  reinterpret_cast<int (*)()>(query)();
  shm_unlink(formatv("/__KMP_REGISTERED_LIB_{0}_{1}", getpid(), getuid())
                 .str()
                 .c_str());
}

static bool isInMemory(Type type) { return isa<MemRefType, TensorType>(type); }

/// The bytes that a value takes among the entry's arguments or results.
static size_t flatSize(Type type) {
  if (isInMemory(type))
    return Descriptor::sizeFor(cast<ShapedType>(type));
  auto vector = dyn_cast<VectorType>(type);
  return HostValue::sizeOf(getElementTypeOrSelf(type)) *
         (vector ? vector.getNumElements() : 1);
}

namespace {

/// The function, with its arguments in place.
class PreparedCall {
public:
  PreparedCall(LibraryLoader &loader, FunctionType type,
               ArrayRef<HostValue> arguments);

  /// Calls it, and tells the parent its results.
  void runAndReport();
  /// Calls it on the same data again, and returns the seconds that that took.
  double runAgain();

private:
  // UBSan would look for a signature in front of the compiled code.
  [[clang::no_sanitize("function")]] void callEntry() {
    entry(flatArguments.data(), flatResults.data());
  }
  /// The distinct blocks that the results in `owning` were allocated in.
  SetVector<void *> resultBlocks(const llvm::BitVector &owning) const;

  void (*entry)(const char *, char *);
  FunctionType type;
  ArrayRef<HostValue> arguments;
  std::map<size_t, GuardedBuffer> buffers;
  std::string flatArguments, flatResults;
  llvm::BitVector ownedResults;
};

} // namespace

PreparedCall::PreparedCall(LibraryLoader &loader, FunctionType type,
                           ArrayRef<HostValue> arguments)
    : entry(loader.find<void(const char *, char *)>(entrySymbol)), type(type),
      arguments(arguments), ownedResults(type.getNumResults()) {
  for (auto [i, argument] : llvm::enumerate(arguments)) {
    if (isInMemory(type.getInput(i)))
      buffers.try_emplace(i, cast<ShapedType>(type.getInput(i)), argument)
          .first->second.descriptor.appendTo(flatArguments);
    else
      flatArguments += argument.bytes;
  }
  for (Type result : type.getResults())
    flatResults.append(flatSize(result), '\0');
  const auto *sizes = loader.find<uint64_t>(entrySizesSymbol);
  if (sizes[0] != flatArguments.size() || sizes[1] != flatResults.size())
    endRun(RunMessage::Refusal,
           "the lowered function does not follow MLIR's calling convention");
}

SetVector<void *>
PreparedCall::resultBlocks(const llvm::BitVector &owning) const {
  SetVector<void *> blocks;
  StringRef rest = flatResults;
  for (auto [i, result] : llvm::enumerate(type.getResults())) {
    if (StringRef flat = rest; owning[i])
      blocks.insert(Descriptor::take(flat, cast<ShapedType>(result)).allocated);
    rest = rest.drop_front(flatSize(result));
  }
  return blocks;
}

void PreparedCall::runAndReport() {
  callEntry();
  StringRef rest = flatResults;
  for (auto [i, result] : llvm::enumerate(type.getResults())) {
    if (!isInMemory(result)) {
      tell({RunMessage::Result, rest.take_front(flatSize(result)).str()});
      rest = rest.drop_front(flatSize(result));
      continue;
    }
    Descriptor descriptor = Descriptor::take(rest, cast<ShapedType>(result));
    ownedResults[i] = runState.liveBlocks.contains(descriptor.allocated);
    tell({RunMessage::Result,
          descriptor.read(getElementTypeOrSelf(result)).bytes,
          ArrayRef(descriptor.sizes).vec()});
  }
  for (auto [i, argument] : llvm::enumerate(arguments)) {
    auto buffer = buffers.find(i);
    if (buffer == buffers.end())
      tell({RunMessage::Argument, argument.bytes});
    else if (buffer->second.isPaddingIntact())
      tell({RunMessage::Argument,
            buffer->second.descriptor.read(argument.element()).bytes});
    else
      endRun(RunMessage::Misuse,
             formatv("wrote just outside argument {0}", i).str());
  }
  llvm::for_each(resultBlocks(ownedResults), release);
  uint64_t leaked = 0;
  for (size_t size : runState.liveBlocks.values())
    leaked += size;
  tell({RunMessage::Leak, "", {static_cast<int64_t>(leaked)}});
}

double PreparedCall::runAgain() {
  for (auto &[i, buffer] : buffers)
    buffer.descriptor.write(arguments[i]);
  auto start = std::chrono::steady_clock::now();
  callEntry();
  std::chrono::duration<double> taken =
      std::chrono::steady_clock::now() - start;
  llvm::for_each(resultBlocks(ownedResults), release);
  return taken.count();
}

static void timeRuns(PreparedCall &call, const RunOptions &options) {
  using namespace std::chrono_literals;
  runState.tracking = false;
  fflush(stdout);
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  for (unsigned done = 1; done < options.warmUps; ++done)
    call.runAgain();
  std::vector<double> seconds;
  auto start = Budget::Clock::now();
  auto wantsMore = [&] {
    if (options.repeats)
      return seconds.size() < *options.repeats;
    auto spent = Budget::Clock::now() - start;
    return seconds.empty() || (seconds.size() < 3 && spent < 1s) ||
           (seconds.size() < 1000 && spent < 200ms);
  };
  while (wantsMore()) {
    double taken = call.runAgain();
    seconds.push_back(options.clock ? options.clock() : taken);
  }
  tell({.kind = RunMessage::Times, .seconds = seconds});
}

void runObject(StringRef object, FunctionType type,
               ArrayRef<HostValue> arguments, const RunOptions &options) {
  runState.symbols = options.symbols;
  runState.memoryLimit = options.budget.memory;
  runState.hasForeignBuffers = !options.libraries.empty();
  setenv("OMP_NUM_THREADS", std::to_string(options.threads).c_str(), 1);
  setenv("OMP_STACKSIZE", "64M", 0);
  LibraryLoader loader(object, options.libraries);
  if (loader.usesThreads)
    startThreads();
  PreparedCall call(loader, type, arguments);
  call.runAndReport();
  timeRuns(call, options);
}

} // namespace nform::backend
