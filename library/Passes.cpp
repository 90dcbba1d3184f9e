#include "library/Passes.h"

#include "library/Guard.h"
#include "lowering/Lower.h"
#include "nform/Session.h"
#include "schedule/Apply.h"
#include "support/Files.h"
#include "verify/pipeline/Pipeline.h"
#include "verify/pipeline/ProofChain.h"

#include "mlir/Pass/Pass.h"

namespace nform {
namespace {

/// The options that the passes share, and their way to report.
template <typename Derived>
class NformPass : public PassWrapper<Derived, OperationPass<>> {
public:
  NformPass() = default;
  /// A copy is for another thread, and so has a session of its own.
  NformPass(const NformPass &other)
      : PassWrapper<Derived, OperationPass<>>(other) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registerScheduleOps(registry);
    registry.insert<transform::TransformDialect>();
  }

  /// Loading may load dialects, which cannot be done once passes run.
  LogicalResult initialize(MLIRContext *context) override {
    return guarded(context, [&](std::vector<Finding> &) {
      startSession(*context);
      return Outcome::Passed;
    });
  }

  void runOnOperation() override {
    if (failed(guarded(&this->getContext(), [&](std::vector<Finding> &found) {
          if (!session)
            startSession(this->getContext());
          return static_cast<Derived *>(this)->work(this->getOperation(),
                                                    found);
        })))
      this->signalPassFailure();
  }

protected:
  std::optional<Session> session;

private:
  void startSession(MLIRContext &context) {
    Options options{.floats = floatModeOf(fma, reassociate, reals),
                    .mayAlias = mayAlias,
                    .assumptions = {assume.begin(), assume.end()}};
    if (timeout > 0)
      options.timeout.emplace(timeout);
    Session started(context, options);
    throwIfError(
        started.load(std::vector<std::string>(load.begin(), load.end())));
    session = std::move(started);
  }

  static LogicalResult
  guarded(MLIRContext *context,
          function_ref<Outcome(std::vector<Finding> &)> work) {
    std::vector<Finding> findings;
    Outcome outcome = Outcome::BadInput;
    if (std::optional<Failure> failure =
            guardCall([&] { outcome = work(findings); }))
      findings.push_back(failure->finding);
    bool passes = outcome == Outcome::Passed || outcome == Outcome::Proved;
    for (Finding &finding : findings) {
      if (!passes && finding.code == "unknown")
        finding.severity = Severity::Error;
      context->getDiagEngine().emit(finding.toDiagnostic(context));
    }
    return success(passes);
  }

  Pass::ListOption<std::string> load{
      *this, "load", llvm::cl::desc("Files of forms, rules and contracts")};
  Pass::ListOption<std::string> assume{
      *this, "assume", llvm::cl::desc("Facts to take as given")};
  Pass::Option<bool> mayAlias{*this, "may-alias",
                              llvm::cl::desc("Memref arguments may overlap")};
  Pass::Option<bool> fma{*this, "fma",
                         llvm::cl::desc("A multiply and an add may be fused")};
  Pass::Option<bool> reassociate{
      *this, "reassociate",
      llvm::cl::desc("Float sums and products may be reordered")};
  Pass::Option<bool> reals{*this, "reals",
                           llvm::cl::desc("Floats are real numbers")};
  Pass::Option<double> timeout{
      *this, "timeout", llvm::cl::desc("Seconds for each run of the pass")};
};

/// Checks a form, or with `Rewrites` reaches it.
template <bool Rewrites>
struct FormPass : NformPass<FormPass<Rewrites>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FormPass)
  FormPass() = default;
  FormPass(const FormPass &other) : NformPass<FormPass>(other) {}

  StringRef getArgument() const override {
    return Rewrites ? "nform-normalize" : "nform-check";
  }
  StringRef getDescription() const override {
    return Rewrites ? "Rewrite IR to a form, or name the obstruction"
                    : "Fail unless IR is in a form";
  }

  Outcome work(Operation *root, std::vector<Finding> &findings) {
    if (Rewrites) {
      NormalizeResult result = this->session->normalize(
          root, form, {.dryRun = false, .keepsOps = false});
      findings = std::move(result.findings);
      return result.outcome();
    }
    this->markAllAnalysesPreserved();
    CheckResult result = this->session->check(root, form);
    findings = std::move(result.findings);
    return result.outcome;
  }

  Pass::Option<std::string> form{*this, "form",
                                 llvm::cl::desc("The name of the form")};
};

