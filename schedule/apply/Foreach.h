#ifndef NFORM_SCHEDULE_APPLY_FOREACH_H
#define NFORM_SCHEDULE_APPLY_FOREACH_H

#include "schedule/ScheduleState.h"

namespace nform {

/// What each of `handles` holds now.
PayloadLists payloadOf(const transform::TransformState &state,
                       ValueRange handles);

/// The ops among `entries`.
SmallVector<Operation *> opsOf(ArrayRef<transform::MappedValue> entries);

/// Runs one transform op through upstream's interpreter.
DiagnosedSilenceableFailure applyOp(ScheduleState &session, Operation *op,
                                    PayloadLists &results);

/// Whether `op` is a `transform.foreach` or `transform.foreach_match`.
bool isForeach(Operation *op);

/// Runs such an op on `inputs`. Upstream's interpreter keeps plain pointers to
/// the ops that it has yet to visit, which an enabler may replace. Here they
/// follow edits as handles do, and one that is gone is skipped.
DiagnosedSilenceableFailure applyForeach(ScheduleState &session, Operation *op,
                                         PayloadLists inputs,
                                         PayloadLists &results);

} // namespace nform

#endif // NFORM_SCHEDULE_APPLY_FOREACH_H
