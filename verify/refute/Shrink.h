#ifndef NFORM_VERIFY_REFUTE_SHRINK_H
#define NFORM_VERIFY_REFUTE_SHRINK_H

#include "verify/refute/Sizes.h"

namespace nform::search {

/// An input, and the difference that its replay showed.
struct FailingInput {
  InputRecipe recipe;
  Input input;
  Difference difference;
  bool restsOnLibrary = false;
};

/// Makes the sizes smaller and then the data simpler, for as long as a replay
/// still shows a difference and `sizes.workLimit` allows.
void shrink(FailingInput &failure, Replay &replay, InputMaker &maker,
            SizeSpace &sizes);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SHRINK_H
