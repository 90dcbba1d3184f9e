#ifndef NFORM_FUZZ_GENERATE_PROGRAM_STRUCTURED_H
#define NFORM_FUZZ_GENERATE_PROGRAM_STRUCTURED_H

#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

/// A linalg op in the making, on tensors or on buffers.
class Structured {
public:
  /// `type` is that of the output.
  Structured(ProgramWriter &w, Ty type) : w(w), type(std::move(type)) {}

  /// Adds a loop of kind `p` or `r`, and gives its name in the maps.
  std::string addLoop(KnownInteger extent, char kind);
  /// Adds a parallel loop for each axis of the output.
  Words addOutputLoops();
  void addInput(StringRef element, const Exprs &shape, const Words &subscripts);
  void addOutput(const Words &subscripts, bool isOverwritten);
  /// Those of the inputs and outputs, in the order in which they were added.
  std::string maps() const;

  /// Writes `head ins(...) outs(...) tail`, and then the result's type if
  /// `hasArrow`.
  Val write(StringRef head, StringRef tail = "", bool hasArrow = true);
  /// `body` gets an element of each operand, and gives those of the outputs.
  Val writeGeneric(function_ref<Vals(const Vals &)> body);
  /// `(%a: T, ...) {` and a body, as in `writeGeneric`.
  std::string bodyText(StringRef format, function_ref<Vals(const Vals &)> body);

  ProgramWriter &w;
  Ty type;
  Exprs iterations;
  std::string iterators;
  Vals ins, outs;

private:
  SmallVector<Words, 4> allSubscripts;
};

/// The element type of an input: mostly that of the output.
StringRef inputElement(ProgramWriter &w, const Ty &output);
/// The length of a reduction.
KnownInteger reducedExtent(ProgramWriter &w, const Ty &output);

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_PROGRAM_STRUCTURED_H
