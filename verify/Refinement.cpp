#include "verify/Refinement.h"

#include "verify/ProofTrace.h"
#include "verify/local/AlignedProgram.h"

namespace nform {
using local::Tactics;

namespace {
struct Extent {
  size_t ops = 0;
  /// Ops with regions that hold no other such op.
  size_t nests = 0;
};
} // namespace

static Extent extentOf(FunctionOpInterface function) {
  Extent extent;
  SymbolTableCollection symbols;
  for (Operation *part : local::withCallees(function, symbols)) {
    Operation *lastNest = nullptr;
    part->walk([&](Operation *op) {
      ++extent.ops;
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
  ProofAttempt aligned, whole;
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

  constexpr size_t fewOps = 48, fewNests = 2, manyOps = 2000;
  Extent extent = extentOf(before);
  // In a large function even a short search costs more than the fragments.
  if (extent.ops < manyOps) {
    if (align(Tactics::Identity))
      return aligned;
    if (isRefuted && isRefuted({}))
      return {};
  }
  // A proof as one knows all the context, and sees if no input is covered.
  if (extent.ops <= fewOps && extent.nests <= fewNests) {
    if (asOne() || whole.isVacuous)
      return whole;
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
