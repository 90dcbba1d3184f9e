#ifndef NFORM_VERIFY_PIPELINE_PROOFCHAIN_H
#define NFORM_VERIFY_PIPELINE_PROOFCHAIN_H

#include "support/Options.h"
#include "verify/Verdict.h"

#include "mlir/IR/OwningOpRef.h"

namespace nform {

/// Proves a series of steps on one module, each against the one before.
///
///     ProofChain chain(module, options);
///     for (Step &step : steps) {
///       step.run(module);
///       if (!chain.step(step.name, step.position, module))
///         break;
///     }
///     return chain.finish(report);
///
/// Proof ends at a step that lowers to branches, or to the LLVM or NVVM
/// dialect. Nothing here throws, so a pass or a transform op may call it.
class ProofChain {
public:
  using Checker = std::function<Verdict(ModuleOp, ModuleOp, const Options &)>;

  /// Takes a snapshot of `start`. `checker` stands in for `verifyModules`.
  ProofChain(ModuleOp start, Options options, Checker checker = nullptr);

  /// Checks the step that made `now`. Returns false if this or an earlier step
  /// is refuted. To make invalid IR is to be refuted.
  bool step(const Twine &name, Position position, ModuleOp now);

  /// Remembers the latest IR as a point that the steps may go back to.
  void mark();
  /// Forgets the steps since a mark at which the IR was `now`, if there is one.
  bool rewindTo(ModuleOp now);

  /// Whether a step was refuted or lowered too far, so that no more is checked.
  bool hasEnded() const { return refuted || loweredBy; }
  /// The input of the step that ended the chain, else the latest IR.
  ModuleOp snapshot() const { return *latest; }
  /// The contents of a witness file, if a step was refuted.
  StringRef witness() const { return witnessFile; }

  /// Reports the findings and assumptions, and sets the fields `steps`,
  /// `proved_through` and `proof_ends_at`. Unknown if a step is, or if proof
  /// ended before any step was proved.
  Outcome finish(Report &report) const;

private:
  struct Link {
    std::string name;
    Position position;
    /// Nothing for a step at or after the end of proof.
    std::optional<Verdict> verdict;
    /// Whether a proof from an earlier to a later step makes up for this one.
    bool bridged = false;
    /// What is wrong with the IR that it made, if that is not valid.
    std::optional<Finding> invalid;
  };
  Verdict check(ModuleOp before, ModuleOp after, double share) const;
  Finding describe(const Link &link) const;

  Options options;
  Checker checker;
  OwningOpRef<ModuleOp> latest;
  /// The input of the first step that is unknown and not bridged.
  OwningOpRef<ModuleOp> beforeGap;
  int bridgesLeft = 0;
  std::vector<Link> links;
  /// Each with the number of steps before it.
  std::vector<std::pair<size_t, OwningOpRef<ModuleOp>>> marks;
  std::optional<size_t> loweredBy;
  bool refuted = false;
  std::string witnessFile;
};

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PROOFCHAIN_H
