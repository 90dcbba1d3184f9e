#ifndef NFORM_REWRITE_PATTERNS_H
#define NFORM_REWRITE_PATTERNS_H

#include "nform/Form.h"

namespace nform {

/// A rule that applies one of MLIR's rewrite patterns at an op. `populate` is
/// called once for each Workspace. Nothing vouches for the patterns: see
/// Registry::validated.
Rule makePatternRule(std::string name, std::string summary,
                     std::function<void(RewritePatternSet &)> populate);

} // namespace nform

#endif // NFORM_REWRITE_PATTERNS_H
