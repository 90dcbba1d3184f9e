#ifndef NFORM_SUPPORT_INPUTERROR_H
#define NFORM_SUPPORT_INPUTERROR_H

#include "nform/Finding.h"

#include <stdexcept>

namespace nform {

/// Bad input or usage: exit code 2. MLIR is built without exceptions, so never
/// let one unwind through its frames (a pass, a pattern, `walk`).
class InputError : public std::runtime_error {
public:
  explicit InputError(Finding finding)
      : std::runtime_error(finding.message), finding(std::move(finding)) {}
  InputError(Position position, const Twine &message)
      : InputError(Finding::error(std::move(position), message)) {}

  Finding finding;
};

/// Throws what `error` holds, if anything, as an InputError.
void throwIfError(llvm::Error error);

/// "; did you mean 'x'?" for the name nearest to `typed`, or nothing.
std::string suggestName(StringRef typed, ArrayRef<std::string> names);

} // namespace nform

#endif // NFORM_SUPPORT_INPUTERROR_H
