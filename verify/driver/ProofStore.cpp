#include "verify/driver/ProofStore.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

namespace nform {

static constexpr StringRef cacheHeader = "nform proof, version 2\n";

std::string digestOf(ArrayRef<std::string> parts) {
  llvm::SHA256 hash;
  for (const std::string &part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

std::string printGeneric(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, OpPrintingFlags().printGenericOpForm().assumeVerified());
  return text;
}

/// The text of an entry. Its digest ties it to its key, and shows it is whole.
static std::string sealEntry(const std::string &key, StringRef body) {
  return (cacheHeader + digestOf({key, body.str()}) + "\n" + body).str();
}

std::optional<std::string> ProofStore::find(const std::string &key) const {
  if (directory.empty())
    return std::nullopt;
  auto entry = llvm::MemoryBuffer::getFile(directory + "/" + key);
  if (!entry)
    return std::nullopt;
  StringRef text = (*entry)->getBuffer(),
            body = text.substr(sealEntry(key, "").size());
  return text == sealEntry(key, body) ? std::optional(body.str())
                                      : std::nullopt;
}

void ProofStore::keep(const std::string &key, StringRef proof) const {
  try {
    if (!directory.empty())
      writeFile(directory + "/" + key, sealEntry(key, proof));
  } catch (const InputError &) {
    // A cache that is full or read-only costs time, not the proof.
    return;
  }
}

} // namespace nform
