#include "verify/refute/Refute.h"

namespace nform {

std::optional<Witness> refute(FunctionOpInterface, FunctionOpInterface,
                              const Options &, ArrayRef<Hint>, Effort) {
  return std::nullopt;
}

} // namespace nform
