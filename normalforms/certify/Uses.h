#ifndef NFORM_NORMALFORMS_CERTIFY_USES_H
#define NFORM_NORMALFORMS_CERTIFY_USES_H

#include "nform/Form.h"

namespace nform::certify {

/// The types at which `certify` proves term rules, unless it is given others.
SmallVector<Type> standardTypes(MLIRContext *context);

enum class ProvedAt { NoType, StandardTypes };

/// An elementwise rule that applies only where it is sound. At types at which
/// it is not `proved`, Z3 proves each use, for its types and constants.
Rule validatedEquation(const Rule &rule, ProvedAt proved);

/// Any other term rule. Where its general instance for a use is proved, which
/// is remembered, it applies at once; elsewhere as a `validatedRule`.
Rule validatedTermRule(const Rule &rule);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_USES_H
