#include "fuzz/campaign/Steering.h"

#include <bit>
#include <cmath>

namespace nform::fuzz {
namespace json = llvm::json;

/// The runs before this one are not steered.
static constexpr uint64_t firstSteered = 256;
static constexpr uint64_t triesToShrink = 3;

void Steering::hear(const std::string &subject, const Record &record,
                    const Tally &tally) {
  double reward = static_cast<double>(record.tally.changed);
  for (const std::string &rule : llvm::make_first_range(record.tally.fired))
    reward =
        std::max(reward, std::sqrt(static_cast<double>(tally.programs) /
                                   static_cast<double>(tally.fired.at(rule))));
  std::map<std::string, Yield> &features = yields[subject];
  auto credit = [&](const std::string &feature) {
    Yield &yield = features[feature];
    ++yield.runs;
    yield.reward += reward;
  };
  credit("");
  llvm::for_each(record.features, credit);
}

/// No feature is turned off: one that shows nothing new may yet show a fault.
static Weights weightsOf(const std::map<std::string, Steering::Yield> &yields,
                         const Tally &tally) {
  constexpr double doubt = 12, least = 0.3, most = 5, forSilentRule = 20;
  Weights weights;
  auto all = yields.find("");
  if (all != yields.end() && all->second.reward > 0) {
    double mean = all->second.reward / static_cast<double>(all->second.runs);
    for (const auto &[feature, yield] : yields) {
      double ratio = (yield.reward / mean + doubt) /
                     (static_cast<double>(yield.runs) + doubt);
      // In tenths, and not at all where that changes little.
      double weight =
          std::round(std::clamp(ratio * ratio, least, most) * 10) / 10;
      if (weight < 0.75 || weight > 1.25)
        weights[feature] = weight;
    }
  }
  for (const auto &[rule, count] : tally.fired)
    if (count == 0)
      weights["rule." + rule] = forSilentRule;
  return weights;
}

void Steering::advance(uint64_t runs, const Results &results) {
  if (runs < firstSteered / 2 || !std::has_single_bit(runs))
    return;
  plans.erase(runs / 2);
  auto &plan = plans[runs * 2];
  for (const auto &[subject, tally] : results.subjects)
    plan[subject] = weightsOf(yields[subject], tally);
  yields.clear();
}

uint64_t Steering::horizon() const {
  return plans.empty() ? firstSteered : 2 * plans.rbegin()->first;
}

const Weights &Steering::weightsFor(uint64_t index,
                                    const std::string &subject) const {
  static const Weights none;
  auto plan = plans.find(std::bit_floor(index));
  if (plan == plans.end() || !plan->second.contains(subject))
    return none;
  return plan->second.at(subject);
}

/// One in how many failures is shrunk after so many were; 0 for none. A few
/// tries get a fault with a known cause past a poor local minimum. Where only
/// the step is known, any failure may yet have a new cause.
static uint64_t strideAfter(uint64_t count, bool isPinned) {
  constexpr uint64_t first = 24;
  if (isPinned)
    return count < triesToShrink ? 1 : 0;
  return std::bit_floor(1 + count / first);
}

bool Steering::wants(const std::string &fault, bool isPinned,
                     uint64_t index) const {
  auto entry = shrunk.find(fault);
  uint64_t stride =
      strideAfter(entry == shrunk.end() ? 0 : entry->second, isPinned);
  return stride && interp::mix(index, 0) % stride == 0;
}

bool Steering::countShrunk(const std::string &fault, bool isPinned,
                           const Discovery &discovery) {
  constexpr uint64_t smallEnough = 8;
  if (isPinned)
    pinned[fault] = discovery.id();
  uint64_t &count = shrunk[fault];
  uint64_t stride = strideAfter(count, isPinned);
  count += isPinned && discovery.ops <= smallEnough ? triesToShrink : 1;
  return strideAfter(count, isPinned) != stride;
}

std::string Steering::discoveryOf(const std::string &fault) const {
  auto entry = pinned.find(fault);
  return entry == pinned.end() ? "" : entry->second;
}

void Steering::write(json::OStream &out) const {
  auto forEach = [&](const auto &byName, auto writeValue) {
    out.object([&] {
      for (const auto &[name, value] : byName) {
        out.attributeBegin(*jsonText(name).getAsString());
        writeValue(value);
        out.attributeEnd();
      }
    });
  };
  out.attributeBegin("yields");
  forEach(yields, [&](const std::map<std::string, Yield> &features) {
    forEach(features,
            [&](const Yield &yield) { out.value({yield.runs, yield.reward}); });
  });
  out.attributeEnd();
  out.attributeObject("plans", [&] {
    for (const auto &[first, plan] : plans) {
      out.attributeBegin(std::to_string(first));
      forEach(plan, [&](const Weights &weights) {
        json::Object entries;
        for (const auto &[feature, weight] : weights)
          entries[feature] = weight;
        out.value(std::move(entries));
      });
      out.attributeEnd();
    }
  });
  out.attribute("shrunk", toObject(shrunk));
  out.attribute("pinned", toObject(pinned));
}

template <typename T>
using ByName = std::map<std::string, T>;

bool fromJSON(const json::Value &value, Steering &steering, json::Path path) {
  json::ObjectMapper object(value, path);
  ByName<ByName<std::vector<double>>> yields;
  ByName<ByName<ByName<double>>> plans;
  if (!object || !object.map("yields", yields) || !object.map("plans", plans) ||
      !object.map("shrunk", steering.shrunk) ||
      !object.map("pinned", steering.pinned))
    return false;
  for (const auto &[subject, features] : yields)
    for (const auto &[feature, pair] : features) {
      if (pair.size() != 2 || pair[0] < 1)
        return false;
      steering.yields[subject][feature] = {static_cast<uint64_t>(pair[0]),
                                           pair[1]};
    }
  for (const auto &[number, plan] : plans) {
    uint64_t first = 0;
    if (StringRef(number).getAsInteger(10, first))
      return false;
    for (const auto &[subject, weights] : plan)
      steering.plans[first][subject].insert(weights.begin(), weights.end());
  }
  return true;
}

} // namespace nform::fuzz
