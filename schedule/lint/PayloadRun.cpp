#include "schedule/lint/PayloadRun.h"

#include "rewrite/Engine.h"
#include "rewrite/Registry.h"
#include "schedule/ScheduleState.h"
#include "schedule/lint/Checks.h"
#include "schedule/lint/Slowness.h"
#include "schedule/lint/StepProver.h"
#include "verify/driver/Pairing.h"
#include "verify/pipeline/ProofCache.h"

namespace nform {

SmallVector<Operation *>
opsAt(ArrayRef<SmallVector<transform::MappedValue>> handles, unsigned index) {
  SmallVector<Operation *> ops;
  if (index < handles.size())
    for (transform::MappedValue value : handles[index])
      if (auto *op = dyn_cast_if_present<Operation *>(value))
        ops.push_back(op);
  return ops;
}

ApplyResult runAsWritten(ModuleOp schedule, ModuleOp payload,
                         const LintSetup &setup, StepObserver &observer) {
  return applySchedule(
      schedule, payload, setup.forms, setup.contracts, setup.options,
      {.strict = true, .parameters = setup.parameters, .observer = &observer});
}

namespace {
/// What came of all the runs of one step.
struct StepRecord {
  bool edits = false;
  bool hasChanged = false, hasDoneJob = false, hadTargets = false;
  /// Whether each run was inside `alternatives`, where to fail is no fault.
  bool isTentative = true;
  /// Its last failure, with notes on what it was given.
  std::optional<Finding> failure;
};

/// Watches the one run of a schedule in which its steps are proved.
class RunWatcher : public StepObserver {
public:
  RunWatcher(ModuleOp payload, const LintSetup &setup,
             function_ref<void(Operation *)> onStep)
      : chain(payload, setup.options,
              setup.cache ? setup.cache->checker() : nullptr),
        prover(chain, setup.contracts), setup(setup), onStep(onStep) {
    takeStock(nullptr, payload);
  }

  void beforeStep(const ScheduleStep &step, ModuleOp payload) override;
  bool afterStep(const ScheduleStep &step, ModuleOp payload,
                 const Finding *failure) override;

  void beforeSequence(const ScheduleStep &step, ModuleOp payload) override {
    sequences.emplace_back(step, payload, setup);
  }
  void afterSequence(const ScheduleStep &step, ModuleOp payload,
                     bool succeeded) override {
    if (succeeded)
      llvm::append_range(breaches, sequences.back().check(step, payload));
    sequences.pop_back();
  }

  ProofChain chain;
  StepProver prover;
  /// Whether the prover ended the run.
  bool hasStopped = false;
  llvm::MapVector<Operation *, StepRecord> records;
  std::vector<Finding> breaches;
  /// The steps that edited the payload, in order.
  std::vector<Operation *> edits;
  /// For each kind of op in the payload, the number of edits since which there
  /// have been such ops.
  DenseMap<OperationName, size_t> presentSince;
  /// What is slow in the last IR before lowering, each with the step since
  /// which it has been so; null if it always was.
  std::vector<std::pair<Finding, Operation *>> slowness;

private:
  void takeStock(Operation *step, ModuleOp payload);
  Finding explainFailure(const ScheduleStep &step,
                         const Finding &failure) const;

