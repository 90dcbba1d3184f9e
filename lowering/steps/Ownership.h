#ifndef NFORM_LOWERING_STEPS_OWNERSHIP_H
#define NFORM_LOWERING_STEPS_OWNERSHIP_H

#include "nform/LLVM.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nform::steps {

/// Frees each of the `owned` buffers once, or hands it to the caller.
///
/// They must have stood for tensors, so that a copy is as good as the buffer.
/// Ownership is static: a result of a loop or branch that may be an owned
/// buffer is made one on every path, by copying. So is each result of the
/// function whose bit is set in `ownedResults`.
LogicalResult freeOwnedBuffers(func::FuncOp function, SetVector<Value> owned,
                               const llvm::BitVector &ownedResults);

/// The ops that use a buffer or a view of it.
SmallVector<Operation *> usersOfBuffer(Value buffer,
                                       const BufferViewFlowAnalysis &views);

/// Whether `op` may keep its memref operand, or pass it out of its block.
bool mayKeepBuffer(Operation *op);

/// Frees a buffer after the last of `users`, which are all in its block.
void freeAfterLastUse(Value buffer, ArrayRef<Operation *> users);

} // namespace nform::steps

#endif // NFORM_LOWERING_STEPS_OWNERSHIP_H
