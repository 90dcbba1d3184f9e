#include "verify/Verify.h"

#include "rewrite/Scope.h"
#include "support/DeepStack.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "verify/Assumption.h"
#include "verify/ProofTrace.h"
#include "verify/Refinement.h"
#include "verify/Semantics.h"
#include "verify/driver/ForkableCopy.h"
#include "verify/driver/Pairing.h"
#include "verify/driver/Rounding.h"
#include "verify/driver/Wire.h"
#include "verify/refute/Refute.h"

#include "verify/driver/ProofStore.h"
#include "verify/foreign/Declarations.h"
#include "verify/foreign/Probe.h"
#include "verify/foreign/Translation.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {
namespace {
/// Which of the quick search, the proof and the thorough search to run.
enum class Stages { All, QuickSearchAndProof, Proof, ThoroughSearch };

/// A changed function, and what is known of it so far.
struct FunctionClaim {
  FunctionPair pair;
  Verdict verdict;
  Stages stages = Stages::All;
  /// The time that it last had, if it used all of it.
  std::optional<std::chrono::milliseconds> ranOutOf;
  /// Whether it is one of `Pairing::orphans`.
  bool isOrphan = false;
};

/// What a child says of its claim as it starts, and again as it ends.
struct ClaimProgress {
  void serialize(auto &archive) { archive(milliseconds, verdict, isLate); }

  /// The time that it was given.
  int64_t milliseconds;
  std::optional<std::string> verdict;
  /// Whether the time for the proof ran out.
  bool isLate = false;
};
} // namespace

/// The shares of the remaining time. A slow proof must leave time to refute.
static constexpr double quickSearchShare = 0.15, proofShare = 0.6;
static constexpr std::chrono::hours noLimit(24 * 365);
static constexpr size_t solverStackSize = 512 << 20;

static std::string notProved(FunctionPair pair) {
  return "@" + pair.before.getName().str() + " is not proved";
}

static Verdict unknownBecause(FunctionPair pair, const Twine &reason) {
  return Verdict::unknown(pair.before.getLoc(),
                          notProved(pair) + ": " + reason);
}

/// The verdict, if it takes no solver.
static std::optional<Verdict> decideAtSight(FunctionPair pair,
                                            ChangeDetector &changes) {
  if (changes.isUnchanged(pair))
    return VerdictAccess::trivial();
  if (std::optional<std::string> mismatch = signatureMismatch(pair))
    return unknownBecause(pair,
                          "the signatures do not correspond: " + *mismatch);
  return std::nullopt;
}

/// `function`, or its twin in a copy of its program in which the user's ops are
/// spelled out. `copy` owns that.
static FunctionOpInterface withSemantics(FunctionOpInterface function,
                                         OwningOpRef<Operation *> &copy) {
  Operation *root = topLevelOp(function);
  if (!needsExpansion(root))
    return function;
  IRMapping twins;
  copy = root->clone(twins);
  expandSemantics(*copy);
  return cast<FunctionOpInterface>(twins.lookup(function.getOperation()));
}

/// What would help a proof that has failed.
static std::string helpFor(const ProofAttempt &attempt, FunctionPair pair) {
  if (std::vector<std::string> ops = foreign::undeclaredOps(pair); !ops.empty())
    return "say what '" + ops.front() +
           (ops.size() > 1 ? "' and the other unknown ops mean" : "' means") +
           " in a .nf file, and give that to --load";
  if (attempt.ranOut)
    return "give more --timeout, --budget or --memory, or check smaller steps";
  if (attempt.isVacuous)
    return "a proof would say nothing of such a program; check that BEFORE, "
           "and what --assume says of it, are as you mean them";
  if (!attempt.advice.empty())
    return attempt.advice;
  return "if the step is right only for some sizes or values, state them with "
         "--assume; otherwise check it in smaller steps";
}

