#ifndef NFORM_FUZZ_CHECK_PROGRAM_H
#define NFORM_FUZZ_CHECK_PROGRAM_H

#include "fuzz/generate/Generate.h"
#include "nform/Finding.h"

#include "mlir/IR/OwningOpRef.h"

namespace nform::fuzz {

/// The lines of a reproducer that come before its program, and how the one
/// starts that holds `Program::inputs`.
constexpr unsigned headerLines = 3;
constexpr StringLiteral inputsComment = "// inputs: ";

/// All that one test of a subject depends on.
struct Program {
  /// Each throws an InputError if the text is not valid.
  static Program of(const GeneratedSample &sample, uint64_t seed,
                    MLIRContext &context);
  /// Reads a reproducer, or any other MLIR.
  static Program parse(StringRef text, StringRef name, MLIRContext &context);

  Program clone() const;
  /// The same with the payload and the schedule that `text` spells, at the
  /// positions that they have in a reproducer.
  Program withText(StringRef text) const;
  /// One module that holds both.
  std::string text() const;
  /// The other fields, as a line of JSON.
  std::string inputs() const;
  /// The ops in the payload.
  uint64_t countOps() const;

  OwningOpRef<ModuleOp> payload;
  /// Null if there is none.
  OwningOpRef<ModuleOp> schedule;
  /// The function that `sizes` are for. With no sizes, they are searched for.
  std::string entry;
  std::vector<Sizes> sizes;
  bool mayAlias = false;
  /// Picks the data, and all else that a test leaves to chance.
  uint64_t seed = 0;
};

/// The first error that MLIR's verifier finds.
std::optional<Finding> findInvalid(Operation *root);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_PROGRAM_H
