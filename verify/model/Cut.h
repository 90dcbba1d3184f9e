#ifndef NFORM_VERIFY_MODEL_CUT_H
#define NFORM_VERIFY_MODEL_CUT_H

#include "verify/Assumption.h"
#include <map>

namespace nform::model {

/// Where a fragment was cut out of its function: what its proof may take for
/// granted, and what it must show beyond that of a function. The fragment's
/// inputs are the arguments of a function of its own.
struct Cut {
  struct Input {
    /// It, or an element of it, may be poison or uninitialized.
    bool mayBePoison = true;
    /// Whether its use as a size bounds it, as that of an argument does.
    bool mayBeSize = false;
    /// A buffer that nothing reads afterwards.
    bool isDead = false;
    /// A buffer that is known to be live and writable. AFTER may touch any
    /// other only if BEFORE does.
    bool isOwned = false;
    /// A buffer that no event can reach.
    bool isPrivate = false;
  };
  std::vector<Input> inputs;

  /// An input and one of its dimensions.
  using Size = std::pair<unsigned, unsigned>;
  /// Dynamic sizes that are known to equal others.
  std::map<Size, Size> sameSizes;
  /// The user's, about the inputs.
  std::vector<Assumption> assumptions;
  /// The `cf.assert` ops that state the bounds and conditions around it, and
  /// whether each is the bound of a loop.
  DenseMap<Operation *, bool> facts;
  /// Whether other code may run at the same time. AFTER may then touch only the
  /// elements that BEFORE does.
  bool isConcurrent = false;
  /// Whether code around it may tell two NaNs apart.
  bool seesNaNBits = false;
};

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_CUT_H
