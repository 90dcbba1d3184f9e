#include "nform/Budget.h"

#include "support/ProcessTree.h"

#include <unistd.h>

namespace nform {

bool Budget::pastMemory() const {
  return memory && residentBytes(getpid()) > memory;
}

Budget Budget::orDefault() const {
  Budget bounded = *this;
  if (!deadline && !steps) {
    bounded.deadline = Clock::now() + defaultProofTime;
    bounded.isDefault = true;
  }
  return bounded;
}

} // namespace nform
