#include "tools/nform/CompileFlags.h"

#include "support/InputError.h"

namespace nform::cli {

static Outcome printDefaultSchedule(Invocation &invocation) {
  (void)invocation.choice("--device", {"cpu", "gpu", "cuda", "opencl"});
  std::string text = backend::defaultScheduleText(scheduleTargetOf(invocation));
  if (text.empty())
    throw InputError({}, "this device has no default schedule");
  invocation.emit(text);
  return Outcome::Passed;
}

static const CommandRegistration scheduleCommand(
    {"schedule",
     "[--device cpu|gpu] [--cpu NAME] [-o FILE]",
     "Print the schedule that compile and run use when none is given",
     0,
     0,
     {{"--device", "DEVICE", "cpu (the default) or gpu"},
      {"--cpu", "NAME", "With sizes for this processor (default: this one)"},
      {"--serial", "", "For one thread"},
      {"-o", "FILE", "Write it to this file"}},
     printDefaultSchedule});

} // namespace nform::cli
