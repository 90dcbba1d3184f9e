#include "verify/Refinement.h"

#include "rewrite/Scope.h"
#include "verify/ProofTrace.h"
#include "verify/local/AlignedProgram.h"
#include "verify/lockstep/Lockstep.h"
#include "verify/spell/Structure.h"

namespace nform {
using local::Tactics;

namespace {
struct Extent {
  size_t ops = 0;
  /// Ops with regions that hold no other such op.
  size_t nests = 0;
  /// Whether it has branches or ops of the LLVM dialect.
  bool isLowered = false;
};
} // namespace

static Extent extentOf(FunctionOpInterface function) {
  Extent extent;
  SymbolTableCollection symbols;
  for (Operation *part : local::withCallees(function, symbols)) {
    Operation *lastNest = nullptr;
    part->walk([&](Operation *op) {
      ++extent.ops;
      extent.isLowered |= op->getNumSuccessors() ||
                          op->getName().getDialectNamespace() == "llvm";
      if (op == part || !op->getNumRegions())
        return;
      extent.nests += !lastNest || !op->isAncestor(lastNest);
      lastNest = op;
    });
  }
  return extent;
}

ProofAttempt prove(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options,
                   function_ref<bool(ArrayRef<Hint>)> isRefuted) {
  ProofAttempt aligned, whole, stepped;
  auto tactic = [&](StringRef name, ProofAttempt &attempt, auto run) {
    return ProofTrace::step("tactic: " + name,
                            [&] { return (attempt = run()).proved; });
  };
  auto align = [&](Tactics tactics) {
    return tactic(
        tactics == Tactics::Identity ? "alignment" : "fragments", aligned,
        [&] { return local::align(before, after, options, tactics); });
  };
  auto asOne = [&] {
    return tactic("the function as one", whole,
                  [&] { return proveAsOne(before, after, options); });
  };

  auto inLockstep = [&] {
    return tactic("lockstep", stepped,
                  [&] { return lockstep::prove(before, after, options); });
  };

  constexpr size_t fewOps = 48, fewNests = 2, manyOps = 2000;
  Extent extent = extentOf(before);
  bool isLowered = extent.isLowered || extentOf(after).isLowered;
  bool isSmall = extent.ops <= fewOps && extent.nests <= fewNests;
  // In a large function even a short search costs more than the fragments.
  if (extent.ops < manyOps && align(Tactics::Identity))
    return aligned;
  if ((isLowered || !isSmall) && inLockstep())
    return stepped;
  if (extent.ops < manyOps && isRefuted && isRefuted({}))
    return {};
  // The model has loops only in their structured forms.
  std::array<OwningOpRef<Operation *>, 2> copies;
  for (auto [function, copy] : llvm::zip(std::array{&before, &after}, copies))
    if (isLowered && spell::hasLoopOfBranches(topLevelOp(*function))) {
      IRMapping twins;
      copy = topLevelOp(*function)->clone(twins);
      *function =
          cast<FunctionOpInterface>(twins.lookup(function->getOperation()));
      spell::structureBranches(*copy);
    }
  // A proof as one knows all the context, and sees if no input is covered.
  if (isSmall) {
    if (asOne() || whole.isVacuous)
      return whole;
    if (!isLowered && inLockstep())
      return stepped;
    if (align(Tactics::Fragments))
      return aligned;
  } else {
    if (align(Tactics::Fragments))
      return aligned;
    if (isRefuted && (extent.ops >= manyOps || !aligned.hints.empty()) &&
        isRefuted(aligned.hints))
      return {};
    if (asOne())
      return whole;
  }
  if (isLowered && whole.isUnsupported)
    return stepped;
  // What the model lacks may be no part of the change.
  if (!aligned.findings.empty() && (whole.isUnsupported || whole.ranOut))
    whole.findings.insert(whole.findings.begin(), aligned.findings.begin(),
                          aligned.findings.end());
  whole.findings.erase(llvm::unique(whole.findings,
                                    [](const Finding &a, const Finding &b) {
                                      return a.message == b.message;
                                    }),
                       whole.findings.end());
  llvm::append_range(whole.hints, aligned.hints);
  return whole;
}

} // namespace nform
