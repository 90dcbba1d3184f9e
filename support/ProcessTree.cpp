#include "support/ProcessTree.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace nform {

static std::filesystem::path folderOf(pid_t process) {
  return "/proc/" + std::to_string(process);
}

uint64_t residentBytes(pid_t process) {
  uint64_t totalPages = 0, residentPages = 0;
  std::ifstream(folderOf(process) / "statm") >> totalPages >> residentPages;
  return residentPages * sysconf(_SC_PAGESIZE);
}

static uint64_t privateBytes(pid_t process) {
  std::ifstream summary(folderOf(process) / "smaps_rollup");
  uint64_t kilobytes = 0;
  for (std::string word; summary >> word;)
    if (word == "Private_Dirty:" && summary >> kilobytes)
      break;
  return kilobytes << 10;
}

/// Their folders. A process may end at any time.
static std::vector<std::filesystem::path> threadsOf(pid_t process) {
  std::vector<std::filesystem::path> threads;
  std::error_code gone;
  for (std::filesystem::directory_iterator
           thread(folderOf(process) / "task", gone),
       end;
       !gone && thread != end; thread.increment(gone))
    threads.push_back(thread->path());
  return threads;
}

static void addDescendants(pid_t process, std::vector<pid_t> &found) {
  for (const std::filesystem::path &thread : threadsOf(process)) {
    std::ifstream children(thread / "children");
    for (pid_t child = 0; children >> child;) {
      found.push_back(child);
      addDescendants(child, found);
    }
  }
}

static std::vector<pid_t> descendantsOf(pid_t process) {
  std::vector<pid_t> found;
  addDescendants(process, found);
  return found;
}

static uint64_t sumOverTree(pid_t root, uint64_t (*ofDescendant)(pid_t)) {
  uint64_t total = residentBytes(root);
  for (pid_t process : descendantsOf(root))
    total += ofDescendant(process);
  return total;
}

uint64_t residentBytesOfTree(pid_t root) {
  return sumOverTree(root, residentBytes);
}

bool treeExceeds(pid_t root, uint64_t limit) {
  // The second sum is slow, as the kernel looks at each page.
  return residentBytesOfTree(root) > limit &&
         sumOverTree(root, privateBytes) > limit;
}

/// The fields of a `stat` file after the name, which may hold anything.
static std::vector<std::string>
statFields(const std::filesystem::path &folder) {
  std::string line;
  std::getline(std::ifstream(folder / "stat"), line);
  auto fields = llvm::split(llvm::StringRef(line).rsplit(") ").second, ' ');
  return {fields.begin(), fields.end()};
}

TreeUsage usageOfTree(pid_t root) {
  constexpr size_t firstTime = 11, endOfTimes = 15;
  TreeUsage usage;
  std::vector<pid_t> tree{root};
  addDescendants(root, tree);
  for (pid_t process : tree) {
    std::vector<std::string> fields = statFields(folderOf(process));
    for (size_t i = firstTime; i < std::min(endOfTimes, fields.size()); ++i)
      usage.cpuSeconds +=
          std::stod(fields[i]) / static_cast<double>(sysconf(_SC_CLK_TCK));
    usage.largestBytes = std::max(usage.largestBytes, residentBytes(process));
    for (const std::filesystem::path &thread : threadsOf(process))
      if (fields = statFields(thread); !fields.empty())
        usage.canRun |= fields[0] == "R" || fields[0] == "D";
  }
  return usage;
}

void endDescendants() {
  // Those whose parent dies first then come to this process.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (std::vector<pid_t> left; !(left = descendantsOf(getpid())).empty();) {
    for (pid_t process : left)
      kill(process, SIGKILL);
    if (wait(nullptr) < 0 && errno != EINTR)
      return;
  }
}

} // namespace nform
