#ifndef NFORM_FUZZ_GENERATE_FOCUS_H
#define NFORM_FUZZ_GENERATE_FOCUS_H

#include "nform/LLVM.h"

namespace nform::fuzz::synth {

/// The factors, as for a `Choices::Bias`, that favour the programs on which a
/// pass, pattern set, transform op or structural rule has work to do. They go
/// by the words in its name. Empty if none of those is known.
std::string focusFor(StringRef name);

/// The factors that favour programs with the op of this name.
std::string focusOnOp(StringRef name);

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_FOCUS_H
