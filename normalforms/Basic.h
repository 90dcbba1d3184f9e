#ifndef NFORM_NORMALFORMS_BASIC_H
#define NFORM_NORMALFORMS_BASIC_H

#include "rewrite/Registry.h"

namespace nform {

/// Adds the predicate `parallel`, and the rule `evaluate-constants`.
void registerBasicRecords(Registry &registry);

} // namespace nform

#endif // NFORM_NORMALFORMS_BASIC_H
