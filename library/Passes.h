#ifndef NFORM_LIBRARY_PASSES_H
#define NFORM_LIBRARY_PASSES_H

namespace nform {

/// Registers `nform-check`, `nform-normalize`, `nform-apply` and
/// `nform-verify`.
void registerPasses();

} // namespace nform

#endif // NFORM_LIBRARY_PASSES_H
