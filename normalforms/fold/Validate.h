#ifndef NFORM_NORMALFORMS_FOLD_VALIDATE_H
#define NFORM_NORMALFORMS_FOLD_VALIDATE_H

#include "normalforms/fold/Fold.h"
#include "verify/local/StraightLine.h"

#include "llvm/ADT/SetVector.h"

namespace nform {

/// A fold with some of the ops that feed it. Whatever else it uses is an input
/// that may have any value, so a proof about the excerpt holds of the program.
struct Excerpt {
  const Fold &fold;
  /// Each after those that feed it, and the folded op last.
  llvm::SmallSetVector<Operation *, 8> ops;
  llvm::SmallSetVector<Value, 8> inputs;
};

using local::isScalarwise;

/// Decides by evaluation if all operands are constants.
std::optional<bool> proveConstantFold(const Fold &fold);
/// For an excerpt of scalarwise ops and constants.
bool proveScalarFold(const Excerpt &excerpt, Budget budget);
/// Whether the fold is of a kind that is right by inspection: it drops a cast,
/// reads a static size, or respells index arithmetic.
bool isEvidentFold(const Fold &fold);

/// Proves folds, and remembers the answer for each shape of excerpt.
class FoldValidator : public Memo {
public:
  explicit FoldValidator(const Options &options) : budget(options.budget) {}

  /// Throws if the budget runs out, since "not proved" would then be a guess.
  bool proves(const Fold &fold);

private:
  bool provesExcerpt(const Excerpt &excerpt);
  bool provesOutlined(const Excerpt &excerpt);

  Budget budget;
  llvm::StringMap<bool> answers;
};

} // namespace nform

#endif // NFORM_NORMALFORMS_FOLD_VALIDATE_H
