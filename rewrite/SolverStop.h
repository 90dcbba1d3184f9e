#ifndef NFORM_REWRITE_SOLVERSTOP_H
#define NFORM_REWRITE_SOLVERSTOP_H

#include "nform/LLVM.h"

struct isl_ctx;

namespace nform {

/// A new isl context, which `limitBehind` can ask in this thread.
std::shared_ptr<isl_ctx> makeSolverContext();

/// Whether the context has no steps left, or was aborted.
bool isSpent(isl_ctx *context);

/// The limit that made isl throw `error` in this thread, if one did.
std::optional<StringRef> limitBehind(const std::exception &error);

} // namespace nform

#endif // NFORM_REWRITE_SOLVERSTOP_H
