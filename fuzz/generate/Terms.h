#ifndef NFORM_FUZZ_GENERATE_TERMS_H
#define NFORM_FUZZ_GENERATE_TERMS_H

#include "fuzz/generate/Generate.h"

namespace nform {
struct TermPattern;
} // namespace nform

namespace nform::fuzz::synth {

/// Programs that hold an instance of `pattern` whose guard holds. If it is not
/// elementwise, some are only programs that favour its ops.
Generator programsWithTerm(std::shared_ptr<const TermPattern> pattern,
                           MLIRContext &context);

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_TERMS_H
