#ifndef NFORM_SUPPORT_WATCHDOG_H
#define NFORM_SUPPORT_WATCHDOG_H

#include "nform/Budget.h"
#include "nform/Finding.h"

#include <functional>
#include <thread>

namespace nform {

/// Holds a process to its budget where the work does not look at that, as in a
/// long step of upstream's. Work that does look gets a little time to end by
/// itself. After that, another thread calls `finish`, and ends the process with
/// the exit code that it returns.
class Watchdog {
public:
  Watchdog(const Budget &budget, std::function<int(Finding)> finish);

private:
  std::jthread thread;
};

} // namespace nform

#endif // NFORM_SUPPORT_WATCHDOG_H