  const LintSetup &setup;
  function_ref<void(Operation *)> onStep;
  /// A copy of the payload before the current step, and of its operands.
  OwningOpRef<ModuleOp> before;
  SmallVector<SmallVector<Operation *>> targets;
  std::optional<PostConditions> promises;
  std::vector<PostConditions> sequences;
};
} // namespace

static bool isAboutStaleHandle(const Finding &failure) {
  return StringRef(failure.message).contains("invalidated");
}

void RunWatcher::takeStock(Operation *step, ModuleOp payload) {
  DenseMap<OperationName, size_t> present;
  payload.walk([&](Operation *op) {
    present.try_emplace(op->getName(),
                        presentSince.lookup_or(op->getName(), edits.size()));
  });
  presentSince = std::move(present);
  if (chain.hasLeftLoops())
    return;
  std::vector<std::pair<Finding, Operation *>> slow;
  for (Finding &finding : findSlowness(payload)) {
    auto old = llvm::find_if(slowness, [&](auto &entry) {
      return entry.first.code == finding.code;
    });
    slow.emplace_back(std::move(finding),
                      old == slowness.end() ? step : old->second);
  }
  slowness = std::move(slow);
}

void RunWatcher::beforeStep(const ScheduleStep &step, ModuleOp payload) {
  prover.beforeStep(step, payload);
  targets.clear();
  if (step.edits) {
    IRMapping copies;
    before = cast<ModuleOp>(payload->clone(copies));
    targets.resize(step.operands.size());
    for (auto [i, twins] : llvm::enumerate(targets))
      for (Operation *op : opsAt(step.operands, i))
        if (Operation *twin = copies.lookupOrNull(op))
          twins.push_back(twin);
    promises.emplace(step, payload, setup);
  }
  onStep(step.op);
}

Finding RunWatcher::explainFailure(const ScheduleStep &step,
                                   const Finding &failure) const {
  bool isStale = isAboutStaleHandle(failure);
  Finding finding = findingAt(
      step.op, Severity::Error, isStale ? "stale-handle" : "step-failed",
      stepName(step.op) +
          " fails: " + StringRef(failure.message).split('\n').first);
  if (failure.position != finding.position)
    finding.addNote(failure.position, "it fails on this op");
  llvm::append_range(finding.notes, failure.notes);
  if (isStale || targets.empty())
    return finding;
  constexpr size_t shown = 3;
  for (Operation *op : ArrayRef(targets.front()).take_front(shown)) {
    bool isDynamic = llvm::any_of(op->getOperandTypes(), [](Type type) {
      return isa<ShapedType>(type) && !cast<ShapedType>(type).hasStaticShape();
    });
    finding.addNote(
        op->getLoc(),
        "it was given this " + op->getName().getStringRef() +
            (isDynamic ? ", whose operands have dynamic sizes" : ""));
  }
  if (!step.contract)
    return finding;
  for (const FormClause &clause : step.contract->required) {
    const Form *form = setup.forms.forms.find(clause.form);
    if (!form || clause.handle >= targets.size())
      continue;
    for (Operation *root : extentOf(targets[clause.handle], clause.extent)) {
      Workspace workspace(setup.options);
      CheckResult checked = check(root, *form, workspace, /*limit=*/1);
      if (checked.outcome != Outcome::Refuted)
        continue;
      finding.addNote(checked.findings[0].position,
                      "its input is not in the form '" + form->name +
                          "': " + checked.findings[0].message);
      break;
    }
  }
  return finding;
}

bool RunWatcher::afterStep(const ScheduleStep &step, ModuleOp payload,
                           const Finding *failure) {
  onStep(nullptr);
  StepRecord &record = records[step.op];
  record.edits = step.edits;
  record.hadTargets |= targets.empty() || !targets.front().empty();
  record.isTentative &= isTentative(step);
  if (failure)
    record.failure = explainFailure(step, *failure);
  hasStopped = !prover.afterStep(step, payload, failure);
  if (hasStopped)
    return false;
  if (failure || !step.edits)
    return true;
  record.hasChanged |= !isSameOp(*before, payload);
  if (didItsJob(step, *before, payload))
    // It also finishes for earlier steps of its kind that did part of the job.
    for (auto &[op, earlier] : records)
      earlier.hasDoneJob |=
          op == step.op ||
          (earlier.hasChanged && stepName(op) == stepName(step.op));
  llvm::append_range(breaches, promises->check(step, payload));
  edits.push_back(step.op);
  takeStock(step.op, payload);
  return true;
}

/// Whether the functions right in `scope` are meant for LLVM's translation.
static bool isLoweredScope(Operation *scope, bool castsWereReconciled) {
  for (auto function : scope->getRegion(0).getOps<FunctionOpInterface>()) {
    auto isLlvm = [](Operation *op) {
      return op->getName().getDialectNamespace() == "llvm";
    };
    if (function.isExternal())
      continue;
    if (isLlvm(function) || (castsWereReconciled &&
                             function
                                 ->walk([&](Operation *op) {
                                   return isLlvm(op) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
                                 })
                                 .wasInterrupted()))
      return true;
  }
  return false;
}

/// The first op of each kind that a lowering has left in `payload`.
static SmallVector<Operation *> findLeftovers(ModuleOp payload,
                                              bool castsWereReconciled) {
  llvm::MapVector<OperationName, Operation *> left;
  payload.walk([&](Operation *scope) {
    if (!isa<ModuleOp, gpu::GPUModuleOp>(scope) ||
        !isLoweredScope(scope, castsWereReconciled))
      return;
    scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op != scope && isa<ModuleOp, gpu::GPUModuleOp>(op))
        return WalkResult::skip();
      if (!isTranslatable(op->getName().getStringRef()))
        left.try_emplace(op->getName(), op);
      return WalkResult::advance();
    });
  });
  // Casts stay around any other op that does.
  if (left.size() > 1)
    left.remove_if([](auto &entry) {
      return isa<UnrealizedConversionCastOp>(entry.second);
    });
  return llvm::to_vector(llvm::make_second_range(left));
}

