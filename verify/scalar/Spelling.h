#ifndef NFORM_VERIFY_SCALAR_SPELLING_H
#define NFORM_VERIFY_SCALAR_SPELLING_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "verify/scalar/ScalarOp.h"

namespace nform {

/// The op of `arith` or `math` that gives `result`, so that each op has one
/// spelling: `index.add` and `llvm.add` are `arith.addi`. Nothing if `result`
/// is not of such an op, or the op has a flag that those dialects lack.
std::optional<ScalarOp> standardSpelling(OpResult result);

/// The fast-math flags of an op of the LLVM dialect; none if it takes none.
arith::FastMathFlags fastMathOfLlvmOp(Operation *op);

/// Whether an `llvm.mlir.constant` is a number or a vector of the type of its
/// attribute, or an `i64` that is written as an `index`.
bool isPlainLlvmConstant(Operation *op);

/// The names of the ops of the LLVM dialect that may have such a spelling.
std::vector<StringRef> llvmScalarOps();
/// The inherent attributes of those that it accounts for.
ArrayRef<StringRef> attributesOfLlvmScalarOps();

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_SPELLING_H
