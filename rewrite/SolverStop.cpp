#include "rewrite/SolverStop.h"

#include <isl/cpp.h>

namespace nform {

static constexpr StringRef aborted = "out of time or memory",
                           noSteps = "out of solver steps";

static thread_local std::vector<std::weak_ptr<isl_ctx>> contexts;
/// Of a context that the exception in flight has destroyed.
static thread_local std::optional<StringRef> unwoundLimit;

bool isSpent(isl_ctx *context) {
  // An allocation is a step.
  isl_val *probe = isl_val_zero(context);
  bool isRefused = !probe;
  isl_val_free(probe);
  return isRefused;
}

static std::optional<StringRef> limitOf(isl_ctx *context) {
  if (!isSpent(context))
    return std::nullopt;
  return isl_ctx_aborted(context) ? aborted : noSteps;
}

std::shared_ptr<isl_ctx> makeSolverContext() {
  std::shared_ptr<isl_ctx> made(isl_ctx_alloc(), [](isl_ctx *context) {
    if (std::uncaught_exceptions() && !unwoundLimit)
      unwoundLimit = limitOf(context);
    isl_ctx_free(context);
  });
  unwoundLimit.reset();
  std::erase_if(contexts, [](const auto &old) { return old.expired(); });
  contexts.push_back(made);
  return made;
}

std::optional<StringRef> limitBehind(const std::exception &error) {
  std::optional<StringRef> limit = std::exchange(unwoundLimit, std::nullopt);
  if (dynamic_cast<const isl::exception_abort *>(&error))
    return aborted;
  if (dynamic_cast<const isl::exception_quota *>(&error))
    return noSteps;
  // Past a limit a call of the C interface gives null, and its user throws.
  if (!dynamic_cast<const isl::exception *>(&error))
    return std::nullopt;
  for (const std::weak_ptr<isl_ctx> &known : contexts)
    if (std::shared_ptr<isl_ctx> context = known.lock(); context && !limit)
      limit = limitOf(context.get());
  return limit;
}

} // namespace nform