/// Tells `onStage` the budget of each stage that it starts.
static Verdict runStages(FunctionPair pair, const Options &options,
                         Stages stages,
                         function_ref<void(const Budget &)> onStage) {
  OwningOpRef<Operation *> copyBefore, copyAfter;
  pair = {withSemantics(pair.before, copyBefore),
          withSemantics(pair.after, copyAfter)};
  auto withShare = [&](double share) {
    Options part = options;
    part.budget = options.budget.share(share);
    // A search counts its own effort, and a deadline would raise that.
    onStage(part.budget.orDefault());
    return part;
  };
  auto search = [&](ArrayRef<Hint> hints, Effort effort, double share) {
    std::optional<Witness> witness;
    ProofTrace::step(Twine(effort == Effort::Quick ? "quick" : "thorough") +
                         " search for a counterexample",
                     [&] {
                       witness = refute(pair.before, pair.after,
                                        withShare(share), hints, effort);
                       return witness.has_value();
                     });
    return witness;
  };
  ProofAttempt attempt;
  if (stages != Stages::ThoroughSearch) {
    Options proving = options;
    proving.budget =
        options.budget.share(stages == Stages::All ? proofShare : 1)
            .orDefault();
    std::optional<Witness> witness;
    auto isRefuted = [&](ArrayRef<Hint> hints) {
      if (stages != Stages::Proof && !witness)
        // The normal form of reals names the sizes at which it fails.
        witness =
            search(hints,
                   options.usesReals() && !hints.empty() && !hints[0].focus
                       ? Effort::Thorough
                       : Effort::Quick,
                   quickSearchShare);
      onStage(proving.budget);
      return witness.has_value();
    };
    onStage(proving.budget);
    ProofTrace::step("proof", [&] {
      attempt = prove(pair.before, pair.after, proving, isRefuted);
      for (const Finding &finding : attempt.findings)
        ProofTrace::comment([&] {
          return formatv("line {0}: {1}", finding.position.line,
                         finding.message);
        });
      return attempt.proved;
    });
    if (witness)
      return Verdict::refuted(*witness);
  }
  if (!attempt.proved &&
      (stages == Stages::All || stages == Stages::ThoroughSearch))
    if (auto witness = search(attempt.hints, Effort::Thorough, 1))
      return Verdict::refuted(*witness);
  if (!attempt.proved && !attempt.findings.empty())
    attempt.findings.push_back(Finding::note(
        attempt.findings.back().position, "help: " + helpFor(attempt, pair)));
  return Verdict::ofAttempt(
      std::move(attempt),
      Finding::warning(pair.before.getLoc(), notProved(pair)));
}

/// Runs the stages on a deep stack, and turns an exception into unknown.
static Verdict decidePair(
    FunctionPair pair, const Options &options, Stages stages,
    function_ref<void(const Budget &)> onStage = [](const Budget &) {}) {
  try {
    std::optional<Verdict> verdict;
    ProofTrace trace(options.proofTrace);
    ProofTrace::comment(
        [&] { return "function @" + pair.before.getName().str(); });
    runOnDeepStack(solverStackSize, [&] {
      verdict = runStages(pair, options, stages, onStage);
    });
    return *verdict;
  } catch (const InputError &error) {
    return unknownBecause(pair, error.what());
  } catch (const std::bad_alloc &) {
    return unknownBecause(pair, "out of memory");
  } catch (const std::exception &error) {
    return unknownBecause(pair, Twine("internal error: ") + error.what());
  }
}

static Verdict decideHere(FunctionPair pair, const Options &options,
                          Stages stages) {
  ChangeDetector changes;
  if (std::optional<Verdict> verdict = decideAtSight(pair, changes))
    return *verdict;
  return decidePair(pair, options, stages);
}

Verdict verifyFunctions(FunctionOpInterface before, FunctionOpInterface after,
                        const Options &options) {
  return decideHere({before, after}, options, Stages::All);
}

Verdict verifyFunctionsQuickly(FunctionOpInterface before,
                               FunctionOpInterface after,
                               const Options &options) {
  return decideHere({before, after}, options, Stages::QuickSearchAndProof);
}

Verdict proveFunctions(FunctionOpInterface before, FunctionOpInterface after,
                       const Options &options) {
  return decideHere({before, after}, options, Stages::Proof);
}

/// The options for a claim that shares the time left with `waiting` others.
/// Most claims are quick, so each may take three times its even part.
static Options fairShare(Options options, size_t waiting) {
  double rounds = static_cast<double>(waiting) / options.jobs;
  if (waiting >= options.jobs)
    options.budget = options.budget.share(3 / (rounds + 4));
  return options;
}

