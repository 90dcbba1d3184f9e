#ifndef NFORM_FUZZ_GENERATE_CHOICES_H
#define NFORM_FUZZ_GENERATE_CHOICES_H

#include "nform/LLVM.h"

#include "llvm/ADT/StringMap.h"

#include <rapidcheck/Random.h>

#include <vector>

namespace nform::fuzz {

/// By feature, a factor on its odds. A feature that is not listed has 1, and 0
/// turns one off wherever there is an alternative.
using Weights = llvm::StringMap<double>;

/// The decisions that make one program. Each is a small number, and 0 is always
/// the simplest. Any list of numbers gives a valid program, so deleting or
/// lowering entries of a recorded list shrinks the program.
class Choices {
public:
  /// Draws at random, and records. `weights` must outlive it.
  explicit Choices(const rc::Random &random, const Weights *weights = nullptr)
      : random(random), weights(weights), taste(this->random->next()) {}
  /// Replays `record`, and then draws zeros.
  explicit Choices(std::vector<uint32_t> record) : draws(std::move(record)) {}

  /// From 0 to `count - 1`.
  unsigned below(size_t count);
  /// From `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high) {
    return low + below(high - low + 1);
  }
  bool chance(unsigned percent) { return below(100) + percent >= 100; }
  template <typename T>
  T among(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  template <typename Range>
  auto among(const Range &items) {
    return *std::next(std::begin(items), below(std::size(items)));
  }

  /// A feature's name must outlive all programs: pass a literal.
  struct Option {
    StringRef feature;
    unsigned odds;
  };
  /// Whether to use `feature`, which has this chance at weight 1.
  bool wants(StringRef feature, unsigned percent);
  /// The position of one of `options`, but none whose odds are 0.
  unsigned choose(ArrayRef<Option> options);
  /// The same for an option that may yet be given up: it notes no feature.
  unsigned propose(ArrayRef<Option> options);
  /// Notes a feature that the program has without a choice.
  void tag(StringRef feature);

  /// While it lives, it scales the odds of features. `factors` has words such
  /// as `linalg.=0` or `tensor.pad=20`, each for the features that start so,
  /// and must outlive it.
  class Bias {
  public:
    Bias(Choices &choices, StringRef factors);
    ~Bias();
    Bias(const Bias &) = delete;
    Bias &operator=(const Bias &) = delete;

  private:
    Choices &choices;
    size_t outer;
  };

  /// Calls `attempt` until it gives true, at most `limit` times, and forgets
  /// the choices of the attempts that failed. A replay has only one attempt.
  bool retry(unsigned limit, function_ref<bool()> attempt);

  ArrayRef<uint32_t> record() const { return ArrayRef(draws).take_front(used); }
  ArrayRef<StringRef> features() const { return tags; }

private:
  double weightOf(StringRef feature);
  unsigned weighted(ArrayRef<double> odds);

  std::optional<rc::Random> random;
  const Weights *weights = nullptr;
  /// Makes each program fond of a few features and averse to others, so that
  /// rare ones meet each other (swarm testing).
  uint64_t taste = 0;
  std::vector<std::pair<StringRef, double>> biases;
  /// What `weightOf` gave under the present biases, by the name's address.
  DenseMap<const char *, double> known;
  std::vector<uint32_t> draws;
  size_t used = 0;
  std::vector<StringRef> tags;
};

} // namespace nform::fuzz

#endif // NFORM_FUZZ_GENERATE_CHOICES_H
