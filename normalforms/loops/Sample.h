#ifndef NFORM_NORMALFORMS_LOOPS_SAMPLE_H
#define NFORM_NORMALFORMS_LOOPS_SAMPLE_H

#include "nform/Options.h"
#include "normalforms/loops/Loop.h"

/// Stepping through a few iterations at small sizes costs a small part of what
/// the polyhedral model does. It shows that some things happen, and never that
/// one cannot: where it finds nothing, ask the facts.
namespace nform {

/// An access that was seen to depend on an earlier one.
struct SeenDependence {
  Operation *source;
  Operation *sink;
  /// Bit k tells whether the variable of the k-th loop around both, counted
  /// from the sampled loop inwards, is greater or less at the sink.
  uint32_t rises;
  uint32_t falls;
};

/// Some of the dependences within one execution of `loop`.
std::vector<SeenDependence> sampleDependences(Loop loop,
                                              const Options &options);

/// Whether there are sizes at which `loop` is reached and has no iterations,
/// while a `load` in it would be out of bounds.
bool sampleSkippedFault(Operation *load, Loop loop, const Options &options);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_SAMPLE_H
