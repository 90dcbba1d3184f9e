#ifndef NFORM_VERIFY_MODEL_CONFLICTS_H
#define NFORM_VERIFY_MODEL_CONFLICTS_H

#include "verify/model/Model.h"

namespace nform::model {

/// The pairs of instances of two accesses to one array that meet in an element.
isl::map sameElement(const Access &a, const Access &b);

/// Those `pairs` in which `a` comes first when all loops run in order.
isl::map inProgramOrder(const Access &a, const Access &b,
                        const isl::map &pairs);

/// Adds the UB conditions that take two accesses: races, and use after free.
/// Two of the ops in `atomic` do not race.
void addConflictConditions(Model &model,
                           const DenseSet<Operation *> &atomic = {});

/// Adds the UB condition that these instances of `a` race with some of `b`.
void addRace(Model &model, const Access &a, const Access &b,
             const isl::set &where);

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_CONFLICTS_H
