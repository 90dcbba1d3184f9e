#ifndef NFORM_VERIFY_PIPELINE_LEFTOVERS_H
#define NFORM_VERIFY_PIPELINE_LEFTOVERS_H

#include "verify/pipeline/ProofChain.h"

namespace nform {

/// `checker` for modules that steps make of `start`, less their dead code: the
/// private functions that have callers in `start`, and have lost them all
/// since, as to inlining. Those are checked through what their callers have
/// become.
ProofChain::Checker ignoringLeftovers(ProofChain::Checker checker,
                                      ModuleOp start);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_LEFTOVERS_H
