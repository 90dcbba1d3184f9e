#include "verify/driver/ProofStore.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SHA256.h"
#include <sys/mman.h>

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

// A slot holds a length and an entry. Writers take no lock: a slot that two
// write at once fails its digest.
constexpr size_t slotCount = 4096, slotSize = 4096;
static thread_local char *slots = nullptr;

SharedProofs::SharedProofs() {
  void *table = mmap(nullptr, slotCount * slotSize, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  outer = std::exchange(
      slots, table == MAP_FAILED ? nullptr : static_cast<char *>(table));
}

SharedProofs::~SharedProofs() {
  if (slots)
    munmap(slots, slotCount * slotSize);
  slots = outer;
}

static char *slotOf(const std::string &key) {
  return slots + llvm::hash_value(key) % slotCount * slotSize;
}

std::optional<std::string> ProofStore::find(const std::string &key) const {
  std::string text;
  if (!directory.empty()) {
    if (auto entry = llvm::MemoryBuffer::getFile(directory + "/" + key))
      text = (*entry)->getBuffer();
  } else if (slots) {
    size_t length = llvm::support::endian::read16le(slotOf(key));
    text.assign(slotOf(key) + 2, std::min(length, slotSize - 2));
  }
  StringRef body = StringRef(text).substr(sealEntry(key, "").size());
  return text == sealEntry(key, body) ? std::optional(body.str())
                                      : std::nullopt;
}

void ProofStore::keep(const std::string &key, StringRef proof) const {
  std::string entry = sealEntry(key, proof);
  try {
    if (!directory.empty()) {
      writeFile(directory + "/" + key, entry);
    } else if (slots && entry.size() <= slotSize - 2) {
      llvm::support::endian::write16le(slotOf(key), entry.size());
      llvm::copy(entry, slotOf(key) + 2);
    }
  } catch (const InputError &) {
    // A cache that is full or read-only costs time, not the proof.
    return;
  }
}

} // namespace nform
