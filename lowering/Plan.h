#ifndef NFORM_LOWERING_PLAN_H
#define NFORM_LOWERING_PLAN_H

#include "lowering/Step.h"

#include "llvm/ADT/MapVector.h"

namespace nform {

/// The kinds of ops in a module, each with the first op of that kind.
using Census = llvm::MapVector<StringRef, Operation *>;
Census takeCensus(ModuleOp module);

/// The kinds in the census that the step removes or works on.
SmallVector<StringRef> workFor(const StepTable &table, const LoweringStep &step,
                               const Census &census);

struct LoweringPlan {
  /// In the order in which to run them. One that finds no work is to be
  /// skipped.
  std::vector<const LoweringStep *> steps;
  /// Names each kind of op that nothing lowers, or the steps that wait for
  /// each other. There are no steps then.
  std::optional<Finding> obstruction;
};

/// Derives the steps and their order from the ops present and the contracts.
LoweringPlan planLowering(ModuleOp module, const StepTable &table,
                          const LoweringOptions &options);

} // namespace nform

#endif // NFORM_LOWERING_PLAN_H
