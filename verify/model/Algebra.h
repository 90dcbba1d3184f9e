#ifndef NFORM_VERIFY_MODEL_ALGEBRA_H
#define NFORM_VERIFY_MODEL_ALGEBRA_H

#include "verify/scalar/ScalarOp.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

/// The laws of the `arith` ops that reductions are made of, by op name.
namespace nform::model {

/// The `e` for which `x op e` is exactly `x`; null if `name` does not reduce.
/// Under `flags`, it is one that they do not make poison.
TypedAttr
neutralElement(StringRef name, Type type,
               arith::FastMathFlags flags = arith::FastMathFlags::none);

/// Whether any order of a reduction gives the same bits, flags aside.
bool isExactlyAssociative(StringRef name);

/// Whether `--reassociate` is about this op.
bool isFloatSumOrProduct(StringRef name);

/// Takes off `nnan` and `ninf`, under which a neutral element may be poison.
void admitNeutralElement(Operation *combiner);

arith::FastMathFlags fastMathOf(const ScalarOp &op);
arith::IntegerOverflowFlags overflowFlagsOf(const ScalarOp &op);

/// The op of `arith` that combines two values of `type` in that way.
std::string combinerName(vector::CombiningKind kind, Type type);

/// The same for a kind that is not `assign`.
std::string combinerName(arith::AtomicRMWKind kind);

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_ALGEBRA_H
