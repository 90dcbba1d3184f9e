#include "nform/Options.h"

#include "support/ProcessTree.h"

#include <unistd.h>

namespace nform {

Options Options::startingNow() const {
  Options started = *this;
  started.timeout.reset();
  if (timeout)
    started.budget.deadline =
        std::min(budget.deadline.value_or(Budget::Clock::time_point::max()),
                 Budget::after(timeout->count()));
  if (budget.memory && !budget.countsHost)
    started.budget.memory += residentBytes(getpid());
  started.budget.countsHost = true;
  // The lines of two proofs would mix.
  started.jobs = proofTrace.empty() ? std::max(jobs, 1U) : 1;
  return started;
}

} // namespace nform
