#include "fuzz/generate/Choices.h"

#include "llvm/Support/xxhash.h"

#include <charconv>
#include <numeric>

namespace nform::fuzz {

unsigned Choices::below(size_t count) {
  assert(count > 0 && "nothing to choose from");
  if (used == draws.size())
    draws.push_back(random ? random->next() % count : 0);
  return draws[used++] %= count;
}

Choices::Bias::Bias(Choices &choices, StringRef factors)
    : choices(choices), outer(choices.biases.size()) {
  for (StringRef word : llvm::split(factors, ' ')) {
    auto [prefix, number] = word.split('=');
    double factor = 1;
    std::from_chars(number.begin(), number.end(), factor);
    choices.biases.emplace_back(prefix, factor);
  }
  choices.known.clear();
}

Choices::Bias::~Bias() {
  choices.biases.resize(outer);
  choices.known.clear();
}

double Choices::weightOf(StringRef feature) {
  auto [entry, isNew] = known.try_emplace(feature.data(), 1);
  double &weight = entry->second;
  if (!isNew || !random)
    return weight;
  static constexpr double fondness[] = {0.2, 0.2, 0.5, 1, 1, 1, 1, 4};
  weight =
      fondness[((llvm::xxh3_64bits(feature) ^ taste) * 0x9E3779B97F4A7C15) >>
               61];
  if (weights)
    if (auto given = weights->find(feature); given != weights->end())
      weight *= given->second;
  for (auto [prefix, factor] : biases)
    if (feature.starts_with(prefix))
      weight *= factor;
  return weight;
}

/// The outcome is recorded and not the draw, so a replay needs no weights.
unsigned Choices::weighted(ArrayRef<double> odds) {
  if (used == draws.size() && random) {
    double left = std::accumulate(odds.begin(), odds.end(), 0.0) *
                  std::ldexp(static_cast<double>(random->next() >> 11), -53);
    unsigned position = 0;
    while (left > 0 && position + 1 < odds.size() && left >= odds[position])
      left -= odds[position++];
    draws.push_back(position);
  }
  return below(odds.size());
}

bool Choices::wants(StringRef feature, unsigned percent) {
  double odds = percent * weightOf(feature);
  bool wanted = weighted({100.0 - percent, odds}) == 1 && percent > 0;
  if (wanted)
    tag(feature);
  return wanted;
}

unsigned Choices::propose(ArrayRef<Option> options) {
  SmallVector<double, 32> odds;
  SmallVector<unsigned, 32> positions;
  for (auto [position, option] : llvm::enumerate(options)) {
    if (option.odds == 0)
      continue;
    odds.push_back(option.odds * weightOf(option.feature));
    positions.push_back(position);
  }
  return positions[weighted(odds)];
}

unsigned Choices::choose(ArrayRef<Option> options) {
  unsigned position = propose(options);
  tag(options[position].feature);
  return position;
}

bool Choices::retry(unsigned limit, function_ref<bool()> attempt) {
  size_t drawCount = used, tagCount = tags.size();
  while (!attempt()) {
    if (!random || --limit == 0)
      return false;
    draws.resize(used = drawCount);
    tags.resize(tagCount);
    taste = random->next();
    known.clear();
  }
  return true;
}

void Choices::tag(StringRef feature) {
  if (!llvm::is_contained(tags, feature))
    tags.push_back(feature);
}

} // namespace nform::fuzz
