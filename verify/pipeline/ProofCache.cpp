#include "verify/pipeline/ProofCache.h"

#include "support/Files.h"
#include "support/Version.h"
#include "verify/Verify.h"
#include "verify/driver/Pairing.h"
#include "verify/driver/Wire.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SHA256.h"

namespace nform {

static constexpr StringRef cacheHeader = "nform proof, version 1\n";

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
  std::error_code error = llvm::sys::fs::create_directories(this->directory);
  if (error || !llvm::sys::fs::is_directory(this->directory))
    throw InputError(this->directory,
                     "cannot keep proofs here: " +
                         (error ? error.message() : "not a directory"));
}

ProofChain::Checker ProofCache::checker() const {
  return [this](ModuleOp before, ModuleOp after, const Options &options) {
    return verify(before, after, options);
  };
}

Verdict ProofCache::verify(ModuleOp before, ModuleOp after,
                           const Options &options) const {
  if (isSameOp(before, after))
    return verifyModules(before, after, options);
  std::string key =
      digestOf({NFORM_VERSION, LLVM_VERSION_STRING, salt, printGeneric(before),
                printGeneric(after), digestOf(options.assumptions),
                formatv("{0} {1} {2}", options.fma, options.reassociate,
                        options.mayAlias)});
  std::string path = directory + "/" + key;
  // The seal ties an entry to its key, and shows that it is whole.
  auto seal = [&](StringRef body) {
    return (cacheHeader + digestOf({key, body.str()}) + "\n" + body).str();
  };
  if (auto entry = llvm::MemoryBuffer::getFile(path)) {
    StringRef text = (*entry)->getBuffer(), body = text.rsplit('\n').second;
    if (text == seal(body))
      if (std::optional<Verdict> kept = VerdictAccess::decode(body)) {
        ++found;
        return *kept;
      }
  }
  Verdict verdict = verifyModules(before, after, options);
  // A warning has a position, which the key does not cover.
  if (!verdict.isProved() || !verdict.findings().empty())
    return verdict;
  try {
    writeFile(path, seal(VerdictAccess::encode(verdict)));
  } catch (const InputError &) {
    // A cache that is full or read-only costs time, not the proof.
    return verdict;
  }
  return verdict;
}

} // namespace nform
