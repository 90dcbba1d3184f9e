#include "verify/Refinement.h"

#include "rewrite/Scope.h"
#include "verify/ProofTrace.h"
#include "verify/local/AlignedProgram.h"
#include "verify/lockstep/Lockstep.h"
#include "verify/lockstep/Scalable.h"
#include "verify/prove/OverlapTest.h"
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
  bool hasLlvmOps = false;
};
} // namespace

static Extent extentOf(FunctionOpInterface function) {
  Extent extent;
  SymbolTableCollection symbols;
  for (Operation *part : local::withCallees(function, symbols)) {
    Operation *lastNest = nullptr;
    part->walk([&](Operation *op) {
      ++extent.ops;
      extent.hasLlvmOps |= op->getName().getDialectNamespace() == "llvm";
      extent.isLowered |= op->getNumSuccessors() || extent.hasLlvmOps;
      if (op == part || !op->getNumRegions())
        return;
      extent.nests += !lastNest || !op->isAncestor(lastNest);
      lastNest = op;
    });
  }
  return extent;
}

/// The function's twin in a copy of its program, which `copy` then owns.
static FunctionOpInterface copyOf(FunctionOpInterface function,
                                  OwningOpRef<Operation *> &copy) {
  IRMapping twins;
  copy = topLevelOp(function)->clone(twins);
  return cast<FunctionOpInterface>(twins.lookup(function.getOperation()));
}

/// Proves copies of the pair, once for each case that `proveCase` makes of
/// them.
static ProofAttempt
byCases(FunctionOpInterface before, FunctionOpInterface after,
        ArrayRef<int64_t> cases, StringRef assumption,
        function_ref<ProofAttempt(FunctionOpInterface, FunctionOpInterface,
                                  int64_t)>
            proveCase) {
  SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      assumptions;
  for (int64_t which : cases) {
    OwningOpRef<Operation *> first, second;
    ProofAttempt attempt =
        proveCase(copyOf(before, first), copyOf(after, second), which);
    if (!attempt.proved)
      return attempt;
    assumptions.insert_range(attempt.assumptions);
  }
  assumptions.insert(assumption.str());
  return {.proved = true, .assumptions = assumptions.takeVector()};
}

/// Lockstep counts lanes, so it lowers scalable vectors one `vscale` at a time.
static ProofAttempt proveInLockstep(FunctionOpInterface before,
                                    FunctionOpInterface after,
                                    const Options &options) {
  ProofAttempt attempt = lockstep::prove(before, after, options);
  if (attempt.proved || !lockstep::isScalable(after) ||
      !extentOf(after).hasLlvmOps)
    return attempt;
  return byCases(
      before, after, {1, 2, 4, 8, 16}, "'vscale' is 1, 2, 4, 8 or 16",
      [&](FunctionOpInterface x, FunctionOpInterface y, int64_t vscale) {
        if (failed(lockstep::fixScale(topLevelOp(x), vscale)) ||
            failed(lockstep::fixScale(topLevelOp(y), vscale)))
          return ProofAttempt{
              .findings = {Finding::note(after.getLoc(),
                                         "an op on a part of a scalable vector "
                                         "has no semantics in lockstep")}};
        return lockstep::prove(x, y, options);
      });
}

/// Proves each outcome of AFTER's test of addresses.
static ProofAttempt proveEachVersion(FunctionOpInterface before,
                                     FunctionOpInterface after,
                                     const Options &options) {
  return byCases(
      before, after, {0, 1}, prover::addressesArePositive,
      [&](FunctionOpInterface x, FunctionOpInterface y, int64_t holds) {
        scf::IfOp old = prover::findOverlapTest(x),
                  test = prover::findOverlapTest(y);
        if (old && prover::takeSameBranch(old, test, options))
          prover::takeBranch(old, holds, options);
        SmallVector<unsigned> apart = prover::takeBranch(test, holds, options);
        if (prover::touchesOnly(x, apart) && prover::touchesOnly(y, apart))
          for (unsigned position : apart)
            for (FunctionOpInterface side : {x, y})
              side.setArgAttr(position, "llvm.noalias",
                              UnitAttr::get(x.getContext()));
        return prove(x, y, options, nullptr);
      });
}

ProofAttempt prove(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options, Refuter isRefuted) {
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
  bool wasRefuted = false;
  auto search = [&](ArrayRef<Hint> hints) {
    return wasRefuted = isRefuted && isRefuted(hints);
  };
  auto asOne = [&] {
    return tactic("the function as one", whole, [&] {
      return proveAsOne(before, after, options, nullptr, search);
    });
  };

  auto inLockstep = [&] {
    return tactic("lockstep", stepped,
                  [&] { return proveInLockstep(before, after, options); });
  };

  constexpr size_t fewOps = 48, fewNests = 2, kernelOps = 400, manyOps = 2000;
  Extent extent = extentOf(before);
  bool isLowered = extent.isLowered || extentOf(after).isLowered;
  // An identity of reals is seldom local, and no fragment is proved by one.
  bool isSmall = (extent.ops <= fewOps && extent.nests <= fewNests) ||
                 (options.usesReals() && extent.ops <= kernelOps);
  // In a large function even a short search costs more than the fragments.
  if (extent.ops < manyOps && align(Tactics::Identity))
    return aligned;
  if ((isLowered || !isSmall) && inLockstep())
    return stepped;
  if (extent.ops < manyOps && isRefuted && isRefuted({}))
    return {};
  if (ProofAttempt versions;
      prover::findOverlapTest(after) &&
      tactic("each outcome of the test of addresses", versions,
             [&] { return proveEachVersion(before, after, options); }))
    return versions;
  // The model has loops only in their structured forms.
  std::array<OwningOpRef<Operation *>, 2> copies;
  for (auto [function, copy] : llvm::zip(std::array{&before, &after}, copies))
    if (isLowered && spell::hasLoopOfBranches(topLevelOp(*function))) {
      *function = copyOf(*function, copy);
      spell::structureBranches(*copy);
    }
  // A proof as one knows all the context, and sees if no input is covered.
  if (isSmall) {
    if (asOne() || whole.isVacuous || wasRefuted)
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
    if (asOne() || wasRefuted)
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
