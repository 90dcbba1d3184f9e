#ifndef NFORM_BACKENDS_SCHEDULES_DEFAULTS_H
#define NFORM_BACKENDS_SCHEDULES_DEFAULTS_H

#include "schedule/Apply.h"

/// The schedules that apply when the user gives none. Each is an ordinary
/// schedule for any payload, embedded from `DEVICE.mlir` in this folder.
namespace nform::backend {

struct ScheduleTarget {
  /// `cpu` or `gpu`.
  std::string device = "cpu";
  /// A processor by LLVM's name. Empty for the host.
  std::string cpu;
  /// Whether the code may use more than one thread.
  bool threads = true;
};

/// The schedule as it was written, with the values that suit `target` selected
/// in its knobs. Empty if the device has none. Throws an InputError if the
/// processor is unknown.
std::string defaultScheduleText(const ScheduleTarget &target);

/// The same, parsed; null if the device has none.
OwningOpRef<ModuleOp> defaultSchedule(MLIRContext &context,
                                      const ScheduleTarget &target);

/// A note that the payload is compiled as it is, because of `failure`.
Finding explainFallback(const ApplyResult &failure);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SCHEDULES_DEFAULTS_H
