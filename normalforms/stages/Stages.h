#ifndef NFORM_NORMALFORMS_STAGES_STAGES_H
#define NFORM_NORMALFORMS_STAGES_STAGES_H

#include "rewrite/Registry.h"

namespace nform {

/// Takes a module to the named form, or says why not and leaves it in any
/// state.
using StageLowering = std::optional<Finding> (*)(ModuleOp, StringRef form,
                                                 const Options &);

/// Gives the rules below their body, which belongs to a higher layer. Until
/// then they are obstructed.
void provideStageLowering(StageLowering lowering);

/// Adds the rules of `bufferized`, `loops` and `llvm`.
void registerStageForms(Registry &registry);

} // namespace nform

#endif // NFORM_NORMALFORMS_STAGES_STAGES_H
