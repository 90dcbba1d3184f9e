#ifndef NFORM_SUPPORT_PROCESSTREE_H
#define NFORM_SUPPORT_PROCESSTREE_H

#include <cstdint>
#include <sys/types.h>

/// A process together with all that it has started.
namespace nform {

uint64_t residentBytes(pid_t process);

/// Whether `root` and its descendants hold more than `limit` bytes. What a
/// descendant shares with another process is counted once.
bool treeExceeds(pid_t root, uint64_t limit);
/// The resident bytes of them all, with what they share counted for each.
uint64_t residentBytesOfTree(pid_t root);

struct TreeUsage {
  double cpuSeconds = 0;
  /// The resident size of the largest process.
  uint64_t largestBytes = 0;
  /// Whether some thread is running, or could be.
  bool canRun = false;
};
TreeUsage usageOfTree(pid_t root);

/// Kills each descendant of this process, and waits until none is left.
void endDescendants();

} // namespace nform

#endif // NFORM_SUPPORT_PROCESSTREE_H
