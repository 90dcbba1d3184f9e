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

/// The same for bounds and sizes, when `at` is reached, once dropPoisonFlags
/// has been called on them. An argument or a global that the function only
/// reads holds no poison.
bool mayBePoisonBound(ValueRange values, Operation *at);
bool mayBePoisonBound(const IndexExpr &bound, Operation *at);

/// Takes `nsw`, `nuw` and `exact` off the ops by which these may be poison when
/// `at` is reached.
void dropPoisonFlags(RewriterBase &rewriter, ValueRange values, Operation *at);
void dropPoisonFlags(RewriterBase &rewriter, const IndexExpr &bound,
                     Operation *at);

/// Whether the range of `inner` may be poison where `outer` is reached, but
/// `inner` is not, once dropPoisonFlags has been called on it.
bool mayHavePoisonRange(Loop inner, Loop outer);
/// `range` is that of `inner`, as it is about to be computed.
void dropPoisonFlags(RewriterBase &rewriter, const LoopRange &range, Loop inner,
                     Loop outer);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_POISON_H
