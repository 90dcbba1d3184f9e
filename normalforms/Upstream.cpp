#include "normalforms/Upstream.h"

#include "normalforms/Validation.h"
#include "rewrite/Patterns.h"
#include "rewrite/Scope.h"
#include "support/InputError.h"
#include "support/SymbolUses.h"
#include "support/Validity.h"
#include "verify/Verify.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace nform {
namespace {

/// Keeps the first error that MLIR reports while it lives, and hides the rest.
struct FirstError : ScopedDiagnosticHandler {
  explicit FirstError(MLIRContext *context)
      : ScopedDiagnosticHandler(context, [this](Diagnostic &diagnostic) {
          if (message.empty() &&
              diagnostic.getSeverity() == DiagnosticSeverity::Error)
            message = diagnostic.str();
          return success();
        }) {}
  std::string message;
};

/// Notices a pattern that edits the IR, and then says that it did not match.
struct EditWatch : RewriterBase::Listener {
  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    sawEdit = true;
  }
  void notifyOperationModified(Operation *) override { sawEdit = true; }
  void notifyOperationErased(Operation *) override { sawEdit = true; }
  bool sawEdit = false;
};

/// Tries rules on a copy of a function. The copy is kept for as long as it is
/// the same as the function, so an op that no rule matches costs little.
class DryRun : public Analysis {
public:
  explicit DryRun(const Options &options) : workspace(options) {}

  void invalidate(Operation *) override {
    if (copy)
      workspace.invalidate(copy->function);
    copy.reset();
  }

  /// What the rule does at `op`. If that is proved, `edited` is the result.
  RuleResult run(const Rule &rule, Operation *op) {
    Operation *function = enclosingFunction(op);
    if (!copy || original != function) {
      invalidate(nullptr);
      copy = std::make_unique<FunctionCopy>(original = function);
    }
    FirstError error(op->getContext());
    EditWatch watch;
    IRRewriter rewriter(copy->copies.lookup(op), &watch);
    RuleResult result =
        rule.apply(copy->copies.lookup(op), rewriter, workspace);
    if (!result.changed && !watch.sawEdit)
      return result;
    workspace.invalidate(copy->function);
    edited = std::move(copy);
    if (!result.changed)
      return result;

    auto blocked = [&](const Twine &why, ArrayRef<Finding> notes = {}) {
      Finding finding = Finding::error(op->getLoc(), why);
      for (const Finding &note : notes)
        finding.notes.emplace_back(note).severity = Severity::Note;
      return RuleResult::blocked(finding);
    };
    auto before = dyn_cast<FunctionOpInterface>(function);
    if (!before)
      return blocked("only code in a function can be validated");
    if (failed(verifyMadeIr(*edited->module)))
      return blocked("its result is not valid: " + error.message);
    Options options = workspace.options;
    options.budget = validationBudget(options.budget, functionProofSteps);
    Verdict verdict = proveFunctions(
        before, cast<FunctionOpInterface>(edited->function), options);
    if (!verdict.isProved())
      stopIfExhausted(options.budget, op);
    return verdict.isProved()
               ? result
               : blocked("its result is not proved equal", verdict.findings());
  }

  std::unique_ptr<FunctionCopy> edited;

private:
  Operation *original = nullptr;
  std::unique_ptr<FunctionCopy> copy;
  /// For the copy. It holds pointers into it, so it is destroyed first.
  Workspace workspace;
};

} // namespace

static bool haveSameBody(Operation *a, Operation *b) {
  return OperationEquivalence::isRegionEquivalentTo(
      &a->getRegion(0), &b->getRegion(0),
      OperationEquivalence::IgnoreLocations);
}

Rule validatedRule(Rule rule) {
  auto inner = std::make_shared<const Rule>(rule);
  rule.isValidated = true;
  rule.wouldApply = [inner](Operation *op, Workspace &workspace) {
    return workspace.get<DryRun>().run(*inner, op).changed;
  };
  rule.apply = [inner](Operation *op, RewriterBase &rewriter,
                       Workspace &workspace) {
    auto &dryRun = workspace.get<DryRun>();
    RuleResult result = dryRun.run(*inner, op);
    if (!result.changed)
      return result;
    Operation *function = enclosingFunction(op);
    result = inner->apply(op, rewriter, workspace);
    // What was proved is the copy.
    if (result.changed && !haveSameBody(function, dryRun.edited->function))
      throw std::runtime_error("rule '" + inner->name +
                               "' did not repeat what it did on a copy");
    return result;
  };
  return rule;
}

