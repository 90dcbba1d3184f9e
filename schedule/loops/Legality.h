#ifndef NFORM_SCHEDULE_LOOPS_LEGALITY_H
#define NFORM_SCHEDULE_LOOPS_LEGALITY_H

#include "schedule/loops/Band.h"
#include "verify/facts/Facts.h"

namespace nform {

inline Facts &factsOf(LoopEdit &edit, Operation *op) {
  return edit.workspace.get<FactsCache>().of(op);
}

/// Whether each value that `loop` carries is a total that nothing else in the
/// loop sees, and whose terms the options allow to come in any order.
bool carriesOnlyReductions(Loop loop, const Options &options);

/// One part of the time at which an instance runs:
/// `floor((scale * x + offset) / block)` for the variable `x` at `depth`.
struct TimePart {
  unsigned depth;
  int64_t offset = 0;
  int64_t block = 1;
  int64_t scale = 1;
};
/// Times compare lexicographically.
using TimeMaps = SmallVector<TimePart>;

/// The pairs whose source has a later time than their sink.
isl::map laterThanSink(const isl::map &pairs, const TimeMaps &source,
                       const TimeMaps &sink);
/// The pairs whose two times are equal.
isl::map sameTimeAsSink(const isl::map &pairs, const TimeMaps &times);

enum class Violation { Reversal, Race };

/// Refuses `action` with two iterations, if `broken` gives any pairs for one of
/// `dependences`. Exact dependences and true flows of data are shown first. The
/// updates of a reduction may be reversed where the options allow that.
Refusal refuseIfBroken(LoopEdit &edit, Operation *where, const Twine &action,
                       std::vector<Dependence> dependences, Violation violation,
                       function_ref<isl::map(const Dependence &)> broken);

/// Refuses to run the instances in `loop` in the order of `times`, or to run
/// those with different times side by side, unless that is safe.
Refusal refuseIfUnsafe(LoopEdit &edit, Loop loop, const Twine &action,
                       const TimeMaps &times, Violation violation);

/// The one op that folds `total` into `updated`, if nothing else sees either.
Operation *unseenUpdate(Value total, Value updated);

/// Whether updates by this op of `arith` give the same total in any order. A
/// caller that takes off `nsw` and `nuw` says so with `dropsFlags`.
bool mayRunInAnyOrder(Operation *op, const Options &options,
                      bool dropsFlags = false);

} // namespace nform

#endif // NFORM_SCHEDULE_LOOPS_LEGALITY_H
