#include "fuzz/generate/Choices.h"

#include <numeric>

namespace nform::fuzz {

unsigned Choices::below(size_t count) {
  assert(count > 0 && "nothing to choose from");
  if (used == draws.size())
    draws.push_back(random ? random->next() % count : 0);
  return draws[used++] %= count;
}

double Choices::weightOf(StringRef feature) const {
  double weight = 1;
  if (weights)
    if (auto entry = weights->find(feature); entry != weights->end())
      weight = entry->second;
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
    while (position + 1 < odds.size() && left >= odds[position])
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

unsigned Choices::choose(ArrayRef<Option> options) {
  SmallVector<double, 32> odds;
  SmallVector<unsigned, 32> positions;
  for (auto [position, option] : llvm::enumerate(options)) {
    if (option.odds == 0)
      continue;
    odds.push_back(random ? option.odds * weightOf(option.feature) : 1);
    positions.push_back(position);
  }
  unsigned position = positions[weighted(odds)];
  tag(options[position].feature);
  return position;
}

void Choices::tag(StringRef feature) {
  if (!llvm::is_contained(tags, feature))
    tags.push_back(feature);
}

} // namespace nform::fuzz
