#ifndef NFORM_NORMALFORMS_VERIFIED_H
#define NFORM_NORMALFORMS_VERIFIED_H

#include "rewrite/Engine.h"

namespace nform {

/// Proves that `after`, which is `before` normalized to `form`, computes the
/// same. It tries that in one piece. Failing that, it normalizes again and
/// checks each step, which gives easier proofs and names a rule that is wrong.
Outcome verifyNormalization(ModuleOp before, ModuleOp after, const Form &form,
                            const Options &options, Report &report);

} // namespace nform

#endif // NFORM_NORMALFORMS_VERIFIED_H
