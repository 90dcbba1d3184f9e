#include "verify/prove/Prove.h"

namespace nform {

ProofAttempt prove(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options) {
  ProofAttempt attempt;
  attempt.findings.push_back(
      Finding::note(before.getLoc(), "the prover is not implemented"));
  return attempt;
}

} // namespace nform
