// Whether a step kept the meaning, by the interpreter and the prover.

#include "fuzz/check/Trial.h"
#include "fuzz/check/Worker.h"
#include "verify/Refinement.h"
#include "verify/Semantics.h"
#include "verify/driver/Pairing.h"
#include "verify/driver/Rounding.h"
#include "verify/local/Align.h"
#include "verify/refute/Refute.h"
#include "verify/refute/Replay.h"

namespace nform::fuzz {
namespace {

/// The search for an input that tells two functions apart.
class PairTest {
public:
  PairTest(FunctionPair pair, Trial &trial)
      : pair(pair), trial(trial), options(trial.proofOptions),
        subject(pair.before, pair.after, options), replay(subject) {
    replay.limits.steps = 200'000;
    replay.limits.cells = 1 << 20;
    if (pair.before.getName() == trial.program.entry)
      sizes = trial.program.sizes;
  }

  std::optional<Fault> run(const Actor &step);

private:
  void attempt(const interp::Input &input);
  void sample();
  void follow(const Hint &hint);
  void search(ArrayRef<Hint> hints, Effort effort) {
    announce({"the search for a witness", Actor::Solver});
    if (!witness)
      witness = refute(pair.before, pair.after, options, hints, effort);
  }
  /// Returns what a proof assumes, if there is one.
  std::optional<std::vector<std::string>> tryProof();

  FunctionPair pair;
  Trial &trial;
  const Options &options;
  search::SearchPair subject;
  search::Replay replay;
  ArrayRef<Sizes> sizes;
  std::optional<Witness> witness;
  /// Whether some input fitted both functions, and AFTER could be interpreted.
  bool hasFitted = false, isOpaque = false;
};

} // namespace

void PairTest::attempt(const interp::Input &input) {
  if (witness)
    return;
  search::ReplayResult result = replay.run(input);
  hasFitted |= !result.stop || result.stop->op;
  isOpaque |= !result.stop && !result.isComplete && !result.isTooLong;
  trial.compared |= result.isComplete || result.difference;
  if (result.difference)
    witness = replay.witness(input, *result.difference);
}

void PairTest::sample() {
  // Consecutive seeds give each kind of data in turn.
  constexpr size_t kinds = 6;
  size_t count = std::max(kinds, sizes.size());
  if (trial.rigor != Rigor::Routine || trial.doubtsProofs)
    count *= 4;
  for (size_t i = 0; i < count && !sizes.empty() && !witness; ++i) {
    interp::Input input =
        makeInput(pair.before, sizes[(i + i / kinds) % sizes.size()],
                  trial.program.seed + i);
    input.reversed = i % 4 == 3;
    attempt(input);
  }
}

/// Lays what a failed proof points at over the program's own sizes and data.
void PairTest::follow(const Hint &hint) {
  constexpr int64_t maxExtent = 64;
  Sizes hinted = sizes.empty() ? Sizes() : sizes.front();
  hinted.resize(pair.before.getNumArguments());
  for (const auto &[argument, scalar] : hint.scalars)
    if (argument < hinted.size())
      hinted[argument].value = scalar.bits.trySExtValue();
  for (auto [place, extent] : hint.sizes) {
    if (place.first >= hinted.size() || extent < 0 || extent > maxExtent)
      return;
    auto &shape = hinted[place.first].shape;
    shape.resize(std::max<size_t>(shape.size(), place.second + 1), 1);
    shape[place.second] = extent;
  }
  for (uint64_t seed : {0, 1, 4}) {
    interp::Input input = makeInput(pair.before, hinted, seed);
    for (const Hint::Element &element : hint.elements) {
      if (element.argument >= hinted.size())
        continue;
      const interp::Input::Argument &array = input.arguments[element.argument];
      if (array.buffer >= 0 && array.layout.holds(element.indices))
        input.buffers[array.buffer].bits[array.layout.cellOf(element.indices)] =
            element.value.bits.trySExtValue().value_or(0);
    }
    attempt(input);
  }
}

std::optional<std::vector<std::string>> PairTest::tryProof() {
  announce({"the prover", Actor::Solver});
  ProofAttempt proof = prove(pair.before, pair.after, options);
  if (!proof.proved && !proof.isVacuous && trial.doubtsProofs)
    proof = local::align(pair.before, pair.after, options,
                         local::Tactics::AnyFragments);
  if (proof.proved) {
    if (trial.doubtsProofs || trial.rigor == Rigor::Final)
      search({}, Effort::Quick);
    return proof.assumptions;
  }
  if (witness || isOpaque || trial.doubtsProofs)
    return std::nullopt;
  announce({"the search for a witness", Actor::Solver});
  for (const Hint &hint : proof.hints)
    follow(hint);
  search({}, Effort::Quick);
  if (trial.rigor == Rigor::Final)
    search(proof.hints, Effort::Thorough);
  return std::nullopt;
}

std::optional<Fault> PairTest::run(const Actor &step) {
  if (subject.isComparable) {
    sample();
    // Only the search makes arguments that overlap, or that AFTER adds.
    if (!isOpaque && (!hasFitted || options.mayAlias))
      search({}, Effort::Quick);
  }
  bool isPlain = witness.has_value();
  std::optional<std::vector<std::string>> assumed;
  if (trial.oracle != Oracle::Interpreter && (trial.doubtsProofs || !isPlain))
    assumed = tryProof();
  else if (trial.rigor == Rigor::Final && !isOpaque)
    search({}, Effort::Quick);
  ++(assumed ? trial.proofs : trial.gaps);
  if (!witness || (trial.doubtsProofs && !assumed))
    return std::nullopt;

  Fault fault{"miscompile",       step.name,
              witness->finding(), step.kind != Actor::Foreign,
              /*isPinned=*/false, !isPlain};
  if (assumed) {
    fault = {"false-proof", "the prover", fault.finding, true, false, true};
    fault.finding.message.insert(0, "proved, and yet ");
    for (const std::string &assumption : *assumed)
      fault.finding.addNote({}, "the proof assumes: " + assumption);
  } else if (trial.rigor == Rigor::Final) {
    if (auto note = explainByRounding(pair, witness->serialize(), options))
      fault.finding.addNote({}, *note);
  }
  return fault;
}

std::optional<Fault> Trial::compare(const Actor &step, ModuleOp before,
                                    ModuleOp after) {
  announce({"the interpreter"});
  OwningOpRef<ModuleOp> copies[2];
  for (auto [side, copy] : llvm::zip(std::array{&before, &after}, copies))
    if (needsExpansion(*side)) {
      copy = side->clone();
      expandSemantics(*side = *copy);
    }
  Pairing pairing(before, after);
  gaps += pairing.gaps.size();
  if (!pairing.gaps.empty() && entryPoints(after).empty() &&
      !entryPoints(before).empty())
    return Fault{"miscompile", step.name + ": no public function is left",
                 Finding::error(before.getLoc(), pairing.gaps.front().message),
                 step.kind != Actor::Foreign};
  ChangeDetector changes;
  for (FunctionPair pair : pairing.orphans)
    gaps += !changes.isUnchanged(pair);
  for (FunctionPair pair : pairing.pairs) {
    if (pairing.pairs.size() > 1 && changes.isUnchanged(pair))
      continue;
    if (signatureMismatch(pair))
      ++gaps;
    else if (std::optional<Fault> found = PairTest(pair, *this).run(step))
      return found;
  }
  return std::nullopt;
}

} // namespace nform::fuzz
