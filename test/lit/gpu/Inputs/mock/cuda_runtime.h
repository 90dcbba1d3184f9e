// Stands in for CUDA's runtime, so that emitted CUDA C++ runs on the CPU. The
// threads of a block are fibers, which take turns at each barrier.
#ifndef NFORM_TEST_MOCK_CUDA_RUNTIME_H
#define NFORM_TEST_MOCK_CUDA_RUNTIME_H

#include <cstdlib>
#include <cstring>
#include <functional>
#include <tuple>
#include <ucontext.h>
#include <vector>

#define __global__
#define __host__
#define __device__
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned count() const { return x * y * z; }
  dim3 at(unsigned n) const { return {n % x, n / x % y, n / x / y}; }
  unsigned x, y, z;
};
inline dim3 threadIdx, blockIdx;

namespace mock {
struct Fiber {
  ucontext_t context;
  bool waits;
  char stack[64 << 10];
};
inline Fiber fibers[1024], *current;
inline ucontext_t scheduler;
inline std::function<void()> kernel;

inline void runBlock(dim3 threads) {
  bool starts = true;
  do {
    for (unsigned n = threads.count(); n-- > 0;) {
      current = &fibers[n];
      threadIdx = threads.at(n);
      current->waits = false;
      // Fibers are slow, and needless once one thread has met no barrier.
      if (starts && n + 1 < threads.count() && !current[1].waits) {
        kernel();
        continue;
      }
      if (starts) {
        getcontext(&current->context);
        current->context.uc_stack = {current->stack, 0, sizeof current->stack};
        current->context.uc_link = &scheduler;
        makecontext(&current->context, [] { kernel(); }, 0);
      }
      swapcontext(&scheduler, &current->context);
      if (current->waits != fibers[threads.count() - 1].waits)
        abort();
    }
    starts = false;
  } while (current->waits);
}
} // namespace mock

inline void __syncthreads() {
  mock::current->waits = true;
  swapcontext(&mock::current->context, &mock::scheduler);
}

inline void __trap() { abort(); }

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidConfiguration,
  cudaErrorMisalignedAddress
};
enum cudaMemcpyKind {
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDefault
};

template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid,
                             dim3 block, void **arguments, int, int) {
  mock::kernel = [=] {
    void **next = arguments;
    std::apply(kernel, std::tuple<Parameters...>{
                           *static_cast<Parameters *>(*next++)...});
  };
  for (unsigned n = 0; n < grid.count(); ++n) {
    blockIdx = grid.at(n);
    mock::runBlock(block);
  }
  return cudaSuccess;
}

inline const char *cudaGetErrorString(cudaError_t) {
  return "the mock's error";
}
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(int) { return cudaSuccess; }
inline cudaError_t cudaMallocAsync(void **pointer, size_t bytes, int) {
  *pointer = memset(malloc(bytes), 0xFF, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaFreeAsync(void *pointer, int) {
  free(pointer);
  return cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes,
                                   cudaMemcpyKind, int) {
  memcpy(to, from, bytes);
  return cudaSuccess;
}

#endif // NFORM_TEST_MOCK_CUDA_RUNTIME_H
