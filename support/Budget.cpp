#include "support/Budget.h"

#include <fstream>
#include <unistd.h>

namespace nform {

bool Budget::pastMemory() const {
  if (!memory)
    return false;
  uint64_t totalPages = 0, residentPages = 0;
  std::ifstream("/proc/self/statm") >> totalPages >> residentPages;
  return residentPages * sysconf(_SC_PAGESIZE) > memory;
}

} // namespace nform
