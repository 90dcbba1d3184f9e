#ifndef NFORM_SCHEDULE_GPU_STRUCTURED_H
#define NFORM_SCHEDULE_GPU_STRUCTURED_H

#include "schedule/gpu/KernelBuilder.h"
#include "verify/facts/Facts.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

/// What the mappings of linalg ops share.
namespace nform::kernels {

/// The linalg ops on the host that work on buffers of numbers, and whose bodies
/// only compute. Copies become such ops first.
SmallVector<linalg::LinalgOp> mappableOps(Operation *root,
                                          Workspace &workspace);

/// The iterations of each loop of `op`.
Indices loopSizes(KernelBuilder &b, linalg::LinalgOp op);

/// Whether no output of `op` shares an element with itself or another operand,
/// bar an input that is the same buffer under the same map.
bool hasSeparateOperands(linalg::LinalgOp op, Facts &facts);

/// Whether `mapContractions` takes `op`.
bool isContraction(linalg::LinalgOp op, Facts &facts);

/// The elements of `buffer` that one access can move: a power of two.
int64_t vectorWidth(Value buffer);

/// The loop of `op` along which `operand` is contiguous, if there is one.
std::optional<unsigned> contiguousLoop(linalg::LinalgOp op, OpOperand &operand);

Indices subscripts(linalg::LinalgOp op, OpOperand &operand,
                   ArrayRef<IndexExpr> point);

/// Consecutive points of an op's loops, which one thread takes together.
struct Run {
  Indices first;
  unsigned loop;
  int64_t width;
  /// The size of that loop, if the run may go past it. Its first point does
  /// not.
  std::optional<IndexExpr> limit;

  /// `width` points from `first`, which `width` divides.
  static Run of(Indices first, unsigned loop, int64_t width,
                const IndexExpr &size);
  Indices point(const IndexExpr &lane) const;
  /// Visits the lanes that are within the limit.
  void forEachLane(KernelBuilder &b, function_ref<void(IndexExpr)> body) const;
};

/// Consecutive elements of an array in private or workgroup memory.
struct Lanes {
  Value array;
  Indices first;

  Indices at(const IndexExpr &lane) const;
};

/// Moves what a run reads or writes of an operand, by one vector if it is
/// contiguous. The lanes past the limit are left undefined.
void readRun(KernelBuilder &b, linalg::LinalgOp op, OpOperand &operand,
             const Run &run, const Lanes &to);
void writeRun(KernelBuilder &b, linalg::LinalgOp op, OpOperand &operand,
              const Run &run, const Lanes &from);

/// Copies the ops of the body that pass `wanted`, for one point.
void cloneBody(KernelBuilder &b, linalg::LinalgOp op, ArrayRef<IndexExpr> point,
               IRMapping &mapping,
               function_ref<bool(Operation *)> wanted = nullptr);

/// What the body yields for one point. `element` gives the element of each
/// buffer that the body uses.
SmallVector<Value> evaluate(KernelBuilder &b, linalg::LinalgOp op,
                            ArrayRef<IndexExpr> point,
                            function_ref<Value(OpOperand &)> element);

/// Binds the arguments of the body that `operands` stand for, likewise.
void bindElements(linalg::LinalgOp op, ArrayRef<OpOperand *> operands,
                  IRMapping &mapping, function_ref<Value(OpOperand &)> element);

} // namespace nform::kernels

#endif // NFORM_SCHEDULE_GPU_STRUCTURED_H
