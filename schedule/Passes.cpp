#include "schedule/Passes.h"

#include "normalforms/Builtin.h"
#include "rewrite/Engine.h"
#include "rewrite/language/Loader.h"
#include "schedule/Apply.h"
#include "schedule/contracts/Load.h"
#include "support/Files.h"

#include "mlir/Pass/Pass.h"

namespace nform {
namespace {

/// The options that the passes share, and their way to report.
template <typename Derived>
class NformPass : public PassWrapper<Derived, OperationPass<>> {
public:
  NformPass() = default;
  NformPass(const NformPass &other)
      : PassWrapper<Derived, OperationPass<>>(other), registry(other.registry) {
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registerScheduleOps(registry);
    registry.insert<transform::TransformDialect>();
  }

  LogicalResult initialize(MLIRContext *context) override {
    return guarded(context, [&](std::vector<Finding> &) {
      auto loaded = std::make_shared<Registry>(makeBuiltinRegistry());
      loadFiles(std::vector<std::string>(load.begin(), load.end()), *loaded,
                *context);
      registry = loaded;
      return Outcome::Passed;
    });
  }

  void runOnOperation() override {
    Options options{.fma = fma || reassociate,
                    .reassociate = reassociate,
                    .mayAlias = mayAlias,
                    .assumptions = {assume.begin(), assume.end()}};
    if (failed(guarded(&this->getContext(), [&](std::vector<Finding> &found) {
          return static_cast<Derived *>(this)->work(this->getOperation(),
                                                    options, found);
        })))
      this->signalPassFailure();
  }

protected:
  std::shared_ptr<const Registry> registry;

private:
  static LogicalResult
  guarded(MLIRContext *context,
          function_ref<Outcome(std::vector<Finding> &)> work) {
    std::vector<Finding> findings;
    Outcome outcome = Outcome::BadInput;
    try {
      outcome = work(findings);
    } catch (const InputError &error) {
      findings.push_back(error.finding);
    }
    for (const Finding &finding : findings)
      context->getDiagEngine().emit(finding.toDiagnostic(context));
    return success(outcome == Outcome::Passed);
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

  Outcome work(Operation *root, const Options &options,
               std::vector<Finding> &findings) {
    const Form &wanted = this->registry->forms.get(form, root->getLoc());
    Workspace workspace(options);
    if (Rewrites) {
      NormalizeResult result = normalize(root, wanted, workspace);
      findings = std::move(result.findings);
      return result.outcome();
    }
    this->markAllAnalysesPreserved();
    CheckResult result = check(root, wanted, workspace);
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

  Outcome work(Operation *root, const Options &options,
               std::vector<Finding> &findings) {
    auto payload = dyn_cast<ModuleOp>(root);
    if (!payload)
      throw InputError(root->getLoc(), "nform-apply runs on a module");
    OwningOpRef<ModuleOp> steps = takeSchedule(payload);
    if (!schedule.empty())
      steps = readModule(schedule, getContext());
    if (!steps)
      throw InputError(root->getLoc(), "the module holds no schedule");
    ApplyOptions how;
    how.parameters = splitParameters({param.begin(), param.end()});
    ApplyResult result = applySchedule(*steps, payload, *registry,
                                       loadContracts(*registry), options, how);
    findings = std::move(result.findings);
    return result.outcome;
  }

  Option<std::string> schedule{
      *this, "schedule",
      llvm::cl::desc("The schedule's file; by default it is in the module")};
  ListOption<std::string> param{
      *this, "param", llvm::cl::desc("Values of parameters, as NAME=VALUE")};
};

} // namespace

void registerPasses() {
  PassRegistration<FormPass<false>>();
  PassRegistration<FormPass<true>>();
  PassRegistration<ApplyPass>();
}

} // namespace nform
