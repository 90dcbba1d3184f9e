#ifndef NFORM_LOWERING_REGISTER_H
#define NFORM_LOWERING_REGISTER_H

#include "nform/LLVM.h"

namespace nform {

/// Registers `transform.nform.lower`, and lets `normalize` reach the forms
/// `bufferized`, `loops` and `llvm`.
void registerLowering(DialectRegistry &registry);

} // namespace nform

#endif // NFORM_LOWERING_REGISTER_H
