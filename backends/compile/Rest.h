#ifndef NFORM_BACKENDS_COMPILE_REST_H
#define NFORM_BACKENDS_COMPILE_REST_H

#include "nform/LLVM.h"

/// The code that a user's schedule leaves to the default one.
namespace nform::backend {

/// A unit attribute on the module of a schedule that leaves nothing to it.
constexpr StringLiteral completeAttrName = "nform.complete";

/// Marks the loops that a schedule made or changed, so that the default one
/// keeps off them. False, with nothing marked, if no work is left for it.
bool setScheduledApart(ModuleOp original, ModuleOp scheduled);

} // namespace nform::backend

#endif // NFORM_BACKENDS_COMPILE_REST_H
