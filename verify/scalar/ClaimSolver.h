#ifndef NFORM_VERIFY_SCALAR_CLAIMSOLVER_H
#define NFORM_VERIFY_SCALAR_CLAIMSOLVER_H

#include "verify/scalar/Encoder.h"
#include <unordered_map>

namespace nform {

/// Decides small claims about scalars. To make a context takes as long as many
/// of these proofs, and the same few claims come up in one function after
/// another.
class ClaimSolver {
public:
  /// That of this thread.
  static ClaimSolver &get() {
    thread_local ClaimSolver solver;
    return solver;
  }

  bool isValid(const z3::expr &claim, const Budget &budget) {
    if (auto known = answers.find(claim.id()); known != answers.end())
      return known->second.second;
    bool isProved = decide(claim, budget).answer == Decision::Valid;
    constexpr size_t kept = 4096;
    if (answers.size() == kept)
      answers.clear();
    if (!budget.exhausted())
      answers.try_emplace(claim.id(), claim, isProved);
    return isProved;
  }

  z3::context context;

private:
  /// By Z3's id, which is the claim's own for as long as the claim is held.
  std::unordered_map<unsigned, std::pair<z3::expr, bool>> answers;
};

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_CLAIMSOLVER_H
