#ifndef NFORM_NORMALFORMS_LOOPS_SEQUENTIALIZE_H
#define NFORM_NORMALFORMS_LOOPS_SEQUENTIALIZE_H

#include "nform/Form.h"
#include "normalforms/loops/Loop.h"

namespace nform {

/// Replaces a parallel loop by a nest of sequential ones, which is one of the
/// orders that it allows. Blocked if its iterations wait for each other.
RuleResult sequentialize(RewriterBase &rewriter, Loop loop);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_SEQUENTIALIZE_H
