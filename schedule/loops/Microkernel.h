#ifndef NFORM_SCHEDULE_LOOPS_MICROKERNEL_H
#define NFORM_SCHEDULE_LOOPS_MICROKERNEL_H

#include "schedule/loops/LoopTransforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nform {

/// Replaces code by calls to a user's kernel. The kernel and its reference are
/// functions of the payload, or of the schedule that holds `step`.
///
/// A kernel that is only declared gets the reference's body, with weak linkage.
/// The program so stays whole for later proofs and for the JIT, and a linker
/// takes the user's own definition in its place.
class Microkernel {
public:
  Microkernel(Operation *step, StringRef kernel, StringRef reference)
      : step(step), kernelName(kernel), referenceName(reference) {}
  /// Takes what it added out of the payload again, unless committed.
  ~Microkernel();
  Microkernel(const Microkernel &) = delete;
  Microkernel &operator=(const Microkernel &) = delete;

  /// Looks for arguments with which a call to the reference is proved to do
  /// what `target`, a loop nest or a linalg op, does. Makes the call.
  Refusal replace(LoopEdit &edit, Operation *target);

  /// Gives the payload its definition of the kernel.
  void commit();

private:
  Refusal findFunctions(Operation *target);
  func::FuncOp import(StringRef name, Operation *table);

  Operation *step;
  StringRef kernelName, referenceName;
  func::FuncOp kernel, reference;
  SmallVector<func::FuncOp> imported;
};

} // namespace nform

#endif // NFORM_SCHEDULE_LOOPS_MICROKERNEL_H
