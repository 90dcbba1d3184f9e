#ifndef NFORM_REWRITE_SOLVERSTOP_H
#define NFORM_REWRITE_SOLVERSTOP_H

#include "support/Budget.h"
#include "support/LLVM.h"

#include <isl/cpp.h>

namespace nform {

/// The limit of `budget` that made isl throw `error`, if one did.
inline std::optional<StringRef> limitBehind(const std::exception &error,
                                            const Budget &budget) {
  // Past a limit a call of the C interface gives null, and its user throws.
  bool gotNull = dynamic_cast<const isl::exception_invalid *>(&error) &&
                 StringRef(error.what()).ends_with("NULL input");
  if (dynamic_cast<const isl::exception_abort *>(&error) ||
      (gotNull && budget.exhausted()))
    return "out of time or memory";
  if (dynamic_cast<const isl::exception_quota *>(&error) ||
      (gotNull && budget.steps))
    return "out of solver steps";
  return std::nullopt;
}

} // namespace nform

#endif // NFORM_REWRITE_SOLVERSTOP_H
