#ifndef NFORM_SCHEDULE_APPLY_H
#define NFORM_SCHEDULE_APPLY_H

#include "nform/Options.h"
#include "nform/Schedule.h"
#include "schedule/ContractTable.h"
#include "support/Report.h"

namespace nform {

struct Registry;

/// Splits each `NAME=VALUE`. Throws an InputError if one lacks a part.
std::map<std::string, std::string>
splitParameters(const std::vector<std::string> &settings);

/// Runs `@__transform_main` of `schedule`, or its one top-level transform op,
/// on `payload`. The schedule is not changed, and must not be part of the
/// payload. After a failure the payload holds what the earlier steps made of
/// it. Throws an InputError if there is no entry point or a parameter is bad.
ApplyResult applySchedule(ModuleOp schedule, ModuleOp payload,
                          const Registry &forms, const ContractTable &contracts,
                          const Options &options, const ApplyOptions &how = {});

/// Moves the transform ops out of a module that holds both a payload and its
/// schedule, into a module of their own. Null if there are none.
OwningOpRef<ModuleOp> takeSchedule(ModuleOp module);

/// Registers the `transform.nform` ops of this layer.
void registerScheduleOps(DialectRegistry &registry);

} // namespace nform

#endif // NFORM_SCHEDULE_APPLY_H
