#ifndef NFORM_SCHEDULE_APPLY_SAFEGUARDS_H
#define NFORM_SCHEDULE_APPLY_SAFEGUARDS_H

#include "schedule/ScheduleState.h"

/// Upstream's steps do not check that they keep the meaning. These are the
/// cases in which some are known not to.
namespace nform {

/// Why a step must not start, where it would damage memory and go on: that
/// would show later, and somewhere else.
std::optional<Finding> whyUnsafe(Operation *step,
                                 ArrayRef<Operation *> targets);

/// Runs `step` through `apply`. If it tiles and fuses, interchanges or
/// vectorizes where that can change a result, the run ends unless the functions
/// are then proved to give the same.
/// Workaround(fuse-producer-that-reads-output)
DiagnosedSilenceableFailure
applySafeguarded(ScheduleState &session, Operation *step,
                 ArrayRef<Operation *> targets,
                 function_ref<DiagnosedSilenceableFailure()> apply);

} // namespace nform

#endif // NFORM_SCHEDULE_APPLY_SAFEGUARDS_H
