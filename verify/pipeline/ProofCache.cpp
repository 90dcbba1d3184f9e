#include "verify/pipeline/ProofCache.h"

#include "support/Files.h"
#include "support/InputError.h"
#include "support/Version.h"
#include "verify/driver/Wire.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/SHA256.h"

namespace nform {

static constexpr StringRef cacheHeader = "nform proof, version 2\n";

static std::string digestOf(ArrayRef<std::string> parts) {
  llvm::SHA256 hash;
  for (const std::string &part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

/// The generic form leaves nothing out, and locations play no part.
static std::string printGeneric(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, OpPrintingFlags().printGenericOpForm().assumeVerified());
  return text;
}

ProofCache::ProofCache(std::string directory, std::string salt)
    : directory(std::move(directory)), salt(std::move(salt)) {
  makeFolder(this->directory);
}

std::string ProofCache::keyOf(ModulePair pair, const Options &options) const {
  return digestOf({NFORM_VERSION, LLVM_VERSION_STRING, salt,
                   printGeneric(pair.before), printGeneric(pair.after),
                   digestOf(options.assumptions),
                   formatv("{0} {1} {2}", options.mayFuse(),
                           options.mayReassociate(), options.mayAlias)});
}

/// The text of an entry. Its digest ties it to its key, and shows it is whole.
static std::string sealEntry(const std::string &key, StringRef body) {
  return (cacheHeader + digestOf({key, body.str()}) + "\n" + body).str();
}

std::optional<Verdict> ProofCache::find(const std::string &key) const {
  auto entry = llvm::MemoryBuffer::getFile(directory + "/" + key);
  if (!entry)
    return std::nullopt;
  StringRef text = (*entry)->getBuffer(),
            body = text.substr(sealEntry(key, "").size());
  return text == sealEntry(key, body)
             ? std::optional(VerdictAccess::decode(body))
             : std::nullopt;
}

void ProofCache::keep(const std::string &key, const Verdict &verdict) const {
  // A warning has a position, which the key does not cover.
  if (!verdict.isProved() || !verdict.findings().empty())
    return;
  try {
    writeFile(directory + "/" + key,
              sealEntry(key, VerdictAccess::encode(verdict)));
  } catch (const InputError &) {
    // A cache that is full or read-only costs time, not the proof.
    return;
  }
}

ProofChain::Checker ProofCache::checker() const {
  return [this](ArrayRef<ModulePair> pairs, const Options &options, Goal goal) {
    std::vector<Verdict> verdicts;
    std::vector<ModulePair> missed;
    // For each of those, its place, and its key unless it needs no solver.
    std::vector<std::pair<size_t, std::string>> slots;
    for (ModulePair pair : pairs) {
      std::string key = pair.before == pair.after ? "" : keyOf(pair, options);
      std::optional<Verdict> kept = key.empty() ? std::nullopt : find(key);
      found += kept.has_value();
      if (!kept) {
        missed.push_back(pair);
        slots.emplace_back(verdicts.size(), key);
      }
      verdicts.push_back(kept.value_or(Verdict::unknown({}, "not tried")));
    }
    for (auto [slot, verdict] :
         llvm::zip_equal(slots, verifyEach(missed, options, goal))) {
      if (!slot.second.empty())
        keep(slot.second, verdict);
      verdicts[slot.first] = std::move(verdict);
    }
    return verdicts;
  };
}

} // namespace nform
