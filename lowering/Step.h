#ifndef NFORM_LOWERING_STEP_H
#define NFORM_LOWERING_STEP_H

#include "lowering/Lower.h"

namespace nform {

/// Contracts speak of *kinds* of ops: a name, `dialect.*`, or one of these.
constexpr StringLiteral tensorKind = "ops on tensors";
constexpr StringLiteral elementwiseKind = "elementwise ops on tensors";

/// One rewrite of a whole module, with the contract that it is planned by.
struct LoweringStep {
  StringRef name;
  Stage stage;
  /// Kinds of which it leaves none. A name counts before `dialect.*`.
  std::vector<StringRef> removes;
  /// Kinds that it works on while they last, and may leave.
  std::vector<StringRef> edits;
  /// Kinds that it may add. `dialect.*` stands only for the ops of that dialect
  /// that no step names.
  std::vector<StringRef> introduces;
  /// It runs after the steps that name these among `removes` or `edits`.
  std::vector<StringRef> waitsFor;
  /// Emits an error if it fails.
  LogicalResult (*run)(ModuleOp, const LoweringOptions &);
  /// Which code needs it.
  enum { Always, ForChecks, ForLlvm } when = Always;
};

ArrayRef<LoweringStep> loweringSteps();

} // namespace nform

#endif // NFORM_LOWERING_STEP_H
