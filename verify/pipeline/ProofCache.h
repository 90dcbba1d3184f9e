#ifndef NFORM_VERIFY_PIPELINE_PROOFCACHE_H
#define NFORM_VERIFY_PIPELINE_PROOFCACHE_H

#include "verify/pipeline/ProofChain.h"

namespace nform {

/// Proofs kept in a directory, a file each. The key covers both modules, the
/// flags that bear on a proof, the versions of nform and MLIR, and `salt`. A
/// file that is damaged or of another version is a miss. Whoever can write to
/// the directory can forge a proof.
class ProofCache {
public:
  /// Throws an InputError if the directory cannot be made.
  ProofCache(std::string directory, std::string salt);

  /// `verifyEach` through the cache, which must outlive the result.
  ProofChain::Checker checker() const;
  /// How many proofs this process found in the cache.
  size_t hits() const { return found; }

private:
  std::string keyOf(ModulePair pair, const Options &options) const;
  std::optional<Verdict> find(const std::string &key) const;
  void keep(const std::string &key, const Verdict &verdict) const;

  std::string directory, salt;
  mutable size_t found = 0;
};

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PROOFCACHE_H