static void reportLeftovers(const RunWatcher &run, ModuleOp payload,
                            const ContractTable &contracts, Report &report) {
  std::vector<std::string> passes;
  for (Operation *step : run.edits) {
    auto pass = dyn_cast<transform::ApplyRegisteredPassOp>(step);
    passes.push_back(pass ? pass.getPassName().str() : "");
  }
  if (passes.empty())
    return;
  llvm::StringSet<> mended;
  for (Operation *op : findLeftovers(
           payload, llvm::is_contained(passes, "reconcile-unrealized-casts"))) {
    StringRef name = op->getName().getStringRef();
    size_t since = run.presentSince.lookup(op->getName());
    std::string mend =
        suggestLowering(name, contracts, ArrayRef(passes).drop_front(since));
    if (!mended.insert(mend).second)
      continue;
    Finding finding =
        findingAt(run.edits.back(), Severity::Error, "leftover-ops",
                  "the lowering leaves " + name + " behind" + mend);
    finding.addNote(op->getLoc(), "it comes from here");
    if (since > 0)
      finding.addNote(run.edits[since - 1]->getLoc(),
                      stepName(run.edits[since - 1]) +
                          " makes it, and no later step lowers it");
    report.add(std::move(finding));
  }
}

/// Reports a step that ended the run, failed in silence or changed nothing.
static void reportIdleStep(Operation *step, const StepRecord &record,
                           bool endedRun, const LintJob &job,
                           const LintSetup &setup, LintResult &result) {
  StringRef idleness =
      record.hasChanged   ? " leaves the ops that it is for as they are"
      : record.hadTargets ? " changes nothing"
                          : " changes nothing: its handle is empty";
  Finding finding = record.failure.value_or(findingAt(
      step, Severity::Warning, "no-effect", stepName(step) + idleness));
  if (!endedRun && record.failure) {
    finding.severity = Severity::Warning;
    finding.message += " (the failure is suppressed)";
  }
  std::optional<Enabler> enabler;
  if (record.edits && finding.code != "stale-handle")
    enabler = findMissingEnabler(job, step, record.failure.has_value(), setup);
  if (enabler) {
    finding.severity = Severity::Error;
    finding.code = "missing-enabler";
    finding.notes.insert(finding.notes.begin(),
                         Finding::note(enabler->before->getLoc(),
                                       "it works after " + enabler->describe() +
                                           " here, which --fix inserts"));
    result.repairs.insertions.push_back(std::move(*enabler));
  }
  if (enabler || record.failure || !record.hasChanged)
    result.report.add(std::move(finding));
}