/// Gives each claim a child process, and records what came of it. Returns those
/// whose child died.
static std::vector<FunctionClaim *> runRound(ArrayRef<FunctionClaim *> claims,
                                             const Options &options) {
  auto results = runIsolated<ClaimProgress>(
      claims.size(), options.jobs, options.budget, [&](size_t i, auto parent) {
        Options own = fairShare(options, claims.size() - 1 - i);
        int64_t given = own.budget.timeLeft(noLimit).count();
        parent.send({given});
        Budget proofTime = own.budget.share(proofShare);
        Verdict verdict =
            decidePair(claims[i]->pair, own, claims[i]->stages, keepToDeadline);
        parent.send(
            {given, VerdictAccess::encode(verdict), proofTime.pastDeadline()});
      });
  std::vector<FunctionClaim *> died;
  for (auto [claim, result] : llvm::zip(claims, results)) {
    std::optional<Verdict> verdict;
    if (result.ending == ProcessResult::Returned && !result.messages.empty() &&
        result.messages.back().verdict)
      verdict = VerdictAccess::decode(*result.messages.back().verdict);
    if (claim->stages == Stages::ThoroughSearch) {
      if (verdict && verdict->isRefuted())
        claim->verdict = *verdict;
      continue;
    }
    claim->verdict = verdict.value_or(
        unknownBecause(claim->pair, "the check " + result.describe()));
    claim->ranOutOf.reset();
    if (!result.messages.empty() && (result.ending == ProcessResult::TimedOut ||
                                     result.messages.back().isLate))
      claim->ranOutOf.emplace(result.messages[0].milliseconds);
    if (!verdict)
      died.push_back(claim);
  }
  return died;
}

static void decideInChildren(std::vector<FunctionClaim *> claims,
                             const Options &options, Stages stages) {
  // A thorough search takes all the time it gets, so the others' proofs go
  // first.
  if (stages == Stages::All && options.budget.deadline &&
      claims.size() > options.jobs) {
    Options first = options;
    first.budget = options.budget.share(0.9);
    for (FunctionClaim *claim : claims)
      claim->stages = Stages::QuickSearchAndProof;
    runRound(claims, first);
    llvm::erase_if(claims, [](FunctionClaim *claim) {
      claim->stages = Stages::All;
      return claim->verdict.outcome() != Outcome::Unknown;
    });
  }
  while (!claims.empty()) {
    // A proof that took its process down does not end the search for a witness.
    std::vector<FunctionClaim *> died = runRound(claims, options);
    for (FunctionClaim *claim : died)
      claim->stages = Stages::ThoroughSearch;
    Options searching = options;
    if (claims.size() > options.jobs)
      searching.budget = options.budget.share(1 - proofShare);
    if (stages == Stages::All)
      runRound(died, searching);

    // The time that quick functions left goes to those that ran out of theirs.
    llvm::erase_if(claims, [](const FunctionClaim *claim) {
      return !claim->ranOutOf || claim->verdict.outcome() != Outcome::Unknown;
    });
    if (claims.empty())
      return;
    auto time = fairShare(options, claims.size() - 1).budget.timeLeft(noLimit);
    llvm::erase_if(claims, [&](FunctionClaim *claim) {
      claim->stages = stages;
      return time <= 2 * *claim->ranOutOf;
    });
  }
}

/// Empty unless a flag for rounding would do away with the refutation.
static std::string roundingNote(const FunctionClaim &claim,
                                const Options &options) {
  std::string note;
  try {
    runOnDeepStack(solverStackSize, [&] {
      OwningOpRef<Operation *> copyBefore, copyAfter;
      note = explainByRounding({withSemantics(claim.pair.before, copyBefore),
                                withSemantics(claim.pair.after, copyAfter)},
                               claim.verdict.witness(), options)
                 .value_or("");
    });
    return note;
  } catch (const std::exception &) {
    return "";
  }
}

/// It runs apart from the search, so that it cannot cost a refutation.
static void addRoundingNotes(ArrayRef<FunctionClaim *> refuted, Options options,
                             bool mayFork) {
  constexpr std::chrono::seconds longest(20);
  if (!options.budget.steps)
    options.budget.deadline =
        Budget::Clock::now() + options.budget.timeLeft(longest);
  std::vector<Isolated<std::string>> results(refuted.size());
  if (mayFork)
    results = runIsolated<std::string>(
        refuted.size(), options.jobs, options.budget,
        [&](size_t i, auto parent) {
          parent.send(roundingNote(*refuted[i], options));
        });
  for (auto [claim, result] : llvm::zip_equal(refuted, results))
    if (std::string note = mayFork ? llvm::join(result.messages, "")
                                   : roundingNote(*claim, options);
        !note.empty())
      claim->verdict.annotate(claim->pair.before.getLoc(), note);
}

