#ifndef NFORM_NORMALFORMS_LOOPS_POISON_H
#define NFORM_NORMALFORMS_LOOPS_POISON_H

#include "normalforms/loops/Loop.h"

/// A subscript, bound or size may be poison as long as it is not reached, as
/// one is that was loaded from memory which is not yet written. These say where
/// it is safe to reach it all the same.
namespace nform {

/// Whether constant bounds show that `op` runs whenever `loop` is reached.
bool plainlyRuns(Operation *op, Loop loop);

/// False only if none of `values` can be poison.
bool mayBePoison(ValueRange values);

/// The same for bounds and sizes, when `at` is reached. Nearly all bounds would
/// be suspect unless these are taken on trust: arithmetic under `nsw` or `nuw`,
/// and what an argument or global holds that the function only reads.
bool mayBePoisonBound(ValueRange values, Operation *at);
bool mayBePoisonBound(const IndexExpr &bound, Operation *at);

/// Whether the range of `inner` may be poison where `outer` is reached, but
/// `inner` is not.
bool mayHavePoisonRange(Loop inner, Loop outer);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_POISON_H
