#ifndef NFORM_VERIFY_PIPELINE_PROOFCHAIN_H
#define NFORM_VERIFY_PIPELINE_PROOFCHAIN_H

#include "verify/Verify.h"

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
/// Steps are proved many at a time, so that they run side by side and share the
/// time fairly: only `finish` is sure to know of a wrong one. Proof ends at a
/// step that lowers to branches, or to the LLVM or NVVM dialect. Nothing here
/// throws, so a pass or a transform op may call it.
class ProofChain {
public:
  using Checker = std::function<std::vector<Verdict>(ArrayRef<ModulePair>,
                                                     const Options &, Goal)>;

  /// Takes a snapshot of `start`. `checker` stands in for `verifyEach`.
  ProofChain(ModuleOp start, Options options, Checker checker = nullptr);

  /// For a caller that needs only the result to be right. One proof from the
  /// first step to the last is then tried first, which is often several times
  /// faster, and leaves the steps between them `bridged`.
  void proveResultFirst() { triesWhole = true; }

  /// Records the step that made `now`. Returns false if it is known by now that
  /// some step is refuted. To make invalid IR is to be refuted.
  bool step(const Twine &name, Position position, ModuleOp now);

  /// Remembers the latest IR as a point that the steps may go back to.
  void mark();
  /// Forgets the steps since a mark at which the IR was `now`, if there is one.
  bool rewindTo(ModuleOp now);

  /// Whether no further step will be proved.
  bool hasEnded() const { return fault || loweredBy; }
  /// The IR of the last step that is to be proved.
  ModuleOp snapshot() const { return **latest; }

  /// Reports the findings and assumptions, and sets the fields `steps`,
  /// `proved_through` and `proof_ends_at`. Unknown if a step is, or if proof
  /// ended before any step was proved.
  Outcome finish(Report &report);

  /// The first step that is refuted.
  struct Fault {
    /// Counted from 0.
    size_t index;
    /// The IR that it was given. For a step after the end of proof, the last IR
    /// before that.
    ModuleOp input;
    /// The contents of a witness file; empty for invalid IR.
    std::string witness;
  };
  const std::optional<Fault> &firstFault() const { return fault; }
  StringRef witness() const { return fault ? StringRef(fault->witness) : ""; }

private:
  using Snapshot = std::shared_ptr<OwningOpRef<ModuleOp>>;
  struct Link {
    std::string name;
    Position position;
    /// The same if it changed nothing. Dropped once it is settled.
    Snapshot input, output;
    /// Nothing for a step that is not settled, or not to be proved.
    std::optional<Verdict> verdict;
    /// Whether a proof from an earlier to a later step makes up for this one.
    bool bridged = false;
    /// What is wrong with the IR that it made, if that is not valid.
    std::optional<Finding> invalid;
  };
  /// Proves the steps that wait, in this share of the time that is left.
  void settle(double share);
  bool proveAtOnce(MutableArrayRef<Link> batch, const Options &limits);
  void proveOneByOne(MutableArrayRef<Link> batch, const Options &limits);
  void bridgeGaps(MutableArrayRef<Link> batch, const Options &limits);
  static Finding describe(const Link &link);

  Options options;
  Checker checker;
  bool triesWhole = false;
  Snapshot latest;
  std::vector<Link> links;
  size_t settled = 0;
  /// Each with the number of steps before it.
  std::vector<std::pair<size_t, Snapshot>> marks;
  std::optional<size_t> loweredBy;
  std::optional<Fault> fault;
};

/// Whether `op` is of the code that proofs do not reach: LLVM, NVVM or a
/// binary.
bool isMachineOp(Operation *op);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PROOFCHAIN_H
