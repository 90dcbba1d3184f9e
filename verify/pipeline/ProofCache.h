#ifndef NFORM_VERIFY_PIPELINE_PROOFCACHE_H
#define NFORM_VERIFY_PIPELINE_PROOFCACHE_H

#include "verify/driver/ProofStore.h"
#include "verify/pipeline/ProofChain.h"

namespace nform {

/// The proofs of steps and of fragments, kept between runs. The key covers the
/// code, the flags that bear on a proof, the versions of nform and MLIR, and
/// `salt`.
class ProofCache {
public:
  /// Throws an InputError if the directory cannot be made.
  ProofCache(const std::string &directory, const std::string &salt);

  /// `verifyEach` through the cache, which must outlive the result.
  ProofChain::Checker checker() const;
  /// How many proofs this process found in the cache.
  size_t hits() const { return found; }

  /// If it is set, all other verdicts are kept too, for runs whose limits on
  /// effort have this same description.
  std::optional<std::string> limits;

private:
  ProofStore store;
  mutable size_t found = 0;
};

} // namespace nform

#endif // NFORM_VERIFY_PIPELINE_PROOFCACHE_H
