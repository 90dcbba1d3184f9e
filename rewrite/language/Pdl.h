#ifndef NFORM_REWRITE_LANGUAGE_PDL_H
#define NFORM_REWRITE_LANGUAGE_PDL_H

#include "nform/Form.h"

namespace nform {

/// Whether the name is that of a file of PDL or PDLL patterns.
bool isPatternFile(StringRef path);

/// A rule for each pattern of such a file, the greatest benefit first. PDLL is
/// translated by `mlir-pdll`. A pattern that is an equation between elementwise
/// ops becomes a term rule, so that it can be certified. Throws an InputError.
std::vector<Rule> readPatternFile(StringRef path, MLIRContext &context);

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_PDL_H
