#ifndef NFORM_FUZZ_CAMPAIGN_STEERING_H
#define NFORM_FUZZ_CAMPAIGN_STEERING_H

#include "fuzz/campaign/Runs.h"

namespace nform::fuzz {

/// Turns the generators towards the features that make rare rules fire, and
/// decides which failures are worth shrinking.
///
/// Runs are heard in order. Those from 2^k to 2^(k+1) are steered by what was
/// known after 2^(k-1), so no run depends on which worker was faster.
class Steering {
public:
  /// `tally` is the subject's, with this run counted.
  void hear(const std::string &subject, const Record &record,
            const Tally &tally);
  /// Call it when `runs` runs have been heard.
  void advance(uint64_t runs, const Results &results);

  /// The runs before this one can start.
  uint64_t horizon() const;
  const Weights &weightsFor(uint64_t index, const std::string &subject) const;

  /// Whether run `index` is to be shrunk if it has this fault. Once false for
  /// a fault and a run it stays so, so a worker may go by an old copy.
  bool wants(const std::string &fault, bool isPinned, uint64_t index) const;
  /// Counts a failure that was shrunk. Returns whether fewer are wanted now.
  bool countShrunk(const std::string &fault, bool isPinned,
                   const Discovery &discovery);
  /// The discovery that a pinned fault has become, or nothing.
  std::string discoveryOf(const std::string &fault) const;

  /// Adds its fields to an open object. As one `json::Value`, they would take
  /// several times the memory of a whole campaign's state.
  void write(llvm::json::OStream &out) const;
  friend bool fromJSON(const llvm::json::Value &value, Steering &steering,
                       llvm::json::Path path);

  /// The runs that had a feature, and how rare what they made fire was.
  struct Yield {
    uint64_t runs = 0;
    double reward = 0;
  };

private:
  /// By subject and feature, since the last plan. The empty feature is all.
  std::map<std::string, std::map<std::string, Yield>> yields;
  /// By their first run, and then by subject.
  std::map<uint64_t, std::map<std::string, Weights>> plans;
  std::map<std::string, uint64_t> shrunk;
  std::map<std::string, std::string> pinned;
};

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CAMPAIGN_STEERING_H