/// Lets the run have the last word on what was foreseen without a payload.
static void reviseForecasts(const RunWatcher &run, bool hasParameters,
                            std::vector<Finding> &findings) {
  for (const auto &[step, record] : run.records) {
    Position at = step->getLoc();
    bool isStale = record.failure && record.failure->code == "stale-handle";
    llvm::erase_if(findings, [&](Finding &finding) {
      if (finding.position != at)
        return false;
      bool isGuess = finding.severity == Severity::Warning;
      if (finding.code == "stale-handle" && (isStale || isGuess))
        return true;
      // The run had only one value of each parameter.
      if (!record.failure && !hasParameters)
        finding.severity = std::max(finding.severity, Severity::Warning);
      return false;
    });
  }
}

/// Reports what the runner itself said.
static void reportOfRun(Finding finding, Outcome outcome, Report &report) {
  if (finding.severity == Severity::Error)
    finding.code = isAboutStaleHandle(finding) ? "stale-handle" : "step-failed";
  if (finding.severity == Severity::Error && outcome == Outcome::Unknown) {
    finding.severity = Severity::Warning;
    finding.code = "unknown";
  }
  llvm::erase_if(report.findings, [&](const Finding &forecast) {
    return forecast.code == "stale-handle" && finding.code == forecast.code &&
           finding.position == forecast.position;
  });
  report.add(std::move(finding));
}

void runOnPayload(const LintJob &job, const LintSetup &setup,
                  LintResult &result, function_ref<void(Operation *)> onStep) {
  OwningOpRef<ModuleOp> payload = ModuleOp(job.payload).clone();
  RunWatcher run(*payload, setup, onStep);
  ApplyResult applied = runAsWritten(job.schedule, *payload, setup, run);

  Report &report = result.report;
  bool hasParameters = llvm::any_of(scriptOps(job.schedule), [](Operation *op) {
    return op->getName().getStringRef().starts_with("transform.tune.");
  });
  reviseForecasts(run, hasParameters, report.findings);
  llvm::append_range(report.findings, run.breaches);
  Operation *failed = applied.outcome == Outcome::Refuted &&
                              run.records.lookup(applied.failedStep).failure
                          ? applied.failedStep
                          : nullptr;
  // The run's own error is told in other words if a step was seen to end it.
  for (Finding &finding : applied.findings)
    if (finding.severity != Severity::Error || !(failed || run.hasStopped))
      reportOfRun(std::move(finding), applied.outcome, report);

  // The search for enablers goes first: proofs take all the time they get.
  LintSetup searching = setup;
  searching.options.budget = setup.options.budget.share(0.5);
  for (const auto &[step, record] : run.records)
    if (step == failed ||
        (record.edits && !record.hasDoneJob && !record.isTentative &&
         !run.hasStopped && !llvm::is_contained(result.repairs.removals, step)))
      reportIdleStep(step, record, step == failed, job, searching, result);
  if (applied.outcome == Outcome::Passed) {
    reportLeftovers(run, *payload, setup.contracts, report);
    for (auto &[finding, step] : run.slowness) {
      if (step)
        finding.addNote(std::exchange(finding.position, step->getLoc()),
                        "it comes from here");
      report.add(finding);
    }
  }

  Outcome proved = run.prover.finish(*payload, report);
  if (setup.cache)
    report.fields["cached_proofs"] = setup.cache->hits();
  bool hasUnknown = result.outcome == Outcome::Unknown ||
                    llvm::any_of(report.findings, [](const Finding &finding) {
                      return finding.code == "unknown";
                    });
  if (applied.outcome == Outcome::Passed)
    applied.outcome = hasUnknown ? Outcome::Unknown : Outcome::Proved;
  result.outcome = combine(proved, applied.outcome);
}

} // namespace nform
