// Stands in for libcuda.so.1, and interprets the PTX that it is given.
// MOCK_FAIL=NAME makes that function fail, with the status in MOCK_STATUS.

#include "Ptx.h"

#include <cstdio>

// The toolkit's declarations check these definitions, and nform's constants.
#include <cuda.h>

static std::map<std::string, ptx::Kernel> kernels;
static bool hasContext = false;
static std::string reason = "the mock's error";

/// The status of a call that is otherwise right.
static CUresult status(const std::string &function, bool needsContext = true) {
  const char *failing = getenv("MOCK_FAIL"), *code = getenv("MOCK_STATUS");
  if (failing && function == failing)
    return code ? CUresult(atoi(code)) : CUDA_ERROR_UNKNOWN;
  return needsContext && !hasContext ? CUDA_ERROR_INVALID_CONTEXT
                                     : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult, const char **text) {
  *text = reason.c_str();
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) { return status(__func__, false); }

CUresult cuDeviceGetCount(int *count) {
  *count = 1;
  return status(__func__, false);
}

CUresult cuDeviceGet(CUdevice *device, int) {
  *device = 7;
  return status(__func__, false);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, size, "Mock GPU %d", device);
  return status(__func__, false);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 8
           : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 6
                                                                       : -1;
  return status(__func__, false);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
  *context = reinterpret_cast<CUcontext>(&hasContext);
  return status(__func__, false);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  hasContext = context == reinterpret_cast<CUcontext>(&hasContext);
  return status(__func__);
}

CUresult cuModuleLoadDataEx(CUmodule *, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  const char *code = static_cast<const char *>(image);
  std::istringstream text(code);
  for (std::string line; getline(text, line);)
    if (line.starts_with(".visible .entry"))
      kernels.emplace(ptx::split(line, "()")[2], text);
  for (unsigned i = 0; i < count; ++i)
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER && status(__func__))
      strcpy(static_cast<char *>(values[i]), "the mock's log");
  return strstr(code, ".target sm_86\n") ? status(__func__)
                                         : CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name) {
  if (!kernels.contains(name))
    return CUDA_ERROR_NOT_FOUND;
  *function = reinterpret_cast<CUfunction>(&kernels.at(name));
  return status(__func__);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  *address = ptx::allocate(bytes);
  return bytes ? status(__func__) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFree(CUdeviceptr address) {
  return ptx::blocks.erase(address) ? status(__func__)
                                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  if (!ptx::isMapped(to, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  memcpy(reinterpret_cast<void *>(to), from, bytes);
  return status(__func__);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  if (!ptx::isMapped(from, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  memcpy(to, reinterpret_cast<void *>(from), bytes);
  return status(__func__);
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy,
                        unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned sharedBytes, CUstream stream, void **arguments,
                        void **extra) {
  const unsigned grid[] = {gx, gy, gz}, block[] = {bx, by, bz};
  if (!gx || gy - 1 >= 65535 || gz - 1 >= 65535 || bx * by * bz - 1 >= 1024 ||
      sharedBytes || stream || extra)
    return CUDA_ERROR_INVALID_VALUE;
  try {
    reinterpret_cast<ptx::Kernel *>(function)->launch(grid, block, arguments);
  } catch (const std::exception &error) {
    reason = error.what();
    return CUDA_ERROR_LAUNCH_FAILED;
  }
  return status(__func__);
}

CUresult cuCtxSynchronize() { return status(__func__); }
