// What every GPU that CUDA 11.2 supports can run.

#include "backends/gpu/Kernels.h"

#include "support/InputError.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace nform::backend {

static void checkOp(Operation *op) {
  if (isa<vector::PrintOp>(op))
    throw InputError(op->getLoc(), "a kernel cannot print");
  for (Type type : op->getResultTypes())
    if (auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
        element && element.getWidth() > 64)
      throw InputError(op->getLoc(), formatv("a kernel cannot compute in {0}",
                                             Type(element)));
}

void checkLimits(const Kernel &kernel, Location loc) {
  constexpr int64_t mostThreads = 1024, mostInZ = 64;
  if (llvm::any_of(ArrayRef(kernel.sizes).take_back(3),
                   [](int64_t size) { return size > mostThreads; }) ||
      kernel.threads() > mostThreads || kernel.sizes.back() > mostInZ)
    throw InputError(loc, "a block has at most 1024 threads, and 64 along z");
  auto atMost = [&](int64_t needed, int64_t limit, StringRef what,
                    StringRef holder) {
    if (needed > limit)
      throw InputError(
          loc, formatv("the kernel needs {0} {1}, and {2} has at most {3}",
                       needed, what, holder, limit));
  };
  atMost(kernel.sizes[0], INT32_MAX, "blocks", "a grid");
  atMost(kernel.workgroupBytes, 48 << 10, "bytes of workgroup memory",
         "a block");
  // Spills and the driver take a part of the 512 KB.
  atMost(kernel.privateBytes, 500 << 10, "bytes of private memory", "a thread");
  atMost(std::ssize(kernel.parameters), 512, "parameters", "a launch");
  kernel.function->walk(checkOp);
}

} // namespace nform::backend
