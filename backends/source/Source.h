#ifndef NFORM_BACKENDS_SOURCE_SOURCE_H
#define NFORM_BACKENDS_SOURCE_SOURCE_H

#include "support/Finding.h"
#include "support/Options.h"

namespace nform::backend {

/// C11 for a module that was lowered with `keepsStructure`. It exports the same
/// interface as compiled code. Throws an InputError at what C cannot say.
std::string emitC(ModuleOp module, const Options &options);

/// A header for C and C++ that declares the interface of the module's public
/// functions. The module may still have tensors.
std::string emitHeader(ModuleOp module);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SOURCE_SOURCE_H
