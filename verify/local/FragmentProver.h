#ifndef NFORM_VERIFY_LOCAL_FRAGMENTPROVER_H
#define NFORM_VERIFY_LOCAL_FRAGMENTPROVER_H

#include "verify/local/Fragment.h"
#include "verify/prove/Prove.h"
#include "llvm/ADT/StringSet.h"

namespace nform::local {

/// Proves the fragments of one function and its callees, equal ones once, and
/// puts what the proofs take for granted in the words of the function.
class FragmentProver {
public:
  explicit FragmentProver(const Options &options) : options(options) {}

  /// `isNested` if the fragment may not run on each call.
  bool prove(const Fragment &fragment, const Setting &setting, bool isNested);
  void assume(const std::string &text);

  /// The assumptions so far, and the findings of the smallest fragment that has
  /// failed since the last that was proved.
  ProofAttempt summary;
  /// Whether some input is known to meet the limits of all proofs at once.
  bool coversAnInput() const { return limited < 2 || covered; }

private:
  const ProofAttempt &attempt(const Fragment &fragment);

  const Options &options;
  llvm::StringMap<ProofAttempt> attempts;
  llvm::StringSet<> assumed;
  unsigned limited = 0, covered = ~0U;
};

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_FRAGMENTPROVER_H
