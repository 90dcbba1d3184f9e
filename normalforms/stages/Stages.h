#ifndef NFORM_NORMALFORMS_STAGES_STAGES_H
#define NFORM_NORMALFORMS_STAGES_STAGES_H

#include "rewrite/Registry.h"

namespace nform {

/// Whether an operand, a result or an argument of `op` is a tensor.
bool touchesTensors(Operation *op);

/// Adds the predicates of `bufferized`, `loops` and `llvm`. What reaches those
/// forms is in lowering/.
void registerStageForms(Registry &registry);

} // namespace nform

#endif // NFORM_NORMALFORMS_STAGES_STAGES_H
