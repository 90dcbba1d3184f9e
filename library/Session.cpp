// What a Session does with IR.

#include "library/SessionState.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "normalforms/Builtin.h"
#include "normalforms/certify/Certifier.h"
#include "rewrite/Engine.h"
#include "schedule/Apply.h"
#include "schedule/lint/Lint.h"
#include "schedule/lint/StepProver.h"
#include "support/Isolate.h"
#include "support/SymbolUses.h"
#include "verify/driver/ForkableCopy.h"
#include "verify/driver/Wire.h"
#include "verify/facts/Facts.h"

namespace nform {

Session::Session(MLIRContext &context, Options options)
    : state(std::make_unique<State>(context, std::move(options))) {}
Session::~Session() = default;
Session::Session(Session &&) noexcept = default;
Session &Session::operator=(Session &&) noexcept = default;

MLIRContext &Session::context() const { return state->context; }
const Options &Session::options() const { return state->options; }

CheckResult Session::check(Operation *root, StringRef form) {
  CheckResult result;
  std::optional<Failure> failure = guardCall([&] {
    const Form &wanted = state->formFor(root, form);
    result = nform::check(root, wanted, state->enter(root));
    state->leave(root);
  });
  return failure ? CheckResult{failure->outcome, {failure->finding}} : result;
}

/// Whether reaching a form may run passes or patterns from a file.
static bool runsForeignSteps(const Form &form) {
  return llvm::any_of(form.allRules(), [](const Rule *rule) {
    return !rule->term && (!rule->position.file.empty() ||
                           llvm::is_contained(rule->roots, "builtin.module"));
  });
}

/// Normalizes in a child process, to see that this ends.
static ProcessResult dryRun(Operation *root, const Form &form,
                            Options options) {
  std::optional<ForkableCopy> copy;
  if (root->getContext()->isMultithreadingEnabled())
    root = copy.emplace(*root->getContext()).of(root, /*expands=*/false);
  if (!root)
    return {ProcessResult::Returned};
  options.budget = options.budget.share(0.5);
  return callIsolated(options.budget, [&] {
    Workspace workspace(options);
    return normalize(root, form, workspace, {.restoreOnFailure = false}).stop;
  });
}

/// Whether `root` has functions enough, and large enough, to repay threads.
static bool suitsThreads(Operation *root) {
  constexpr size_t fewestOps = 4000;
  auto module = dyn_cast<ModuleOp>(root);
  size_t ops = 0;
  return module &&
         llvm::hasNItemsOrMore(module.getOps<FunctionOpInterface>(), 2) &&
         module
             .walk([&](Operation *) {
               return ++ops < fewestOps ? WalkResult::advance()
                                        : WalkResult::interrupt();
             })
             .wasInterrupted();
}

NormalizeResult Session::normalize(Operation *root, StringRef form,
                                   NormalizeOptions how) {
  // With a listener the engine edits the ops themselves, and not a copy.
  RewriterBase::Listener deaf;
  if (!how.listener && how.restoreOnFailure && how.keepsOps)
    how.listener = &deaf;
  NormalizeResult result;
  std::optional<Failure> failure = guardCall([&] {
    const Form &wanted = state->formFor(root, form);
    Workspace &workspace = state->enter(root);
    if (how.dryRun && options().isolate && runsForeignSteps(wanted))
      if (ProcessResult trial = dryRun(root, wanted, workspace.options);
          trial.ending != ProcessResult::Returned) {
        result.findings = {
            Finding::error(root->getLoc(), "normalizing " + trial.describe())};
        result.roots = {root};
        result.stop = trial.ending == ProcessResult::Crashed
                          ? StopReason::Failed
                          : StopReason::OutOfBudget;
        return;
      }
    if (isBuiltin(wanted) && options().jobs > 1 && !how.restoreOnFailure &&
        !isInParallelPass(&context()) && suitsThreads(root)) {
      context()
          .loadDialect<affine::AffineDialect, cf::ControlFlowDialect,
                       func::FuncDialect, linalg::LinalgDialect,
                       scf::SCFDialect, vector::VectorDialect>();
      how.threads = options().jobs;
    }
    result = nform::normalize(root, wanted, workspace, how);
  });
  if (!failure)
    return result;
  return {.stop = failure->outcome == Outcome::BadInput ? StopReason::BadInput
                                                        : StopReason::Failed,
          .findings = {failure->finding},
          .roots = {root}};
}

static std::optional<Counterexample> counterexampleOf(StringRef witness,
                                                      MLIRContext &context) {
  if (witness.empty())
    return std::nullopt;
  return llvm::expectedToOptional(Counterexample::parse(witness, context));
}

Verdict Session::verify(ModuleOp before, ModuleOp after) {
  std::optional<Verdict> verdict;
  std::optional<Failure> failure = guardCall([&] {
    state->checkContext(before);
    state->checkContext(after);
    checkAssumptions(before, options());
    verdict = verifyModules(before, after, options().startingNow());
    if (auto example = counterexampleOf(verdict->witness(), context()))
      VerdictAccess::attach(*verdict, std::move(*example));
  });
  if (!failure)
    return *verdict;
  return failure->outcome == Outcome::BadInput
             ? VerdictAccess::badInput(failure->finding)
             : Verdict::unknown(failure->finding.position,
                                failure->finding.message);
}

llvm::Expected<certify::Certificate>
Session::certify(StringRef form, ArrayRef<ModuleOp> examples) {
  certify::Certificate certificate;
  if (llvm::Error error = guardAsError([&] {
        const Form &subject = state->registry().forms.get(form);
        certify::Certifier certifier(state->registry(), context(),
                                     options().startingNow());
        for (ModuleOp example : examples) {
          state->checkContext(example);
          certifier.addExample({example.clone()});
        }
        certificate = certifier.certify(subject);
      }))
    return error;
  return certificate;
}

/// The payload is run in a child process, which cannot share a context that has
/// threads.
static LintResult lintOnPayload(LintJob job, const LintSetup &setup) {
  std::optional<ForkableCopy> copy;
  if (MLIRContext &context = *job.payload.getContext();
      context.isMultithreadingEnabled()) {
    copy.emplace(context);
    for (ModuleOp *module : {&job.schedule, &job.payload}) {
      Operation *twin = copy->of(*module, /*expands=*/false);
      if (!twin)
        throw InputError(
            module->getLoc(),
            "cannot copy this to another context; add its dialects through a "
            "DialectRegistry, or disable multithreading");
      *module = cast<ModuleOp>(twin);
    }
  }
  LintResult result = std::move(lintOnPayloads(job, setup).front());
  // They may point into the copy.
  result.repairs = {};
  return result;
}

LintReport Session::lint(ModuleOp schedule, ModuleOp payload) {
  LintReport found;
  std::optional<Failure> failure = guardCall([&] {
    state->checkContext(schedule);
    LintSetup setup{state->registry(), state->contracts(),
                    options().startingNow()};
    LintResult result;
    if (payload) {
      state->checkContext(payload);
      checkAssumptions(payload, options());
      result = lintOnPayload({schedule, payload}, setup);
    } else {
      result = lintSchedule(schedule, setup);
    }
    found = {result.outcome, std::move(result.report.findings),
             std::move(result.report.assumptions)};
  });
  return failure ? LintReport{failure->outcome, {failure->finding}} : found;
}

/// Adds to `result` what the proof of its steps comes to.
static void finishProof(ApplyResult &result, ModuleOp payload,
                        ProofChain &chain, StepProver &prover) {
  Report report;
  // A step that failed says why itself, and may have left half its work.
  if (result.outcome == Outcome::Refuted) {
    prover.reportWrongStep(report);
  } else {
    Outcome proof = prover.finish(payload, report);
    if (result.outcome == Outcome::Passed || proof == Outcome::Refuted)
      result.outcome = proof;
    if (result.outcome != Outcome::Refuted)
      chain.reportIdleSteps(report);
  }
  llvm::append_range(result.findings, report.findings);
  result.assumptions = std::move(report.assumptions);
  result.steps = chain.steps();
  result.counterexample =
      counterexampleOf(chain.witness(), *payload.getContext());
}

ApplyResult Session::apply(ModuleOp schedule, ModuleOp payload,
                           ApplyOptions how) {
  ApplyResult result;
  std::optional<Failure> failure = guardCall([&] {
    state->checkContext(schedule);
    state->checkContext(payload);
    if (payload->isAncestor(schedule))
      throw InputError(schedule.getLoc(),
                       "the schedule is part of the payload");
    if (how.verify && how.observer)
      throw InputError({}, "a schedule that is verified takes no observer");
    const ContractTable &contracts = state->contracts();
    checkAssumptions(payload, options());
    Options started = options().startingNow();
    std::optional<ProofChain> chain;
    std::optional<StepProver> prover;
    if (how.verify)
      how.observer =
          &prover.emplace(chain.emplace(payload, started), contracts);
    result = applySchedule(schedule, payload, state->registry(), contracts,
                           started, how);
    result.completed = result.outcome == Outcome::Passed;
    if (prover)
      finishProof(result, payload, *chain, *prover);
  });
  if (failure)
    return {failure->outcome, {failure->finding}};
  return result;
}

MemoryFacts Session::memoryFacts(Operation *op) {
  Workspace &workspace = state->enter(op);
  (void)workspace.get<FactsCache>();
  state->leave(op);
  return MemoryFacts(workspace);
}

} // namespace nform
