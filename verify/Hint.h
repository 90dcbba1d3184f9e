#ifndef NFORM_VERIFY_HINT_H
#define NFORM_VERIFY_HINT_H

#include "verify/scalar/Evaluate.h"

#include <map>

namespace nform {

/// Part of an input on which a proof failed: where to look for a witness.
/// Whatever it leaves out is free.
struct Hint {
  /// The values of scalar arguments, by position.
  std::map<unsigned, Scalar> scalars;
  /// The sizes of shaped arguments, by position and dimension.
  std::map<std::pair<unsigned, unsigned>, int64_t> sizes;

  struct Element {
    unsigned argument;
    SmallVector<int64_t> indices;
    Scalar value;
  };
  std::vector<Element> elements;

  /// Set if a fragment differs: the arguments that feed it, each with a value
  /// for all its elements if that showed the difference. The others should then
  /// pass data on as it is.
  std::optional<std::map<unsigned, std::optional<Scalar>>> focus;
};

} // namespace nform

#endif // NFORM_VERIFY_HINT_H
