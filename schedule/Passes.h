#ifndef NFORM_SCHEDULE_PASSES_H
#define NFORM_SCHEDULE_PASSES_H

namespace nform {

/// Registers `nform-check`, `nform-normalize` and `nform-apply`.
void registerPasses();

} // namespace nform

#endif // NFORM_SCHEDULE_PASSES_H
