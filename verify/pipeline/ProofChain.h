#ifndef NFORM_VERIFY_PIPELINE_PROOFCHAIN_H
#define NFORM_VERIFY_PIPELINE_PROOFCHAIN_H

#include "verify/Verify.h"
#include "verify/pipeline/LoweringProgress.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringSet.h"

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
/// time fairly: only `finish` is sure to know of a wrong one. Each step needs a
/// proof, but for those past `Options::proveUntil` and those of the last stage
/// of nform's own lowering. Nothing here throws, so a pass or a transform op
/// may call it.
class ProofChain {
public:
  using Checker = std::function<std::vector<Verdict>(ArrayRef<ModulePair>,
                                                     const Options &, Goal)>;

  /// Takes a snapshot of `start`. `checker` stands in for `verifyEach`.
  ProofChain(ModuleOp start, Options options, Checker checker = nullptr);

  /// For a caller that needs only the result to be right. One proof from the
  /// first step to the last is then tried first, which is often several times
  /// faster, and leaves the steps between them `bridged`.
  void proveResultFirst(bool tries = true) { triesWhole = tries; }

  /// Takes a private function to be dead code once the steps have removed the
  /// callers that it has now. Otherwise it is then checked alone.
  void ignoreLeftovers();

  enum class Author {
    User,
    /// nform inserted the step. It needs a proof, and may well be idle.
    Enabler,
    /// The step is nform's own lowering. Past loops it is as the next.
    Lowering,
    /// A step of the last stage of that. Its proof gets a few seconds, and if
    /// there is none it is trusted, and named as such.
    LastStage,
  };
  /// Records the step that made `now`. Returns false if it is known by now that
  /// some step is refuted. To make invalid IR is to be refuted. `pass` is its
  /// name in declarations.
  bool step(const Twine &name, Position position, ModuleOp now,
            Author author = Author::User, StringRef pass = "");
  /// Says of the next step that it uses no identity of real numbers, and so
  /// needs no proof by their normal form, which is slow on tiled code.
  void expectNoAlgebra() { nextUsesAlgebra = false; }
  /// Records that nform goes on to make code of the latest IR, which is
  /// trusted.
  void generateCode(Position position);

  /// Remembers the latest IR as a point that the steps may go back to.
  void mark();
  /// Forgets the steps since a mark at which the IR was `now`, if there is one.
  bool rewindTo(ModuleOp now);

  /// Whether some step has lowered past loops.
  bool hasLeftLoops() const {
    return !links.empty() && links.back().progress.hasLeftLoops;
  }
  /// The IR of the last step.
  ModuleOp snapshot() const { return **latest; }

  /// Proves the steps that wait. Unknown if a step is, or if proof ended before
  /// any step was proved.
  Outcome decide();
  /// The same, and reports the findings and assumptions, and sets the fields
  /// `steps`, `proved_through` and `proof_ends_at`. More steps may follow: a
  /// further call adds only their findings.
  Outcome finish(Report &report);
  /// The verdict on each step, as of the last `decide` or `finish`.
  std::vector<ProofStep> steps() const;
  /// Adds a note for each step so far, but for enablers, that changed nothing
  /// in any of its runs.
  void reportIdleSteps(Report &report) const;

  /// The first step that is refuted.
  struct Fault {
    /// Counted from 0.
    size_t index;
    /// The IR that it was given.
    ModuleOp input;
    /// The contents of a witness file; empty for invalid IR.
    std::string witness;
  };
  const std::optional<Fault> &firstFault() const { return fault; }
  StringRef witness() const { return fault ? StringRef(fault->witness) : ""; }

private:
  using Snapshot = std::shared_ptr<OwningOpRef<ModuleOp>>;
  enum class Role { ToProve, ToTry, Trusted, PastEnd };
  struct Link {
    std::string name;
    Position position;
    bool changed = true;
    Role role = Role::ToProve;
    Author author = Author::User;
    std::string pass;
    /// With this step.
    LoweringProgress progress;
    /// The same if it changed nothing. Dropped once it is settled.
    Snapshot input, output;
    /// Nothing for a step that is not settled, or not to be proved.
    std::optional<Verdict> verdict;
    /// Whether a proof from an earlier to a later step makes up for this one.
    bool bridged = false;
    /// Whether it is to be proved under `--reals`.
    bool usesAlgebra = false;
    /// Whether a proof of it alone was tried, and failed.
    bool isGap = false;
    /// Why it is trusted, if a proof was tried.
    std::vector<Finding> obstacles;
    /// What is wrong with the IR that it made, if that is not valid.
    std::optional<Finding> invalid;
  };
  /// Proves the steps that wait, in this share of the time that is left.
  void settle(double share);
  bool proveAtOnce(MutableArrayRef<Link> batch, const Options &limits);
  void proveOneByOne(MutableArrayRef<Link> batch, const Options &limits);
  void tryEach(MutableArrayRef<Link> batch, const Options &limits);
  void bridgeGaps(MutableArrayRef<Link> batch, const Options &limits);
  static void reportFailure(const Link &link, Report &report);
  void reportLink(size_t index, Report &report);

  Options options;
  Checker checker;
  bool nextUsesAlgebra = true;
  bool triesWhole = false;
  Snapshot latest;
  std::vector<Link> links;
  /// How many of them have been decided, and reported.
  size_t settled = 0, reported = 0;
  llvm::StringSet<> warned;
  /// For each function, the link whose limits on sizes were reported.
  llvm::StringMap<size_t> firstLimited;
  /// Each with the number of steps before it.
  std::vector<std::pair<size_t, Snapshot>> marks;
  std::optional<Fault> fault;
};

/// Sets the fields `steps`, `proved_through` and `proof_ends_at`.
void reportSteps(ArrayRef<ProofStep> steps, Report &report);

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PROOFCHAIN_H
