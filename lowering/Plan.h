#ifndef NFORM_LOWERING_PLAN_H
#define NFORM_LOWERING_PLAN_H

#include "lowering/Step.h"

#include "llvm/ADT/MapVector.h"

namespace nform {

/// The kinds of ops in a module, each with the first op of that kind.
using Census = llvm::MapVector<StringRef, Operation *>;
Census takeCensus(ModuleOp module);

/// The step that removes ops of this kind, or null.
const LoweringStep *removerOf(StringRef kind);

/// The kinds in the census that the step removes or edits.
SmallVector<StringRef> workFor(const LoweringStep &step, const Census &census);

struct LoweringPlan {
  /// Those that the ops present call for, and those that they may leave work
  /// for, in the order in which to run them.
  std::vector<const LoweringStep *> steps;
  /// Names each kind of op that nothing lowers. There are no steps then.
  std::optional<Finding> obstruction;
};

/// Derives the steps and their order from the ops present and the contracts.
LoweringPlan planLowering(ModuleOp module, const LoweringOptions &options);

} // namespace nform

#endif // NFORM_LOWERING_PLAN_H
