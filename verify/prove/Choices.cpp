#include "verify/prove/Choices.h"

#include "verify/model/Algebra.h"

namespace nform::prover {

bool OpenChoices::isOpen(Term *term) {
  if (!isFloatArithmetic(term))
    return false;
  return term->is("arith.maxnumf") || term->is("arith.minnumf") ||
         bitEnumContainsAny(fastMathOf(*term->op), arith::FastMathFlags::nsz) ||
         before.areBitsSeen(term);
}

bool OpenChoices::settle(Term *term, const isl::set &instances, Way way) {
  if (!isOpen(term))
    return true;
  std::vector<Entry> &entries = settled[term];
  for (const Entry &entry : entries)
    if (entry.way != way &&
        before.model.mayHappen(entry.instances.intersect(instances)))
      return false;
  entries.push_back({instances, way});
  trail.push_back(term);
  return true;
}

bool OpenChoices::scoped(function_ref<bool()> attempt) {
  size_t mark = trail.size();
  if (attempt())
    return true;
  for (; trail.size() > mark; trail.pop_back())
    settled[trail.back()].pop_back();
  return false;
}

} // namespace nform::prover
