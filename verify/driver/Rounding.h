#ifndef NFORM_VERIFY_DRIVER_ROUNDING_H
#define NFORM_VERIFY_DRIVER_ROUNDING_H

#include "nform/Options.h"
#include "verify/driver/Pairing.h"

namespace nform {

/// A note for the refutation of `pair`, if it would vanish under `--fma` or
/// `--reassociate`. `witness` is the contents of its witness file. It runs the
/// prover in this process, and needs a deep stack.
std::optional<std::string>
explainByRounding(FunctionPair pair, StringRef witness, const Options &options);

} // namespace nform

#endif // NFORM_VERIFY_DRIVER_ROUNDING_H
