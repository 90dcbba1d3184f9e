#ifndef NFORM_NORMALFORMS_FOLD_CONTROL_H
#define NFORM_NORMALFORMS_FOLD_CONTROL_H

#include "nform/LLVM.h"

#include "mlir/IR/PatternMatch.h"

/// Folds of `scf` ops, which have no folders of their own.
namespace nform {

/// Whether constants decide the branch of an `scf.if`, or that an `scf.for`
/// runs no iteration.
bool isDecidedControl(Operation *op);
/// Replaces such an op by what it would run.
void inlineDecidedControl(RewriterBase &rewriter, Operation *op);

/// The values that an `scf.for` carries to no purpose: they never change, or
/// nothing but their own update uses them.
BitVector idleCarriedValues(Operation *loop);
/// Rebuilds the loop without those idle values, and without their updates.
void dropCarriedValues(RewriterBase &rewriter, Operation *loop,
                       const BitVector &dropped);

} // namespace nform

#endif // NFORM_NORMALFORMS_FOLD_CONTROL_H
