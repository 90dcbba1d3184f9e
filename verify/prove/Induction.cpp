#include "verify/prove/Induction.h"

#include "llvm/ADT/ScopeExit.h"

namespace nform::prover {

static bool descends(Descent descent) {
  return descent.after == Precedence::Earlier ||
         (descent.after == Precedence::Same &&
          descent.before == Precedence::Earlier);
}

bool Induction::prove(Claim claim, const isl::map &pairs, Descent descent,
                      function_ref<bool(Assume)> show) {
  if (!stack.empty() && !descends(descent))
    return false;
  if (poly::MaybeMap all = known(claim); !all.is_null() && pairs.is_subset(all))
    return true;
  return show([&](const isl::map &hypothesis, Attempt attempt) {
    return scoped([&] {
      poly::MaybeMap all = known(claim);
      trail.emplace_back(claim, all);
      assumed[claim] =
          all.is_null() ? hypothesis : all.unite(hypothesis).coalesce();
      active[claim].push_back(hypothesis);
      stack.push_back(claim);
      llvm::scope_exit leave([&] {
        active[claim].pop_back();
        stack.pop_back();
      });
      return attempt();
    });
  });
}

bool Induction::scoped(Attempt attempt) {
  size_t mark = trail.size();
  if (attempt())
    return true;
  for (; trail.size() > mark; trail.pop_back())
    assumed[trail.back().first] = trail.back().second;
  return false;
}

ArrayRef<isl::map> Induction::open(Claim claim) const {
  auto found = active.find(claim);
  if (found == active.end())
    return {};
  return found->second;
}

} // namespace nform::prover
