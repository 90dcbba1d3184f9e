#include "nform/Options.h"

#include "support/Processes.h"

#include <unistd.h>

namespace nform {

Options Options::startingNow() const {
  constexpr std::chrono::duration<double> year = std::chrono::years(1);
  Options started = *this;
  started.timeout.reset();
  if (timeout)
    started.budget.deadline =
        std::min(budget.deadline.value_or(Budget::Clock::time_point::max()),
                 Budget::Clock::now() +
                     std::chrono::duration_cast<Budget::Clock::duration>(
                         std::min(*timeout, year)));
  if (budget.memory && !budget.countsHost)
    started.budget.memory += residentBytes(getpid());
  started.budget.countsHost = true;
  // The lines of two proofs would mix.
  started.jobs = proofTrace.empty() ? std::max(jobs, 1U) : 1;
  return started;
}

} // namespace nform