/// Has all the claims be about twins in `copy`, or else none.
static bool moveClaims(ArrayRef<FunctionClaim *> claims, ForkableCopy &copy) {
  auto twinOf = [&](FunctionOpInterface function) {
    return dyn_cast_if_present<FunctionOpInterface>(
        copy.of(function, /*expands=*/true));
  };
  if (!llvm::all_of(claims, [&](FunctionClaim *claim) {
        return twinOf(claim->pair.before) && twinOf(claim->pair.after);
      }))
    return false;
  for (FunctionClaim *claim : claims)
    claim->pair = {twinOf(claim->pair.before), twinOf(claim->pair.after)};
  return true;
}

/// Afterwards only the verdicts of the claims are to be used.
static void decideClaims(const std::vector<FunctionClaim *> &open,
                         const Options &options, Stages stages) {
  if (open.empty())
    return;
  MLIRContext &context = *open[0]->pair.before->getContext();
  std::optional<SharedProofs> shared;
  if (open.size() > 1 && options.proofTrace.empty())
    shared.emplace();
  std::optional<ForkableCopy> copy;
  bool mayFork = options.isolate && (!context.isMultithreadingEnabled() ||
                                     moveClaims(open, copy.emplace(context)));
  if (mayFork) {
    decideInChildren(open, options, stages);
  } else {
    Options serial = options;
    serial.jobs = 1;
    for (auto [i, claim] : llvm::enumerate(open))
      claim->verdict = decidePair(
          claim->pair, fairShare(serial, open.size() - 1 - i), stages);
  }
  std::vector<FunctionClaim *> refuted;
  for (FunctionClaim *claim : open) {
    if (!claim->verdict.isRefuted())
      continue;
    if (claim->isOrphan)
      claim->verdict = unknownBecause(
          claim->pair, "it differs on some input, and no caller of it is "
                       "checked on both sides");
    else
      refuted.push_back(claim);
  }
  if (!options.mayReassociate())
    addRoundingNotes(refuted, options, mayFork);
}

/// Adds to the verdict on a changed function what its foreign ops imply.
static void addCaveats(FunctionClaim &claim, foreign::Caveats caveats) {
  Verdict &verdict = claim.verdict;
  if (verdict.isRefuted() && caveats.doubt) {
    verdict = unknownBecause(claim.pair, "it differs on an input that may not "
                                         "be possible");
    caveats.obstacles.insert(caveats.obstacles.begin(), *caveats.doubt);
  }
  if (verdict.outcome() != Outcome::Unknown)
    verdict.conjoin(VerdictAccess::trivial(std::move(caveats.assumptions)));
  if (verdict.isProved())
    return;
  llvm::StringSet<> said;
  for (Finding &note : verdict.isRefuted() ? caveats.legend : caveats.obstacles)
    if (said.insert(note.message).second)
      verdict.annotate(note.position, note.message);
}

namespace {
/// The claims about one pair of modules.
struct ModuleClaim {
  ModuleClaim(ModulePair modules, const Options &options, Stages stages,
              ChangeDetector &changes);
  /// The verdict on all of them, once those that were open are decided.
  Verdict conclude();

  std::optional<foreign::Translation> translation;
  std::optional<Pairing> pairing;
  /// Each with the functions as they are here: a claim may move to a copy.
  using Part = std::pair<FunctionClaim, FunctionPair>;
  std::deque<Part> claims;
  std::vector<FunctionClaim *> open;
  DenseSet<Operation *> unchanged;
};
} // namespace

ModuleClaim::ModuleClaim(ModulePair modules, const Options &options,
                         Stages stages, ChangeDetector &changes) {
  if (foreign::Translation::isNeeded(modules, options.declarations.get()))
    modules =
        translation.emplace(modules, options.declarations.get()).modules();
  pairing.emplace(modules.before, modules.after);
  for (bool isOrphan : {false, true})
    for (FunctionPair pair : isOrphan ? pairing->orphans : pairing->pairs) {
      std::optional<Verdict> plain = decideAtSight(pair, changes);
      if (plain && plain->isProved() &&
          (!translation || translation->isUnchanged(pair)))
        unchanged.insert(pair.before);
      else if (translation)
        if (std::optional<Finding> gap = translation->caveatsOf(pair).gap) {
          plain = unknownBecause(pair, gap->message);
          plain->annotate(gap->position, "it is here");
        }
      claims.emplace_back(
          FunctionClaim{pair, plain.value_or(unknownBecause(pair, "not tried")),
                        stages, std::nullopt, isOrphan},
          pair);
      if (!plain)
        open.push_back(&claims.back().first);
    }
}

