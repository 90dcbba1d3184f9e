#ifndef NFORM_VERIFY_REFUTE_REPLAY_H
#define NFORM_VERIFY_REFUTE_REPLAY_H

#include "verify/refute/Subject.h"
#include "verify/refute/Witness.h"
#include "verify/refute/WitnessFile.h"

namespace nform::search {

/// Whether two values that differ in their bits may yet count as equal.
using Leeway = function_ref<bool(Type, const Cell &, const Cell &)>;

/// What came of running both functions on one input.
struct ReplayResult {
  /// Why BEFORE did not reach its end, if it did not.
  std::optional<Stop> stop;
  /// `Execution::checks` of BEFORE.
  uint64_t checks = 0;
  /// Whether both ran to their ends.
  bool isComplete = false;
  /// Whether either side was over a limit.
  bool isTooLong = false;
  /// Whether either side met an op without semantics.
  bool isUnsupported = false;
  /// One that no flag, order or math library explains.
  std::optional<Difference> difference;
  /// Whether it takes the host's math library to see it.
  bool restsOnLibrary = false;
};

/// Runs both functions and compares them as "proved" demands.
class Replay {
public:
  explicit Replay(SearchPair &subject) : subject(subject) {
    limits.budget = subject.options.budget;
  }

  ReplayResult run(const Input &input);
  /// Runs BEFORE alone.
  ReplayResult probe(const Input &input);

  /// The outputs of both sides under `observer`, in the pairs that must agree.
  struct Observation {
    Execution before, after;
    std::vector<std::pair<Output, Output>> outputs;
  };
  Observation observe(
      const Input &input, Observer &observer,
      function_ref<void()> between = [] {});

  /// `difference` must be what a trial of `input` gave.
  Witness witness(const Input &input, const Difference &difference) const;
  /// The same for what the replay of a slice gave.
  Witness witness(const WitnessFile &file) const;

  SearchPair &subject;
  /// For one run of BEFORE. AFTER may take some more steps.
  Limits limits;
  /// The work done so far, in steps of the interpreter.
  uint64_t work = 0;

private:
  Execution execute(bool isBefore, const Input &input, Observer *observer);
  bool isMasked(const Input &input, const Execution &before);
  std::optional<Difference> compare(const Input &input, const Execution &before,
                                    const Execution &after,
                                    Leeway leeway) const;
};

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_REPLAY_H
