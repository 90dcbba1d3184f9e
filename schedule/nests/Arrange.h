#ifndef NFORM_SCHEDULE_NESTS_ARRANGE_H
#define NFORM_SCHEDULE_NESTS_ARRANGE_H

#include "schedule/nests/Generate.h"

namespace nform {

struct ArrangeSizes {
  int64_t tile, jam, threads;
};

struct Arrangement {
  isl::schedule schedule;
  /// One for each innermost nest.
  std::vector<Finding> notes;
};

/// Permutes and tiles the bands of `found`, a schedule that keeps
/// `dependences`, and marks the loops for threads and for vector lanes. Nothing
/// if the outermost loop is best kept: where it is skewed, or sequential around
/// several nests.
std::optional<Arrangement> arrangeLoops(const Scop &scop,
                                        const isl::schedule &found,
                                        const isl::union_map &dependences,
                                        const Options &options,
                                        const ArrangeSizes &sizes);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_ARRANGE_H