Verdict ModuleClaim::conclude() {
  Verdict whole = VerdictAccess::trivial(pairing->assumptions);
  for (const Finding &gap : pairing->gaps)
    VerdictAccess::addPart(whole, {"", gap.position},
                           Verdict::unknown(gap.position, gap.message));
  for (auto &[claim, pair] : claims) {
    claim.pair = pair;
    FunctionVerdict part{pair.before.getName().str(), pair.before.getLoc()};
    part.changed = !unchanged.contains(pair.before);
    if (translation && part.changed)
      addCaveats(claim, translation->caveatsOf(pair));
    if (translation && claim.verdict.outcome() == Outcome::Unknown)
      part.undeclaredOps = foreign::undeclaredOps(pair);
    VerdictAccess::addPart(whole, std::move(part), claim.verdict);
  }
  return whole;
}

/// The interpreter makes no pointers, so a function of a declared ABI that is
/// not proved is searched through a probe.
static void searchProbes(ArrayRef<ModuleClaim::Part *> parts,
                         const Options &options) {
  std::deque<std::tuple<std::unique_ptr<foreign::Probe>, FunctionClaim,
                        FunctionClaim *>>
      probes;
  std::vector<FunctionClaim *> open;
  for (auto &[claim, pair] : llvm::make_pointee_range(parts))
    if (claim.verdict.outcome() == Outcome::Unknown && !claim.isOrphan)
      if (auto probe = foreign::Probe::of(pair)) {
        FunctionClaim search{probe->functions, claim.verdict,
                             Stages::ThoroughSearch};
        open.push_back(&std::get<1>(
            probes.emplace_back(std::move(probe), search, &claim)));
      }

  decideClaims(open, options, Stages::ThoroughSearch);
  for (auto &[probe, search, claim] : probes)
    if (search.verdict.isRefuted()) {
      claim->verdict = search.verdict;
      for (const Finding &note : probe->legend)
        claim->verdict.annotate(note.position, note.message);
    }
}

std::vector<Verdict> verifyEach(ArrayRef<ModulePair> pairs,
                                const Options &options, Goal goal) {
  Stages stages = goal == Goal::Prove    ? Stages::Proof
                  : goal == Goal::Decide ? Stages::All
                                         : Stages::QuickSearchAndProof;
  ChangeDetector changes;
  std::deque<ModuleClaim> claims;
  std::vector<FunctionClaim *> open;
  for (ModulePair modules : pairs)
    llvm::append_range(
        open, claims.emplace_back(modules, options, stages, changes).open);
  bool hasProbes =
      goal != Goal::Prove && options.declarations && options.declarations->abi;
  Options first = options;
  first.budget = options.budget.share(hasProbes ? 0.9 : 1);
  decideClaims(open, first, stages);
  if (hasProbes) {
    std::vector<ModuleClaim::Part *> parts;
    for (ModuleClaim &claim : claims)
      llvm::append_range(parts, llvm::make_pointer_range(claim.claims));
    searchProbes(parts, options);
  }
  std::vector<Verdict> verdicts;
  verdicts.reserve(claims.size());
  for (ModuleClaim &claim : claims)
    verdicts.push_back(claim.conclude());
  return verdicts;
}

Verdict verifyModules(ModuleOp before, ModuleOp after, const Options &options) {
  return verifyEach({{before, after}}, options, Goal::Decide).front();
}

void checkAssumptions(ModuleOp module, const Options &options) {
  for (const std::string &text : options.assumptions) {
    Assumption assumption = Assumption::parse(text, module.getContext());
    if (llvm::none_of(entryPoints(module), [&](auto entry) {
          return assumption.appliesTo(entry.second.getArgumentTypes());
        }))
      throw InputError({}, "--assume '" + text +
                               "' applies to no public function: none has "
                               "the arguments and dimensions that it names");
  }
}

} // namespace nform
