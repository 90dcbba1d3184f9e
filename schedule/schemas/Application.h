#ifndef NFORM_SCHEDULE_SCHEMAS_APPLICATION_H
#define NFORM_SCHEDULE_SCHEMAS_APPLICATION_H

#include "schedule/schemas/Schema.h"

namespace nform {

/// An op of `after` with an effect, if no one schema accounts for the loops
/// around all such ops. An op is known by its name and its location.
Operation *findMisfit(ArrayRef<std::shared_ptr<const Schema>> schemas,
                      ModuleOp before, ModuleOp after);

} // namespace nform

#endif // NFORM_SCHEDULE_SCHEMAS_APPLICATION_H
