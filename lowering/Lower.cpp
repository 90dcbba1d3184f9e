#include "lowering/Lower.h"

#include "lowering/Plan.h"

#include "mlir/IR/Verifier.h"

namespace nform {

ArrayRef<std::string> stageNames() {
  static const std::string names[] = {"bufferized", "loops", "llvm"};
  return names;
}

StringRef stageName(Stage stage) {
  return stageNames()[static_cast<size_t>(stage)];
}

std::optional<Stage> findStage(StringRef form) {
  const std::string *found = llvm::find(stageNames(), form);
  if (found == stageNames().end())
    return std::nullopt;
  return static_cast<Stage>(found - stageNames().begin());
}

void loadLoweringDialects(MLIRContext *context) {
  for (StringRef dialect :
       {"affine", "arith", "bufferization", "cf", "func", "linalg", "llvm",
        "math", "memref", "omp", "scf", "ub", "vector"})
    context->getOrLoadDialect(dialect);
}

/// Whether the step's contract lets it add ops of this kind.
static bool mayIntroduce(const StepTable &table, const LoweringStep &step,
                         StringRef kind) {
  std::string dialect = dialectKind(kind);
  return llvm::is_contained(step.contract.introduced, kind) ||
         (llvm::is_contained(step.contract.introduced, dialect) &&
          (step.isUsers || table.removerOf(kind) == table.removerOf(dialect)));
}

/// Runs a step, and brings the census up to date.
static LogicalResult runStep(const StepTable &table, const LoweringStep &step,
                             ModuleOp module, const LoweringOptions &options,
                             Census &census) {
  if (failed(step.run(module, options)))
    return failure();
  Census before = std::exchange(census, takeCensus(module));
  Operation *left = nullptr;
  for (auto [kind, op] : census)
    // A cast is left only for the sake of another op, which is the one to name.
    if (table.removerOf(kind) == &step &&
        (!left || isa<UnrealizedConversionCastOp>(left)))
      left = op;
  if (left)
    return emitError(left->getLoc())
           << "cannot lower '" << left->getName() << "'";
  bool checks = options.checkContracts || step.isUsers;
  for (auto [kind, op] : census) {
    if (checks && !before.contains(kind) && !mayIntroduce(table, step, kind))
      return emitError(op->getLoc())
             << "the step's contract does not let it introduce "
             << describeKind(kind);
  }
  return checks ? verify(module) : success();
}

std::optional<Finding> lower(ModuleOp module, const LoweringOptions &options) {
  StepTable table(options.contracts);
  LoweringPlan plan = planLowering(module, table, options);
  if (plan.obstruction)
    return plan.obstruction;
  MLIRContext *context = module.getContext();
  loadLoweringDialects(context);

  std::optional<Finding> error;
  auto attempt = [&](StringRef what, function_ref<LogicalResult()> action) {
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
      if (!error && diagnostic.getSeverity() == DiagnosticSeverity::Error)
        error = Finding::fromDiagnostic(diagnostic);
      return success();
    });
    if (succeeded(action())) {
      error.reset();
      return true;
    }
    if (!error)
      error = Finding::error(module.getLoc(), "cannot lower the module");
    error->code = "not-lowered";
    error->addNote({}, "in the lowering step '" + what + "'");
    return false;
  };

  Census census = takeCensus(module);
  for (Stage stage : {Stage::Bufferized, Stage::Loops, Stage::Llvm}) {
    const LoweringStep *last = nullptr;
    for (const LoweringStep *step : plan.steps) {
      if (step->stage != stage)
        continue;
      SmallVector<StringRef> work = workFor(table, *step, census);
      if (work.empty())
        continue;
      if (options.beforeStep)
        options.beforeStep(step->name(), stage,
                           llvm::map_to_vector(work, describeKind));
      last = step;
      if (!attempt(last->name(), [&] {
            return runStep(table, *last, module, options, census);
          }))
        return error;
      if (options.afterStep)
        options.afterStep(step->name(), stage);
    }
    if (last && !attempt(last->name(), [&] { return verify(module); }))
      return error;
    if (options.afterStage)
      options.afterStage(stage);
    if (stage == options.stopAt)
      break;
  }
  return std::nullopt;
}

} // namespace nform
