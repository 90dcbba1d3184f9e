#ifndef NFORM_FUZZ_GENERATE_RECIPES_H
#define NFORM_FUZZ_GENERATE_RECIPES_H

#include "nform/LLVM.h"

namespace nform::fuzz::synth {

/// How to use a transform op.
struct Recipe {
  /// Without `transform.`.
  StringRef name;
  /// What it may be aimed at: `func`, `module`, the starts of ops' names, or
  /// `linalg` for any structured op. These may follow, to narrow it:
  /// `+tensors`,
  /// `+buffers`, `+reduces`, `+outermost`, `+nest` and `+in-loop`.
  StringRef targets;
  /// The steps, in which:
  ///
  ///   @         is the op's full name, and %t the handle of its target;
  ///   H         is `!transform.any_op`, and `H*3` three of those;
  ///   <<a|b>>   is one of those texts;
  ///   $word     is a list that suits the target; see Schedules.cpp.
  ///
  /// If `%next` is defined, it is an op with the loops of the target.
  StringRef text;
  /// Factors for the payload, besides those for `targets` and `name`.
  StringRef focus;
};

ArrayRef<Recipe> allRecipes();

/// What may follow the name of a pattern set, or be the options of a pass, in
/// the notation of a recipe.
StringRef optionsOf(StringRef name);

/// The passes that make the code which this one works on, if the program writer
/// does not.
StringRef passesBefore(StringRef name);

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_RECIPES_H
