#ifndef NFORM_SCHEDULE_NESTS_GENERATE_H
#define NFORM_SCHEDULE_NESTS_GENERATE_H

#include "schedule/nests/Scop.h"

namespace nform {

/// What the loops at one depth of a schedule are for.
struct LoopRole {
  enum Kind { Sequential, Threads, UnevenThreads, Lanes };
  Kind kind = Sequential;
  /// For lanes, the usual number of iterations, or 0.
  int64_t iterations = 0;

  /// The mark that gives this role to the band at `depth` below it.
  std::string mark(unsigned depth) const;
};

/// Builds a loop over `index` in this role, and leaves the builder in its body.
Value enterLoop(OpBuilder &builder, Location loc, LoopRole role, Value lower,
                Value upper, int64_t step = 1);

/// The name of a statement in a schedule.
std::string statementName(size_t number);

/// Replaces the nest by code that runs its statements as `schedule` says. If
/// isl throws, nothing was changed; nor if the new bounds could overflow, which
/// gives false.
bool generateNest(RewriterBase &rewriter, ScopSpace &space, const Scop &scop,
                  const isl::schedule &schedule);

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_GENERATE_H
