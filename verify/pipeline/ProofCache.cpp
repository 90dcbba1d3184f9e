#include "verify/pipeline/ProofCache.h"

#include "support/Files.h"
#include "support/Version.h"
#include "verify/driver/Wire.h"
#include "verify/foreign/Declarations.h"
#include "verify/foreign/Structure.h"

#include "llvm/Config/llvm-config.h"

namespace nform {

ProofCache::ProofCache(const std::string &directory, const std::string &salt)
    : store{directory + "/" +
            digestOf({NFORM_VERSION, LLVM_VERSION_STRING, salt})} {
  makeFolder(store.directory);
}

static std::string keyOf(ModulePair pair, const Options &options) {
  return digestOf(
      {printGeneric(pair.before), printGeneric(pair.after),
       digestOf(options.assumptions),
       options.declarations ? digestOf(options.declarations->texts) : "",
       formatv("{0} {1}", static_cast<int>(options.floats), options.mayAlias)});
}

/// A finding has a position, and another effort may end in another way.
static std::string keyOfFindings(const std::string &key, ModulePair pair,
                                 Goal goal, StringRef limits) {
  std::string places;
  llvm::raw_string_ostream os(places);
  for (ModuleOp module : {pair.before, pair.after})
    module->walk([&](Operation *op) {
      Position at(op->getLoc());
      os << at.file << ':' << at.line << ':' << at.column << '\n';
    });
  return digestOf(
      {key, places, std::to_string(static_cast<int>(goal)), limits.str()});
}

/// Gives the functions of a proof the positions that they have in `module`.
static void relocate(Verdict &proof, ModuleOp module) {
  llvm::StringMap<Operation *> functions;
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!foreign::isFunctionLike(op))
      return WalkResult::advance();
    functions.try_emplace(foreign::symbolNameOf(op), op);
    return WalkResult::skip();
  });
  for (FunctionVerdict &part : VerdictAccess::partsOf(proof))
    if (Operation *function = functions.lookup(part.name))
      part.position = function->getLoc();
}

ProofChain::Checker ProofCache::checker() const {
  return [this](ArrayRef<ModulePair> pairs, Options options, Goal goal) {
    options.proofCache = store.directory;
    std::vector<Verdict> verdicts;
    std::vector<ModulePair> missed;
    // For each of those, its place, and its keys unless it needs no solver.
    std::vector<std::tuple<size_t, std::string, std::string>> slots;
    for (ModulePair pair : pairs) {
      std::string key = pair.before == pair.after ? "" : keyOf(pair, options),
                  exactKey;
      std::optional<std::string> proof = key.empty() ? std::nullopt
                                                     : store.find(key),
                                 kept = proof;
      if (!proof && !key.empty() && limits)
        kept = store.find(exactKey = keyOfFindings(key, pair, goal, *limits));
      found += kept.has_value();
      if (!kept) {
        missed.push_back(pair);
        slots.emplace_back(verdicts.size(), key, exactKey);
      }
      verdicts.push_back(kept ? VerdictAccess::decode(*kept)
                              : Verdict::unknown({}, "not tried"));
      if (proof)
        relocate(verdicts.back(), pair.before);
    }
    for (auto [slot, verdict] :
         llvm::zip_equal(slots, verifyEach(missed, options, goal))) {
      const auto &[index, key, exactKey] = slot;
      bool isPlain = verdict.isProved() && verdict.findings().empty();
      if (const std::string &chosen = isPlain ? key : exactKey; !chosen.empty())
        store.keep(chosen, VerdictAccess::encode(verdict));
      verdicts[index] = std::move(verdict);
    }
    return verdicts;
  };
}

} // namespace nform
