#include "verify/pipeline/ProofCache.h"

#include "support/Files.h"
#include "support/Version.h"
#include "verify/driver/Wire.h"

#include "llvm/Config/llvm-config.h"

namespace nform {

ProofCache::ProofCache(const std::string &directory, const std::string &salt)
    : store{directory + "/" +
            digestOf({NFORM_VERSION, LLVM_VERSION_STRING, salt})} {
  makeFolder(store.directory);
}

static std::string keyOf(ModulePair pair, const Options &options) {
  return digestOf({printGeneric(pair.before), printGeneric(pair.after),
                   digestOf(options.assumptions),
                   formatv("{0} {1} {2}", options.mayFuse(),
                           options.mayReassociate(), options.mayAlias)});
}

ProofChain::Checker ProofCache::checker() const {
  return [this](ArrayRef<ModulePair> pairs, Options options, Goal goal) {
    options.proofCache = store.directory;
    std::vector<Verdict> verdicts;
    std::vector<ModulePair> missed;
    // For each of those, its place, and its key unless it needs no solver.
    std::vector<std::pair<size_t, std::string>> slots;
    for (ModulePair pair : pairs) {
      std::string key = pair.before == pair.after ? "" : keyOf(pair, options);
      std::optional<std::string> kept =
          key.empty() ? std::nullopt : store.find(key);
      found += kept.has_value();
      if (!kept) {
        missed.push_back(pair);
        slots.emplace_back(verdicts.size(), key);
      }
      verdicts.push_back(kept ? VerdictAccess::decode(*kept)
                              : Verdict::unknown({}, "not tried"));
    }
    for (auto [slot, verdict] :
         llvm::zip_equal(slots, verifyEach(missed, options, goal))) {
      // A warning has a position, which the key does not cover.
      if (!slot.second.empty() && verdict.isProved() &&
          verdict.findings().empty())
        store.keep(slot.second, VerdictAccess::encode(verdict));
      verdicts[slot.first] = std::move(verdict);
    }
    return verdicts;
  };
}

} // namespace nform