struct ApplyPass : NformPass<ApplyPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ApplyPass)
  ApplyPass() = default;
  ApplyPass(const ApplyPass &other) : NformPass(other) {}

  StringRef getArgument() const override { return "nform-apply"; }
  StringRef getDescription() const override {
    return "Apply a schedule, with its enablers inserted";
  }

  Outcome work(Operation *root, std::vector<Finding> &findings) {
    auto payload = dyn_cast<ModuleOp>(root);
    if (!payload)
      throw InputError(root->getLoc(), "nform-apply runs on a module");
    OwningOpRef<ModuleOp> steps = takeSchedule(payload);
    if (!schedule.empty())
      steps = readModule(schedule, getContext());
    if (!steps)
      throw InputError(root->getLoc(), "the module holds no schedule");
    ApplyOptions how;
    how.verify = verify;
    how.parameters = splitParameters({param.begin(), param.end()});
    ApplyResult result = session->apply(*steps, payload, how);
    findings = std::move(result.findings);
    return result.outcome;
  }

  Option<std::string> schedule{
      *this, "schedule",
      llvm::cl::desc("The schedule's file; by default it is in the module")};
  Option<bool> verify{*this, "verify",
                      llvm::cl::desc("Prove each step, enablers included")};
  ListOption<std::string> param{
      *this, "param", llvm::cl::desc("Values of parameters, as NAME=VALUE")};
};

struct VerifyPass : NformPass<VerifyPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VerifyPass)
  VerifyPass() = default;
  VerifyPass(const VerifyPass &other) : NformPass(other) {}

  StringRef getArgument() const override { return "nform-verify"; }
  StringRef getDescription() const override {
    return "Run a pipeline, and prove that each pass refines its input";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    NformPass::getDependentDialects(registry);
    // A malformed pipeline is reported when the pass runs.
    (void)guardCall([&] {
      for (const PipelineStep &step : splitPipeline(pipeline))
        managerOf(step).getDependentDialects(registry);
    });
  }

  LogicalResult initialize(MLIRContext *context) override {
    loadLoweringDialects(context);
    context->getOrLoadDialect("index");
    return NformPass::initialize(context);
  }

  static OpPassManager managerOf(const PipelineStep &step) {
    OpPassManager manager(ModuleOp::getOperationName(),
                          OpPassManager::Nesting::Implicit);
    std::string problem;
    llvm::raw_string_ostream os(problem);
    if (failed(step.addTo(manager, os)))
      throw InputError({},
                       "cannot run the pass '" + step.name + "': " + problem);
    return manager;
  }

  Outcome work(Operation *root, std::vector<Finding> &findings) {
    auto module = dyn_cast<ModuleOp>(root);
    std::vector<PipelineStep> steps = splitPipeline(pipeline);
    if (!module || steps.empty())
      throw InputError(root->getLoc(),
                       "nform-verify runs on a module, and needs a pipeline");
    checkAssumptions(module, session->options());
    ProofChain chain(module, session->options().startingNow());
    for (const PipelineStep &step : steps) {
      OpPassManager manager = managerOf(step);
      if (failed(runPipeline(manager, module)))
        return Outcome::BadInput;
      if (!chain.step("pass " + step.name, module.getLoc(), module))
        break;
    }
    Report report;
    Outcome outcome = chain.finish(report);
    chain.reportIdleSteps(report);
    findings = std::move(report.findings);
    return outcome;
  }

  Option<std::string> pipeline{*this, "pipeline",
                               llvm::cl::desc("The passes to run and verify")};
};

} // namespace

void registerPasses() {
  PassRegistration<FormPass<false>>();
  PassRegistration<FormPass<true>>();
  PassRegistration<ApplyPass>();
  PassRegistration<VerifyPass>();
}

} // namespace nform
