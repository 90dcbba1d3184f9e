#ifndef NFORM_BACKENDS_SOURCE_SOURCE_H
#define NFORM_BACKENDS_SOURCE_SOURCE_H

#include "nform/Finding.h"
#include "nform/Options.h"

namespace nform::backend {

struct GpuProgram;

/// C11 for a module that was lowered with `keepsStructure`. It exports the same
/// interface as compiled code. Throws an InputError at what C cannot say.
std::string emitC(ModuleOp module, const Options &options);

/// CUDA C++ with the kernels, and the host code behind the same interface. Its
/// descriptors point to device memory.
std::string emitCuda(const GpuProgram &program, const Options &options);

/// OpenCL C 1.2 with the kernels alone.
std::string emitOpenCl(GpuProgram &program, const Options &options);

/// A header for C and C++ that declares the interface of the module's public
/// functions. The module may still have tensors.
std::string emitHeader(ModuleOp module);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SOURCE_SOURCE_H
