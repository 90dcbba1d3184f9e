#ifndef NFORM_VERIFY_LOCKSTEP_REFINES_H
#define NFORM_VERIFY_LOCKSTEP_REFINES_H

#include "nform/Budget.h"
#include "verify/lockstep/Pair.h"
#include "verify/lockstep/Ranges.h"
#include "verify/lockstep/Terms.h"

namespace nform::lockstep {

/// Decides whether a term of AFTER may stand for one of BEFORE.
class Refinement {
public:
  explicit Refinement(ProgramPair &pair)
      : ranges(pair.ranges), terms(pair.terms), defined(pair.defined),
        budget(pair.budget) {}

  /// Whether the two are equal wherever `src` is not poison.
  bool holds(const Term *src, const Term *tgt);
  /// The same for a guess, which is not worth a call of Z3.
  bool holdsPlainly(const Term *src, const Term *tgt);

  Ranges ranges;

private:
  bool decide(const Term *src, const Term *tgt);
  bool isDecidedByRanges(const Term *comparison);
  bool holdsByParts(const Term *src, const Term *tgt);
  bool addsNoPoison(const Term *src, const Term *tgt);
  bool holdsBySolver(const Term *src, const Term *tgt);

  TermTable &terms;
  const DenseSet<const Term *> &defined;
  Budget budget;
  DenseMap<std::tuple<const Term *, const Term *, unsigned>, bool> known;
  bool maySolve = true;
  /// How many more queries may fail.
  int failures = 8;
};

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_REFINES_H
