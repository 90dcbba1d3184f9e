#ifndef NFORM_VERIFY_LOCKSTEP_MATCH_H
#define NFORM_VERIFY_LOCKSTEP_MATCH_H

#include "verify/lockstep/Graph.h"
#include "verify/lockstep/Pair.h"

namespace nform::lockstep {

/// Checks that `tgt` does what `src` does, node by node and by induction at the
/// heads of loops. Throws OutOfStep if that cannot be shown.
void match(Graph &src, Graph &tgt, ProgramPair &pair);

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_MATCH_H
