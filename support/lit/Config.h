#ifndef NFORM_SUPPORT_LIT_CONFIG_H
#define NFORM_SUPPORT_LIT_CONFIG_H

#include "nform/LLVM.h"

#include <string>
#include <vector>

namespace nform::lit {

/// Each text that lit replaces in a `RUN:` line, with its replacement.
using ConfigSubstitutions = std::vector<std::pair<std::string, std::string>>;

/// Those that the configuration files around a test add as two string literals,
/// the nearest file's first. The files are Python, and are not run.
ConfigSubstitutions substitutionsAround(StringRef test);

} // namespace nform::lit

#endif // NFORM_SUPPORT_LIT_CONFIG_H
