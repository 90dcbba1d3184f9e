#include "library/Guard.h"

#include "rewrite/SolverStop.h"
#include "support/DeepStack.h"
#include "support/InputError.h"

namespace nform {

std::optional<Failure> guardCall(function_ref<void()> work) {
  constexpr size_t stackSize = 1 << 30;
  try {
    runOnDeepStack(stackSize, work);
    return std::nullopt;
  } catch (const InputError &error) {
    return Failure{Outcome::BadInput, error.finding};
  } catch (const std::exception &error) {
    std::optional<StringRef> limit = limitBehind(error);
    return Failure{
        Outcome::Unknown,
        limit ? Finding::error({}, *limit)
              : Finding::error({}, Twine("internal error: ") + error.what())};
  }
}

llvm::Error guardAsError(function_ref<void()> work) {
  if (std::optional<Failure> failure = guardCall(work))
    return llvm::make_error<FindingError>(failure->finding);
  return llvm::Error::success();
}

} // namespace nform
