#ifndef NFORM_VERIFY_PROVE_OVERLAPTEST_H
#define NFORM_VERIFY_PROVE_OVERLAPTEST_H

#include "nform/LLVM.h"
#include "nform/Options.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform::prover {

/// A branch on the addresses of buffers, which goes the same way each time
/// that a call reaches it. Null if the function has none.
scf::IfOp findOverlapTest(FunctionOpInterface function);

/// Whether two such branches, of functions with the same arguments, agree.
bool takeSameBranch(scf::IfOp first, scf::IfOp second, const Options &options);

/// Puts one branch in place of the test. What the test shows of its buffers
/// there is no longer claimed by `memref.distinct_objects`. Gives the arguments
/// that it shows to be apart, and whose elements are apart too.
SmallVector<unsigned> takeBranch(scf::IfOp test, bool holds,
                                 const Options &options);

/// Whether these arguments are all the memory of its caller that a function
/// reaches, but for those that are marked `llvm.noalias`.
bool touchesOnly(FunctionOpInterface function, ArrayRef<unsigned> arguments);

constexpr StringLiteral addressesArePositive =
    "buffers lie at addresses below 2^62";

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_OVERLAPTEST_H
