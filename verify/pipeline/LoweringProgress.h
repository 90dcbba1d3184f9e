#ifndef NFORM_VERIFY_PIPELINE_LOWERINGPROGRESS_H
#define NFORM_VERIFY_PIPELINE_LOWERINGPROGRESS_H

#include "nform/LLVM.h"
#include "nform/Options.h"

namespace nform {

/// How far a series of steps has lowered a module, and so whether it has
/// reached the end that `--prove-until` sets.
struct LoweringProgress {
  /// Takes in one more step, and returns whether its proof is asked for.
  /// `loops` ends the proof before the first step that lowers past loops: to
  /// branches, or to the LLVM or NVVM dialect. `bufferized` also ends it after
  /// the step that removes the last tensor.
  bool advance(Operation *before, Operation *after, ProofEnd end);
  /// Takes in what other steps did to another part of the module.
  void merge(const LoweringProgress &other) {
    hasBufferized |= other.hasBufferized;
    hasLeftLoops |= other.hasLeftLoops;
  }

  bool hasBufferized = false, hasLeftLoops = false;
};

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_LOWERINGPROGRESS_H
