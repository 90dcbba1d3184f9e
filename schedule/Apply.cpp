#include "schedule/Apply.h"

#include "schedule/Parameters.h"
#include "schedule/apply/Foreach.h"
#include "schedule/apply/Runner.h"
#include "schedule/ops/Ops.h"
#include "support/InputError.h"
#include "support/Validity.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"
#include "mlir/IR/IRMapping.h"

namespace nform {

std::map<std::string, std::string>
splitParameters(const std::vector<std::string> &settings) {
  std::map<std::string, std::string> values;
  for (StringRef setting : settings) {
    auto [name, value] = setting.split('=');
    if (name.empty() || value.empty())
      throw InputError({}, "a parameter is set as NAME=VALUE, not '" + setting +
                               "'");
    values[name.str()] = value;
  }
  return values;
}

static bool isTransformOp(Operation *op) {
  return op->getName().getDialectNamespace() ==
         transform::TransformDialect::getDialectNamespace();
}

OwningOpRef<ModuleOp> takeSchedule(ModuleOp module) {
  StringRef marker = transform::TransformDialect::kWithNamedSequenceAttrName;
  SmallVector<Operation *> found;
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isTransformOp(op))
      found.push_back(op);
    return isa<ModuleOp>(op) ? WalkResult::advance() : WalkResult::skip();
  });
  if (found.empty())
    return nullptr;
  OwningOpRef<ModuleOp> schedule = ModuleOp::create(module.getLoc());
  (*schedule)->setAttr(marker, UnitAttr::get(module.getContext()));
  for (Operation *op : found) {
    auto holder = cast<ModuleOp>(op->getParentOp());
    op->moveBefore(schedule->getBody(), schedule->end());
    holder->removeAttr(marker);
    if (holder != module && holder.getBody()->empty())
      holder.erase();
  }
  return schedule;
}

static transform::TransformOpInterface findEntryPoint(ModuleOp schedule) {
  StringRef name = transform::TransformDialect::kTransformEntryPointSymbolName;
  SmallVector<Operation *> named, unnamed;
  schedule->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto sequence = dyn_cast<transform::NamedSequenceOp>(op)) {
      if (sequence.getSymName() == name && !sequence.isExternal())
        named.push_back(op);
    } else if (op->hasTrait<transform::PossibleTopLevelTransformOpTrait>()) {
      unnamed.push_back(op);
    }
    return isa<ModuleOp>(op) ? WalkResult::advance() : WalkResult::skip();
  });
  ArrayRef<Operation *> entries = named.empty() ? unnamed : named;
  if (entries.empty())
    throw InputError(schedule.getLoc(),
                     "the schedule has no transform.named_sequence @" + name);
  if (entries.size() > 1)
    throw InputError(entries[1]->getLoc(),
                     "the schedule has more than one entry point");
  if (entries[0]->getRegion(0).getNumArguments() != 1)
    throw InputError(entries[0]->getLoc(),
                     "the entry point must take one argument, the payload");
  return cast<transform::TransformOpInterface>(entries[0]);
}

/// Whether the regions of `op` hold steps, and not patterns or matchers.
static bool holdsSteps(Operation *op) {
  return isa<ModuleOp, transform::NamedSequenceOp, transform::SequenceOp,
             transform::ForeachOp, transform::AlternativesOp, ops::StepOp>(
             op) ||
         llvm::is_contained(
             {"transform.with_pdl_patterns", "transform.tune.alternatives"},
             op->getName().getStringRef());
}

/// Puts each op that the runner has a part in into a `transform.nform.step`.
static void wrapSteps(ModuleOp schedule) {
  SmallVector<Operation *> steps;
  schedule->walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isStep = holdsSteps(op)
                      ? isa<transform::ForeachOp, transform::AlternativesOp>(op)
                      : isa<transform::IncludeOp>(op) ||
                            (isa<transform::TransformOpInterface>(op) &&
                             !isa<transform::MatchOpInterface>(op));
    if (isStep && !isa<ModuleOp, ops::StepOp>(op->getParentOp()))
      steps.push_back(op);
    return holdsSteps(op) ? WalkResult::advance() : WalkResult::skip();
  });
  for (Operation *step : steps)
    ops::StepOp::wrap(step);
}

/// Writes the enablers that ran into `expanded`.
static void spellOut(const Runner &runner, const IRMapping &expanded) {
  for (const auto &[original, clauses] : runner.inserted) {
    Operation *step = expanded.lookup(original);
    OpBuilder builder(step);
    Type anyOp = builder.getType<transform::AnyOpType>();
    for (const FormClause &clause : llvm::make_second_range(clauses)) {
      Value handle = step->getOperand(clause.handle);
      if (handle.getType() != anyOp)
        handle =
            transform::CastOp::create(builder, step->getLoc(), anyOp, handle);
      ops::NormalizeOp::create(builder, step->getLoc(), handle, clause);
    }
  }
  for (Operation *loop : runner.enabledLoops)
    if (!isa<ops::StepOp>(loop->getParentOp()))
      ops::StepOp::wrap(expanded.lookup(loop));
}

ApplyResult applySchedule(ModuleOp schedule, ModuleOp payload,
                          const Registry &forms, const ContractTable &contracts,
                          const Options &options, const ApplyOptions &how) {
  MLIRContext *context = schedule.getContext();
  findEntryPoint(schedule);
  ApplyResult result;
  IRMapping toExpanded, toRunning;
  result.expanded = cast<ModuleOp>(schedule->clone(toExpanded));
  bindParameters(*result.expanded, how.parameters);
  recordOptions(*result.expanded, options);
  if (!how.strict) {
    result.outcome = checkParameters(*result.expanded, contracts, options,
                                     result.findings, Space::Selected);
    if (result.outcome != Outcome::Passed)
      return result;
  }

  Runner runner(payload, how, result);
  OwningOpRef<ModuleOp> running =
      cast<ModuleOp>((*result.expanded)->clone(toRunning));
  schedule->walk([&](Operation *op) {
    runner.origins[toRunning.lookup(toExpanded.lookup(op))] = op;
  });
  wrapSteps(*running);
  transform::TransformOpInterface entry = findEntryPoint(*running);

  ScopedDiagnosticHandler collect(context, [&](Diagnostic &diagnostic) {
    result.findings.push_back(Finding::fromDiagnostic(diagnostic));
    return success();
  });
  LogicalResult status = transform::applyTransforms(
      payload, entry, {}, transform::TransformOptions(),
      /*enforceToplevelTransformOp=*/false,
      [&](transform::TransformState &state) {
        state.addExtension<ScheduleState>(forms, contracts, options, &runner);
      });
  std::optional<Outcome> aborted = runner.aborted;
  if (aborted == Outcome::BadInput)
    throw InputError(result.findings.back());
  if (succeeded(status)) {
    result.failedStep = nullptr;
    status = verifyMadeIr(payload);
    if (failed(status))
      result.findings.push_back(Finding::error(
          entry.getLoc(), "the schedule made IR that is not valid"));
  }
  result.outcome =
      aborted.value_or(succeeded(status) ? Outcome::Passed : Outcome::Refuted);
  spellOut(runner, toExpanded);
  return result;
}

} // namespace nform
