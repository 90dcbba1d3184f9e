#ifndef NFORM_VERIFY_REFUTE_WITNESSFILE_H
#define NFORM_VERIFY_REFUTE_WITNESSFILE_H

#include "support/Report.h"
#include "verify/refute/Outputs.h"

namespace nform {

/// What a witness file holds. docs/witnesses.md gives the format.
struct WitnessFile {
  /// Throws an InputError if the file cannot be read or is no witness.
  static WitnessFile read(StringRef path, MLIRContext &context);
  /// The same for a file's contents.
  static WitnessFile parse(StringRef text, StringRef path,
                           MLIRContext &context);
  std::string serialize() const;

  /// Runs the function of `module` that the witness names in the interpreter,
  /// and says in `report` what it does. It is refuted if it has undefined
  /// behaviour or does what AFTER did, and passes if it does what BEFORE did.
  /// Throws an InputError if there is no such function, or the input does not
  /// fit it.
  Outcome replay(ModuleOp module, const Budget &budget, Report &report) const;

  std::string function;
  interp::Input input;
  /// Of each argument, or of its elements.
  std::vector<Type> types;
  /// Without its ops.
  search::Difference difference;

  /// Set if the input is too large to hold or to run, and only a slice replays.
  struct Slice {
    /// For each buffer, the row-major positions in its argument of the elements
    /// that it lists. The others are zero.
    std::vector<std::vector<int64_t>> positions;
    /// The scalar arguments that count as sizes.
    std::vector<unsigned> pinned;
  };
  std::optional<Slice> slice;
};

} // namespace nform

#endif // NFORM_VERIFY_REFUTE_WITNESSFILE_H
