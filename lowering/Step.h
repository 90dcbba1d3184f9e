#ifndef NFORM_LOWERING_STEP_H
#define NFORM_LOWERING_STEP_H

#include "lowering/Lower.h"
#include "schedule/ContractTable.h"

namespace nform {

/// Contracts speak of *kinds* of ops: a name, `dialect.*`, or one of these.
constexpr StringLiteral tensorKind = "any.on_tensors";
constexpr StringLiteral elementwiseKind = "any.elementwise_on_tensors";

/// `dialect.*`, for the name of an op.
std::string dialectKind(StringRef kind);
/// The kind as a message names it.
StringRef describeKind(StringRef kind);

/// One rewrite of a whole module, with the contract that it is planned by.
struct LoweringStep {
  Contract contract;
  Stage stage;
  /// Emits an error if it fails.
  std::function<LogicalResult(ModuleOp, const LoweringOptions &)> run;
  /// Which code needs it.
  enum When { Always, ForChecks, ForLlvm } when = Always;
  /// It is a pass from a loaded file, and its contract is checked at each use.
  bool isUsers = false;

  StringRef name() const { return contract.name; }
};

/// The steps that a plan is made from.
class StepTable {
public:
  /// The built-in steps, after the passes of `loaded` that have a stage.
  explicit StepTable(const ContractTable *loaded);

  /// The step that removes ops of this kind, or null. A name counts before
  /// `dialect.*`, and a user's pass before a built-in step.
  const LoweringStep *removerOf(StringRef kind) const;

  const std::vector<LoweringStep> steps;

private:
  llvm::StringMap<const LoweringStep *> removers;
};

} // namespace nform

#endif // NFORM_LOWERING_STEP_H
