// The pass instrumentation that verifies each pass of a user's own driver.

#include "lowering/Lower.h"
#include "tools/library/Call.h"
#include "verify/pipeline/ProofChain.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

namespace nform::api {
namespace {

/// MLIR calls these hooks one at a time, but other threads may be in a pass on
/// another function meanwhile. So a function is compared in a module of its
/// own, with what it names as that was before the nested passes began.
class PassVerifier : public PassInstrumentation {
public:
  explicit PassVerifier(Words flags) : flags(std::move(flags)) {}

  void runBeforePass(Pass *pass, Operation *op) override;
  void runAfterPass(Pass *pass, Operation *op) override;
  void runAfterPassFailed(Pass *pass, Operation *op) override {
    if (auto found = functions.find(op);
        found != functions.end() && found->second.pass == pass)
      functions.erase(found);
    if (op == root && pass == rootPass)
      root = nullptr;
  }

private:
  bool isOwnFunction(Operation *op) const {
    return root && isa<func::FuncOp>(op) && op->getParentOp() == root;
  }
  OwningOpRef<ModuleOp> isolate(Operation *function);
  void compare(Pass *pass, StringRef name, ModuleOp before, ModuleOp after,
               Location where, bool isPrivate);

  Words flags;
  /// The module, the pass that runs on it, and a copy from before that.
  Operation *root = nullptr;
  Pass *rootPass = nullptr;
  OwningOpRef<ModuleOp> start;
  std::optional<SymbolTable> symbols;
  struct Snapshot {
    Pass *pass;
    OwningOpRef<ModuleOp> module;
  };
  DenseMap<Operation *, Snapshot> functions;
  /// Passes on other nested ops, which are verified together with the module.
  llvm::SetVector<StringRef> deferred;
};

} // namespace

static StringRef labelOf(Pass *pass) {
  return pass->getArgument().empty() ? pass->getName() : pass->getArgument();
}

/// Such a pass only runs nested ones.
static bool isAdaptor(Pass *pass) {
  return pass->getName().ends_with("OpToOpPassAdaptor") ||
         pass->getName().starts_with("Pipeline Collection");
}

OwningOpRef<ModuleOp> PassVerifier::isolate(Operation *function) {
  OwningOpRef<ModuleOp> module = start->cloneWithoutRegions();
  OpBuilder builder =
      OpBuilder::atBlockEnd(&module->getRegion().emplaceBlock());
  SmallVector<Operation *> added{builder.clone(*function)};
  SymbolTable::setSymbolVisibility(added.front(),
                                   SymbolTable::Visibility::Public);
  DenseSet<StringAttr> named{SymbolTable::getSymbolName(function)};
  for (size_t next = 0; next < added.size(); ++next) {
    SmallVector<StringAttr> uses;
    added[next]->walk([&](Operation *op) {
      op->getAttrDictionary().walk(
          [&](SymbolRefAttr use) { uses.push_back(use.getRootReference()); });
    });
    for (StringAttr name : uses)
      if (Operation *symbol = symbols->lookup(name);
          symbol && named.insert(name).second) {
        added.push_back(builder.clone(*symbol));
        if (isa<func::FuncOp>(symbol))
          SymbolTable::setSymbolVisibility(added.back(),
                                           SymbolTable::Visibility::Private);
      }
  }
  return module;
}

void PassVerifier::runBeforePass(Pass *pass, Operation *op) {
  if (!root) {
    if (!isa<ModuleOp>(op)) {
      op->emitError("nform verifies passes only under a module");
      return signalPassFailure(pass);
    }
    root = op;
    rootPass = pass;
    start = cast<ModuleOp>(op).clone();
    symbols.emplace(*start);
    deferred.clear();
    return;
  }
  // A pipeline that a pass runs itself is part of that pass.
  if (!isAdaptor(rootPass) || isAdaptor(pass) || functions.contains(op))
    return;
  if (isOwnFunction(op))
    functions.try_emplace(op, Snapshot{pass, isolate(op)});
  else
    deferred.insert(labelOf(pass));
}

void PassVerifier::compare(Pass *pass, StringRef name, ModuleOp before,
                           ModuleOp after, Location where, bool isPrivate) {
  Call call;
  cli::Invocation &invocation = call.invocation;
  Outcome outcome = call.perform(flags, [&] {
    // Nothing is known of the callers of a private function.
    invocation.options.mayAlias |= isPrivate;
    if (isPrivate)
      invocation.options.assumptions.clear();
    ProofChain chain(before, invocation.options);
    (void)chain.step("pass " + name, where, after);
    return chain.finish(invocation.report);
  });
  // Proof ends where the code leaves loops behind, and that is no fault.
  auto isLowered = [](Operation *op) {
    return WalkResult(failure(isMachineOp(op)));
  };
  bool isPastProof = outcome == Outcome::Unknown &&
                     (invocation.report.fields.get("proof_ends_at") ||
                      before->walk(isLowered).wasInterrupted());
  bool fails = invocation.exitCode(outcome) != 0 && !isPastProof;
  if (isPastProof) {
    emitRemark(where) << "pass " << name << " is past the end of proof";
    return;
  }
  for (Finding &finding : invocation.report.findings) {
    if (fails && finding.severity == Severity::Warning)
      finding.severity = Severity::Error;
    where.getContext()->getDiagEngine().emit(
        finding.toDiagnostic(where.getContext()));
  }
  if (fails)
    signalPassFailure(pass);
}

void PassVerifier::runAfterPass(Pass *pass, Operation *op) {
  if (op == root && pass == rootPass) {
    root = nullptr;
    if (!isAdaptor(pass) || !deferred.empty())
      compare(pass,
              isAdaptor(pass) ? llvm::join(deferred, ",") : labelOf(pass).str(),
              *start, cast<ModuleOp>(op), op->getLoc(), /*isPrivate=*/false);
  } else if (auto found = functions.find(op);
             found != functions.end() && found->second.pass == pass) {
    OwningOpRef<ModuleOp> before = std::move(found->second.module);
    functions.erase(found);
    compare(pass, labelOf(pass), *before, *isolate(op), op->getLoc(),
            !cast<func::FuncOp>(op).isPublic());
  }
}

LogicalResult verifyEachPass(PassManager &manager, const Words &flags) {
  MLIRContext *context = manager.getContext();
  Call call;
  if (call.perform(flags, [] { return Outcome::Passed; }) != Outcome::Passed)
    return emitError(UnknownLoc::get(context))
           << call.invocation.report.findings.front().message;
  if (manager.getOpName() &&
      manager.getOpName() != ModuleOp::getOperationName())
    return emitError(UnknownLoc::get(context))
           << "nform verifies a pass manager that runs on a module";
  // No dialect can be loaded once a pass is running.
  loadLoweringDialects(context);
  context->getOrLoadDialect("index");
  manager.addInstrumentation(std::make_unique<PassVerifier>(flags));
  return success();
}

} // namespace nform::api
