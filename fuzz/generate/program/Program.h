#ifndef NFORM_FUZZ_GENERATE_PROGRAM_PROGRAM_H
#define NFORM_FUZZ_GENERATE_PROGRAM_PROGRAM_H

#include "fuzz/generate/program/Writer.h"

namespace nform::fuzz::synth {

struct GeneratedProgram {
  GeneratedSample sample;
  std::vector<TargetOp> sites;
};

/// `focus` is as for a `Choices::Bias`, and may favour a family.
GeneratedProgram writeProgram(Choices &choices, StringRef focus = "");

/// These have ops that nform spells out before it runs them, and so are only
/// for the passes that work on those.
GeneratedSample writeTosaProgram(Choices &choices);
GeneratedSample writeComplexProgram(Choices &choices);
GeneratedSample writeScalableProgram(Choices &choices);

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_PROGRAM_PROGRAM_H
