#ifndef NFORM_NORMALFORMS_LOOPS_PERMUTE_H
#define NFORM_NORMALFORMS_LOOPS_PERMUTE_H

#include "normalforms/loops/Loop.h"
#include "verify/facts/Facts.h"

/// Reordering perfectly nested loops. A `band` is a run of loops from bandOf().
/// In an `order`, entry k is the place in the band of the loop that is to come
/// k-th, outermost first.
namespace nform {

/// Why the band's loops cannot be written in that order, dependences aside: a
/// loop that moves is parallel or carries a value, or its bounds are not linear
/// in the other loops that move.
std::optional<Finding> whyNotPermutable(ArrayRef<Loop> band,
                                        ArrayRef<unsigned> order);

/// Reorders a band to which whyNotPermutable() has no objection. Triangular,
/// minimum and maximum bounds are worked out anew. The ops stay where they are,
/// and exchange their ranges, locations and attributes. Returns the new band.
SmallVector<Loop> permuteBand(RewriterBase &rewriter, ArrayRef<Loop> band,
                              ArrayRef<unsigned> order);

/// The dependences within a band of sequential loops.
class BandDependences {
public:
  BandDependences(Facts &facts, ArrayRef<Loop> band);

  /// The part of a dependence that would run backwards if `loop` came just
  /// inside the loops `outer`, in whichever order those stand.
  std::optional<Dependence> reversedBy(ArrayRef<unsigned> outer,
                                       unsigned loop) const;
  /// The part of a dependence that would run backwards in that order.
  std::optional<Dependence> reversedBy(ArrayRef<unsigned> order) const;

private:
  unsigned depth;
  std::vector<Dependence> dependences;
};

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_PERMUTE_H
