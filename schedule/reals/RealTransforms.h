#ifndef NFORM_SCHEDULE_REALS_REALTRANSFORMS_H
#define NFORM_SCHEDULE_REALS_REALTRANSFORMS_H

#include "nform/LLVM.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

/// Rewrites of linalg on tensors of static shape that hold for real numbers,
/// and not for floats. Each finds its own targets, and leaves the rest alone.
namespace nform {

/// Scales the result of a product in place of a factor, if it is smaller.
void moveScales(RewriterBase &rewriter, Operation *function);

/// Computes a maximum, and the sums of exponentials that it shifts, in one pass
/// over blocks of `block` terms. What makes the terms moves into that loop.
void makeOnline(RewriterBase &rewriter, Operation *function, int64_t block);

/// The op that makes `value`, if it works on tensors of static shape with some
/// elements, has one result, and subscripts each operand by plain loops.
linalg::LinalgOp plainProducer(Value value);

/// The op that makes what the body of `op` yields first, if any does.
Operation *lastOf(linalg::LinalgOp op);

/// Whether it is plain, starts from 0, and adds up its one input or the
/// products of its two.
bool isSumOfProducts(Operation *candidate);

/// Whether each iteration of a loop of `op` has its own part of the result.
bool isKept(linalg::LinalgOp op, AffineExpr loop);

/// Whether `tensor` is filled with a constant that passes `test`.
bool isFilledWith(Value tensor, function_ref<bool(const APFloat &)> test);

/// A new tensor like `like`, whose elements `body` makes of those of `inputs`.
Value mapElements(OpBuilder &b, Value like, ValueRange inputs,
                  ArrayRef<AffineMap> maps,
                  function_ref<Value(OpBuilder &, ValueRange)> body);

/// Erases `op` if nothing uses it, and then what only it used.
void eraseIfDead(RewriterBase &rewriter, Operation *op);

} // namespace nform

#endif // NFORM_SCHEDULE_REALS_REALTRANSFORMS_H
