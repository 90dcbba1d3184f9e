#include "verify/driver/Rounding.h"

#include "verify/Refinement.h"
#include "verify/refute/Refute.h"
#include "verify/refute/Replay.h"

namespace nform {

static bool agreeOn(const interp::Input &input, FunctionPair pair,
                    const Options &options) {
  search::SearchPair subject(pair.before, pair.after, options);
  search::ReplayResult trial = search::Replay(subject).run(input);
  return trial.isComplete && !trial.difference;
}

std::optional<std::string> explainByRounding(FunctionPair pair,
                                             StringRef witness,
                                             const Options &options) {
  WitnessFile file =
      WitnessFile::parse(witness, "<witness>", *pair.before.getContext());
  // The replay of a slice allows for any rounding.
  if (file.slice)
    return std::nullopt;
  std::optional<std::string> unproved;
  for (auto [flag, mode] : {std::pair("--fma", FloatMode::Contract),
                            {"--reassociate", FloatMode::Reassociate}}) {
    if (options.floats >= mode)
      continue;
    Options looser = options;
    looser.floats = mode;
    if (!agreeOn(file.input, pair, looser) ||
        refute(pair.before, pair.after, looser, {}, Effort::Quick))
      continue;
    looser.budget = options.budget.share(0.3);
    // Where a fragment fails, a proof of the whole would cost far more than the
    // note is worth.
    ProofAttempt attempt =
        prove(pair.before, pair.after, looser,
              [](ArrayRef<Hint> hints) { return !hints.empty(); });
    if (attempt.proved)
      return formatv("only rounding differs: with {0}, @{1} is proved", flag,
                     pair.before.getName());
    looser.budget = options.budget.share(0.3);
    // A thorough search on large arrays costs far more than the witness did.
    constexpr size_t fewElements = 4096;
    if (!unproved &&
        llvm::all_of(file.input.buffers,
                     [](const auto &buffer) {
                       return buffer.bits.size() < fewElements;
                     }) &&
        !refute(pair.before, pair.after, looser, attempt.hints,
                Effort::Thorough))
      unproved = formatv("with {0}, @{1} is neither refuted nor proved", flag,
                         pair.before.getName());
  }
  return unproved;
}

} // namespace nform
