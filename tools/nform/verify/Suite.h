#ifndef NFORM_TOOLS_NFORM_VERIFY_SUITE_H
#define NFORM_TOOLS_NFORM_VERIFY_SUITE_H

#include "tools/nform/Command.h"
#include "tools/nform/verify/FileResult.h"
#include "verify/pipeline/ProofCache.h"

namespace nform::cli {

/// Verifies each test file among the operands and in their folders, in a
/// process of its own. The results are in the order of the paths. `cache` may
/// be null.
std::vector<FileResult> verifySuite(Invocation &invocation, ProofCache *cache);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_VERIFY_SUITE_H
