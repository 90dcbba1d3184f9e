#ifndef NFORM_SCHEDULE_GPU_KERNELBUILDER_H
#define NFORM_SCHEDULE_GPU_KERNELBUILDER_H

#include "normalforms/loops/IndexExpr.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace nform::kernels {

using Indices = SmallVector<IndexExpr>;

/// The threads that run in lockstep, on the devices that we tune for.
constexpr int64_t warpSize = 32;

/// Builds launches and their bodies from index expressions. It leaves out the
/// loops and guards that constants decide.
class KernelBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, and inherits none of its handles.
  explicit KernelBuilder(Operation *op);

  /// A launch with exactly these sizes, x first.
  void launch(ArrayRef<IndexExpr> blocks, ArrayRef<int64_t> threads,
              function_ref<void(const Indices &, const Indices &)> body);
  /// A block for each point of a box of any rank. `threads` has x first.
  void launchBlocks(ArrayRef<IndexExpr> box, ArrayRef<int64_t> threads,
                    function_ref<void(const Indices &, const Indices &)> body);
  /// A thread for each point of a box. Neighbours differ in the last index.
  void launchThreads(ArrayRef<IndexExpr> box, int64_t threads,
                     function_ref<void(const Indices &)> body);

  /// New memory of the current launch, for each block or for each thread.
  Value workgroupArray(ArrayRef<int64_t> shape, Type element);
  Value privateArray(ArrayRef<int64_t> shape, Type element);
  void barrier();

  Value value(const IndexExpr &expr);
  SmallVector<Value> values(ArrayRef<IndexExpr> exprs);
  Value load(Value buffer, ArrayRef<IndexExpr> at);
  void store(Value element, Value buffer, ArrayRef<IndexExpr> at);
  /// Copies `width` consecutive elements, as one vector.
  void copy(int64_t width, Value from, ArrayRef<IndexExpr> fromAt, Value to,
            ArrayRef<IndexExpr> toAt);

  void repeat(const IndexExpr &count, function_ref<void(IndexExpr)> body);
  /// A loop that carries values. Returns their last ones.
  SmallVector<Value>
  fold(const IndexExpr &count, ValueRange initial,
       function_ref<SmallVector<Value>(IndexExpr, ValueRange)> body);
  /// Runs `then` if all of `conditions` are at least 0.
  void when(ArrayRef<IndexExpr> conditions, function_ref<void()> then,
            function_ref<void()> otherwise = nullptr);

private:
  /// Runs `body` in host loops over the first `count` dimensions of `box`.
  void repeatOnHost(ArrayRef<IndexExpr> box, size_t count, Indices outer,
                    function_ref<void(const Indices &)> body);

  gpu::LaunchOp current;
};

/// The ops under `root` that pass `test`, and are in no launch or linalg op.
SmallVector<Operation *> hostOps(Operation *root,
                                 function_ref<bool(Operation *)> test);

/// Whether a kernel can do what `op` and the ops in it do.
bool fitsInKernel(Operation *op);

} // namespace nform::kernels

#endif // NFORM_SCHEDULE_GPU_KERNELBUILDER_H
