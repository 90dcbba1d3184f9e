// The pass instrumentation that verifies each pass of a user's own driver.

#include "library/Guard.h"
#include "lowering/Lower.h"
#include "nform/Api.h"
#include "support/SymbolUses.h"
#include "verify/driver/Pairing.h"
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
  PassVerifier(Options options, OnUnknown unknown)
      : options(std::move(options)), unknown(unknown) {}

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
               Operation *op);
  void finishRoot(Pass *pass, ModuleOp module);

  Options options;
  OnUnknown unknown;
  /// How far the passes have lowered the module, and each function of it since
  /// the nested passes began.
  LoweringProgress progress;
  DenseMap<Operation *, LoweringProgress> functionProgress;
  /// What the last pass left, if the proof has an end.
  OwningOpRef<ModuleOp> lowered;
  /// The passes since the nested ones began, and whether each changed anything.
  llvm::MapVector<StringAttr, bool> effects;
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
  FunctionCopy copy(function, &*symbols);
  for (auto callee : copy.module->getOps<func::FuncOp>())
    callee.setPrivate();
  SymbolTable::setSymbolVisibility(copy.function,
                                   SymbolTable::Visibility::Public);
  return std::move(copy.module);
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
    functionProgress.clear();
    effects.clear();
    // The manager may be run again, on another module.
    if (!lowered || !isSameOp(*lowered, op))
      progress = {};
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
                           ModuleOp after, Operation *op) {
  Location where = op->getLoc();
  bool changed = !isSameOp(before, after);
  effects[StringAttr::get(op->getContext(), name)] |= changed;
  if (!changed)
    return;
  auto function = dyn_cast<func::FuncOp>(op);
  LoweringProgress &own =
      function ? functionProgress.try_emplace(op, progress).first->second
               : progress;
  if (!own.advance(before, after, options.proveUntil)) {
    emitRemark(where) << "pass " << name << " is past the end of proof";
    return;
  }
  Options started = options.startingNow();
  // Nothing is known of the callers of a private function.
  if (function && !function.isPublic()) {
    started.mayAlias = true;
    started.assumptions.clear();
  }
  Report report;
  Outcome outcome = Outcome::BadInput;
  if (std::optional<Failure> failure = guardCall([&] {
        ProofChain chain(before, started);
        (void)chain.step("pass " + name, where, after);
        outcome = chain.finish(report);
      }))
    report.add(failure->finding);
  bool fails = outcome != Outcome::Proved &&
               (outcome != Outcome::Unknown || unknown == OnUnknown::Fail);
  for (Finding &finding : report.findings) {
    if (fails && finding.severity == Severity::Warning)
      finding.severity = Severity::Error;
    where.getContext()->getDiagEngine().emit(
        finding.toDiagnostic(where.getContext()));
  }
  if (fails)
    signalPassFailure(pass);
}

void PassVerifier::finishRoot(Pass *pass, ModuleOp module) {
  root = nullptr;
  if (!isAdaptor(pass) || !deferred.empty())
    compare(pass,
            isAdaptor(pass) ? llvm::join(deferred, ",") : labelOf(pass).str(),
            *start, module, module);
  for (const LoweringProgress &own : llvm::make_second_range(functionProgress))
    progress.merge(own);
  lowered = options.proveUntil == ProofEnd::None ? nullptr : module.clone();
  for (auto [name, changed] : effects)
    if (!changed)
      emitRemark(module.getLoc())
          << "pass " << name.getValue() << " changed nothing";
}

void PassVerifier::runAfterPass(Pass *pass, Operation *op) {
  if (op == root && pass == rootPass) {
    finishRoot(pass, cast<ModuleOp>(op));
  } else if (auto found = functions.find(op);
             found != functions.end() && found->second.pass == pass) {
    OwningOpRef<ModuleOp> before = std::move(found->second.module);
    functions.erase(found);
    compare(pass, labelOf(pass), *before, *isolate(op), op);
  }
}

LogicalResult verifyEachPass(PassManager &manager, const Options &options,
                             OnUnknown unknown) {
  MLIRContext *context = manager.getContext();
  if (manager.getOpName() &&
      manager.getOpName() != ModuleOp::getOperationName())
    return emitError(UnknownLoc::get(context))
           << "nform verifies a pass manager that runs on a module";
  // No dialect can be loaded once a pass is running.
  loadLoweringDialects(context);
  context->getOrLoadDialect("index");
  manager.addInstrumentation(std::make_unique<PassVerifier>(options, unknown));
  return success();
}

} // namespace nform::api
