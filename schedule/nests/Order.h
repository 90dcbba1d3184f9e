#ifndef NFORM_SCHEDULE_NESTS_ORDER_H
#define NFORM_SCHEDULE_NESTS_ORDER_H

#include "schedule/nests/Generate.h"

/// Loops as functions of statement instances, and schedules made of them.
namespace nform {

/// The domain of a statement, under its name.
isl::set instancesOf(const Scop &scop, size_t statement);

/// From each instance to the later ones that it conflicts with.
isl::union_map dependencesOf(const Scop &scop);

struct Level {
  isl::union_pw_aff value;
  LoopRole role;
};
using Levels = std::vector<Level>;

/// The loop over tiles of `size` iterations.
Level tilesOf(const Level &loop, int64_t size);

/// The dependences within one iteration of all of `loops`.
isl::union_map withinOneIteration(isl::union_map dependences,
                                  ArrayRef<Level> loops);
/// Whether no dependence crosses from one iteration to another.
bool isParallel(const Level &loop, const isl::union_map &dependences);
/// Whether the loops, nested in this order, keep the dependences.
bool isLegalOrder(ArrayRef<Level> loops, isl::union_map dependences);

/// Cuts `parts` into the smallest groups with no cycle of dependences between
/// them, in an order that keeps those. Each group keeps the order of `parts`.
std::vector<std::vector<isl::union_set>>
componentsOf(ArrayRef<isl::union_set> parts, const isl::union_map &dependences);

isl::schedule inSequence(ArrayRef<isl::schedule> parts);
/// Puts `loops` around `body`, below `depth` other loops.
isl::schedule nestIn(ArrayRef<Level> loops, unsigned depth, isl::schedule body);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_ORDER_H
