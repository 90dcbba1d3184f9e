#ifndef NFORM_VERIFY_DRIVER_PROOFSTORE_H
#define NFORM_VERIFY_DRIVER_PROOFSTORE_H

#include "nform/LLVM.h"

namespace nform {

std::string digestOf(ArrayRef<std::string> parts);
/// The generic form leaves nothing out, and locations play no part.
std::string printGeneric(ModuleOp module);

/// Proofs kept in a directory, a file each, by a digest of what was proved. A
/// file that is damaged or of another version is a miss. Whoever can write to
/// the directory can forge a proof.
struct ProofStore {
  std::optional<std::string> find(const std::string &key) const;
  void keep(const std::string &key, StringRef proof) const;

  /// If it is empty, they are kept among the `SharedProofs`, if any.
  std::string directory;
};

/// While it lives, this thread and the processes that it forks share a table of
/// proofs in memory.
class SharedProofs {
public:
  SharedProofs();
  ~SharedProofs();
  SharedProofs(const SharedProofs &) = delete;

private:
  char *outer = nullptr;
};

} // namespace nform

#endif // NFORM_VERIFY_DRIVER_PROOFSTORE_H
