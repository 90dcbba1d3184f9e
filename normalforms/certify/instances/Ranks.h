#ifndef NFORM_NORMALFORMS_CERTIFY_INSTANCES_RANKS_H
#define NFORM_NORMALFORMS_CERTIFY_INSTANCES_RANKS_H

#include "rewrite/term/Term.h"

namespace nform::certify {

/// A rank such that the rule is sound at all ranks if it is up to that one.
///
/// It exists if the rule treats all dimensions alike and apart. A
/// counterexample then stays one with all dimensions dropped but these: one for
/// each test of a position that fails, and one for each two reads of a tensor
/// that differ (Arora et al., "TensorRight", POPL 2025).
std::optional<unsigned> sufficientRank(const TermRule &rule);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_INSTANCES_RANKS_H
