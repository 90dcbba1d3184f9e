#ifndef NFORM_FUZZ_GENERATE_CHOICES_H
#define NFORM_FUZZ_GENERATE_CHOICES_H

#include "support/LLVM.h"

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
      : random(random), weights(weights) {}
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
  /// Notes a feature that the program has without a choice.
  void tag(StringRef feature);

  /// While it lives, the odds of the features that start with `prefix` are
  /// multiplied by `factor`.
  class Bias {
  public:
    Bias(Choices &choices, StringRef prefix, double factor) : choices(choices) {
      choices.biases.emplace_back(prefix, factor);
    }
    ~Bias() { choices.biases.pop_back(); }
    Bias(const Bias &) = delete;
    Bias &operator=(const Bias &) = delete;

  private:
    Choices &choices;
  };

  ArrayRef<uint32_t> record() const { return ArrayRef(draws).take_front(used); }
  ArrayRef<StringRef> features() const { return tags; }

private:
  double weightOf(StringRef feature) const;
  unsigned weighted(ArrayRef<double> odds);

  std::optional<rc::Random> random;
  const Weights *weights = nullptr;
  std::vector<std::pair<StringRef, double>> biases;
  std::vector<uint32_t> draws;
  size_t used = 0;
  std::vector<StringRef> tags;
};

} // namespace nform::fuzz

#endif // NFORM_FUZZ_GENERATE_CHOICES_H