/// Runs `pipeline` on a copy of the function, and takes over its body.
static RuleResult applyPipeline(StringRef pipeline, Operation *op,
                                RewriterBase &rewriter) {
  auto function = cast<FunctionOpInterface>(op);
  if (function.isExternal())
    return RuleResult::noMatch();
  auto blocked = [&](const Twine &why) {
    return RuleResult::blocked(Finding::error(op->getLoc(), why));
  };
  FunctionCopy copy(op);
  // Or a pass would take a function that nothing calls for dead.
  SymbolTable::setSymbolVisibility(copy.function,
                                   SymbolTable::Visibility::Public);
  FirstError error(op->getContext());
  PassManager passes(op->getContext(), ModuleOp::getOperationName(),
                     PassManager::Nesting::Implicit);
  if (failed(parsePassPipeline(pipeline, passes, llvm::nulls())) ||
      failed(passes.run(*copy.module)))
    return blocked("the pass fails: " + error.message);
  auto result =
      copy.module->lookupSymbol<FunctionOpInterface>(function.getName());
  if (!result || result->getName() != op->getName() || result.isExternal() ||
      result.getFunctionType() != function.getFunctionType())
    return blocked("the pass changes more than the body of the function");
  if (haveSameBody(op, result))
    return RuleResult::noMatch();

  Region &body = function.getFunctionBody();
  while (!body.empty()) {
    body.back().dropAllDefinedValueUses();
    for (Operation &inner : body.back())
      inner.dropAllReferences();
    rewriter.eraseBlock(&body.back());
  }
  rewriter.cloneRegionBefore(result.getFunctionBody(), body, body.end());
  return RuleResult::applied();
}

static Rule makePassRule(const std::string &name, StringRef pipeline,
                         MLIRContext *) {
  std::string problem;
  llvm::raw_string_ostream os(problem);
  OpPassManager passes(ModuleOp::getOperationName(),
                       PassManager::Nesting::Implicit);
  if (failed(parsePassPipeline(pipeline, passes, os)) || passes.empty())
    throw InputError(
        {}, "MLIR does not accept this pass: " +
                StringRef(problem).split("error: ").second.split('\n').first);
  return {name,
          "MLIR's pass, on each function",
          {"func.func"},
          [text = pipeline.str()](Operation *op, RewriterBase &rewriter,
                                  Workspace &) {
            return applyPipeline(text, op, rewriter);
          }};
}

/// The transform dialect names each set by an op that can list its patterns.
static Rule makePatternSetRule(const std::string &name, StringRef set,
                               MLIRContext *context) {
  constexpr StringRef prefix = "transform.apply_patterns.";
  auto create = [opName = (prefix + set).str()](MLIRContext *context) {
    context->getOrLoadDialect("transform");
    return OwningOpRef<Operation *>(
        Operation::create(OperationState(UnknownLoc::get(context), opName)));
  };
  if (context) {
    context->getOrLoadDialect("transform");
    SmallVector<std::string> sets;
    for (OperationName op : context->getRegisteredOperations())
      if (op.getStringRef().starts_with(prefix))
        sets.push_back(op.getStringRef().substr(prefix.size()).str());
    if (!llvm::is_contained(sets, set))
      throw InputError({}, "unknown pattern set '" + set + "'" +
                               suggestName(set, sets));
    FirstError error(context);
    if (failed(create(context)->getName().verifyInvariants(*create(context))))
      throw InputError({}, "this pattern set needs options: " + error.message);
  }
  return makePatternRule(
      name, "MLIR's patterns", [create](RewritePatternSet &patterns) {
        OwningOpRef<Operation *> op = create(patterns.getContext());
        if (auto set = dyn_cast<transform::PatternDescriptorOpInterface>(*op))
          set.populatePatterns(patterns);
      });
}

void registerUpstreamRules(Registry &registry) {
  registry.families.add({"pass", makePassRule});
  registry.families.add({"patterns", makePatternSetRule});
}

} // namespace nform
